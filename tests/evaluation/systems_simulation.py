"""Simulated systems that are equally good, to count how often a comparison is misled.

`python -m tests.evaluation.systems_simulation` prints the figures in docs/systems.md.
"""

import numpy as np
from scipy.special import expit

from cohpipe.evaluation.systems import Tally, compare_systems


def scores(rng, systems, prompts, samples):
    """[systems, prompts, samples], skewed toward 1 as real ones are. Some prompts are hard for
    all systems, and some for one."""
    shapes = (1, prompts, 1), (systems, prompts, 1), (systems, prompts, samples)
    return expit(1.6 + sum(rng.normal(0, 0.55, shape) for shape in shapes))


TRUTH = scores(np.random.default_rng(0), 1, 10**6, 1).mean()


def rates(trials, *, systems=2, prompts=50, samples=1, missing=0.0, paired=True, seed=0):
    """The shares of means' and of differences' intervals that hold the truth, and of comparisons
    that name a better system. Of the `missing` answers, half are absent and half unscored."""
    rng, means, gaps, misled = np.random.default_rng(seed), [], [], []
    for _ in range(trials):
        drawn = scores(rng, systems, prompts, samples)
        if not paired:
            drawn = np.concatenate([scores(rng, 1, prompts, samples) for _ in range(systems)])
        luck = rng.random(drawn.shape)
        rows = [
            (f"s{at[0]}", f"p{at[1]}" * paired, None if luck[at] < missing else score)
            for at, score in np.ndenumerate(drawn)
            if luck[at] >= missing / 2
        ]
        found, differences = compare_systems(
            [name for name, _, _ in rows],
            [prompt or None for _, prompt, _ in rows],
            [Tally(score, {"order": score}, 50, 4, {}) for _, _, score in rows],
        )
        means += [each.interval[0] <= TRUTH <= each.interval[1] for each in found]
        gaps += [each.interval[0] <= 0 <= each.interval[1] for each in differences]
        misled.append(any(each.better for each in differences))
    return np.mean(means), np.mean(gaps), np.mean(misled)


CASES = {
    "50 prompts": {},
    "a fifth of the answers missing": {"missing": 0.2},
    "20 prompts": {"prompts": 20},
    "4 answers to each prompt": {"samples": 4},
    "not paired": {"paired": False},
    "6 systems, a fifth missing": {"systems": 6, "missing": 0.2},
}

if __name__ == "__main__":
    for name, case in CASES.items():
        print(f"| {name} |", *(f"{each:.1%} |" for each in rates(4000, **case)))  # noqa: T201
