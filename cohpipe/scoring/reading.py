"""Texts to pooled features, a chunk at a time, with nothing written."""

from collections.abc import Iterator, Sequence

from cohpipe.corpora.corpus import Document
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.progress import progress
from cohpipe.store.formats import Record


def pooled_chunks(
    pipeline: Pipeline, documents: Sequence[Document], inputs: Sequence[str] = ()
) -> Iterator[list[tuple[Document, Record | None]]]:
    """Each document with its pooled features and any other `inputs`; an empty text has none."""
    most = pipeline.plan.recipe.shard_documents
    with progress("score", len(documents) if len(documents) > 1 else 0, "documents") as advance:
        for chunk in chunks(documents, lambda document: len(document.text), most):
            items = [Item(each.text, each.where) for each in chunk if each.text]
            records = iter(pipeline.features(items, inputs))
            yield [(each, next(records) if each.text else None) for each in chunk]
            advance(len(chunk))


def sentence_texts(document: Document, pooled: Record) -> list[str]:
    return [document.text[start:end] for start, end in pooled["sentence_spans"]]
