"""export."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cohpipe.api.destination import check_out
from cohpipe.api.preprocess import items_of
from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Document
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.offline import fill_cache
from cohpipe.reports.rows import check_output, write_rows
from cohpipe.text.prose import Prose

if TYPE_CHECKING:
    from cohpipe.store.formats import Record

EXPORTS = {
    "documents": ("", ["id", "text", "label", "group"]),
    "sentences": (
        "split",
        ["id", "sentence", "start", "end", "text", "prose", "paragraph", "kind"],
    ),
    "non-prose": ("split", ["id", "start", "end", "text", "kind"]),
    "noun-phrases": ("parse", ["id", "start", "end", "text", "words", "entity", "role", "prose"]),
    "foci": (
        "pool",
        ["id", "sentence", "half", "start", "end", "text", "cosine", "carried", "prose"],
    ),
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
        wanted = {"split", step}
        fill_cache(plan, items_of(corpus), request.execution, wanted=wanted, thorough=True)
        stores, rows = plan.open_stores(), []
        for store in stores.values():
            store.refresh()
        for chunk in chunks((each for each in corpus.documents if each.text), lambda _: 0, 512):
            keys = [Item(each.text).text_key for each in chunk]
            records = zip(stores["split"].read(keys), stores[step].read(keys), strict=True)
            for document, (split, record) in zip(chunk, records, strict=True):
                found = _rows(what, document, Prose.of(document.text, split), record)
                rows += [{name: row[name] for name in columns} for row in found]
    write_rows(out, rows, columns)
    return len(rows)


def _rows(
    what: str, document: Document, prose: Prose, record: "Record"
) -> Iterator[dict[str, object]]:
    def row(span: list[int], **more: object) -> dict[str, object]:
        start, end = span
        return {
            "id": document.id,
            "start": start,
            "end": end,
            "text": document.text[start:end],
            "prose": prose.quote(start, end),
            **more,
        }

    if what == "non-prose":
        yield from (row([start, end], kind=kind) for start, end, kind in prose.non_prose)
    elif prose.empty:
        return
    elif what == "sentences":
        for at, span in enumerate(record["sentences"].tolist()):
            yield row(span, sentence=at, paragraph=int(prose.paragraphs[at]), kind=prose.kinds[at])
    elif what == "noun-phrases":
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
