"""The text in the page's editor, which is to read the same whether it was pasted or dropped."""

from dataclasses import replace
from itertools import groupby

from cohpipe.corpora.formats import markdown
from cohpipe.corpora.text import FileText
from cohpipe.text.blocks import html
from cohpipe.text.blocks.finder import find_blocks

_MARKS = {"paragraph": "", "heading": "# ", "item": "- ", "quotation": "> "}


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
