"""PDF files, through PDFium, Chrome's reader: from the bytes to lines of print and their places."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from cohpipe import limits
from cohpipe.corpora.formats.pdf_accents import GONE, with_accents_joined
from cohpipe.corpora.formats.pdf_blocks import as_markdown
from cohpipe.corpora.formats.pdf_order import in_reading_order
from cohpipe.corpora.formats.pdf_pages import (
    PrintedLine,
    body_lines,
    is_stamp,
    without_line_numbers,
)
from cohpipe.corpora.notices import UnreadableError, listed
from cohpipe.corpora.text import FileText, refuse_misnamed, too_long

# PDFium joins a line that ends in a hyphen to the next, with one of these in the hyphen's place.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(f"[^\r\n{_HYPHENS}]+[{_HYPHENS}]?")
_LETTERS = {
    ord(GONE): "",
    **dict.fromkeys(map(ord, _HYPHENS), "-"),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},  # fi, fl
}
_BOLD = re.compile(rb"bold|black|heavy|cmbx|-medi\b", re.IGNORECASE)
_FIXED_WIDTH = re.compile(rb"mono|courier|consol|menlo|cmtt", re.IGNORECASE)
_CELL_GAP = 1.2  # in font sizes; a space is about 0.3
_LONGEST_STAMP = 400  # characters that a scanner or a library adds to a page
_OCR = "Recognise its text with OCR first, for example with ocrmypdf."


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    import pypdfium2

    refuse_misnamed(content, name, "a PDF", own=b"%PDF-")
    pages: list[list[PrintedLine]] = []
    pictured, characters = [], 0
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            for number, page in enumerate(document, 1):
                with closing(page):
                    letters = page.get_textpage()
                    characters += letters.count_chars()
                    if characters > 1.1 * limits.DOCUMENT_CHARACTERS:  # line ends count here
                        raise too_long(name)
                    pages.append(_lines(letters, number, page))
                    if _is_pictured(page, bare=not pages[-1]):
                        pictured.append(number)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            cause, fix = "locked with a password", "Save a copy without one."
        else:
            cause, fix = "damaged, or not a PDF" if content else "an empty file", "Get it again."
        raise UnreadableError(name, cause, fix) from error

    scanned = _scans(pages, pictured)
    for number in scanned:
        pages[number - 1] = [line for line in pages[number - 1] if not is_stamp(line)]
    if scanned and not any(pages):
        raise UnreadableError(name, "a scan, with no text", _OCR)
    lines, has_footnotes = body_lines([in_reading_order(x) for x in without_line_numbers(pages)])
    text, page_starts = as_markdown(lines)
    unknown = sum(c != "\n" and (c == "\ufffd" or not c.isprintable()) for c in text[:4096])
    if unknown > 0.2 * len(text[:4096]):
        raise UnreadableError(name, "its fonts do not say which letters they draw", _OCR)
    notices = ["left out the footnotes."] if has_footnotes else []
    flags = []
    if scanned:
        numbers = listed([*map(str, scanned)], 20)
        notices.append(f"left out pages that are scans ({numbers}). {_OCR}")
        flags.append(f"scanned pages not read ({numbers})")
    return FileText(text, tuple(notices), tuple(flags), pages=page_starts)


def _scans(pages: Sequence[Sequence[PrintedLine]], pictured: Sequence[int]) -> list[int]:
    """The pages that are a picture with little text. Where full pages have such a picture too, it
    is a background or was recognised, and only a page with nothing but stamps is a scan."""
    few = [n for n in pictured if sum(len(x.text) for x in pages[n - 1]) < _LONGEST_STAMP]
    return [n for n in few if len(few) == len(pictured) or all(map(is_stamp, pages[n - 1]))]


def _is_pictured(page: Any, *, bare: bool) -> bool:
    """Whether a page is mostly one picture or, if it has no text at all, shows anything."""
    from pypdfium2 import raw

    covered = 0.0  # a scanner may store a page in strips
    for shown in page.get_objects(None if bare else [raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = shown.get_bounds()
        share = (right - left) * (top - bottom) / (math.prod(page.get_size()) or 1)
        if bare and (shown.type == raw.FPDF_PAGEOBJ_IMAGE or share < 0.5):
            return True
        covered += share
    return not bare and covered > 0.5


def _lines(letters: Any, number: int, page: Any) -> list[PrintedLine]:
    """A page's lines in the order that they are drawn."""
    from pypdfium2 import raw

    codes = (raw.FPDFText_GetUnicode(letters, at) for at in range(letters.count_chars()))
    text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes)
    text, box = with_accents_joined(text, letters), page.get_bbox()
    supplied = [raw.FPDFText_IsGenerated(letters, each.start()) for each in re.finditer(" ", text)]
    spaced = 2 * supplied.count(1) < len(supplied)
    turned = [
        pair
        for line in _LINE.finditer(text)
        if (words := list(re.compile(r"\S+").finditer(text, *line.span())))
        for pair in _cells(letters, words, number, box, spaced)
    ]
    lengths: Counter[int] = Counter()
    for angle, line in turned:
        lengths[angle] += len(line.text)
    # Watermarks and stamps run across the text.
    lines = [x for angle, x in turned if x.text and lengths[angle] == max(lengths.values())]
    return _with_drawn_bullets(lines, page)


