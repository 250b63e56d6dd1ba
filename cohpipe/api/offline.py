"""inspect, preprocess and export."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.offline import Preprocessed, fill_cache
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


def items_of(corpus: Corpus) -> list[Item]:
    return [Item(each.text, each.where) for each in corpus.documents if each.text]


def inspect(request: Request) -> dict[str, Any]:
    corpus = request.read()
    texts = [each for each in corpus.documents if each.text]
    labels = Counter(each.label for each in texts if each.label is not None)
    order = [*corpus.classes] if corpus.task == "classification" else sorted(labels)
    words = sorted(len(each.text.split()) for each in texts) or [0]
    return {
        "corpus": corpus.name,
        "documents": len(texts),
        "rows": len(corpus.documents),
        "distinct_texts": len({each.text for each in texts}),
        "words": {"least": words[0], "median": words[len(words) // 2], "most": words[-1]},
        "task": corpus.task,
        "labels": {f"{k:.10g}" if isinstance(k, float) else k: labels[k] for k in order},
        "groups": dict(Counter(each.group for each in texts)),
        "scales": {group: asdict(scale) for group, scale in corpus.scales.items()},
        "columns": dict(corpus.columns),
        "skipped": [asdict(each) for each in corpus.skipped],
    }


def preprocess(request: Request) -> tuple[Corpus, Preprocessed]:
    request.load_recipe()  # a mistake in the flags shows before a large corpus is read
    corpus = request.read()
    return corpus, fill_cache(request.plan(), items_of(corpus), request.execution)


def export(request: Request, what: str, out: Path) -> int:
    """Write the rows and give their number."""
    check_output(out)
    request.refuse_to_overwrite(out)
    corpus, (step, columns) = request.read(), EXPORTS[what]
    if not step:
        rows = [{name: getattr(each, name) for name in columns} for each in corpus.documents]
    else:
        plan = request.plan(last=step)
        fill_cache(plan, items_of(corpus), request.execution, last=step, thorough=True)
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
