"""The page that shows why each text got its score."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from markupsafe import Markup

from cohpipe.corpora.folders import UnreadFile
from cohpipe.corpora.moodle import writer_of
from cohpipe.evaluation.explanation import Explanation, Link
from cohpipe.reports import feedback, marked_text
from cohpipe.reports.index_rows import IndexRow, unread_row
from cohpipe.reports.pages import number, render
from cohpipe.reports.plots import Rule, Series, bar_plot, line_plot

_OPENING = 60  # characters
_HOVER_LINKS = 200  # lighting up a link's other half costs one style rule for each link number


class TextView:
    """What the templates show of one text. `most` limits the places to revise."""

    def __init__(self, explanation: Explanation, most: int | None = None) -> None:
        self.explanation = explanation
        self.scores = feedback.shown_scores(explanation)
        self.scored = explanation.prediction is not None
        self.judged = self.scored and len(explanation.sentences) > 1  # enough to say it is sound
        self.title = "Grade" if explanation.grade is not None else "Score"
        self.name, self.file = writer_of(explanation.id)
        self.label = feedback.shown_label(explanation)
        self.places = feedback.places(explanation, most)
        self.non_prose = marked_text.non_prose_count(explanation)

    def row(self, link: str) -> IndexRow:
        explanation = self.explanation
        opening = " ".join(" ".join(explanation.sentence_texts[:3]).split())
        counted = explanation.checked and (self.judged or self.places)
        return IndexRow(
            name=self.name,
            file=self.file,
            link=link,
            opening=opening if len(opening) <= _OPENING else f"{opening[:_OPENING].rstrip()}…",
            scores={name or self.title: score for name, score in self.scores.items()},
            label=self.label,
            parts=explanation.parts,
            sentences=len(explanation.sentences),
            faults=[place.title for place in self.places] if counted else None,
            flags=explanation.flags,
            caution=explanation.caution,
            model=explanation.model,
        )

    @property
    def strengths(self) -> list[str]:
        return feedback.strengths(self.explanation) if self.judged else []

    @property
    def paragraphs(self) -> list[marked_text.Paragraph]:
        return marked_text.paragraphs(self.explanation, self.places)

    @property
    def pieces(self) -> Iterator[marked_text.Piece]:
        return marked_text.pieces(self.explanation)

    @cached_property
    def strength_plot(self) -> Markup | None:
        return _strength_plot(self.explanation.links)

    @cached_property
    def consistency_plot(self) -> Markup | None:
        return _consistency_plot(self.explanation)


def explain_page(
    explanations: Sequence[Explanation], unread: Sequence[UnreadFile] = (), *, details: bool = False
) -> str:
    """One HTML page that needs no network and no script. `details` unfolds the foci."""
    most_links = max((len(explanation.links) for explanation in explanations), default=0)
    texts = [TextView(explanation) for explanation in explanations]
    return render(
        "explain.html",
        texts=texts,
        rows=[*(text.row(f"#t{at}") for at, text in enumerate(texts, 1)), *map(unread_row, unread)],
        hover_links=min(most_links, _HOVER_LINKS),
        details=details,
    )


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
