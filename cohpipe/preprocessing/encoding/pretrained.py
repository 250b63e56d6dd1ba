"""Finding and loading a Hugging Face encoder, from the disk if it is there and else the hub."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError
from cohpipe.files import folder_fingerprint
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe


def is_folder(encoder: str) -> bool:
    return Path(encoder).is_absolute()


def resolve_revision(recipe: Recipe, *, fetch: bool = True) -> str:
    """The encoder's commit or, for a folder, the hash of its files."""
    if is_folder(recipe.encoder):
        if not Path(recipe.encoder, "config.json").is_file():
            raise CohpipeError(
                f"The encoder folder {recipe.encoder} is missing or has no config.json. Give "
                "--encoder a folder written by save_pretrained, or a name on huggingface.co."
            )
        return folder_fingerprint(Path(recipe.encoder))
    if re.fullmatch("[0-9a-f]{40}", recipe.revision):
        return recipe.revision
    from huggingface_hub import hf_hub_download

    return Path(_fetch(hf_hub_download, recipe, fetch=fetch, filename="config.json")).parent.name


def load_config(recipe: Recipe) -> Any:
    from transformers import AutoConfig

    config = _fetch(AutoConfig.from_pretrained, recipe, trust_remote_code=False)
    if max(recipe.layers, default=0) > config.num_hidden_layers:
        raise CohpipeError(
            f"{recipe.encoder} has {config.num_hidden_layers} layers, so it has no layer "
            f"{max(recipe.layers)}. Choose from 1 to {config.num_hidden_layers} with --layers."
        )
    return config


def state_width(recipe: Recipe) -> int:
    return int(load_config(recipe).hidden_size) * max(len(recipe.layers), 1)


def load_tokenizer(recipe: Recipe) -> Any:
    from transformers import AutoTokenizer

    def load(name: str, **options: Any) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # built without its files
            raise OSError("its tokenizer's vocabulary is missing")
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise OSError("its tokenizer gives no character offsets")
        return tokenizer

    return _fetch(load, recipe)


def load_model(recipe: Recipe) -> Any:
    """The encoder in float32: XLNet cannot be loaded in another type, only cast to it."""
    import torch
    from transformers import AutoModel
    from transformers.utils import logging

    config = load_config(recipe)
    if hasattr(config, "use_mems_eval"):
        config.use_mems_eval = config.use_mems_train = False
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would list the task layers that an encoder leaves out
    logging.disable_progress_bar()
    try:
        model = _fetch(
            AutoModel.from_pretrained,
            recipe,
            config=config,
            dtype=torch.float32,
            attn_implementation="eager",  # the only one that gives attention weights
            trust_remote_code=False,
        )
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    model = model.get_encoder() if config.is_encoder_decoder else model
    return model.eval().requires_grad_(False)


def _fetch(load: Callable[..., Any], recipe: Recipe, *, fetch: bool = True, **options: Any) -> Any:
    folder = is_folder(recipe.encoder)
    if not folder:
        options["revision"] = recipe.revision or None
    failure: Exception | None = None
    for local in (True, False) if fetch and not folder else (True,):
        try:
            if not local:
                log.info("Fetching files of %s.", recipe.encoder)
            return load(recipe.encoder, local_files_only=local, **options)
        except Exception as error:  # the hub, its HTTP client and safetensors share no base class
            failure = error
    cause = str(failure).strip().splitlines()[0][:300]
    fix = (
        "Give --encoder a folder that holds a model and its tokenizer."
        if folder
        else f"Check the name and the network, or run `hf download {recipe.encoder} --local-dir "
        "DIR` on another machine and give --encoder DIR."
    )
    raise CohpipeError(f"Cannot load the encoder {recipe.encoder}: {cause}\n{fix}") from failure
