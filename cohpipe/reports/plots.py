"""Line, bar and interval plots as inline SVG, styled by `base.css` and readable without colour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from cohpipe.reports.pages import number, render

# In SVG units. The width is a phone's, so that the lettering never shrinks much.
_WIDTH, _HEIGHT = 360, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 348, 10, 152
_LETTER = 7  # the width of a letter of a tick's label
_MOST_DOTS = 60  # past this many points, dots would hide their line
_ROW, _LONGEST_NAME = 20, 22  # of an interval plot: a row's height, and the letters that name it
_LINE_STYLES = 4  # as many as `base.css` has


@dataclass(frozen=True)
class Series:
    """One line. A NaN leaves a gap."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    marked: Sequence[bool] = ()  # for each point, whether it stands out


@dataclass(frozen=True)
class Rule:
    """A horizontal line to compare with: a threshold, a baseline."""

    name: str
    value: float


@dataclass(frozen=True)
class Range:
    """One row of an interval plot."""

    name: str
    value: float | None
    interval: tuple[float, float] | None
    marked: bool = False


@dataclass(frozen=True)
class _Axis:
    """Maps the values from `low` to `high` onto the coordinates from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 2)


def line_plot(
    series: Sequence[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    rule: Rule | None = None,
    marked_name: str = "",
) -> Markup:
    """Lines told apart by their dashes. `title` is what a screen reader says."""
    xs = [x for line in series for x in line.x if math.isfinite(x)] or [0]
    margin = (max(xs) - min(xs)) / 25 or 0.5
    across = _Axis(min(xs) - margin, max(xs) + margin, _LEFT, _RIGHT)
    step = _round_step(across.high - across.low, 8)
    if all(x == int(x) for x in xs):
        step = max(step, 1)
    x_ticks = _ticks(across, step)
    up, frame = _frame([y for line in series for y in line.y], rule)
    lines = []
    for index, line in enumerate(series):
        marks = line.marked or [False] * len(line.x)
        points = [
            (across(x), up(y), marked) if math.isfinite(x + y) else None
            for x, y, marked in zip(line.x, line.y, marks, strict=True)
        ]
        stretches = [list(filter(None, run)) for drawn, run in groupby(points, bool) if drawn]
        path = " ".join("M" + " ".join(f"{x},{y}" for x, y, _ in run) for run in stretches)
        dots = [p for run in stretches for p in run if len(points) <= _MOST_DOTS or len(run) == 1]
        lines.append({"name": line.name, "style": index % _LINE_STYLES, "path": path, "dots": dots})
    words = {"title": title, "x_label": x_label, "y_label": y_label, "marked_name": marked_name}
    return Markup(render("plot.html", **frame, **words, x_ticks=x_ticks, lines=lines, bars=[]))


def bar_plot(
    labels: Sequence[str],
    values: Sequence[float],
    *,
    title: str,
    x_label: str,
    y_label: str,
    rule: Rule | None = None,
    marked: Sequence[bool] = (),
    marked_name: str = "",
) -> Markup:
    """Upright bars from zero; marked ones are dark. A NaN has no bar."""
    across = _Axis(-0.5, max(len(values), 1) - 0.5, _LEFT, _RIGHT)
    slot = (_RIGHT - _LEFT) / max(len(values), 1)
    width = min(0.72 * slot, 36)
    up, frame = _frame([0, *values], rule)
    marks = marked or [False] * len(values)
    bars = [
        {
            "x": round(across(place) - width / 2, 2),
            "y": min(up(value), up(0)),
            "width": round(width, 2),
            "height": max(round(abs(up(value) - up(0)), 2), 1),
            "marked": mark,
            "title": f"{label}: {number(value)}",
        }
        for place, (label, value, mark) in enumerate(zip(labels, values, marks, strict=True))
        if math.isfinite(value)
    ]
    # Numbers are thinned out and never cut; longer names are cut to the room that they have.
    letters = max(
        (len(label) if label.isdigit() else min(len(label), 4) for label in labels), default=1
    )
    every = math.ceil((letters + 0.5) * _LETTER / slot)
    room = max(letters, int(every * slot / _LETTER - 0.5))
    x_ticks = [
        (across(place), label if len(label) <= room else f"{label[: room - 1]}…")
        for place, label in enumerate(labels)
        if place % every == 0
    ]
    words = {"title": title, "x_label": x_label, "y_label": y_label, "marked_name": marked_name}
    return Markup(render("plot.html", **frame, **words, x_ticks=x_ticks, lines=[], bars=bars))


def interval_plot(
    ranges: Sequence[Range], *, x_label: str, zero: bool = False, marked_name: str = ""
) -> Markup:
    """A dot on a line for each range, one below the other. `zero` draws a rule there."""
    known = [x for each in ranges for x in (each.value, *(each.interval or ())) if x is not None]
    up, _ = _frame([*known, *[0] * zero], None)
    half = _LONGEST_NAME // 2  # names of systems often differ only at their ends
    labels = [
        name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
        for name in (each.name for each in ranges)
    ]
    left = 14 + _LETTER * max(map(len, labels), default=0)
    across = _Axis(up.low, up.high, left, _RIGHT)
    rows = [
        {
            "name": each.name,
            "label": label,
            "y": _ROW * (at + 0.5),
            "x": None if each.value is None else across(each.value),
            "ends": [across(end) for end in each.interval or ()],
            "marked": each.marked,
        }
        for at, (each, label) in enumerate(zip(ranges, labels, strict=True))
    ]
    frame = {"width": _WIDTH, "left": left, "middle": (left + _RIGHT) / 2}
    return Markup(
        render(
            "intervals.html",
            **frame,
            bottom=_ROW * len(rows),
            rows=rows,
            x_ticks=_ticks(across, _round_step(up.high - up.low, 5)),
            zero=across(0) if zero else None,
            x_label=x_label,
            marked_name=marked_name,
        )
    )


def _frame(values: Sequence[float], rule: Rule | None) -> tuple[_Axis, dict[str, object]]:
    """An upward axis with round ends that holds the values, and what the template needs of it."""
    if rule and not math.isfinite(rule.value):
        rule = None
    shown = [value for value in values if math.isfinite(value)] + ([rule.value] if rule else [])
    low, high = min(shown, default=0), max(shown, default=1)
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-4):
        margin = max(abs(low) / 10, 0.1)
        low, high = low - margin, high + margin
    step = _round_step(high - low, 5)
    ends = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    up = _Axis(*ends, _BOTTOM, _TOP)
    return up, {
        "size": (_WIDTH, _HEIGHT),
        "area": (_LEFT, _RIGHT, _TOP, _BOTTOM),
        "y_ticks": _ticks(up, step),
        "rule": rule and {"name": rule.name, "y": up(rule.value)},
    }


def _round_step(extent: float, most: int) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers the extent in `most` steps."""
    power = 10.0 ** math.floor(math.log10(extent / most))
    return next(
        factor * power for factor in (1, 2, 5, 10) if factor * power * most >= extent * 0.999
    )


def _ticks(axis: _Axis, step: float) -> list[tuple[float, str]]:
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    first, last = math.ceil(axis.low / step - 1e-9), math.floor(axis.high / step + 1e-9)
    return [(axis(n * step), number(n * step, digits)) for n in range(first, last + 1)]
