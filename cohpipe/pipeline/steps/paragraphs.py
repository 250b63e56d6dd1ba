"""paragraphs: the paragraph that each sentence is in, for heads."""

from collections.abc import Iterator, Sequence

from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Step
from cohpipe.pipeline.steps.split import prose_of


class ParagraphsStep(Step):
    """The numbers stay in place when the shuffle test moves the sentences, or they would give
    its answer away."""

    parents = ("split",)
    shown = ("splitter",)
    ordered = True

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        for prose in prose_of(chunk, items):
            yield {"paragraphs": prose.paragraphs[:, None]}, {"sentences": len(prose.paragraphs)}
