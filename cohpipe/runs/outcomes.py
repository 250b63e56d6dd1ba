"""A run's stored predictions, as the outcomes that metrics are taken of."""

import numpy as np

from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes
from cohpipe.runs.run import Run


def target_of(run: Run, group: str) -> Target:
    record = run.record
    return Target(record.task, record.scales.get(group), len(record.classes), record.ordered)


def run_outcomes(run: Run, *, part: str = "test", baseline: str | None = None) -> Outcomes:
    """The head's predictions or, with `baseline`, that baseline's, which count as one seed."""
    table = run.baselines if baseline else run.predictions
    rows = table["part"] == part
    if baseline:
        rows &= table["baseline"] == baseline
    documents = table["document"][rows]
    return Outcomes(
        group=table["group"][rows],
        fold=table["fold"][rows],
        seed=np.zeros_like(documents) if baseline else table["seed"][rows],
        document=documents,
        unit=run.units[documents],
        label=table["label"][rows],
        prediction=table["prediction"][rows],
        targets={group: target_of(run, group) for group in run.record.groups},
        clustered=run.clusters is not None,
    )
