"""Turning the network's logits into chances, and setting the thresholds, on held-out prose."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from cohpipe.ready.breaks import Example, Sound
from cohpipe.ready.evidence import SOURCES, chances, evidence
from cohpipe.ready.network import CALIBRATED, Network
from cohpipe.ready.overlap import echoes
from cohpipe.ready.targets import OUTPUTS, targets
from cohpipe.ready.verdict import Floats

PRIOR = 0.1  # a chance holds for texts in which this share of sentences has the fault
LEAST_CHANCE = 0.3  # below it, no fault is reported
# The share of sound sentences in which each fault may be reported, at most.
FALSE_FAULTS = {
    "repeat": 0.004,
    "hard-to-read": 0.005,
    "reference": 0.002,
    "off-topic": 0.02,
    "order": 0.005,
    "opening": 0.002,
}


def fit_echoes(network: Network, texts: Sequence[Sound], random: Random) -> None:
    """Weigh the likeness of words so that it tells repeats, word for word or loose, from prose."""
    network.echo_weights.copy_(torch.from_numpy(chance_line(*_repeats(texts, random))[:-1]))


def calibrate(
    network: Network,
    examples: Sequence[Example],
    outputs: Sequence[Floats],
    texts: Sequence[Sound],
    random: Random,
) -> None:
    """`examples` and `texts` are held out, and `outputs` are the network's for the examples."""
    weights, logits, truths, sound = network.echo_weights.numpy(), [], [], []
    for example, own in zip(examples, outputs, strict=True):
        sentences = [line.text for line in example.lines]
        logits.append(evidence(own, echoes(sentences)[0] @ weights, sentences))
        truths.append(targets(example))
        sound += [example.kind == "intact" and not any(x.slips for x in example.lines)] * len(own)
    found, truth, lines = np.concatenate(logits), np.concatenate(truths), []
    for at, name in enumerate(CALIBRATED):
        if name == "repeat":
            likeness, y = _repeats(texts, random)
            x = likeness @ weights
        else:
            x, y = found[:, at], truth[:, OUTPUTS.index(SOURCES[name])]
        known = ~np.isnan(x) & ~np.isnan(y)
        lines.append(chance_line(x[known, None], y[known] > 0.5))
    network.lines.copy_(torch.from_numpy(np.stack(lines)))
    false = np.nan_to_num(chances(found[sound], network.lines.numpy()))
    passed = [np.quantile(false[:, at], 1 - FALSE_FAULTS[n]) for at, n in enumerate(CALIBRATED)]
    network.thresholds.copy_(torch.tensor(passed).clamp_min(LEAST_CHANCE))


def chance_line(x: Floats, y: np.ndarray) -> Floats:
    """The weights, then the intercept, as if `PRIOR` of the rows were faults."""
    if y.all() or not y.any():  # the corpus has no such fault to learn from, so none is reported
        return np.array([*[0] * x.shape[1], -20], dtype=np.float32)
    shares = np.where(y, PRIOR / y.mean(), (1 - PRIOR) / (1 - y.mean()))
    fitted = LogisticRegression(C=10, max_iter=500).fit(x, y, sample_weight=shares)
    return np.append(fitted.coef_, fitted.intercept_).astype(np.float32)


def _repeats(texts: Sequence[Sound], random: Random) -> tuple[Floats, np.ndarray]:
    """The likeness of each sentence of some texts, and then of one more that repeats."""
    rows, repeats = [], []
    for text in random.choices(texts, k=1500):
        sentences = list(text.sentences[:12])
        likeness = echoes([*sentences, _retold(sentences, random)])[0]
        rows.append(likeness[1:])
        repeats += [False] * (len(sentences) - 1) + [True]
    return np.concatenate(rows), np.array(repeats)


def _retold(sentences: Sequence[str], random: Random) -> str:
    """One of the sentences again: as it was, with words changed, turned round, or in part."""
    words, spare = random.choice(sentences).split(), " ".join(sentences).split()
    cut, way = random.randint(len(words) // 2, len(words)), random.randrange(5)
    if way in (1, 2):
        words = [random.choice(spare) if random.random() < 0.2 else word for word in words]
    if way == 2:
        words = words[cut:] + words[:cut]
    if way == 3:
        words = words[:cut] + random.choice(sentences).split()[cut:]
    return " ".join(words)
