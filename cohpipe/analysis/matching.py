"""A run holds no texts, so a corpus or a second run is matched to it by the texts' keys."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cohpipe.analysis.held_out import HeldOut
from cohpipe.corpora import cells
from cohpipe.corpora.columns import match_column
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.corpora.notices import quoted
from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.metrics import Floats
from cohpipe.progress import log
from cohpipe.runs.run import Run
from cohpipe.store.keys import document_key

BLANK = "(blank)"

Name = tuple[str, str]  # a document's key and its id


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


def comparable(run: Run, other: Run) -> Run:
    ours, theirs = run.record, other.record
    if (ours.task, {*ours.classes}) != (theirs.task, {*theirs.classes}):
        kinds = [" of ".join(filter(None, [r.task, ", ".join(r.classes)])) for r in (ours, theirs)]
        raise CohpipeError(
            f"{run.folder} is a {kinds[0]} and {other.folder} a {kinds[1]}, so their predictions "
            "cannot be compared. Give --against a run that was trained on the same labels."
        )
    return other


def shared_documents(held: HeldOut, other: HeldOut) -> list[tuple[int, int]]:
    ours, theirs = (names_in(h.run, np.flatnonzero(h.tested).tolist()) for h in (held, other))
    if not (pairs := pair_up(ours, theirs)):
        raise CohpipeError(
            f"{held.run.folder} and {other.run.folder} have no test document in common. "
            "Give --against a run that was trained on the same corpus."
        )
    if held.run.record.task != "ranking":
        unlike = sum(held.shown(held.label[a]) != other.shown(other.label[b]) for a, b in pairs)
        if unlike:
            log.warning(
                "%s has other labels for %d documents. Disagreements are judged by those of %s.",
                *(other.run.folder, unlike, held.run.folder),
            )
    return pairs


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
