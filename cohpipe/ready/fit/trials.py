"""How well a scorer tells sound passages from broken copies, and finds what was broken."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.fit.drafts import DISTANT, Text

SENTENCES = 6
COMPARED = ("shuffle", "swap", "near intruder", "repeat")
SOUGHT = ("near intruder", "far intruder", "repeat")
FIGURES = {
    "beats shuffle": "a sound passage beats its shuffle",
    "beats swap": "it beats a copy with two sentences swapped",
    "beats near intruder": "it beats a copy with a sentence from elsewhere in its document",
    "beats repeat": "it beats a copy with a repeated sentence",
    "false faults": "a sound sentence is given a fault",
    "finds near intruder": "a sentence from elsewhere in the document is found",
    "finds far intruder": "a sentence from another document is found",
    "finds repeat": "a repeated sentence is found",
    "marks precision": "a reported sentence is one that was marked",
    "marks recall": "a marked sentence is reported",
}

# Gives each passage's score, and the sentences in which it reports a fault.
Scorer = Callable[[list[list[str]]], Sequence[tuple[float, Collection[int]]]]


@dataclass(frozen=True)
class Trial:
    source: str
    copies: dict[str, list[str]]  # "intact", and one for each break
    place: int  # of the intruder or the repeated sentence


def draw_trials(texts: Sequence[Text], count: int, seed: int = 0) -> list[Trial]:
    """Passages from anywhere in the texts that are long enough; none if they have one source."""
    random, trials = Random(seed), []
    usable = [text for text in texts if len(text.lines) > SENTENCES + DISTANT]
    if len({text.source for text in texts}) < 2:
        return []
    for text in random.choices(usable, k=count) if usable else ():
        own = [line.text for line in text.lines]
        while True:
            first, donor = random.randint(0, len(own) - SENTENCES), random.randrange(len(own))
            if not first - DISTANT <= donor < first + SENTENCES + DISTANT:
                break
        intact, place = list(own[first : first + SENTENCES]), random.randrange(1, SENTENCES)
        order = list(range(SENTENCES))
        while order == sorted(order):
            random.shuffle(order)
        swapped, (a, b) = list(intact), random.sample(range(SENTENCES), 2)
        swapped[a], swapped[b] = intact[b], intact[a]
        foreign = random.choice([each for each in texts if each.source != text.source]).lines
        put_in = {
            "near intruder": own[donor],
            "far intruder": random.choice(foreign).text,
            "repeat": random.choice(intact[:place]),
        }
        copies = {"intact": intact, "shuffle": [intact[at] for at in order], "swap": swapped}
        copies |= {
            kind: [*intact[:place], new, *intact[place + 1 :]] for kind, new in put_in.items()
        }
        trials.append(Trial(text.source, copies, place))
    return trials


def outcomes(trials: Sequence[Trial], scorer: Scorer) -> dict[str, NDArray[np.float64]]:
    """For each figure, every trial's value from 0 to 1. A tie counts as half a win."""
    kinds = ("intact", *dict.fromkeys(COMPARED + SOUGHT))
    judged = scorer([trial.copies[kind] for trial in trials for kind in kinds])
    found = {kind: judged[at :: len(kinds)] for at, kind in enumerate(kinds)}
    scores = {kind: np.array([score for score, _ in found[kind]]) for kind in kinds}
    values = {
        f"beats {kind}": np.sign(scores["intact"] - scores[kind]) / 2 + 0.5 for kind in COMPARED
    }
    values["false faults"] = np.array([len(faults) / SENTENCES for _, faults in found["intact"]])
    for kind in SOUGHT:
        pairs = zip(trials, found[kind], strict=True)
        values[f"finds {kind}"] = np.array([t.place in faults for t, (_, faults) in pairs], float)
    return values


def against_marks(texts: Sequence[Text], reported: Sequence[Collection[int]]) -> dict[str, float]:
    """By line, whatever the kind."""
    marked = [{mark.line for mark in text.marks or ()} for text in texts]
    right = sum(len(own & set(found)) for own, found in zip(marked, reported, strict=True))
    counts = {"precision": sum(map(len, reported)), "recall": sum(map(len, marked))}
    return {f"marks {name}": right / count for name, count in counts.items() if count}
