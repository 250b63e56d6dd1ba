"""Feedback for a class: a page for each writer, and an index for the teacher."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cohpipe.evaluation.explanation import Explanation
from cohpipe.reports.explain_page import TextView
from cohpipe.reports.pages import render

INDEX = "index.html"

_MOST_PLACES = 3
_LONGEST_NAME = 50  # characters of up to four bytes, in a name of up to 255
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # devices, on Windows
_SIGNATURE = b'<meta name="generator" content="cohpipe feedback">'


def page_names(ids: Iterable[str]) -> list[str]:
    """For each id, a name that is safe on any system and unlike the others in any letter case."""
    taken, tries, names = {INDEX}, Counter[str](), []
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


def class_pages(explanations: Sequence[Explanation]) -> Iterator[tuple[str, str]]:
    """Each file's name and content, the index last. A writer's page is made from one text alone."""
    names = page_names(each.id for each in explanations)
    for name, each in zip(names, explanations, strict=True):
        yield name, render("class_page.html", text=TextView(each, _MOST_PLACES))
    texts = [TextView(each) for each in explanations]
    kinds = Counter(title for text in texts for title in sorted({p.title for p in text.places}))
    yield INDEX, render("class_index.html", texts=texts, names=names, kinds=kinds)


def is_class_page(path: Path) -> bool:
    """Whether `class_pages` made this file, so that a new one may take its place."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(1024)
