"""Explanations made without a model, for the tests of the page and of the terminal form."""

import re
from dataclasses import replace

from cohpipe.evaluation.explanation import Explanation, Fault, Link
from cohpipe.inputs import PARTS

TEXT = (
    "Our town should turn the old railway line into a public garden. The line has stood empty "
    "for twenty years, and weeds have covered the tracks. A garden would give those tracks a use "
    "again.\n\n"
    "The first to gain would be children. Many children on the east side have no park within a "
    "mile of their homes. My phone needs a new battery. With a path along the line, they could "
    "walk to school without crossing the main road. How pleasant!\n\n"
    "Some people say that the project would cost too much. But the cost is small beside what the "
    "council spends on fences each year. The council should vote for the garden this spring."
)
FOCI = [
    ("the old railway line", "The line", 0.71),
    ("the tracks", "those tracks", 0.78),
    ("A garden", "The first", 0.34),
    ("children", "Many children", 0.69),
    ("their homes", "My phone", -0.08),
    ("My phone", "a path", 0.06),
    ("a path", "a path", 0.31),
    ("a path", "the project", 0.29),
    ("the project", "the cost", 0.62),
    ("the council", "The council", 0.74),
]
ATTENTION = [0.14, 0.11, 0.07, 0.12, 0.05, 0.04, 0.08, 0.1, 0.13, 0.16]
SEGMENTS = [0, 0, 0, 1, 1, 1, 1, 2, 2, 2]
HOSTILE = "<script>alert(1)</script>{{ 7 * 191 }}{% raw %}\"'&amp;</style>\x1b[2J\x1b]0;x\x07"


def laid_out(text, sentences):
    return {
        "sentences": sentences,
        "sentence_texts": tuple(text[start:end] for start, end in sentences),
        "paragraphs": tuple(text.count("\n\n", 0, start) for start, _ in sentences),
        "paragraph_kinds": ("paragraph",) * len(sentences),
    }


def checked(explanation, *faults):
    """As the ready scorer gives it. A fault is (sentence, kind, probability, part)."""
    return replace(
        explanation,
        checked=True,
        parts=dict(zip(PARTS, (0.91, 0.42, 1.0, None), strict=True)),
        faults=tuple(
            Fault(at, kind, p, f"Mend {kind} {at}.", part, explanation.sentences[at])
            for at, kind, p, part in faults
        ),
    )


def garden():
    sentences = tuple(match.span() for match in re.finditer(r"\S[^.!]*[.!]", TEXT))

    def span(words, sentence):
        start = TEXT.rindex(words, 0, sentences[sentence][1])
        return start, start + len(words)

    links = tuple(
        Link(
            sentence=index + 1,
            focus=(first, second),
            strength=strength,
            weak=strength < 0.1,
            spans=(span(first, index), span(second, index + 1)),
            carried=index in (6, 7),
            attention=ATTENTION[index],
            segment=SEGMENTS[index],
        )
        for index, (first, second, strength) in enumerate(FOCI)
    )
    return Explanation(
        id="railway-garden",
        text=TEXT,
        prediction=3.4167,
        model="Scored by the model of fold 2, which did not train on this text.",
        **laid_out(TEXT, sentences),
        links=links,
        similarities=(0.74, 0.58, 0.55, 0.36, 0.61, 0.66, 0.81, 0.57, 0.47),
        theta=0.52,
        theta_source="training texts labelled 3.5",
        consistency=0.8,
        label=3.5,
    )


def linked(text, pairs, **fields):
    """A text with a link for each pair of spans, the first of them weak."""
    links = tuple(
        Link(n, (text[slice(*a)], text[slice(*b)]), 0.1 * n, n == 1, (a, b), carried=False)
        for n, (a, b) in enumerate(pairs, 1)
    )
    sentences = (pairs[0][0], *(second for _, second in pairs)) if pairs else ()
    defaults = {"id": "text", "prediction": 1.0, "model": "No model."}
    return Explanation(text=text, links=links, **laid_out(text, sentences) | defaults | fields)


def hostile():
    """Markup, template syntax and terminal escapes in every field that a user controls."""
    size = len(HOSTILE)
    fields = dict.fromkeys(("id", "prediction", "label", "model", "theta_source"), HOSTILE)
    pairs = [((0, size), (size, 2 * size)), ((3, 20), (size + 5, size + 30))]
    text = f"{HOSTILE}{HOSTILE}\r\n\t𝒳\u2028{'w' * 300}"
    return linked(text, pairs, flags=(HOSTILE,), similarities=(0.5,), theta=0.5, **fields)


EMPTY = Explanation("empty", "", None, "No model scored it.", flags=("the text is empty",))
ONE_SENTENCE = Explanation(
    "one",
    "It rains.",
    "low",
    "No run.",
    flags=("one sentence",),
    **laid_out("It rains.", ((0, 9),)),
)
