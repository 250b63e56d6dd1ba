"""The page of a comparison of systems."""

from collections.abc import Sequence

from cohpipe.evaluation.explanation import Explanation
from cohpipe.reports.explain_page import TextView
from cohpipe.reports.pages import render
from cohpipe.reports.plots import Range, interval_plot
from cohpipe.reports.systems import Standing


def systems_page(
    standing: Standing, shown: Sequence[tuple[str, Sequence[tuple[str, Explanation]]]]
) -> str:
    """`shown` has headings, each with the answers to set side by side and their systems."""
    means = [Range(each.name, each.mean, each.interval) for each in standing.systems]
    gaps = [
        Range(f"{each.a} − {each.b}", each.difference, each.interval, marked=bool(each.better))
        for each in standing.leading
    ]
    return render(
        "systems.html",
        standing=standing,
        means=interval_plot(means, x_label="Mean score, with its 95% interval"),
        gaps=interval_plot(
            gaps,
            x_label="Difference, with its 95% interval",
            zero=True,
            marked_name="One is better",
        ),
        shown=[(title, [(name, TextView(each)) for name, each in own]) for title, own in shown],
    )
