"""Why a text got its score: what scoring hands to the reports."""

from dataclasses import dataclass, field

Span = tuple[int, int]  # character offsets into the text, the end excluded
Parts = dict[str, float | None]  # from 0 to 1, higher is better; None where nothing can be judged


@dataclass(frozen=True)
class Fault:
    """A sentence that lowered one part of the score, and what a writer can do about it."""

    sentence: int  # counted from 0; the message counts from 1, as people do
    kind: str  # a name in `FAULT_KINDS`
    probability: float
    message: str
    part: str
    span: Span  # of the words at fault
    other: int | None = None  # the sentence that it repeats, or should stand before


@dataclass(frozen=True)
class Link:
    """The step from one sentence to the next."""

    sentence: int  # the index, from 0, of its second sentence
    focus: tuple[str, str]  # the words of the focus in the first and in the second sentence
    strength: float  # higher is more coherent
    weak: bool  # whether it is among the text's weakest links
    spans: tuple[Span, Span]  # where the two halves of the focus stand
    carried: bool  # whether a sentence has no noun phrase, so that a half is borrowed
    attention: float | None = None  # the head's document attention on this focus
    segment: int | None = None  # its Tree-Transformer segment, counted from 0


@dataclass(frozen=True)
class Explanation:
    """A text's score with its sentences, foci and links."""

    id: str
    text: str
    prediction: float | str | None  # None if the text could not be scored; `flags` says why
    model: str  # a sentence that says which model scored the text
    sentences: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()
    similarities: tuple[float, ...] = ()  # the cosine of foci i and i + 1
    theta: float | None = None  # the mean similarity in texts of the same score
    theta_source: str = ""  # a phrase that says which texts theta was taken from
    consistency: float | None = None  # 1 - count(similarity < theta) / number of foci
    label: float | str | None = None
    flags: tuple[str, ...] = ()
    parts: Parts = field(default_factory=dict)  # empty unless the ready scorer read the text
    sentence_parts: tuple[Parts, ...] = ()
    trained: bool = False  # whether a run gave the prediction, so that it is in the labels' units
    checked: bool = False  # whether faults were looked for
    faults: tuple[Fault, ...] = ()  # in the order of the text
    sentence_texts: tuple[str, ...] = ()  # each sentence as it was read, without markup
    paragraphs: tuple[int, ...] = ()  # for each sentence, from 0
    paragraph_kinds: tuple[str, ...] = ()  # for each sentence: paragraph, heading, item, quotation
    non_prose: tuple[tuple[int, int, str], ...] = ()  # a span, and its kind, such as code
    markup: tuple[tuple[int, int, str], ...] = ()  # a span, and what was read in its place
    # Each trait's prediction, if the run has several. `prediction` is then the first one's.
    traits: dict[str, float | str | None] = field(default_factory=dict)
    # The one value to grade with: a point of the labels' scale, or a class. None without a run
    # that was trained on labels. With several traits it is the first one's, and `grades` has all.
    grade: float | str | None = None
    grades: dict[str, float | str | None] = field(default_factory=dict)
    caution: str = ""  # to be shown beside the grade, if the run is not fit to grade with

    @property
    def reason(self) -> str:
        """The flags, the faults and the parts as lines of plain text. It is never empty."""
        flags = "; ".join(self.flags)
        if self.prediction is None:
            return f"Not scored: {flags}."
        lines = [f"Note: {flags}."] * bool(flags)
        lines += [f"Sentence {f.sentence + 1}, {f.kind}: {f.message}" for f in self.faults]
        if not self.faults:
            lines.append("No fault stands out." if self.checked else "Faults were not looked for.")
        parts = [f"{name} {part:.2f}" for name, part in self.parts.items() if part is not None]
        return "\n".join([*lines, *[f"Parts: {', '.join(parts)}."] * bool(parts)])
