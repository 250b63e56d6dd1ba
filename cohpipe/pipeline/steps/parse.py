"""parse: each sentence's noun phrases, with their entities and roles."""

from collections.abc import Iterator, Sequence

from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.pipeline.steps.split import tool_files
from cohpipe.settings.recipe import Recipe
from cohpipe.text.annotations import Parse, Parser, Split
from cohpipe.text.tools import load_parser


class ParseStep(Step):
    """Stores the fields of `Parse`."""

    parents = ("split",)
    settings = shown = ("parser",)

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        return tool_files("parser", recipe, recall)

    def load(self, recipe: Recipe, device: str) -> Parser:
        return load_parser(recipe.parser, recipe.parser_model, device)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        splits = [Split(**record) for record in chunk.get("split", items)]
        for parse in chunk.model("parse")([item.text for item in items], splits):
            yield vars(parse), parse_counts(parse)


def parse_counts(parse: Parse) -> dict[str, int]:
    return {
        "noun_phrases": len(parse.phrases),
        "cut_for_parser": int(parse.cut.sum()),
        "parser_failures": int(parse.failed.sum()),
    }
