"""What a class's folder remembers: whose text each page shows, and its row of the index."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from html import unescape
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from cohpipe.corpora.folders import CLASS_RECORD
from cohpipe.corpora.moodle import writer_of
from cohpipe.files import file_checksum, read_sealed, write_sealed
from cohpipe.reports.index_rows import IndexRow
from cohpipe.text.blocks.finder import find_blocks

FORMAT = 1
INDEX = "index.html"

_SIGNATURE = b'<meta name="generator" content="cohpipe feedback">'
_SKETCH_PAIRS = 200


@dataclass(frozen=True)
class PageRecord:
    row: IndexRow
    source: str  # the corpus's path; "" if it is not known
    page: str = ""  # the file's name; "" for a file that was not read
    checksum: str = ""  # of the page
    id: str = ""
    sketch: str = ""  # of the text


def sketch_of(prose: str) -> str:
    """The lowest hashes of a text's pairs of words: texts share as many of these as of those."""
    pairs = pairwise(["", *re.findall(r"\w+", prose.casefold())])
    hashes = {f"{zlib.crc32(' '.join(pair).encode()):08x}" for pair in pairs}
    return " ".join(sorted(hashes)[:_SKETCH_PAIRS])


def likeness(*sketches: str) -> float:
    """From 0 to 1: the share of the longer text's pairs of words that the other has too."""
    first, second = (set(each.split()) for each in sketches)
    return len(first & second) / max(len(first), len(second), 1)


def read_entries(folder: Path) -> list[PageRecord]:
    """The pages have the last word: one may have been deleted, edited or written with no record."""
    stored = read_sealed(folder / CLASS_RECORD, FORMAT) or {"entries": []}
    entries = [PageRecord(**each | {"row": IndexRow(**each["row"])}) for each in stored["entries"]]
    pages = {
        path.name: file_checksum(path)
        for path in sorted(folder.glob("*.html"))
        if path.name != INDEX and is_class_page(path)
    }
    kept = [each for each in entries if not each.page or pages.get(each.page) == each.checksum]
    unknown = pages.keys() - {each.page for each in kept}
    return [*kept, *_read_pages(folder / name for name in pages if name in unknown)]


def write_entries(folder: Path, entries: Iterable[PageRecord]) -> None:
    write_sealed(folder / CLASS_RECORD, {"format": FORMAT, "entries": [*map(asdict, entries)]})


def is_class_page(path: Path) -> bool:
    """Whether this is a writer's page or an index that cohpipe made."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(1024)


def _read_pages(paths: Iterable[Path]) -> Iterator[PageRecord]:
    """As much of each entry as its page shows. Users' text is escaped there, so it has no tags."""

    def found(pattern: str) -> list[str]:
        return [unescape(re.sub("<[^>]*>", "", each)) for each in re.findall(pattern, page, re.S)]

    for path in paths:
        page = path.read_text("utf-8", "replace")
        if not (names := found("<h1><bdi>(.*?)</bdi>")):  # a copy of an index
            continue
        sentences = found('<span class="sentence"[^>]*>(.*?)(?=<span class="sentence"|</p>)')
        unread = find_blocks("".join(found('<p class="unread"[^>]*>(.*?)</p>')), "auto").text
        titles = found('<dt>([^<]*)</dt><dd class="prediction">')
        scores = [None if s == "Not scored" else s for s in found('"prediction">(.*?)</dd>')]
        parts = re.findall(r'<dt>(\w+)</dt>\s*<dd class="amount">(\d\.\d+)?', page)
        row = IndexRow(
            *writer_of(names[0]),
            link=quote(path.name),
            scores=dict(zip(titles, scores, strict=False)),
            parts={name.lower(): float(part) if part else None for name, part in parts},
            sentences=len(sentences),
            flags=found("<b>Note:</b> (.*?)</p>"),
            caution="".join(found("<b>Caution:</b> (.*?)</p>")),
        )
        sketch = sketch_of(" ".join([*sentences, unread]))
        yield PageRecord(row, "", path.name, file_checksum(path), names[0], sketch)
