"""split: a text's sentences and words."""

import re
from collections.abc import Iterator, Sequence

from cohpipe import limits
from cohpipe.corpora.notices import UnreadableError
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.settings.recipe import RULES_1, Recipe
from cohpipe.text.annotations import Splitter
from cohpipe.text.prose import Prose, with_stand_in
from cohpipe.text.tools import load_splitter, tool_identity

_STOP = r"""[^\W\d]{2}[.!?]["'”’)*_]*+(?=[\s<])"""
_BLOCK = r"^[ \t]*+(?:[-*+•]|#{1,6}|\d++[.)]) (?!.*[.!?])|[^\s.!?>]</(?:p|li)>"  # with no stop
_GLANCE_MARGIN = 1.25  # as abbreviations have stops too


class SplitStep(Step):
    """Stores the fields of `Split`."""

    settings = ("splitter", "max_sentence_words")
    later = RULES_1
    shown = ("splitter", "rules")

    def settle(self, recipe: Recipe, recall: Recall, device: str) -> Recipe:
        if recipe.rules == "1" and recipe.markup in ("markdown", "html"):
            raise CohpipeError(
                f"Rules 1 read no markup, so markup cannot be {recipe.markup}. Add --set rules=3."
            )
        return recipe.on_its_rules()

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        return tool_files("splitter", recipe, recall)

    def load(self, recipe: Recipe, device: str) -> Splitter:
        name, model, most = recipe.splitter, recipe.splitter_model, recipe.max_sentence_words
        rules = int(recipe.on_its_rules().rules)
        return load_splitter(name, model, most, device, recipe.markup, recipe.verbatim, rules)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        # Splitting millions of characters can take minutes, so a text far over the limit is
        # refused on a count of its stops.
        ends = re.compile(_STOP if chunk.recipe.verbatim else f"{_STOP}|{_BLOCK}", re.MULTILINE)
        for item in (item for item in items if len(item.text) > limits.DOCUMENT_SENTENCES):
            if (count := len(ends.findall(item.text))) > _GLANCE_MARGIN * limits.DOCUMENT_SENTENCES:
                raise _too_many(item, f"about {round(count, -3):,}")
        splits = chunk.model("split")([item.text for item in items])
        for item, split in zip(items, splits, strict=True):
            if not len(split.sentences):
                split = with_stand_in(item.text, split)
            if len(split.sentences) > limits.DOCUMENT_SENTENCES:
                raise _too_many(item, f"{len(split.sentences):,}")
            yield split.record, split_counts(Prose(item.text, split))


def _too_many(item: Item, count: str) -> UnreadableError:
    cause = f"the text has {count} sentences, and the limit is {limits.DOCUMENT_SENTENCES:,}"
    return UnreadableError(item.where, cause, "Divide it into several documents.")


def prose_of(chunk: Chunk, items: Sequence[Item]) -> list[Prose]:
    splits = chunk.get("split", items)
    return [Prose.of(item.text, split) for item, split in zip(items, splits, strict=True)]


def split_counts(prose: Prose) -> dict[str, int]:
    return {
        "sentences": len(prose.split.sentences),
        "cut_by_splitter": int(prose.split.cut.sum()),
        "non_prose": len(prose.non_prose),
        "without_prose": int(prose.empty),
        "prose_words": prose.word_count,
    }


def tool_files(part: str, recipe: Recipe, recall: Recall) -> dict[str, str]:
    """The tool's version and files or, when the files are gone, what the cache remembers."""
    name, tool, model = f"{part}_files", getattr(recipe, part), getattr(recipe, f"{part}_model")
    if identity := tool_identity(tool, model, fetch=False):
        return {name: identity}
    remembered = recall(name, **{part: tool, f"{part}_model": model})
    return {name: remembered[-1] if remembered else str(tool_identity(tool, model, fetch=True))}
