"""Rich Text Format, through striprtf. What it would get wrong is rewritten for it first."""

import re
from collections.abc import Iterator
from itertools import groupby

from cohpipe.corpora.formats import office
from cohpipe.corpora.formats.markdown import PLACEHOLDER
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.text import FileText, refuse_misnamed

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
# striprtf gives bare text. These characters carry the rest through it.
_LINE, _CELL, _LEVEL = "\x1d", "\x1e", "\x1f"
_REWRITTEN = {
    "line": "{}" + _LINE,
    "cell": "{}" + _CELL,
    "nestcell": "{} ",
    "mmath": "{}" + PLACEHOLDER + r"\mmath ",
    "fldinst": r"\fldtype ",  # or a link's address would be added to its words
}
_LEFT_OUT = {"footnote": "footnotes", "annotation": "comments", "pict": "pictures"}
_LEFT_OUT |= {"shptxt": "text boxes"}
_HEADING_STYLE = re.compile(r"\{\\s(\d+)[^{};]*?heading ([1-9]);", re.IGNORECASE)


def read(content: bytes, name: str, encoding: str | None) -> FileText:
    from striprtf.striprtf import remove_pict_groups, rtf_to_text

    refuse_misnamed(content, name, "an RTF document", own=b"{\\rtf")
    source = content.removeprefix(b"\xef\xbb\xbf").lstrip().decode("latin-1")
    if not source.startswith("{\\rtf"):
        cause = "not an RTF document" if content else "an empty file"
        raise UnreadableError(name, cause, "Get it again or, if it is plain text, name it .txt.")
    left_out: set[str] = set()
    try:
        rewritten = "".join(_rewritten(remove_pict_groups(source), left_out))
        text = rtf_to_text(rewritten, errors="replace")
    except (ValueError, TypeError, LookupError) as error:
        raise UnreadableError(name, "damaged", "Get it again, or save it again as .rtf.") from error
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return office.file_text(_blocks(text), left_out, name)


def _rewritten(source: str, left_out: set[str]) -> Iterator[str]:
    levels = dict(_HEADING_STYLE.findall(source))
    unseen = [set[str]()]  # for each open group, which of \v and \deleted hold in it
    for token in _TOKEN.finditer(source):
        word, number = token[1], token[2]
        if token[0] == "{":
            unseen.append(set(unseen[-1]))
        elif token[0] == "}":
            unseen.pop()
        elif word in ("v", "deleted"):
            (unseen[-1].discard if number == "0" else unseen[-1].add)(word)
        elif word == "plain":
            unseen[-1].clear()
        elif word in _LEFT_OUT:
            left_out.add(_LEFT_OUT[word])
        elif word == "s" and number in levels:
            yield "{}" + _LEVEL + levels[number]
        elif word == "outlinelevel" and number and 0 <= int(number) < 9:
            yield "{}" + _LEVEL + str(int(number) + 1)
        elif unseen[-1] and word not in ("cell", "row") and token[0] != r"\*":
            left_out |= {"hidden text"} if "v" in unseen[-1] else set()
            continue
        yield _REWRITTEN.get(word) or re.sub("[\x80-\xff]+", _raw_bytes, token[0])
        if len(unseen) == 1:
            return
    raise ValueError("It ends before its last brace.")


def _raw_bytes(run: re.Match[str]) -> str:
    """RTF is ASCII. Other bytes are a script's UTF-8, or else in the file's code page."""
    try:
        return run[0].encode("latin-1").decode()
    except UnicodeError:
        return "".join(f"\\'{ord(byte):x}" for byte in run[0])


def _blocks(text: str) -> Iterator[office.Block]:
    for is_row, lines in groupby(text.split("\n"), lambda line: _CELL in line):
        if is_row:
            cells = (line.split(_CELL)[:-1] for line in lines)
            yield from office.table([[[_paragraph(cell)] for cell in row] for row in cells])
        else:
            yield from map(_paragraph, lines)


def _paragraph(line: str) -> office.Paragraph:
    level = re.search(f"{_LEVEL}(\\d)", line)
    text = re.sub(f"{_LEVEL}\\d", "", line).replace(_LINE, "\n")
    bullet = re.match(r"\s*[^\w\s]\t", text)
    style = f"heading {level[1]}" if level else ""
    return office.Paragraph(text[bullet.end() if bullet else 0 :], style, "- " * bool(bullet))
