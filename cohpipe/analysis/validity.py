"""What the score follows besides its label: length, and other traits."""

from collections.abc import Mapping

import numpy as np

from cohpipe.analysis.estimates import correlation
from cohpipe.analysis.held_out import HeldOut, Panel, Row
from cohpipe.corpora.cells import name_key
from cohpipe.evaluation.metrics import Floats

LENGTH = "length (log words)"
_THE_SAME = 0.999  # a correlation


def other_traits(held: HeldOut, traits: Mapping[str, Floats]) -> dict[str, Floats]:
    """Without what the run was trained to follow: its label under any name, and its raters."""
    if not held.on_a_scale:
        return dict(traits)
    spec = held.run.record.spec
    own = {name_key(name or "") for name in (spec.label_column, *spec.rater_columns)}
    return {
        name: values
        for name, values in traits.items()
        if name_key(name) not in own and not abs(correlation(values, held.label).value) > _THE_SAME
    }


def correlation_rows(held: HeldOut, panel: Panel, traits: Mapping[str, Floats]) -> list[Row]:
    rows, own = [], panel.members & held.tested
    clusters = held.clusters(own)
    for name, values in _with_length(held, traits).items():
        row = {
            "group": panel.name,
            "variable": name,
            "documents": int(np.isfinite(values[own]).sum()),
            **correlation(values[own], held.score[own], None, clusters).named("with_prediction"),
        }
        if held.on_a_scale:
            row |= correlation(values[own], held.label[own], None, clusters).named("with_label")
        rows.append(row)
    return rows


def partial_rows(held: HeldOut, panel: Panel, traits: Mapping[str, Floats]) -> list[Row]:
    """Prediction against label: plainly, given each variable, and given all of them."""
    variables, own = _with_length(held, traits), panel.members & held.tested
    rows = []
    for names in [[], *([name] for name in variables), *([[*variables]] if traits else [])]:
        given = np.column_stack([np.ones(len(own)), *(variables[name] for name in names)])[own]
        rows.append(
            {
                "group": panel.name,
                "given": " + ".join(names) or "nothing",
                "documents": int(np.isfinite(given).all(axis=1).sum()),
                **correlation(held.score[own], held.label[own], given, held.clusters(own)).named(
                    "correlation"
                ),
            }
        )
    return rows


def _with_length(held: HeldOut, traits: Mapping[str, Floats]) -> dict[str, Floats]:
    """The length as the length baseline reads it."""
    return {LENGTH: np.log1p(held.words.astype(np.float64)), **traits}
