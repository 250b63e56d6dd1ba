import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.reports.pages import number, percent
from cohpipe.reports.plots import Rule, Series, bar_plot, line_plot

WORDS = {"title": "A plot", "x_label": "x", "y_label": "y"}


def drawing(plot):
    return ElementTree.fromstring(str(plot)).find("svg")


def ticks(svg, axis):
    return {tick.text: float(tick.get(axis)) for tick in svg.findall(f"text[@class='{axis}']")}


def test_points_and_the_rule_stand_at_their_ticks():
    svg = drawing(line_plot([Series("a", [1, 2, 3], [0, 1, 0.4])], rule=Rule("r", 0.6), **WORDS))
    x, y = ticks(svg, "x"), ticks(svg, "y")
    assert list(x) == ["1", "2", "3"]
    assert y["1.0"] < y["0.0"]
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in svg.iter("circle")]
    assert dots == [(x["1"], y["0.0"]), (x["2"], y["1.0"]), (x["3"], y["0.4"])]
    assert float(svg.find("line[@class='rule']").get("y1")) == y["0.6"]


def test_an_undefined_value_leaves_a_gap():
    svg = drawing(line_plot([Series("a", range(5), [1, 2, math.nan, 2, 1])], **WORDS))
    assert svg.find("g/path").get("d").count("M") == 2


def test_bars_grow_from_zero_both_ways():
    svg = drawing(bar_plot(["<up>", "down"], [3, -1], marked=[False, True], **WORDS))
    y = ticks(svg, "y")
    ends = [
        float(bar.get("y")) + n * float(bar.get("height"))
        for bar in svg.iter("rect")
        for n in (0, 1)
    ]
    assert ends == pytest.approx([y["3"], y["0"], y["0"], y["−1"]])
    assert [bar.get("class") for bar in svg.iter("rect")] == ["bar", "marked"]
    assert list(ticks(svg, "x")) == ["<up>", "down"]


def test_crowded_labels_are_thinned_and_long_ones_cut():
    many = ticks(drawing(bar_plot([str(n) for n in range(500)], [1] * 500, **WORDS)), "x")
    assert 5 <= len(many) <= 15
    assert all(label.isdigit() for label in many)
    long = ticks(drawing(bar_plot(["a" * 90, "b" * 90], [1, 2], **WORDS)), "x")
    assert [label[-2:] for label in long] == ["a…", "b…"]


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([math.nan, math.inf, 0.0])))
def test_any_values_stay_inside_the_picture(values):
    lines = drawing(line_plot([Series("a", range(len(values)), values)], **WORDS))
    bars = drawing(bar_plot(["a"] * len(values), values, **WORDS))
    _, _, width, height = map(float, lines.get("viewBox").split())
    places = [(dot.get("cx"), dot.get("cy")) for dot in lines.iter("circle")]
    places += [(bar.get("x"), bar.get("y")) for bar in bars.iter("rect")]
    assert len(places) == 2 * sum(map(math.isfinite, values))
    assert all(0 <= float(x) <= width and 0 <= float(y) <= height for x, y in places)
    assert 2 <= len(ticks(lines, "y")) <= 8


def test_figures():
    assert [number(value) for value in (-1.236, -0.001, None, math.nan)] == [
        "−1.24",
        "0.00",
        "–",
        "–",
    ]
    assert [percent(0.125, 1), percent(None)] == ["12.5%", "–"]
