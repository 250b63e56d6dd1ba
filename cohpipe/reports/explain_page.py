"""The page that shows why each text got its score."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from markupsafe import Markup

from cohpipe.evaluation.explanation import Explanation, Link
from cohpipe.reports.pages import number, render
from cohpipe.reports.plots import Rule, Series, bar_plot, line_plot

_HOVER_LINKS = 200  # lighting up a link's other half costs one style rule for each link number


@dataclass
class _Boundary:
    """What happens at one offset of the text."""

    starting: list[Link] = field(default_factory=list)  # a half of their focus starts here
    ending: list[Link] = field(default_factory=list)
    leaving: list[Link] = field(default_factory=list)  # their first half ends here
    arriving: list[Link] = field(default_factory=list)  # their second half starts here
    breaks: list[Link] = field(default_factory=list)  # weak ones whose second sentence starts here


@dataclass(frozen=True)
class _Piece:
    """A stretch of text in which no span starts or ends."""

    text: str
    links: tuple[Link, ...]  # those whose focus covers it
    before: _Boundary
    after: _Boundary


def explain_page(explanations: Sequence[Explanation]) -> str:
    """One HTML page that needs no network and no script."""
    texts = [
        {
            "explanation": explanation,
            "prediction": _prediction(explanation.prediction),
            "label": _label(explanation.label),
            "pieces": list(_pieces(explanation)),
            "strength_plot": _strength_plot(explanation.links),
            "consistency_plot": _consistency_plot(explanation),
        }
        for explanation in explanations
    ]
    most_links = max((len(explanation.links) for explanation in explanations), default=0)
    return render("explain.html", texts=texts, hover_links=min(most_links, _HOVER_LINKS))


def _pieces(explanation: Explanation) -> Iterator[_Piece]:
    """The text, cut at every span's ends: elements cannot overlap, but spans can."""
    text = explanation.text
    at: defaultdict[int, _Boundary] = defaultdict(_Boundary)
    for link in explanation.links:
        for start, end in link.spans:
            at[start].starting.append(link)
            at[end].ending.append(link)
        at[link.spans[0][1]].leaving.append(link)
        at[link.spans[1][0]].arriving.append(link)
        if link.weak:
            at[explanation.sentences[link.sentence][0]].breaks.append(link)
    covering: list[Link] = []
    for start, end in pairwise(sorted({0, len(text), *at})):
        covering += at[start].starting
        for link in at[start].ending:
            covering.remove(link)
        yield _Piece(text[start:end], tuple(dict.fromkeys(covering)), at[start], at[end])


def _strength_plot(links: Sequence[Link]) -> Markup | None:
    if len(links) < 2:
        return None
    return bar_plot(
        [str(link.sentence) for link in links],
        [link.strength for link in links],
        title="The strength of each link; the table of links has the figures",
        x_label="Link",
        y_label="Strength",
        marked=[link.weak for link in links],
        marked_name="Weakest links" if any(link.weak for link in links) else "",
    )


def _consistency_plot(explanation: Explanation) -> Markup | None:
    """Jeon and Strube (2022), Figure 2."""
    similarities, theta = explanation.similarities, explanation.theta
    if not similarities:
        return None
    shifts = [theta is not None and similarity < theta for similarity in similarities]
    return line_plot(
        [Series("Similarity", range(2, len(similarities) + 2), similarities, shifts)],
        title="The similarity of each link's focus to the one before",
        x_label="Link",
        y_label="Similarity",
        rule=None if theta is None else Rule(f"θ = {number(theta)}", theta),
        marked_name="Shift of focus" if any(shifts) else "",
    )


def _prediction(value: float | str | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return number(value) if math.isfinite(value) else None


def _label(value: float | str | None) -> str | None:
    """As the corpus has it: 3 and 3.5, without a prediction's two decimals."""
    shown = _prediction(value)
    return shown if shown is None or isinstance(value, str) else shown.rstrip("0").rstrip(".")
