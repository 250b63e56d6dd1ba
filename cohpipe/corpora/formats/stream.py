"""Standard input: one text, unless it plainly is a table."""

import re
import sys
from collections.abc import Sequence

from cohpipe.corpora.cells import TEXT_NAMES, expected_names, name_key
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.delimited import read_delimited, sniff_header
from cohpipe.corpora.formats.records import read_json
from cohpipe.corpora.table import Row, Table, table_of
from cohpipe.corpora.text import decode
from cohpipe.errors import CohpipeError

NAME = "standard input"
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"(.*)"\s*\]\s*$', re.DOTALL)


def read_standard_input(spec: CorpusSpec, like: Sequence[CorpusSpec] = ()) -> Table:
    if sys.stdin is None or sys.stdin.isatty():
        raise CohpipeError("Nothing is piped to standard input. Pipe a text in, or name a file.")
    stream = getattr(sys.stdin, "buffer", None)
    text = decode(stream.read() if stream else sys.stdin.read().encode(errors="replace"), NAME)
    if _JSON_START.match(text):
        return read_json(text, NAME, expected_names(spec))
    unusual = (e for e in like if e.text_column and name_key(e.text_column) not in TEXT_NAMES)
    for each in (spec, *unusual):
        if _has_header(text, each):
            return read_delimited(text, NAME, expected_names(each))
    return table_of(NAME, [Row(NAME, {"text": text.rstrip()})], made_up=True)


def _has_header(text: str, spec: CorpusSpec) -> bool:
    first, _, rest = text.lstrip().partition("\n")
    names = {name_key(spec.text_column)} if spec.text_column else TEXT_NAMES
    header = sniff_header(first, names)
    if header is None or not header.hits(names):
        return False
    if spec.text_column:
        return True
    if len(header.cells) == 1:  # "Essay" or "Story" alone is a title
        return header.cells[0].strip() == "text"
    # "Answer, please" opens a text, whereas a header has names and rows like it below.
    prose = any(len(cell.split()) > 3 or cell.endswith((".", "!", "?")) for cell in header.cells)
    return not prose and any(mark in rest for mark in ",;\t|")
