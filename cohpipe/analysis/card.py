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
from cohpipe.evaluation.metrics import main_metric
from cohpipe.evaluation.significance import interval
from cohpipe.files import checksum, file_checksum, read_sealed, write_atomically, write_sealed
from cohpipe.reports.pages import render
from cohpipe.reports.summary import run_cautions, run_outcomes, target_of
from cohpipe.runs.run import Run, read_stored
from cohpipe.runs.writer import optional_files

CARD_FORMAT = 1
DATA, PAGE = "card.json", "card.html"


@dataclass(frozen=True)
class Card:
    """It names no folder of the machine and quotes no text, so a server can show it to anyone."""

    name: str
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
    results: list[Row]  # the head, then what it is set beside
    grading: Grading | None  # a shuffle test gives no grades
    warnings: list[str]  # about the results; `grading` has its own


def card_of(run: Run) -> Card:
    record, table = run.record, run.documents
    metric = main_metric(target_of(run, record.groups[0]))
    results, reach = result_rows(run, metric), interval(run_outcomes(run), metric)
    learnt = np.unique(run.folds["document"][run.folds["part"] != "test"])
    shortest, longest = np.percentile(table["words"][learnt], [1, 99]).round().astype(int).tolist()
    grading = None
    if record.task != "ranking":
        constant = next(row for row in results if row["kind"] == "baseline")
        lowest = (reach and reach[0]) if metric == "pearson" else constant["lead_low"]
        grading = grading_of(held_out(run), panels_of(run), informative=(lowest or 0) > 0)
    return Card(
        name=run.name,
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
        interval=reach,
        results=results,
        grading=grading,
        warnings=[*unbeaten(results), *run_cautions(run, metric)],
    )


def write_cards(folder: Path, runs: Sequence[Run]) -> None:
    """Write the cards that are missing, damaged or another run's. With several traits, each has
    its own, and `folder` gets one of them all. A run of format 1 is left as it was."""
    if runs[0].record.format == 1:
        return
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
    if stored is None or stored.get("identity") != identity or not (folder / PAGE).is_file():
        return False
    return bool(stored["page"] == file_checksum(folder / PAGE))
