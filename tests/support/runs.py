"""Runs whose tables are written by hand, so that their grades can be worked out on paper."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cohpipe.runs.run import Run
from cohpipe.scale import Scale


def toward(centre, share):
    return lambda labels: centre + share * (labels - centre)


def run_that_predicts(labels, test, validation=None, *, classes=(), groups=("all",)):
    """One fixed split for each group, with these labels in each of its three parts.

    `test` and `validation` turn a part's labels into predictions; `test` may be one for each group.
    """
    run = Run(Path(__file__).parents[1] / "fixtures/format-1/run")
    run.record = replace(
        run.record,
        task="classification" if classes else "regression",
        classes=classes,
        groups=groups,
        scales={} if classes else dict.fromkeys(groups, Scale(1, 5, 1)),
    )
    run.result = {**run.result, "models": [(number, 0, 0) for number in range(len(groups))]}
    size, tests = len(labels), test if isinstance(test, list) else [test]
    label = np.tile(np.array(labels, dtype=float), 3 * len(groups))
    document, zeros = np.arange(len(label)), np.zeros(len(label), dtype=int)
    group = np.repeat(np.array(groups, dtype=object), 3 * size)
    part = np.tile(np.repeat(["train", "validation", "test"], size), len(groups))
    run.documents = {"key": document.astype(str), "group": group, "label": label}
    run.documents |= {"words": zeros + 100, "sentences": zeros + 5}
    run.folds = {"group": group, "fold": zeros, "part": part, "document": document}
    own = label[:size]
    predicted = np.concatenate([np.r_[own, (validation or each)(own), each(own)] for each in tests])
    shares = np.eye(len(classes))[predicted.astype(int)] if classes else zeros
    run.predictions = run.folds | {"seed": zeros, "label": label, "prediction": predicted}
    run.predictions["probabilities"] = shares
    guess = np.bincount(own.astype(int)).argmax() if classes else own.mean()
    names = np.repeat(["constant", "length", "ridge", "start"], len(label))
    run.baselines = {name: np.tile(values, 4) for name, values in run.folds.items()}
    run.baselines |= {"baseline": names, "label": np.tile(label, 4)}
    run.baselines["prediction"] = np.full(len(names), float(guess))
    return run
