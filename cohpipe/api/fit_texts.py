"""A corpus's documents as the texts that a ready scorer learns from."""

from collections import Counter
from collections.abc import Mapping, Sequence

from cohpipe.corpora.corpus import Document
from cohpipe.corpora.notices import listed
from cohpipe.files import checksum
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.progress import log, progress
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.drafts import Text
from cohpipe.ready.fit.marks import read_marks
from cohpipe.ready.passage import Passage
from cohpipe.text.prose import Prose

HELD_OUT = {"test": 0.06, "validation": 0.10}  # shares of the sources


def texts_by_part(pipeline: Pipeline, documents: Sequence[Document]) -> dict[str, list[Text]]:
    """Those of two sentences or more, for "train", "validation" and "test". No source is in two of
    these; the first of its documents that names a part decides."""
    written, texts = [each for each in documents if each.text], []
    with progress("split", len(written), "documents") as advance:
        for some in chunks(written, lambda each: len(each.text), 128):
            items = [Item(each.text, each.where) for each in some]
            read = zip(some, items, prose_of(pipeline.chunk(), items), strict=True)
            texts += [_text(each, prose, each.fold_by or i.text_key) for each, i, prose in read]
            advance(len(some))
    given = {t.source: d.part for t, d in reversed([*zip(texts, written, strict=True)]) if d.part}
    texts = [text for text in texts if len(text.lines) > 1]
    kinds = Counter(mark.kind for text in texts for mark in text.marks or ())
    if unknown := [name for name in kinds if name not in FAULT_KINDS]:
        log.warning(
            "Marks of the kinds %s teach nothing, though their sentences are not taken for sound. "
            "The kinds are %s.",
            *(listed(unknown), ", ".join(FAULT_KINDS)),
        )
    sources = sorted({text.source for text in texts}, key=lambda name: checksum(name.encode()))
    dealt = [p for p, share in HELD_OUT.items() for _ in range(max(round(share * len(sources)), 2))]
    part_of: Mapping[str, str] = given or dict(zip(sources, dealt, strict=False))
    return {
        part: [text for text in texts if part_of.get(text.source, "train") == part]
        for part in ("train", *HELD_OUT)
    }


def _text(document: Document, prose: Prose, source: str) -> Text:
    passage, cells = Passage.of(prose), document.columns
    opens, edited = (
        cells.get(c, "").lower() not in ("false", "no", "0") for c in ("opens", "edited")
    )
    cell = cells.get("marks", "").strip()
    marks = read_marks(cell, prose, passage, document.where) if cell else None
    planted = cells.get("planted", "").lower() in ("true", "yes", "1")
    return Text(passage.lines, source, opens, edited, marks, planted)
