"""Where the model is wrong: confusion, the pull toward the middle, and single documents."""

from collections.abc import Sequence

import numpy as np

from cohpipe.analysis.estimates import mean_of
from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.analysis.levels import confusion

LISTED = 50  # documents in a table of the worst


def confusion_rows(held: HeldOut, panel: Panel) -> list[Row]:
    own, names = panel.members & held.tested, panel.levels.names
    counts, graded = (
        confusion(held.label[own], each[own], panel.levels)
        for each in (held.prediction, held.grade)
    )
    return [
        {"group": panel.name, "label": names[i], "prediction": names[j]}
        | {"documents": int(count), "by_grade": int(graded[i, j])}
        for (i, j), count in np.ndenumerate(counts)
    ]


def bias_rows(held: HeldOut, panel: Panel) -> list[Row]:
    """For each level, how often the raters and the model give it, and the model's mean error."""
    own, levels = panel.members & held.tested, panel.levels
    gold, predicted = levels.index(held.label), levels.index(held.prediction[own])
    rows = []
    for place, name in enumerate(levels.names):
        having = own & (gold == place)
        if having.any() or place in predicted:
            errors = (held.prediction - held.label)[having]
            rows.append(
                {
                    "group": panel.name,
                    "label": name,
                    "documents": len(errors),
                    "share_of_labels": len(errors) / len(predicted),
                    "share_of_predictions": float(np.mean(predicted == place)),
                    **mean_of(errors, held.clusters(having)).named("mean_error"),
                }
            )
    return rows


def worst_rows(held: HeldOut, texts: Sequence[str]) -> list[Row]:
    wrong = np.flatnonzero(held.tested & (held.credit < 1))
    rows = []
    for at in wrong[np.argsort(-held.doubt[wrong], kind="stable")][:LISTED].tolist():
        if held.run.record.task == "ranking":
            cells: Row = {"accuracy": float(held.credit[at]), "lead": float(held.score[at])}
        else:
            label, prediction = held.label[at], held.prediction[at]
            cells = {"label": held.shown(label), "prediction": held.shown(prediction)}
            cells["grade"] = held.shown(held.grade[at]) if np.isfinite(held.grade[at]) else None
            if held.on_a_scale:
                cells["error"] = float(prediction - label)
        rows.append({**held.describe(at, texts[at]), **cells})
    return rows


def second_opinions(
    held: HeldOut, other: HeldOut, pairs: Sequence[tuple[int, int]], texts: Sequence[str]
) -> tuple[list[Row], list[Row]]:
    """A summary, and the documents on which two runs differ, the widest difference first.

    `pairs` holds each shared document's position in either run.
    """
    record, (ours, theirs) = held.run.record, np.array(pairs).T
    a, b, labels = held.prediction[ours], other.prediction[theirs], held.label[ours]
    if record.task == "classification":
        b = np.array([record.classes.index(str(other.shown(each))) for each in b], dtype=float)
    differ, width = a != b, np.abs(a - b)
    if record.task == "regression":
        scales = [record.scales[group] for group in held.run.documents["group"][ours]]
        differ = np.array(
            [s.nearest(x) != s.nearest(y) for s, x, y in zip(scales, a, b, strict=True)]
        )
        width /= [(scale.high - scale.low) or 1 for scale in scales]
    if held.on_a_scale:
        advantage = np.abs(b - labels) - np.abs(a - labels)
    elif record.task == "ranking":
        advantage = a - b
    else:
        advantage = (a == labels).astype(float) - (b == labels)
        width = np.abs(held.doubt[ours] - other.doubt[theirs])
    summary = {
        "documents": len(ours),
        "differ": int(differ.sum()),
        "this_run_closer": int(np.sum(differ & (advantage > 0))),
        "second_run_closer": int(np.sum(differ & (advantage < 0))),
    }
    rows = [
        {
            **held.describe(int(ours[n]), texts[ours[n]]),
            **({} if record.task == "ranking" else {"label": held.shown(labels[n])}),
            "prediction": held.shown(a[n]),
            "second_prediction": held.shown(b[n]),
        }
        for n in np.argsort(-width, kind="stable")
        if differ[n]
    ]
    return [summary], rows
