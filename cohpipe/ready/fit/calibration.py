"""Turning the network's logits into chances, and setting the thresholds, on held-out prose."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from cohpipe.ready.breaks import Example, Sound
from cohpipe.ready.evidence import SOURCES, chances, evidence, reference_signs
from cohpipe.ready.models.network import CALIBRATED, Network
from cohpipe.ready.models.overlap import echoes
from cohpipe.ready.repeats import echo_logits
from cohpipe.ready.targets import OUTPUTS, targets
from cohpipe.ready.verdict import KINDS, Floats

PRIOR = 0.1  # a chance holds for texts in which this share of sentences has the fault
LEAST_CHANCE = 0.3  # below it, no fault is reported
# The share of sound sentences in which each fault may be reported, at most.
FALSE_FAULTS = {
    "repeat": 0.004,
    "hard-to-read": 0.005,
    "reference": 0.002,
    "off-topic": 0.02,
    "order": 0.005,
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
    read = [[line.text for line in example.lines] for example in examples]
    truth = np.concatenate([targets(example) for example in examples])
    truths = {name: truth[:, OUTPUTS.index(source)] for name, source in SOURCES.items()}
    signs = np.concatenate([*map(reference_signs, outputs, read)])
    network.reference_weights.copy_(torch.from_numpy(chance_line(signs, truths["reference"])[:-1]))
    pairs = zip(outputs, read, strict=True)
    found = np.concatenate([evidence(network, own, each) for own, each in pairs])
    echoing = np.concatenate([echo_logits(network, each)[0] for each in read])
    found[:, CALIBRATED.index("repeat")] = echoing
    logits = dict(zip(CALIBRATED, found.T, strict=True))
    likeness, truths["repeat"] = _repeats(texts, random)
    logits["repeat"] = likeness @ network.echo_weights.numpy()
    lines = [chance_line(logits[name][:, None], truths[name]) for name in CALIBRATED]
    network.lines.copy_(torch.from_numpy(np.stack(lines)))

    intact = [e.kind == "intact" and not any(line.slips for line in e.lines) for e in examples]
    # An excerpt that starts with "he" has a true fault, though nothing was broken.
    sound = np.repeat(intact, [*map(len, read)]) & (truths["reference"] != 1)
    false = np.nan_to_num(chances(found[sound], network.lines.numpy()))
    passed = [np.quantile(false[:, at], 1 - FALSE_FAULTS[kind]) for at, kind in enumerate(KINDS)]
    network.thresholds.copy_(torch.tensor(passed).clamp_min(LEAST_CHANCE))


def chance_line(x: Floats, truth: Floats) -> Floats:
    """The weights, then the intercept, as if `PRIOR` of the rows were faults. Rows with NaN
    are left out."""
    known = ~np.isnan(x).any(1) & ~np.isnan(truth)
    x, y = x[known], truth[known] > 0.5
    if y.all() or not y.any():  # the corpus has no such fault to learn from, so none is reported
        return np.array([*[0] * x.shape[1], -20], dtype=np.float32)
    shares = np.where(y, PRIOR / y.mean(), (1 - PRIOR) / (1 - y.mean()))
    fitted = LogisticRegression(C=10, max_iter=500).fit(x, y, sample_weight=shares)
    return np.append(fitted.coef_, fitted.intercept_).astype(np.float32)


def _repeats(texts: Sequence[Sound], random: Random) -> tuple[Floats, Floats]:
    """The likeness of each sentence of some texts, and then of one more that repeats."""
    rows, repeats = [], []
    for text in random.choices(texts, k=1500):
        sentences = list(text.sentences[:12])
        likeness = echoes([*sentences, _retold(sentences, random)])[0]
        rows.append(likeness[1:])
        repeats += [False] * (len(sentences) - 1) + [True]
    return np.concatenate(rows), np.array(repeats, dtype=np.float32)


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
