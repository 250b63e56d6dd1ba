"""compare."""

import os
from collections.abc import Sequence
from pathlib import Path

from cohpipe.errors import CohpipeError
from cohpipe.experiments.comparison import Comparison, compare_runs
from cohpipe.runs.run import Run, open_runs, with_label


def compare(runs: Sequence[str | os.PathLike[str]], metric: str | None = None) -> Comparison:
    """Finished runs on the same documents and folds, side by side. No model is loaded."""
    if len(runs) < 2:
        raise CohpipeError(
            "compare needs two runs or more. Give their folders, as in "
            "`cohpipe compare runs/first runs/second`."
        )
    return compare_runs([(os.fspath(folder), Run(folder)) for folder in runs], metric)


def compare_traits(folders: Sequence[str], metric: str | None = None) -> dict[str, Comparison]:
    """A comparison for each trait that two or more of the runs predict."""
    opened = [(folder, open_runs(Path(folder))) for folder in folders]
    found: dict[str, Comparison] = {}
    compared: set[Run] = set()
    for label in (run.record.label for _, runs in opened for run in runs if run not in compared):
        sides = [(name, run) for name, runs in opened if (run := with_label(runs, label))]
        if len(sides) > 1:
            found[str(label)] = compare_runs(sides, metric)
            compared.update(run for _, run in sides)
    for name, runs in opened:
        if compared.isdisjoint(runs):
            raise CohpipeError(
                f"{name} predicts {', '.join(str(run.record.label) for run in runs)}, which no "
                "other run here does. Give two runs or more with a label column in common."
            )
    return found
