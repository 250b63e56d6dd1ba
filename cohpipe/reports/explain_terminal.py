"""An explanation in a few lines, for the terminal."""

import math
from collections.abc import Callable
from textwrap import wrap

from cohpipe.evaluation.explanation import Explanation, Link
from cohpipe.reports.feedback import places, shown_label, shown_scores
from cohpipe.reports.marked_text import non_prose_count
from cohpipe.reports.rows import plain

_BOLD, _DIM, _RED, _YELLOW, _CYAN = "1", "2", "1;31", "33", "36"
_MOST_LINKS = 40
_MOST_QUOTES = 3
_BAR = 10
_WIDTH = 80


def explain_terminal(explanation: Explanation, *, colour: bool, details: bool = False) -> str:
    """The score and the faults; with `details`, or where no faults were looked for, the links."""

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    details = details or not explanation.checked
    lines = [paint(_heading(explanation, details), _BOLD)]
    if explanation.caution:
        lines += [paint(each, _YELLOW) for each in wrap(_line(explanation.caution), _WIDTH)]
    if parts := explanation.parts.items():
        lines.append("   ".join(f"{name} {_value(part, '.2f') or '-'}" for name, part in parts))
    if explanation.model:
        lines.append(paint(_line(explanation.model), _DIM))
    lines += [paint(f"Note: {_line(flag)}", _YELLOW) for flag in explanation.flags]
    if non_prose := non_prose_count(explanation):
        lines.append(paint(f"Kept, but not scored: {non_prose}.", _DIM))
    if explanation.checked and (explanation.faults or explanation.prediction is not None):
        lines += _faults(explanation, paint)
    if details:
        lines += _links(explanation, paint)
    return "\n".join(lines)


def _faults(explanation: Explanation, paint: Callable[[str, str], str]) -> list[str]:
    lines = []
    for place in places(explanation):
        title = f"Sentence {place.sentence + 1}: {place.title.lower()}"
        lines += [
            "",
            f"{paint(title, _RED)} ({place.likelihood})",
            paint(f"  > {_line(explanation.sentence_texts[place.sentence], _WIDTH - 4)}", _DIM),
            *wrap(_line(place.message), _WIDTH, initial_indent="  ", subsequent_indent="  "),
        ]
    return lines or ["", "No faults found."]


def _links(explanation: Explanation, paint: Callable[[str, str], str]) -> list[str]:
    """A line for each link, and the sentences at the weakest."""
    lines = []
    by_strength = sorted(explanation.links, key=lambda link: link.strength)
    if by_strength:
        lines += ["", paint(f"{'sentences':>11}  {'strength':<{_BAR + 11}}  focus", _DIM)]
    for link in sorted(by_strength[:_MOST_LINKS], key=lambda link: link.sentence):
        pair = f"{link.sentence}-{link.sentence + 1}"
        figures = f"{pair:>11}  {link.strength:z5.2f} {_bar(link)} {'weak' if link.weak else '':4}"
        focus = " -> ".join(paint(_line(words, 24), _CYAN) for words in link.focus)
        borrowed = " (borrowed)" if link.carried else ""
        lines.append(f"{paint(figures, _RED) if link.weak else figures}  {focus}{borrowed}")
    if len(by_strength) > _MOST_LINKS:
        lines.append(f"These are the weakest {_MOST_LINKS} of {len(by_strength)} links.")
    for link in [link for link in by_strength if link.weak][:_MOST_QUOTES]:
        lines += ["", paint(f"Weak link, sentences {link.sentence}-{link.sentence + 1}:", _RED)]
        both = explanation.sentence_texts[link.sentence - 1 : link.sentence + 1]
        lines += [f"  {_line(sentence, _WIDTH - 2)}" for sentence in both]
    return lines


def _heading(explanation: Explanation, details: bool) -> str:
    word = "score" if explanation.checked else "prediction"
    word = word if explanation.grade is None else "grade"
    parts = [
        _line(f"{name} not scored" if score is None else f"{name or word} {score}")
        for name, score in shown_scores(explanation).items()
    ]
    if (label := shown_label(explanation)) is not None:
        parts.append(f"label {_line(label)}")
    if details and (consistency := _value(explanation.consistency, ".0%")):
        parts.append(f"consistency {consistency}")
    return f"{_line(explanation.id)}: {', '.join(parts)}"


def _value(value: float | None, form: str) -> str | None:
    return None if value is None or not math.isfinite(value) else format(value, form)


def _bar(link: Link) -> str:
    """From 0 to 1; the figure beside it shows a strength outside that range."""
    filled = round(_BAR * min(link.strength, 1)) if link.strength > 0 else 0
    return ("#" * filled).ljust(_BAR, ".")


def _line(text: str, width: int | None = None) -> str:
    """A user's text on one line, with nothing in it that a terminal would obey."""
    line = plain(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 3]}..."
