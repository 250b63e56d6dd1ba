"""The way in: from the corpus flags to a Corpus."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cohpipe.corpora.build import Source, build_corpus
from cohpipe.corpora.corpus import Corpus, CorpusSpec
from cohpipe.corpora.formats.file import no_such_corpus, read_path
from cohpipe.corpora.formats.stream import read_standard_input
from cohpipe.corpora.memory import corpus_from_memory
from cohpipe.corpora.named import READERS
from cohpipe.corpora.notices import log
from cohpipe.errors import CohpipeError

__all__ = ["KNOWN_CORPORA", "corpus_from_memory", "known_name", "read_corpus"]

KNOWN_CORPORA = tuple(READERS)


def read_corpus(
    spec: CorpusSpec,
    *,
    need_labels: bool = False,
    for_scoring: bool = False,
    like: Sequence[CorpusSpec] = (),
) -> Corpus:
    """Every row of a file, a folder, a known corpus or standard input, in order.

    With `need_labels`, a corpus without labels is an error. With `for_scoring`, texts may all be
    empty, and a guessed label column that cannot be read means no labels. `like` is how earlier
    corpora were read; their columns are taken, in that order, where this one has them.
    """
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
    corpus = build_corpus(source, need_labels=need_labels, for_scoring=for_scoring, like=like)
    name = known or (corpus.name if spec.corpus == "-" else Path(spec.corpus).name or spec.corpus)
    return replace(corpus, name=name, spec=spec, known=known)


def known_name(corpus: str) -> str | None:
    """The known corpus that --corpus names. `GCDC` counts too, unless it is a path here."""
    if corpus in READERS or (corpus.lower() in READERS and not Path(corpus).exists()):
        return corpus.lower()
    return None


def _own_data(spec: CorpusSpec, like: Sequence[CorpusSpec]) -> Source:
    if not spec.corpus:
        raise CohpipeError(
            f"No corpus is named. Give --corpus a path, or one of {', '.join(KNOWN_CORPORA)}."
        )
    if spec.data:
        log.warning("--data is for the known corpora, so it is not used for %s.", spec.corpus)
    if spec.corpus == "-":
        return Source(read_standard_input(spec, like), spec)
    path = Path(os.path.expanduser(spec.corpus))  # noqa: PTH111 (Path's raises on "~draft.csv")
    if not path.exists():
        raise no_such_corpus(path, list(KNOWN_CORPORA))
    return Source(read_path(path, spec), spec)
