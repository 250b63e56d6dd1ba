"""What a reader should not miss, in sentences made from the report's tables."""

from collections.abc import Iterator
from itertools import pairwise

from cohpipe.analysis.fairness import is_notable
from cohpipe.analysis.held_out import Row
from cohpipe.analysis.probes import DOUBLED, ONE_SENTENCE, SHUFFLED
from cohpipe.analysis.report import Analysis
from cohpipe.reports.pages import number, percent

CHANGES = {
    SHUFFLED: "Shuffling the sentences",
    DOUBLED: "Writing the text twice",
    ONE_SENTENCE: "Repeating one sentence throughout",
}
_GAP = 0.1  # between two correlations or two kappas, before it is worth a remark
_NAMED = 5

_Remarks = Iterator[tuple[str, str]]  # the name of a table, and a sentence about it


def findings(analysis: Analysis) -> list[tuple[str, str]]:
    checks = (_card, _correlations, _probes, _subgroups, _raters)
    return [finding for check in checks for finding in check(analysis)]


def _card(analysis: Analysis) -> _Remarks:
    card = analysis.card
    yield from (("results", text) for text in analysis.warnings)
    yield from (("levels", text) for text in (card.grading.warnings if card.grading else ()))


def _correlations(analysis: Analysis) -> _Remarks:
    plain: dict[str, float] = {}  # each panel's first row accounts for nothing
    for row in analysis.tables["partial_correlations"]:
        plain.setdefault(row["group"], row["correlation"])
    rivals = {row["given"] for row in analysis.tables["partial_correlations"]}  # not the label
    for row in (row for row in analysis.tables["correlations"] if row["variable"] in rivals):
        ours, low, high = (row[f"with_prediction{end}"] for end in ("", "_low", "_high"))
        theirs, own = row["with_label"], plain[row["group"]]
        if abs(ours) > abs(theirs) + _GAP and (theirs < low or theirs > high):
            how, other = "more closely than the labels do", theirs
        elif abs(ours) >= own and low * high > 0:
            how, other = "at least as closely as it follows the label", own
        else:
            continue
        figures = f"{_place(analysis, row)} (r = {number(ours)} against {number(other)})"
        yield "correlations", f"The score follows {row['variable']} {how}{figures}."


def _probes(analysis: Analysis) -> _Remarks:
    should_drop = analysis.about["on_a_scale"] or analysis.about["task"] == "ranking"
    for row in analysis.tables["probes"]:
        if should_drop and row["shift_high"] >= 0:
            effect = "raises" if row["shift_low"] > 0 else "does not clearly lower"
            text = (
                f"{CHANGES[row['change']]} {effect} the score{_place(analysis, row)}: it moves by "
                f"{number(row['shift'], 2 + analysis.card.zeros)} on average and drops for "
                f"{percent(row['drops'])} of texts."
            )
            yield "probes", text


def _subgroups(analysis: Analysis) -> _Remarks:
    rows = [row for row in analysis.tables["subgroups"] if row.get("notable") and not row["small"]]
    for row in sorted(rows, key=lambda row: -abs(row["smd"]))[:_NAMED]:
        as_given = is_notable(row["smd"], row["smd_low"], row["smd_high"])
        smd, when = (row["smd"], "") if as_given else (row["rescaled_smd"], " once rescaled")
        text = (
            f"Texts whose {row['column']} is “{row['value']}” score "
            f"{'higher' if smd > 0 else 'lower'} than their labels{when}{_place(analysis, row)} "
            f"(SMD {number(smd)})."
        )
        yield "subgroups", text
    if len(rows) > _NAMED:
        yield "subgroups", f"More subgroups are marked: {len(rows)} in all."


def _raters(analysis: Analysis) -> _Remarks:
    for raters, model in pairwise(analysis.tables["raters"]):
        if model["prmse"] is not None and model["qwk"] < raters["qwk"] - _GAP:
            text = (
                f"The model agrees with a rater less than another rater does"
                f"{_place(analysis, model)} (QWK {number(model['qwk'])} against "
                f"{number(raters['qwk'])})."
            )
            yield "raters", text


def _place(analysis: Analysis, row: Row) -> str:
    return "" if analysis.about["pooled"] else f" in group {row['group']}"
