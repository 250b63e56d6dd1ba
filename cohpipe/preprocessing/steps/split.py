"""split: a text's sentences and words."""

from collections.abc import Iterator, Sequence

import numpy as np

from cohpipe import limits
from cohpipe.errors import CohpipeError
from cohpipe.preprocessing.annotations import Split, Splitter
from cohpipe.preprocessing.items import Item
from cohpipe.preprocessing.language.tools import load_splitter, tool_identity
from cohpipe.preprocessing.steps.base import Chunk, Computed, Recall, Step
from cohpipe.settings.recipe import Recipe


class SplitStep(Step):
    """Stores the fields of `Split`."""

    settings = ("splitter", "max_sentence_words")
    shown = ("splitter",)

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        return tool_files("splitter", recipe, recall)

    def load(self, recipe: Recipe, device: str) -> Splitter:
        return load_splitter(
            recipe.splitter, recipe.splitter_model, recipe.max_sentence_words, device
        )

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        splits = chunk.model("split")([item.text for item in items])
        for item, split in zip(items, splits, strict=True):
            if not len(split.sentences):
                whole = np.array([[0, len(item.text)]], dtype=np.int32)
                split = Split(whole, whole, np.array([False]))
            if len(split.sentences) > limits.DOCUMENT_SENTENCES:
                raise CohpipeError(
                    f"{item.where} has {len(split.sentences):,} sentences, and the limit is "
                    f"{limits.DOCUMENT_SENTENCES:,}. Divide it into several documents."
                )
            yield vars(split), split_counts(split)


def split_counts(split: Split) -> dict[str, int]:
    return {"sentences": len(split.sentences), "cut_by_splitter": int(split.cut.sum())}


def tool_files(part: str, recipe: Recipe, recall: Recall) -> dict[str, str]:
    """The tool's version and files or, when the files are gone, what the cache remembers."""
    name, tool, model = f"{part}_files", getattr(recipe, part), getattr(recipe, f"{part}_model")
    if identity := tool_identity(tool, model, fetch=False):
        return {name: identity}
    remembered = recall(name, **{part: tool, f"{part}_model": model})
    return {name: remembered[-1] if remembered else str(tool_identity(tool, model, fetch=True))}
