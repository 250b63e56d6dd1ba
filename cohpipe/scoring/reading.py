"""Texts to features and verdicts, a chunk at a time, with nothing written."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cohpipe import limits
from cohpipe.corpora.corpus import Document
from cohpipe.corpora.notices import UnreadableError
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.runner import OpenChunk, Pipeline
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.progress import log, progress
from cohpipe.ready.findings import Findings
from cohpipe.ready.weights import read_weights
from cohpipe.scoring.flags import EMPTY, NO_PROSE
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose


@dataclass(frozen=True)
class ReadDocument:
    document: Document
    prose: Prose | None = None  # None for an empty text
    # These are None if they were not asked for, or if there is nothing to score.
    pooled: Record | None = None
    findings: Findings | None = None

    @property
    def why_unscored(self) -> str:
        return NO_PROSE if self.prose else self.document.unread or EMPTY


def read_chunks(
    pipeline: Pipeline,
    documents: Sequence[Document],
    steps: Collection[str],
    inputs: Sequence[str] = (),
) -> Iterator[list[ReadDocument]]:
    """Each document with its prose and what `steps` give: pool, parts or both. A head's
    other `inputs` join the pooled features."""
    most = pipeline.plan.recipe.shard_documents
    with progress("score", len(documents) if len(documents) > 1 else 0, "documents") as advance:
        for given in chunks(documents, lambda document: len(document.text), most):
            chunk = pipeline.chunk()
            some = _within_limit(chunk, given, alone=len(documents) == 1)
            items = [Item(each.text, each.where) for each in some if each.text]
            proses = prose_of(chunk, items)
            columns: dict[str, Sequence[Any]] = {}
            if "pool" in steps:
                columns["pooled"] = chunk.features(items, inputs)
            if "parts" in steps:
                weights = read_weights(pipeline.plan.recipe.scorer)
                stored = zip(proses, chunk.get("parts", items), strict=True)
                columns["findings"] = [Findings.of(*pair, weights) for pair in stored]
            found: Iterator[dict[str, Any]] = (
                {"prose": prose}
                | {name: each[at] for name, each in columns.items() if not prose.empty}
                for at, prose in enumerate(proses)
            )
            yield [
                ReadDocument(each, **next(found)) if each.text else ReadDocument(each)
                for each in some
            ]
            advance(len(some))


def _within_limit(chunk: OpenChunk, documents: list[Document], *, alone: bool) -> list[Document]:
    """Among others, a text with too many sentences counts as one that could not be read."""
    kept = list(documents)
    for at, each in enumerate(documents):
        if len(each.text) > limits.DOCUMENT_SENTENCES and not alone:
            try:
                chunk.fill("split", [Item(each.text, each.where)])
            except UnreadableError as error:
                log.warning("%s", error)
                kept[at] = replace(each, text="", unread=error.cause)
    return kept