def _with_drawn_bullets(lines: list[PrintedLine], page: Any) -> list[PrintedLine]:
    """Browsers draw a list's bullets as shapes, not as letters."""
    from pypdfium2 import raw

    ceiling = page.get_bbox()[3]
    dots: dict[int, list[float]] = defaultdict(list)  # height on the page -> places along it
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = shape.get_bounds()
        if 2 < right - left < 9 and abs(right - left - (top - bottom)) < 1:
            dots[round(ceiling - (bottom + top) / 2)].append(left)

    def marked(line: PrintedLine) -> PrintedLine:
        heights = range(round(line.top - min(0.6 * line.size, 20)), round(line.top))
        near = (at for y in heights for at in dots.get(y, ()) if 0 < line.left - at < 2 * line.size)
        left = next(near, None)
        return line if left is None else replace(line, text=f"• {line.text}", left=left)

    return list(map(marked, lines))


def _cells(
    letters: Any, words: list[re.Match[str]], page: int, box: Sequence[float], spaced: bool
) -> Iterator[tuple[int, PrintedLine]]:
    """A line, cut at gaps as wide as those between a table's cells, and its angle on the page."""
    from pypdfium2 import raw

    middle, matrix = words[len(words) // 2].start(), raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(letters, middle, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(angle), math.sin(angle)
    size = raw.FPDFText_GetFontSize(letters, middle) * math.hypot(matrix.c, matrix.d) or 1.0

    def along(left: float, bottom: float, right: float, top: float) -> list[float]:
        return sorted((left * cos + bottom * sin, right * cos + top * sin))

    def baseline(at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(letters, at, x, y)
        return x.value * sin - y.value * cos  # grows down the page

    def font(at: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(letters, at, name, len(name), None)
        return name.value

    lefts = [along(*letters.get_charbox(word.start(), loose=True))[0] for word in words]
    rights = [along(*letters.get_charbox(word.end() - 1, loose=True))[1] for word in words]
    gaps = [left - right for left, right in zip(lefts[1:], rights, strict=False)]
    justified = len(gaps) > 2 and max(gaps) - min(gaps) < 0.1 * size
    # A typist's two spaces are as wide as a cell's gap. Where a line, or a `spaced` page, has
    # spaces of its own, one that PDFium had to supply stands between cells, however narrow.
    wide = _CELL_GAP * size * (2 if _FIXED_WIDTH.search(font(middle)) else 1)
    supplied = [raw.FPDFText_IsGenerated(letters, word.end()) == 1 for word in words[:-1]]
    narrow = wide / 3 if spaced else wide if all(supplied) else wide / 2
    cuts = [
        at
        for at, (gap, is_supplied) in enumerate(zip(gaps, supplied, strict=True), 1)
        if gap > (narrow if is_supplied else wide) and not justified
    ]
    top, bottom = sorted((box[0] * sin - box[1] * cos, box[2] * sin - box[3] * cos))
    for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True):
        places = [words[at].start() for at in (start, (start + end) // 2, end - 1)]
        text = " ".join(word[0] for word in words[start:end]).translate(_LETTERS)
        y = sorted(map(baseline, places))[1]  # a footnote's mark is raised
        fonts = list(map(font, places))
        yield (
            round(math.degrees(angle) / 10),
            PrintedLine(
                text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
                page,
                lefts[start],
                rights[end - 1],
                y - top,
                bottom - y,
                size,
                bold=all(map(_BOLD.search, fonts)),
                fixed_width=all(map(_FIXED_WIDTH.search, fonts)),
            ),
        )
