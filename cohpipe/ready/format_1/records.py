"""What the cache holds of a text that a format-1 scorer judged: a row for each sentence."""

import re

import numpy as np

from cohpipe.ready.models.overlap import new_pronouns
from cohpipe.ready.passage import Passage
from cohpipe.ready.verdict import Verdict
from cohpipe.store.formats import Record

KIND_NAMES = ("repeat", "hard-to-read", "reference", "off-topic", "order")


def stored(verdict: Verdict, passage: Passage, sentences: int) -> Record:
    places = [line.sentence for line in passage.lines]
    whole = Verdict.blank(KIND_NAMES, sentences)
    whole.chances[places], whole.faulty[places] = verdict.chances, verdict.faulty
    whole.others[places, 0] = np.array([*places, -1])[verdict.others[:, 0]]
    return {"chances": whole.chances, "faulty": whole.faulty, "others": whole.others[:, :2]}


def restored(record: Record, passage: Passage) -> Verdict:
    """These scorers judge whole sentences, so only a pronoun has a narrower span."""
    places = [line.sentence for line in passage.lines]
    verdict = Verdict.blank(KIND_NAMES, len(places))
    verdict.chances[:], verdict.faulty[:] = record["chances"][places], record["faulty"][places]
    verdict.starts[:], verdict.ends[:] = 0, np.c_[[*map(len, passage.texts)]]
    verdict.others[:, 0] = np.searchsorted([-1, *places], record["others"][places, 0]) - 1
    for at, pronoun in enumerate(new_pronouns(passage.texts)):
        if pronoun and (word := re.search(rf"\b{pronoun}\b", passage.texts[at])):
            verdict.starts[at, 2], verdict.ends[at, 2] = word.span()
    return verdict
