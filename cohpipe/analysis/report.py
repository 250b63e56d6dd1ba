"""Every table of a run's report, or the reason why the run has none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohpipe.analysis import fairness, foci, mistakes, probes, raters, results, validity
from cohpipe.analysis.card import Card, card_of
from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.evaluation.metrics import Floats, main_metric
from cohpipe.reports.summary import run_cautions
from cohpipe.runs.outcomes import target_of

_NO_LABELS = "A shuffle test ranks a text against its shuffles, and predicts no label."
_NO_ORDER = "The classes have no order. If they should, train with --label-order."


@dataclass(frozen=True)
class Materials:
    """What the tables are made of. Sequences and arrays run over the run's documents."""

    held: HeldOut
    panels: Sequence[Panel]
    texts: Sequence[str]
    readings: foci.FociByPosition
    traits: Mapping[str, Floats]
    subgroups: Mapping[str, Sequence[str]]
    ratings: Floats  # [documents, raters]
    shifts: Sequence[probes.Shift]
    why_no_shifts: str
    other: HeldOut | None
    shared: Sequence[tuple[int, int]]  # the positions of a document in this and in the other run


@dataclass(frozen=True)
class Analysis:
    about: Row
    card: Card
    tables: dict[str, list[Row]]
    reasons: dict[str, str]  # for each table without rows, why it has none
    warnings: list[str]  # about the table `results`


def analysis_of(materials: Materials) -> Analysis:
    e, run = materials, materials.held.run
    lengths = [e.readings[at].length if at in e.readings else 0 for at in range(len(e.texts))]
    held = replace(e.held, words=np.array(lengths))
    about, tables, reasons = _about(materials), {}, {}

    def add(name: str, rows: list[Row], reason: str = "") -> None:
        tables[name] = rows
        if not rows:
            reasons[name] = reason

    def each(make: Callable[[Panel], list[Row]], applies: bool = True) -> list[Row]:
        return [row for panel in e.panels for row in make(panel)] if applies else []

    ranking, scaled = run.record.task == "ranking", held.on_a_scale
    unscaled = _NO_LABELS if ranking else _NO_ORDER
    card, metric = card_of(run), about["metric"]
    second = [results.second_run_row(run, e.other.run, metric)] if e.other else []
    add("results", [*results.result_rows(run, metric), *second])
    warnings = [*results.unbeaten(tables["results"]), *run_cautions(run, metric)]
    add("levels", card.grading.levels if card.grading else [], _NO_LABELS)
    add("curves", results.curve_rows(run.curves), "The run has no epochs.")
    add("confusion", each(lambda p: mistakes.confusion_rows(held, p), not ranking), _NO_LABELS)
    add("middle_bias", each(lambda p: mistakes.bias_rows(held, p), scaled), unscaled)
    add("worst_errors", mistakes.worst_rows(held, e.texts), "Every test document is right.")
    summary, rows = (
        mistakes.second_opinions(held, e.other, e.shared, e.texts) if e.other else ([], [])
    )
    alone = "No second run was named. Give one with --against."
    add("second_run", summary, alone)
    add("disagreements", rows, "The two runs agree on every document." if e.other else alone)

    others = validity.other_traits(held, e.traits)
    rows = each(lambda p: validity.correlation_rows(held, p, e.traits), scaled or ranking)
    add("correlations", rows, unscaled)
    rows = each(lambda p: validity.partial_rows(held, p, others), scaled)
    add("partial_correlations", rows, unscaled)
    add("probes", each(lambda p: probes.probe_rows(held, p, e.shifts)), e.why_no_shifts)
    ids = run.documents["id"]
    rows = [{"id": ids[shift.document], **vars(shift)} for shift in e.shifts]
    add("probe_texts", rows, e.why_no_shifts)
    rows = each(
        lambda p: [r for c in e.subgroups.items() for r in fairness.subgroup_rows(held, p, *c)]
    )
    add("subgroups", rows, "No columns were named. Give them with --subgroup.")
    single = "No test document has several ratings. If the corpus has them, give --rater-columns."
    rows = each(lambda p: raters.rater_rows(held, p, e.ratings), scaled)
    add("raters", rows, single if scaled else unscaled)

    add("foci", foci.focus_rows(held, e.panels, e.readings), "The texts have no foci.")
    add("pronouns", each(lambda p: foci.pronoun_rows(held, p, e.readings)))
    found = [foci.consistency_rows(held, panel, e.readings, e.texts) for panel in e.panels]
    short = "No text has the three sentences that two foci need."
    add("consistency", [row for rows, _ in found for row in rows], short)
    add("extreme_texts", [row for _, rows in found for row in rows], "No text is extreme.")
    return Analysis(about, card, tables, reasons, warnings)


def _about(materials: Materials) -> Row:
    held, run = materials.held, materials.held.run
    record, tested = run.record, held.tested
    return {
        "name": run.name,
        "corpus": record.corpus,
        "label": record.spec.label_column,
        "kind": record.kind,
        "task": record.task,
        "on_a_scale": held.on_a_scale,
        "head": record.head,
        "metric": main_metric(target_of(run, record.groups[0])),
        "recipe": record.recipe.name,
        "window": record.recipe.window,
        "foci": record.recipe.foci,
        "protocol": record.protocol.name,
        "seeds": record.protocol.seeds,
        "folds": len(set(run.folds["fold"].tolist())),
        "folds_source": record.folds_source,
        "groups": len(record.groups),
        "pooled": len(materials.panels) == 1,
        "banded": any(panel.levels.band > 1 for panel in materials.panels),
        "rows": len(tested),
        "documents": len(materials.readings),
        "tested": int(tested.sum()),
        "too_short": sum(not len(each.similarities) for each in materials.readings.values()),
    }
