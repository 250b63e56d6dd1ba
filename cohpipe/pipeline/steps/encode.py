"""encode: the encoder's state of each subword."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cohpipe.encoding.precision import settled_precision
from cohpipe.encoding.subwords import Subwords, Tokenizer
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.pretrained import is_folder, resolve_revision
from cohpipe.ready.weights import SHIPPED, read_weights
from cohpipe.settings.recipe import Recipe
from cohpipe.store.formats import Record
from cohpipe.text.coreference import Rewritten
from cohpipe.text.prose import Prose

if TYPE_CHECKING:
    from torch import Tensor

    from cohpipe.encoding.encoder import Encoder, States


class EncodeStep(Step):
    settings = ("revision", "lowercase", "window", "precision", "max_subwords")
    later: ClassVar = {"coreference": False}
    shown: ClassVar[tuple[str, ...]] = ("encoder", "layers", "window", "precision")
    arrays: ClassVar[tuple[str, ...]] = ("states", "attention", "offsets", "lengths", "cut")
    slow = True

    def parents_in(self, recipe: Recipe) -> tuple[str, ...]:
        return ("split", "coreference") if recipe.coreference else ("split",)

    def sentencewise(self, recipe: Recipe) -> bool:
        return recipe.window == "sentence"

    def key_settings(self, recipe: Recipe) -> dict[str, object]:
        encoder = {"encoder": encoder_name(recipe), "layers": list(recipe.layers)}
        return {**super().key_settings(recipe), **encoder}

    def settle(self, recipe: Recipe, recall: Recall, device: str) -> Recipe:
        recipe = with_revision(recipe, recall)
        return replace(recipe, precision=settled_precision(recipe, recall, device))

    def load(self, recipe: Recipe, device: str) -> "Encoder":
        from cohpipe.encoding.encoder import Encoder

        return Encoder(recipe, device)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        subwords = subwords_of(chunk, items)
        encoded = chunk.model("encode")([each.sentences for each in subwords])
        for item, each, states in zip(items, subwords, encoded, strict=True):
            record = {
                "states": halved(states, item, chunk.recipe).cpu().numpy(),
                "attention": states.attention.astype(np.float16),
                "offsets": each.offsets,
                "lengths": np.array(each.lengths, dtype=np.int32),
                "cut": np.array([states.cut], dtype=np.int32),
            }
            yield record, {"subwords": len(each.offsets)}


def encoder_name(recipe: Recipe) -> str:
    """For keys. A folder may move, so its revision alone stands for it."""
    return "folder" if is_folder(recipe.encoder) else recipe.encoder


def with_revision(recipe: Recipe, recall: Recall) -> Recipe:
    """What the cache remembers needs neither the network nor the encoder's folder."""
    if not recipe.revision and not Path(recipe.encoder, "config.json").is_file():
        for name in (recipe.encoder, str(Path(recipe.encoder).resolve())):
            if cached := recall("revision", serving=not is_folder(name), encoder=name):
                return replace(recipe, encoder=name, revision=cached[-1])
    if recipe.revision and is_folder(recipe.encoder) and not Path(recipe.encoder).is_dir():
        return recipe
    return replace(recipe, revision=resolve_revision(at_scorers_commit(recipe)))


def at_scorers_commit(recipe: Recipe) -> Recipe:
    """An encoder that has a ready scorer is taken at that scorer's commit, so that one download
    serves every command, and every machine has the same weights."""
    scorers = (read_weights(name).fitted for name in (recipe.scorer, *SHIPPED) if name)
    commits = (each.revision for each in scorers if each.encoder == recipe.encoder)
    if recipe.revision or is_folder(recipe.encoder):
        return recipe
    return replace(recipe, revision=next(commits, ""))


def subwords_of(chunk: Chunk, items: Sequence[Item], step: str = "encode") -> list[Subwords]:
    """The subwords of the prose, with offsets into the text as it was given."""
    proses, tokenizer = prose_of(chunk, items), chunk.model(step).tokenizer
    if chunk.recipe.coreference:
        chains = zip(proses, chunk.get("coreference", items), strict=True)
        found = [_rewritten(prose, record, tokenizer) for prose, record in chains]
    else:
        found = [tokenizer(prose.text, prose.spans) for prose in proses]
    pairs = zip(proses, found, strict=True)
    return [replace(each, offsets=prose.to_source(each.offsets)) for prose, each in pairs]


def _rewritten(prose: Prose, record: Record, tokenizer: Tokenizer) -> Subwords:
    new = Rewritten(prose.text, prose.to_prose(record["mentions"]), prose.to_prose(record["main"]))
    subwords = tokenizer(new.text, new.from_original(prose.spans))
    return replace(subwords, offsets=new.to_original(subwords.offsets))


def halved(states: "States", item: Item, recipe: Recipe) -> "Tensor":
    """The states in float16, as they are stored."""
    values = states.values.half()
    if not all(extreme.isfinite() for extreme in values.aminmax()):
        raise CohpipeError(
            f"{item.where}: the states of {recipe.encoder} do not fit into float16, "
            "in which they are stored. Choose other --layers; the last one usually fits."
        )
    return values
