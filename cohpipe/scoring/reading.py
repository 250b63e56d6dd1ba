"""Texts to pooled features, a chunk at a time, with nothing written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cohpipe.corpora.corpus import Document
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.language.prose import Prose
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.preprocessing.steps.split import prose_of
from cohpipe.progress import progress
from cohpipe.scoring.flags import EMPTY, NO_PROSE
from cohpipe.store.formats import Record


@dataclass(frozen=True)
class Reading:
    document: Document
    prose: Prose | None = None  # None for an empty text
    pooled: Record | None = None  # None if there is nothing to score

    @property
    def why_unscored(self) -> str:
        return NO_PROSE if self.prose else self.document.unread or EMPTY


def pooled_chunks(
    pipeline: Pipeline, documents: Sequence[Document], inputs: Sequence[str] = ()
) -> Iterator[list[Reading]]:
    """Each document with its prose, its pooled features and any other `inputs`."""
    most = pipeline.plan.recipe.shard_documents
    with progress("score", len(documents) if len(documents) > 1 else 0, "documents") as advance:
        for some in chunks(documents, lambda document: len(document.text), most):
            chunk = pipeline.chunk()
            items = [Item(each.text, each.where) for each in some if each.text]
            pairs = zip(prose_of(chunk, items), chunk.features(items, inputs), strict=True)
            found = ((prose, None if prose.empty else pooled) for prose, pooled in pairs)
            yield [Reading(each, *next(found)) if each.text else Reading(each) for each in some]
            advance(len(some))
