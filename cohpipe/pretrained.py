"""Finding and loading a Hugging Face model, from the disk if it is there and else the hub.

Importing transformers takes seconds, so `settings`, `file` and `weights` do without it if they can.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cohpipe.errors import CohpipeError
from cohpipe.files import folder_fingerprint
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe

if TYPE_CHECKING:
    from torch import Tensor

Loaded = TypeVar("Loaded")

OFFLINE = "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE forbids a download."


def is_folder(name: str) -> bool:
    return Path(name).is_absolute()


def is_offline() -> bool:
    """Whether the user forbids downloads, as Hugging Face's libraries understand it."""
    asked = os.environ.get("HF_HUB_OFFLINE") or os.environ.get("TRANSFORMERS_OFFLINE") or ""
    return asked.upper() in ("1", "ON", "TRUE", "YES")


@dataclass(frozen=True)
class Pretrained:
    """A model on the hub at some revision, or in a folder."""

    name: str
    revision: str = ""

    def commit(self, *, fetch: bool = True) -> str:
        """The revision as a commit or, for a folder, the hash of its files."""
        if is_folder(self.name):
            if not Path(self.name, "config.json").is_file():
                raise CohpipeError(
                    f"The encoder folder {self.name} is missing or has no config.json. Give "
                    "--encoder a folder written by save_pretrained, or a name on "
                    "huggingface.co."
                )
            return folder_fingerprint(Path(self.name))
        if re.fullmatch("[0-9a-f]{40}", self.revision):
            return self.revision
        try:
            return self._load(partial(self._path, "config.json"), fetch=fetch).parent.name
        except CohpipeError:
            if self.revision or len(commits := self._commits_on_disk()) != 1:
                raise
        log.info("Taking %s at commit %s, the one on this machine.", self.name, commits[0])
        return commits[0]

    def file(self, name: str, read: Callable[[Path], Loaded]) -> Loaded:
        """What `read` makes of a file that the model must have."""
        return self._load(lambda local: read(self._path(name, local)))

    def has(self, name: str) -> bool:
        """Whether this file of the model is on the disk. Never asks the hub."""
        try:
            return self._path(name, local=True).is_file()
        except (OSError, ValueError):
            return False

    def settings(self, name: str = "config.json") -> dict[str, Any]:
        return self.file(name, lambda path: dict(json.loads(path.read_bytes())))

    def weights(self, names: Collection[str], prefix: str = "") -> dict[str, "Tensor"]:
        """These tensors of the base model, in float32. A task's checkpoint puts `prefix` first.

        They are mapped, so not read until used, and all that was read of a mapping stays in memory
        while one of its tensors does. So the embeddings, which callers keep, get their own.
        """
        from safetensors.torch import load_file

        def mapped() -> dict[str, "Tensor"]:
            stored = self.file("model.safetensors", load_file)
            return {name.removeprefix(prefix): tensor for name, tensor in stored.items()}

        if self.has("model.safetensors") and (layers := mapped()).keys() >= set(names):
            tables = mapped()
            return {n: (tables if "embedding" in n else layers)[n].float() for n in names}
        state = self.model().state_dict()  # another format, older names, or missing weights
        return {name: state[name] for name in names}

    def config(self) -> Any:
        from transformers import AutoConfig

        return self._load(lambda local: self._from_pretrained(AutoConfig, local))

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        def load(local: bool) -> Any:
            tokenizer = self._from_pretrained(AutoTokenizer, local)
            # Without its files a tokenizer is built all the same, and knows no word.
            if len(set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens)) <= 1:
                raise OSError("its tokenizer's vocabulary is missing")
            if not hasattr(tokenizer, "backend_tokenizer"):
                raise OSError("its tokenizer gives no character offsets")
            return tokenizer

        return self._load(load)

    def model(self, **options: Any) -> Any:
        """Frozen and in float32. Of a model with a decoder, only the encoder."""
        import torch
        from transformers import AutoModel

        # Otherwise each load of a pytorch_model.bin asks the hub to convert it.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

        def load(local: bool) -> Any:
            whole, report = self._from_pretrained(
                AutoModel,
                local,
                dtype=torch.float32,  # XLNet cannot be loaded in another type, only cast to it
                output_loading_info=True,
                **options,
            )
            return whole, set(report["missing_keys"])

        with _quiet():
            whole, missing = self._load(load)
        model = whole.get_encoder() if whole.config.is_encoder_decoder else whole
        used = {id(parameter) for parameter in model.parameters()}
        drawn = [
            name
            for name, parameter in whole.named_parameters(remove_duplicate=False)
            if name in missing and id(parameter) in used and "pooler" not in name  # never read
        ]
        if drawn:
            raise CohpipeError(
                f"Cannot load the encoder {self.name}: its checkpoint lacks {len(drawn)} of "
                f"its weights, such as {drawn[0]}, which would be random.\nFetch or save the "
                "model again, and check that config.json belongs to these weights."
            )
        return model.eval().requires_grad_(False)

    def _commits_on_disk(self) -> list[str]:
        """A download by commit leaves no record of the main branch."""
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{self.name.replace('/', '--')}", "snapshots")
        return [path.parent.name for path in folder.glob("*/config.json")]

    def _path(self, name: str, local: bool) -> Path:
        if is_folder(self.name):
            return Path(self.name, name)
        from huggingface_hub import hf_hub_download

        revision = self.revision or None
        return Path(hf_hub_download(self.name, name, revision=revision, local_files_only=local))

    def _from_pretrained(self, kind: Any, local: bool, **options: Any) -> Any:
        if not is_folder(self.name):
            options["revision"] = self.revision or None
        return kind.from_pretrained(
            self.name, local_files_only=local, trust_remote_code=False, **options
        )

    def _load(self, load: Callable[[bool], Loaded], *, fetch: bool = True) -> Loaded:
        """`load(local)` from the disk alone and, if that fails, with the hub."""
        fetch = fetch and not is_folder(self.name) and not is_offline()
        for local in (True, False) if fetch else (True,):
            try:
                if not local:
                    log.info("Fetching files of %s.", self.name)
                return load(local)
            except Exception as error:  # the hub, its HTTP client and safetensors share no base
                failure = error
        cause = (str(failure).strip() or type(failure).__name__).splitlines()[0][:300]
        raise CohpipeError(
            f"Cannot load the encoder {self.name}: {cause}\n{self._fix(failure)}"
        ) from failure

    def _fix(self, failure: BaseException) -> str:
        from huggingface_hub.errors import GatedRepoError

        if is_folder(self.name):
            return "Give --encoder a folder that holds a model and its tokenizer."
        if any(isinstance(each, GatedRepoError) for each in (failure, failure.__cause__)):
            return (
                f"The model is gated. Accept its terms at https://huggingface.co/{self.name}, "
                "then log in with `hf auth login`, or set HF_TOKEN."
            )
        return self.how_to_get()

    def how_to_get(self) -> str:
        revision = f" --revision {self.revision}" if self.revision else ""
        first = f"{OFFLINE} Unset it" if is_offline() else "Check the name and the network"
        return (
            f"{first}, or run `hf download {self.name}{revision} --cache-dir DIR` on another "
            "machine, copy DIR to this one, and set HF_HUB_CACHE=DIR."
        )


def encoder_of(recipe: Recipe) -> Pretrained:
    return Pretrained(recipe.encoder, recipe.revision)


def resolve_revision(recipe: Recipe) -> str:
    return encoder_of(recipe).commit()


def state_width(recipe: Recipe) -> int:
    source = encoder_of(recipe)
    width = source.settings().get("hidden_size") or source.config().hidden_size  # or d_model, ...
    return int(width) * max(len(recipe.layers), 1)


def layers_read(recipe: Recipe, present: int) -> tuple[int, ...]:
    if max(recipe.layers, default=0) > present:
        raise CohpipeError(
            f"{recipe.encoder} has {present} layers, so it has no layer {max(recipe.layers)}. "
            f"Choose from 1 to {present} with --layers."
        )
    return recipe.layers or (present,)


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would list the task layers that a base model leaves out."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
