"""The way in: from the corpus flags to a Corpus."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from cohpipe.corpora import folders
from cohpipe.corpora.build import build_corpus
from cohpipe.corpora.cells import TEXT_NAMES, expected_names, name_key
from cohpipe.corpora.corpus import Corpus, CorpusSpec
from cohpipe.corpora.formats import DOCUMENTS, TABLES, format_of, objects, read_table
from cohpipe.corpora.formats.delimited import read_delimited, sniff_header
from cohpipe.corpora.formats.records import read_json
from cohpipe.corpora.named import READERS
from cohpipe.corpora.notices import log
from cohpipe.corpora.raw import RawCorpus, RawRow, RawTable, table_of
from cohpipe.corpora.text import encodable, read_text
from cohpipe.errors import CohpipeError

KNOWN_CORPORA = tuple(READERS)
_PIPE = "standard input"
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"(.*)"\s*\]\s*$', re.DOTALL)


def read_corpus(
    spec: CorpusSpec,
    *,
    need_labels: bool = False,
    for_scoring: bool = False,
    like: Sequence[CorpusSpec] = (),
    traits: Sequence[str] = (),
) -> Corpus:
    """Every row of a file, a folder, a known corpus or standard input, in order.

    With `need_labels`, a corpus without labels is an error. With `for_scoring`, texts may all be
    empty, and a guessed label column that cannot be read means no labels. `like` is how earlier
    corpora were read; their columns are taken, in that order, where this one has them.
    `traits` are label columns, each of which gives one of the corpus's `traits`.
    """
    corpus = build_corpus(
        read_source(spec, like),
        need_labels=need_labels,
        for_scoring=for_scoring,
        like=like,
        traits=traits,
    )
    known = known_name(spec.corpus)
    name = known or (corpus.name if spec.corpus == "-" else Path(spec.corpus).name or spec.corpus)
    return replace(corpus, name=name, spec=spec, known=known)


def read_source(spec: CorpusSpec, like: Sequence[CorpusSpec] = ()) -> RawCorpus:
    """The table of strings that `read_corpus` starts from."""
    known = known_name(spec.corpus)
    # A known corpus would fill in its own label column before the table is there to ask.
    earlier = next((each.label_column for each in like if each.corpus == known), None)
    asked = replace(spec, label_column=spec.label_column or earlier)
    try:
        source = READERS[known](asked) if known else _own_data(spec, like)
    except OSError as error:
        raise CohpipeError(
            f"Cannot read {error.filename or spec.corpus}: {error.strerror}. "
            "Check the path and its permissions."
        ) from error
    _refuse_unused_scores(source)
    return source


def corpus_from_memory(
    data: object,
    spec: CorpusSpec,
    labels: Sequence[object] | None = None,
    *,
    need_labels: bool = False,
    for_scoring: bool = False,
    like: Sequence[CorpusSpec] = (),
    traits: Sequence[str] = (),
) -> Corpus:
    """As `read_corpus`, from strings, records, columns, a data frame or an Arrow table."""
    source, name = objects.read(data, spec, labels), spec.corpus or objects.NAME
    if not source.table.rows and for_scoring:
        return Corpus(name, (), spec)
    _refuse_unused_scores(source)
    corpus = build_corpus(
        source, need_labels=need_labels, for_scoring=for_scoring, like=like, traits=traits
    )
    return replace(corpus, name=name, spec=spec)


def known_name(corpus: str) -> str | None:
    """The known corpus that --corpus names. `GCDC` counts too, unless it is a path here."""
    if corpus in READERS or (corpus.lower() in READERS and not Path(corpus).exists()):
        return corpus.lower()
    return None


def _own_data(spec: CorpusSpec, like: Sequence[CorpusSpec]) -> RawCorpus:
    if not spec.corpus:
        raise CohpipeError(
            f"No corpus is named. Give --corpus a path, or one of {', '.join(KNOWN_CORPORA)}."
        )
    if spec.data:
        log.warning("--data is for the known corpora, so it is not used for %s.", spec.corpus)
    if spec.corpus == "-":
        return RawCorpus(_standard_input(spec, like), spec)
    path = Path(os.path.expanduser(spec.corpus))  # noqa: PTH111 (Path's raises on "~draft.csv")
    if not path.exists():
        raise _no_such_corpus(path)
    if path.is_dir():
        return folders.read_folder(path, spec)
    if path.suffix.lower() == ".zip":
        return folders.read_zip(path, spec)
    form = format_of(path)
    if form.table and (spec.text_column or not form.document):
        return RawCorpus(read_table(path, spec), spec)
    if not form.document:
        raise CohpipeError(
            f"Cannot tell how to read {encodable(str(path))} from its extension. Save it as a "
            f"table ({TABLES}) or a document ({DOCUMENTS}). If it is an archive, unpack it."
        )
    return RawCorpus(folders.read_document(path, spec), spec)


def _refuse_unused_scores(source: RawCorpus) -> None:
    if source.spec.scores and source.unmatched is None:
        raise CohpipeError(
            f"--scores is joined to a folder or a zip of documents, and {source.table.name} is "
            "neither. Drop --scores."
        )


def _no_such_corpus(path: Path) -> CohpipeError:
    try:
        beside = [str(neighbour) for neighbour in path.parent.iterdir()]
    except (OSError, ValueError):
        beside = []
    names = {Path(choice).name: choice for choice in (*beside, *KNOWN_CORPORA)}
    nearest = get_close_matches(path.name, names, n=1, cutoff=0.7)
    guess = f' Did you mean "{names[nearest[0]]}"?' if nearest else ""
    return CohpipeError(
        f"There is no file or folder {path}.{guess} "
        f"Give --corpus a path, or one of these names: {', '.join(KNOWN_CORPORA)}."
    )


def _standard_input(spec: CorpusSpec, like: Sequence[CorpusSpec]) -> RawTable:
    """One text, unless it plainly is a table."""
    if sys.stdin is None or sys.stdin.isatty():
        raise CohpipeError("Nothing is piped to standard input. Pipe a text in, or name a file.")
    stream = getattr(sys.stdin, "buffer", None)
    content = stream.read() if stream else sys.stdin.read().encode(errors="replace")
    text = read_text(content, _PIPE, spec.encoding)
    if _JSON_START.match(text):
        return read_json(text, _PIPE, expected_names(spec))
    unusual = (e for e in like if e.text_column and name_key(e.text_column) not in TEXT_NAMES)
    for each in (spec, *unusual):
        if _has_header(text, each):
            return read_delimited(text, _PIPE, expected_names(each))
    return table_of(_PIPE, [RawRow(_PIPE, {"text": text.rstrip()})], made_up=True)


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
