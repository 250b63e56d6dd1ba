"""The text in the page's editor, which is to read the same whether it was pasted or dropped."""

import re
from dataclasses import replace
from itertools import groupby

from cohpipe.corpora.formats import markdown
from cohpipe.corpora.text import FileText
from cohpipe.text.blocks import html
from cohpipe.text.blocks.finder import find_blocks
from cohpipe.text.blocks.shapes import is_title_case

_MARKS = {"paragraph": "", "heading": "# ", "item": "- ", "quotation": "> "}
_TITLE = re.compile(r"(?:(?![a-z]{2}[.!?] ).){0,120}[\w?!.]")  # one sentence at most


def editable(file: FileText, suffix: str) -> FileText:
    """A web page as its prose. Any other file's text is fit to edit as it stands."""
    if "htm" not in suffix.lower() and not html.is_page(file.text):
        return file
    found, blocks = find_blocks(file.text, "html"), []
    lines = zip(found.stretches, found.text.split("\n"), strict=False)
    for block, own in groupby(lines, lambda pair: pair[0]):
        blocks.append(markdown.paragraph("\n".join(line for _, line in own), _MARKS[block.kind]))
    left = ("left out what is no prose, such as tables and code.",) * bool(found.non_prose)
    return replace(file, text="\n\n".join(blocks), notices=file.notices + left)


def with_title_marked(text: str) -> str:
    """Pasting drops a title's style, and "Why keep bees?" then passes for a sentence."""
    found = find_blocks(text, "auto")
    title, *rest = found.text.split("\n")
    if not rest or found.stretches[0].kind != "paragraph" or not _TITLE.fullmatch(title):
        return text
    if (title.endswith(".") and not is_title_case(title)) or max(map(len, rest)) < 2 * len(title):
        return text
    return re.sub(rf"(?m)^[ \t]*(?={re.escape(title)}[ \t]*$)", _MARKS["heading"], text, count=1)
