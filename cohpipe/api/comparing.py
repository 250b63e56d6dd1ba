"""compare."""

import os
from collections.abc import Sequence

from cohpipe.errors import CohpipeError
from cohpipe.experiments.comparison import Comparison, compare_runs
from cohpipe.runs.run import Run


def compare(runs: Sequence[str | os.PathLike[str]], metric: str | None = None) -> Comparison:
    """Finished runs on the same documents and folds, side by side. No model is loaded."""
    if len(runs) < 2:
        raise CohpipeError(
            "compare needs two runs or more. Give their folders, as in "
            "`cohpipe compare runs/first runs/second`."
        )
    return compare_runs([(os.fspath(folder), Run(folder)) for folder in runs], metric)
