"""export."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cohpipe.api.destination import check_out
from cohpipe.api.preprocess import items_of
from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Document
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.offline import fill_cache
from cohpipe.reports.rows import check_output, write_rows

if TYPE_CHECKING:
    from cohpipe.store.formats import Record

EXPORTS = {
    "documents": ("", ["id", "text", "label", "group"]),
    "sentences": ("split", ["id", "sentence", "start", "end", "text"]),
    "noun-phrases": ("parse", ["id", "start", "end", "text", "words", "entity", "role"]),
    "foci": ("pool", ["id", "sentence", "half", "start", "end", "text", "cosine", "carried"]),
}
_ROLES = ("", "other", "object", "subject")


def export(request: Request, what: str, out: Path) -> int:
    """Write the rows and give their number."""
    check_output(out)
    check_out(request, out)
    corpus, (step, columns) = request.read(), EXPORTS[what]
    if not step:
        rows = [{name: getattr(each, name) for name in columns} for each in corpus.documents]
    else:
        plan = request.plan(wanted=[step], corpus=corpus)
        fill_cache(plan, items_of(corpus), request.execution, wanted=[step], thorough=True)
        store, rows = plan.open_stores()[step], []
        store.refresh()
        for chunk in chunks((each for each in corpus.documents if each.text), lambda _: 0, 512):
            records = store.read([Item(each.text).text_key for each in chunk])
            for document, record in zip(chunk, records, strict=True):
                rows += _rows(step, document, record)
    write_rows(out, rows, columns)
    return len(rows)


def _rows(step: str, document: Document, record: "Record") -> Iterator[dict[str, object]]:
    def row(span: list[int], **more: object) -> dict[str, object]:
        start, end = span
        return {
            "id": document.id,
            "start": start,
            "end": end,
            "text": document.text[start:end],
            **more,
        }

    if step == "split":
        for at, span in enumerate(record["sentences"].tolist()):
            yield row(span, sentence=at)
    elif step == "parse":
        for at, span in enumerate(record["phrases"].tolist()):
            words, role = int(record["lengths"][at]), _ROLES[record["roles"][at]]
            yield row(span, words=words, entity=record["entities"][at], role=role)
    else:
        for at, spans in enumerate(record["focus_spans"].tolist()):
            link = {
                "cosine": float(record["focus_cosines"][at]),
                "carried": bool(record["carried"][at]),
            }
            yield row(spans[:2], sentence=at + 1, half="first", **link)
            yield row(spans[2:], sentence=at + 1, half="second", **link)
