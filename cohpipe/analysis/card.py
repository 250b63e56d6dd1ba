"""A run's card: what someone who is handed the run must know before grading with it.

It is made from the run's own tables, so every run has one, with no corpus and no model.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cohpipe.analysis.grading import Grading, grading_of
from cohpipe.analysis.held_out import Row, held_out, leading_zeros, panels_of
from cohpipe.analysis.results import result_rows, unbeaten
from cohpipe.evaluation.significance import cautions, interval
from cohpipe.files import checksum, file_checksum, read_sealed, write_atomically, write_sealed
from cohpipe.reports.pages import render
from cohpipe.reports.summary import unstored_clusters
from cohpipe.runs.grades import held_out_grades
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Run, read_stored
from cohpipe.runs.verdict import RunVerdict, verdict_of
from cohpipe.runs.writer import optional_files

CARD_FORMAT = 2
DATA, PAGE = "card.json", "card.html"


@dataclass(frozen=True)
class Card:
    """It names no folder of the machine and quotes no text, so a server can show it to anyone."""

    name: str
    verdict: RunVerdict
    head: str
    task: str
    label: str | None
    corpus: str
    documents: int  # that some fold trained or validated on
    groups: list[str]
    words: tuple[int, int]  # the 1st and the 99th percentile of those documents' lengths
    recipe: str
    encoder: str
    protocol: str
    seeds: int
    folds: int
    folds_source: str
    metric: str
    zeros: int  # the more decimals that a figure in the labels' units is shown with
    interval: tuple[float, float] | None  # 95%, of the head's score on `metric`
    results: list[Row]  # of the grades: the head's, then those of what it is set beside
    grading: Grading | None  # a shuffle test gives no grades
    warnings: list[str]  # about the results; `grading` has its own


def card_of(run: Run) -> Card:
    record, table = run.record, run.documents
    graded, verdict = record.task != "ranking", verdict_of(run)
    outcomes = held_out_grades(run) if graded else run_outcomes(run)
    metric = "qwk" if "qwk" in outcomes.metrics else "accuracy"
    results = result_rows(run, metric, graded=graded)
    learnt = np.unique(run.folds["document"][run.folds["part"] != "test"])
    shortest, longest = np.percentile(table["words"][learnt], [1, 99]).round().astype(int).tolist()
    return Card(
        name=run.name,
        verdict=verdict,
        head=record.head,
        task=record.task,
        label=record.label,
        corpus=Path(record.corpus).name,
        documents=len(learnt),
        groups=list(record.groups),
        words=(shortest, longest),
        recipe=record.recipe.name,
        encoder=Path(record.recipe.encoder).name,
        protocol=record.protocol.name,
        seeds=record.protocol.seeds,
        folds=len(np.unique(run.folds["fold"])),
        folds_source=record.folds_source,
        metric=metric,
        zeros=leading_zeros(run),
        interval=interval(outcomes, metric),
        results=results,
        grading=grading_of(held_out(run), panels_of(run), verdict) if graded else None,
        warnings=[*unbeaten(results), *cautions(outcomes, metric), *unstored_clusters(run)],
    )


def write_cards(folder: Path, runs: Sequence[Run]) -> None:
    """Write the cards that are missing, damaged, outdated or another run's. Each trait has its
    own, and `folder` gets one of them all."""
    made = cache(card_of)
    for place, own in ({folder: runs} | {run.folder: [run] for run in runs}).items():
        identity = read_stored(place)["identity"]
        if _has_card(place, identity):
            continue
        cards, name = [made(run) for run in own], place.resolve().name
        fields = {"name": name, "traits": {each.label: asdict(each) for each in cards}}
        if place == own[0].folder:
            fields = asdict(cards[0])
        page = render("card.html", name=fields["name"], cards=cards).encode()
        stamp = {"format": CARD_FORMAT, "identity": identity, "page": checksum(page)}
        with optional_files():
            write_atomically(place / PAGE, page)
            write_sealed(place / DATA, {**stamp, **fields})


def _has_card(folder: Path, identity: str) -> bool:
    stored = read_sealed(folder / DATA, CARD_FORMAT)
    if stored is None or (stored["format"], stored.get("identity")) != (CARD_FORMAT, identity):
        return False
    return (folder / PAGE).is_file() and stored["page"] == file_checksum(folder / PAGE)
