"""Feedback for a class: a page for each writer, and an index for the teacher."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from cohpipe.corpora.corpus import CorpusSpec, Document
from cohpipe.corpora.folders import UnreadFile
from cohpipe.corpora.moodle import writer_of
from cohpipe.evaluation.explanation import Explanation
from cohpipe.files import checksum, write_output
from cohpipe.progress import log
from cohpipe.reports.class_record import (
    INDEX,
    PageRecord,
    likeness,
    read_entries,
    sketch_of,
    write_entries,
)
from cohpipe.reports.class_writers import REVISED, own_pages
from cohpipe.reports.explain_page import TextView
from cohpipe.reports.index_rows import IndexRow, unread_row
from cohpipe.reports.pages import render
from cohpipe.text.blocks.finder import find_blocks

_MOST_PLACES = 3
_LONGEST_NAME = 50  # characters of up to four bytes, in a name of up to 255
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # devices, on Windows
_REPLACED = "replaced"


class ClassFolder:
    """The pages in `folder`, as they stand to all the documents of one corpus."""

    def __init__(self, folder: Path, spec: CorpusSpec, documents: Sequence[Document]) -> None:
        self._folder, self._ids = folder, [each.id for each in documents]
        self._source = ", ".join(filter(None, (spec.corpus, spec.sheet)))
        self._sketch = cache(lambda at: sketch_of(find_blocks(documents[at].text, "auto").text))

    def renewed(self, chosen: Iterable[int]) -> list[Path]:
        own = own_pages(self._ids, self._sketch, self._source, read_entries(self._folder))
        return [self._folder / own[at].page for at in chosen if at in own]

    def write(self, explained: Mapping[int, Explanation], unread: Sequence[UnreadFile]) -> None:
        """Renew or add the pages of the documents at these places, and list every page."""
        earlier = read_entries(self._folder)
        own = own_pages(self._ids, self._sketch, self._source, earlier)
        new = [at for at in explained if at not in own]
        free = iter(page_names((writer_of(self._ids[at])[0] for at in new), _names(self._folder)))
        for at, each in explained.items():
            sketch, page = self._sketch(at), class_page(each).encode()
            if at in own and own[at].sketch and likeness(own[at].sketch, sketch) < REVISED:
                self._set_aside(own[at].page)
            name = own[at].page if at in own else next(free)
            write_output(self._folder / name, page)
            row = TextView(each).row(quote(name))
            own[at] = PageRecord(row, self._source, name, checksum(page), each.id, sketch)
        pages = {each.page for each in own.values()}
        others = [
            e for e in earlier if e.page not in pages and (e.page or e.source != self._source)
        ]
        unreadable = [PageRecord(unread_row(file), self._source) for file in unread]
        self._list([*(own[at] for at in sorted(own)), *unreadable, *others])

    def _set_aside(self, name: str) -> None:
        """Its file now holds another text: a fresh start, or someone else's `essay.docx`."""
        page, folder = self._folder / name, self._folder / _REPLACED
        copy = folder / page_names([page.stem], _names(folder))[0]
        write_output(copy, page.read_bytes())
        log.warning("%s showed quite another text, so that page is kept as %s.", page, copy)

    def _list(self, entries: list[PageRecord]) -> None:
        sources = list(dict.fromkeys(each.source for each in entries))
        entries.sort(key=lambda each: sources.index(each.source))
        write_entries(self._folder, entries)
        names = Counter(Path(source).name for source in sources)
        shown = {s: Path(s).name if names[Path(s).name] == 1 else s for s in sources}
        rows = [replace(each.row, corpus=shown[each.source]) for each in entries]
        write_output(self._folder / INDEX, class_index(rows).encode())


def _names(folder: Path) -> list[str]:
    return [path.name for path in folder.glob("*")]


def class_page(explanation: Explanation) -> str:
    """A writer's page is made from one text alone."""
    return render("class_page.html", text=TextView(explanation, _MOST_PLACES))


def class_index(rows: Sequence[IndexRow]) -> str:
    kinds = Counter(title for row in rows for title in sorted(set(row.faults or ())))
    return render("class_index.html", rows=rows, kinds=kinds)


def page_names(ids: Iterable[str], others: Iterable[str] = ()) -> list[str]:
    """For each id, a name that is safe on any system and unlike all others in any letter case."""
    taken = {unicodedata.normalize("NFC", name).casefold() for name in (INDEX, *others)}
    tries, names = Counter[str](), []
    for id_ in ids:
        kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in id_)
        stem = "-".join(unicodedata.normalize("NFC", "".join(kept)).split())[:_LONGEST_NAME]
        stem = f"text-{stem}" if _RESERVED.fullmatch(stem) else stem or "text"
        name = f"{stem}.html"
        while name.casefold() in taken:
            tries[stem] += 1
            name = f"{stem}-{tries[stem] + 1}.html"
        taken.add(name.casefold())
        names.append(name)
    return names
