"""A run holds no texts, so its corpus is read again and matched to it by the texts' keys."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from cohpipe.api.request import Request, anchored
from cohpipe.corpora import cells
from cohpipe.corpora.columns import match_column
from cohpipe.corpora.corpus import Corpus, CorpusSpec, Document
from cohpipe.corpora.notices import quoted
from cohpipe.corpora.read import known_name
from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.metrics import Floats
from cohpipe.runs.run import Run
from cohpipe.store.keys import document_key

BLANK = "(blank)"

Name = tuple[str, str]  # a document's key and its id


def read_again(run: Run, request: Request) -> Corpus:
    """The corpus as the run read it, but for the flags that the request gives."""
    stored, unset = run.record.spec, asdict(CorpusSpec())
    given = {name: value for name, value in asdict(request.spec).items() if value != unset[name]}
    if request.data is None and anchored(request.spec).corpus in ("", stored.corpus):
        if not stored.corpus or (stored.corpus == "-" and not request.spec.corpus):
            raise CohpipeError(
                f"{run.folder} was not trained from a file, and a run holds no texts. "
                "Give --corpus a file with the same texts."
            )
        if not (stored.corpus == "-" or known_name(stored.corpus) or Path(stored.corpus).exists()):
            raise CohpipeError(
                f"{run.folder} was trained on {stored.corpus}, which is no longer there, and a "
                "run holds no texts. Say where it is now with --corpus."
            )
        return replace(request, spec=replace(stored, **given)).read(for_scoring=True)
    same_format = Path(request.spec.corpus).suffix == Path(stored.corpus).suffix
    kept = CorpusSpec(
        sheet=stored.sheet if same_format else None,
        scale=stored.scale,
        label_order=stored.label_order,
        task=stored.task,
    )
    return replace(request, spec=replace(kept, **given)).read(for_scoring=True, like=stored)


def run_documents(run: Run, corpus: Corpus) -> list[Document]:
    """A document for each row of the run, in its group. Rows that it did not use stay empty."""
    table = run.documents
    used = np.flatnonzero(table["sentences"] > 0).tolist()
    names = [(document_key(each.text), each.id) for each in corpus.documents]
    found = dict(pair_up(names_in(run, used), dict(enumerate(names))))
    if lacking := [at for at in used if at not in found]:
        raise CohpipeError(
            f"{corpus.name} is not the corpus that {run.folder} was trained on: it lacks "
            f"{len(lacking):,} of the run's {len(used):,} texts, first the one with the id "
            f"{quoted(table['id'][lacking[0]])}. An edited text counts as another. Give the "
            "original with --corpus, and check --text-column."
        )
    return [
        replace(corpus.documents[found[at]], id=id_, group=group)
        if at in found
        else Document(id_, "")
        for at, (id_, group) in enumerate(zip(table["id"], table["group"], strict=True))
    ]


def names_in(run: Run, positions: Iterable[int]) -> dict[int, Name]:
    return {at: (run.documents["key"][at], run.documents["id"][at]) for at in positions}


def pair_up(ours: dict[int, Name], theirs: dict[int, Name]) -> list[tuple[int, int]]:
    """Positions with equal texts, each used once. Copies of a text go by id, then in order."""
    pairs: dict[int, int] = {}
    for parts in (2, 1):
        taken = set(pairs.values())
        free: dict[tuple[str, ...], list[int]] = {}
        for at in reversed(theirs):
            if at not in taken:
                free.setdefault(theirs[at][:parts], []).append(at)
        for at, name in ours.items():
            if at not in pairs and free.get(name[:parts]):
                pairs[at] = free[name[:parts]].pop()
    return sorted(pairs.items())


def subgroup_column(
    corpus: Corpus, documents: Sequence[Document], asked: str
) -> tuple[str, list[str]]:
    name, values = _column(corpus, documents, asked, "--subgroup")
    return name, [value or BLANK for value in values]


def trait_column(corpus: Corpus, documents: Sequence[Document], asked: str) -> tuple[str, Floats]:
    """Numbers, with NaN for a blank and for what the corpus counts as no label."""
    name, values = _column(corpus, documents, asked, "--traits")
    missing = {label.casefold() for label in corpus.spec.missing_labels}
    numbers = np.full(len(values), np.nan)
    for at, value in enumerate(values):
        if cells.means_no_number(value) or value.casefold() in missing:
            continue
        if (found := cells.number(value)) is None:
            raise CohpipeError(
                f"{documents[at].where}: {quoted(value)} in column {quoted(name)} is not a number, "
                "which --traits needs. Correct it, mark it as blank with --missing-labels, or "
                "give a column of categories to --subgroup."
            )
        numbers[at] = found
    return name, numbers


def ratings_of(documents: Sequence[Document]) -> Floats:
    """[documents, raters], with NaN for a blank."""
    ratings = np.full((len(documents), max(len(each.ratings) for each in documents)), np.nan)
    for row, document in zip(ratings, documents, strict=True):
        row[: len(document.ratings)] = np.array(document.ratings, dtype=np.float64)
    return ratings


def _column(
    corpus: Corpus, documents: Sequence[Document], asked: str, flag: str
) -> tuple[str, list[str]]:
    label = corpus.columns.get("label")
    known = (*corpus.documents[0].columns, *([label] if label else []))
    if (name := match_column(known, asked)) is None:
        choices = suggest(asked, known) if known else f"Add the column, or leave {flag} out."
        raise CohpipeError(
            f"{flag}: besides its text and id, {corpus.name} has no column "
            f"{quoted(asked)}. {choices}"
        )
    if name == label:
        labels = ("" if each.label is None else each.label for each in documents)
        return name, [x if isinstance(x, str) else cells.number_text(x) for x in labels]
    return name, [cells.tidy(each.columns.get(name, "")) for each in documents]
