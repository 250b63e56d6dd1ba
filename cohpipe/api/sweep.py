"""sweep."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from cohpipe.api.request import Request
from cohpipe.api.training import Result, Training, carry_out, experiment_of
from cohpipe.errors import CohpipeError
from cohpipe.experiments.comparison import settings_of
from cohpipe.experiments.sweep import Sweep, assemble
from cohpipe.heads.registry import find_head
from cohpipe.progress import log
from cohpipe.reports.summary import Summary
from cohpipe.training.experiment import Experiment

MOST_COMBINATIONS = 1000
_PAIRING = ("folds", "fold_seed", "validation_share", "seeds", "first_seed")


def sweep(request: Request, training: Training, over: Sequence[str]) -> Sweep:
    """Train each combination as `train` would, so that the two share the cache and finished runs.

    Each of `over` reads NAME=A,B. Every combination is checked before the first is trained.
    """
    grid = _grid(over, request)
    request = request.for_heads(*map(find_head, grid.get("head", [training.head])))
    combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    varied = [_varied(request, training, each) for each in combinations]
    for asked, _ in varied:  # a mistake in the flags shows before a large corpus is read
        asked.load_recipe()
    corpus = request.read(need_labels=True)
    experiments = [experiment_of(*each, corpus) for each in varied]
    _check_paired(experiments)
    results: list[tuple[Mapping[str, object], Summary | str]] = []
    for given, own, experiment in zip(combinations, varied, experiments, strict=True):
        flags = " ".join(map("=".join, given.items()))
        log.info("Run %d of %d: %s", len(results) + 1, len(combinations), flags)
        result = carry_out(experiment, *own)
        results.append(
            (_typed(given, experiment), result if isinstance(result, Result) else result.run)
        )
    return assemble(results)


def _grid(over: Sequence[str], request: Request) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for each in over:
        name, _, listed = each.partition("=")
        name = name.strip().replace("-", "_")
        values = [part.strip() for part in listed.split(";" if ";" in listed else ",")]
        if not name or not any(values):
            raise CohpipeError(f'--over "{each}" is not NAME=A,B. Try --over dropout=0.1,0.3.')
        if name in grid or name in request.settings:
            raise CohpipeError(f'"{name}" is given twice. List all its values in one --over.')
        grid[name] = list(dict.fromkeys(filter(None, values)))
    if (count := math.prod(map(len, grid.values()))) > MOST_COMBINATIONS:
        raise CohpipeError(
            f"--over makes {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}. "
            "Give fewer values, or sweep some settings first and fix them with --set."
        )
    return grid


def _varied(
    request: Request, training: Training, combination: Mapping[str, str]
) -> tuple[Request, Training]:
    settings = dict(combination)
    request = replace(request, recipe=settings.pop("recipe", request.recipe))
    head, protocol = (
        settings.pop("head", training.head),
        settings.pop("protocol", training.protocol),
    )
    return request.with_settings(**settings), replace(training, head=head, protocol=protocol)


def _check_paired(experiments: Sequence[Experiment]) -> None:
    for name in _PAIRING:
        if len(values := sorted({getattr(each.protocol, name) for each in experiments})) > 1:
            raise CohpipeError(
                f"The combinations differ in {name} ({', '.join(map(str, values))}), but choosing "
                f"within each fold needs the same folds and seeds in all. Keep {name} out of "
                f"--over, and fix it with --set {name}={values[0]}."
            )


def _typed(given: Mapping[str, str], experiment: Experiment) -> dict[str, object]:
    """Numbers, switches and lists as they were read; names and paths as they were given."""
    read = settings_of(experiment.plan.recipe, experiment.protocol)
    return {k: v if isinstance(read.get(k, v), str) else read[k] for k, v in given.items()}
