"""How strongly each sentence follows from what came before. Nothing here is trained."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cohpipe.evaluation.metrics import Floats
from cohpipe.store.formats import Record
from cohpipe.text.stems import stems

ADJACENT, CENTROID, FOCUS = 0.4, 0.5, 0.1  # the weights in a link's flow
TOPIC = 0.25  # the weight of the topic tie in a link's strength; flow has the rest
USUAL_WORDS = 15


def flows(sentences: Sequence[str], pooled: Record) -> Floats:
    """For each link, from -1 to 1: how near its second sentence is to the first and to the
    running centroid, and how near the halves of its focus are to each other."""
    vectors = pooled["sentences"].astype(np.float64)
    words = np.array([len(each.split()) or 1 for each in sentences])
    adjacent = _nearness(vectors[:-1], vectors[1:], 2 / (1 / words[:-1] + 1 / words[1:]))
    centroid = _nearness(vectors.cumsum(0)[:-1], vectors[1:], words[1:])
    # A carried focus is compared with itself, which says nothing about the link.
    cosines, carried = pooled["focus_cosines"], pooled["carried"]
    focus = adjacent if carried.all() else np.where(carried, np.median(cosines[~carried]), cosines)
    return np.clip(ADJACENT * adjacent + CENTROID * centroid + FOCUS * focus, -1, 1)


def mean_flow(sentences: Sequence[str], pooled: Record) -> float:
    """The mean flow of two or more sentences."""
    return float(flows(sentences, pooled).mean())


def link_strengths(sentences: Sequence[str], pooled: Record) -> Floats:
    """Flow, with the second sentence's tie to the words of the rest of the text."""
    return (1 - TOPIC) * flows(sentences, pooled) + TOPIC * topic_ties(sentences)[1:]


def topic_ties(sentences: Sequence[str]) -> Floats:
    """The share of each sentence's content words that another sentence has too, with one of
    either kind added so that a short sentence stays near a half."""
    words = [*map(stems, sentences)]
    uses = Counter(stem for own in words for stem in own)
    return np.array([(sum(uses[stem] > 1 for stem in own) + 1) / (len(own) + 2) for own in words])


def _nearness(a: Floats, b: Floats, words: NDArray[np.number]) -> Floats:
    """A cosine whose distance from 1 is rescaled to a usual sentence: the mean of few subwords is
    far from everything, whatever it says."""
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    cosines = (a * b).sum(1) / np.maximum(lengths, 1e-12)
    return np.asarray(1 - (1 - cosines) * np.sqrt(words / USUAL_WORDS))
