"""From a run's folder to its report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cohpipe.api.analyzing import measuring, texts
from cohpipe.api.request import Request
from cohpipe.api.scoring import run_plan
from cohpipe.errors import CohpipeError
from cohpipe.hardware import resolve_device
from cohpipe.heads.registry import HEADS
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.progress import log
from cohpipe.reports.analysis.held_out import HeldOut, held_out, panels_of
from cohpipe.reports.analysis.page import tables_folder, write_report
from cohpipe.reports.analysis.tables import Analysis, Evidence, analysis_of
from cohpipe.reports.rows import check_output
from cohpipe.runs.run import Run
from cohpipe.scoring.scorers import RunScorer


def analyze(
    folder: Path,
    request: Request,
    out: Path | None = None,
    *,
    against: Path | None = None,
    traits: Sequence[str] = (),
    subgroups: Sequence[str] = (),
    sample: int = 50,
    head: str | None = None,
) -> Analysis:
    """A run's tables. With `out`, they are also written as a page and as CSV files beside it."""
    if out:
        check_output(tables_folder(out) / "results.csv")
    run = Run(folder)
    run.verify()
    held = held_out(run)
    other = held_out(_comparable(run, Run(against))) if against else None
    shared = _shared(held, other) if other else []
    corpus = texts.read_again(run, request)
    documents = texts.run_documents(run, corpus)
    trait_values = dict(texts.trait_column(corpus, documents, name) for name in traits)
    subgroup_values = dict(texts.subgroup_column(corpus, documents, name) for name in subgroups)

    device = resolve_device(request.execution.device)
    plan, why_not = run_plan(run, request, device), _why_no_probe(run, sample, head)
    scorer = None if why_not else RunScorer(run, plan, device, head)
    if scorer and run.record.kind == "train":
        pipeline = scorer.pipeline  # so that one encoder serves both
    else:
        ordered = run.record.kind == "shuffle-test"
        pipeline = Pipeline(replace(plan, ordered=ordered), device, write=False)
    analysis = analysis_of(
        Evidence(
            held=held,
            panels=panels_of(run, corpus),
            texts=[document.text for document in documents],
            readings=measuring.read_foci(run, pipeline, documents),
            traits=trait_values,
            subgroups=subgroup_values,
            ratings=texts.ratings_of(documents),
            shifts=measuring.probe(scorer, documents, sample) if scorer else [],
            why_no_shifts=why_not or "No sampled text has two different sentences.",
            other=other,
            shared=shared,
        )
    )
    if out:
        write_report(analysis, out)
    return analysis


def _why_no_probe(run: Run, sample: int, head: str | None) -> str:
    if not sample:
        return "It was turned off with --sample 0."
    if run.record.head in HEADS or head:
        return ""
    reason = (
        "Scoring spoilt copies needs the run's head, which is code from outside cohpipe. "
        f"If you trust that code, name it yourself: --head {run.record.head}"
    )
    log.warning("%s", reason)
    return reason


def _comparable(run: Run, other: Run) -> Run:
    ours, theirs = run.record, other.record
    if (ours.task, {*ours.classes}) != (theirs.task, {*theirs.classes}):
        kinds = [" of ".join(filter(None, [r.task, ", ".join(r.classes)])) for r in (ours, theirs)]
        raise CohpipeError(
            f"{run.folder} is a {kinds[0]} and {other.folder} a {kinds[1]}, so their predictions "
            "cannot be compared. Give --against a run that was trained on the same labels."
        )
    return other


def _shared(held: HeldOut, other: HeldOut) -> list[tuple[int, int]]:
    ours, theirs = (texts.names_in(h.run, np.flatnonzero(h.tested).tolist()) for h in (held, other))
    if not (pairs := texts.pair_up(ours, theirs)):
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
