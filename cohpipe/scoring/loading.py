"""Loading a scorer: a run's, with its recipe as this machine has it, or one that needs no run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cohpipe.encoding.precision import precision_here
from cohpipe.errors import CohpipeError
from cohpipe.hardware import resolve_device
from cohpipe.pipeline.plan import Plan, make_plan
from cohpipe.pretrained import is_folder, resolve_revision
from cohpipe.progress import log
from cohpipe.runs.run import Run, holds_traits, open_runs
from cohpipe.scoring.scorers import RunScorer
from cohpipe.scoring.traits import TraitScorer
from cohpipe.scoring.untrained import UntrainedScorer
from cohpipe.settings.loading import by_stage, load_recipe, located
from cohpipe.settings.recipe import PATHS

# Flags may say where this machine has the same models, and how it runs them.
_FREE = (*PATHS, "precision", "batch_subwords", "remembered_windows", "shard_documents")


@lru_cache(maxsize=1)  # so that a loop of calls loads the encoder once
def load_untrained(plan: Plan, device: str) -> UntrainedScorer:
    return UntrainedScorer(plan, resolve_device(device))


def load_run(
    folder: Path,
    head: str | None,
    recipe_name: str | None,
    settings: Mapping[str, object],
    cache: Path,
    device: str,
) -> RunScorer:
    runs, device = open_runs(folder), resolve_device(device)
    for run in runs:
        run.verify()
    plan = run_plan(runs[0], recipe_name, settings, cache, device)
    if holds_traits(folder):
        return TraitScorer(runs, plan, device, head)
    return RunScorer(runs[0], plan, device, head)


def run_plan(
    run: Run, recipe_name: str | None, settings: Mapping[str, object], cache: Path, device: str
) -> Plan:
    """The run's recipe on this machine. Flags may move its models, but not change them."""
    recipe, given = run.record.recipe, by_stage(settings)[0]
    asked = load_recipe(recipe_name, None, given)
    for name in [*given, *(["name"] if recipe_name else [])]:
        if name not in _FREE and getattr(asked, name) != getattr(recipe, name):
            raise CohpipeError(
                f"{run.folder} was trained with the recipe's {name} set to "
                f"{getattr(recipe, name)}, and cannot score other features. Leave that flag out."
            )
    if recipe.rules == "1" and recipe.name != "paper":
        log.info(
            "%s reads texts on rules 1, which know no markup, lists or headings. To move to "
            "rules 3, train it again.",
            run.folder,
        )
    changes = {name: getattr(asked, name) for name in given if name in _FREE}
    recipe = replace(recipe, **changes)
    recipe = replace(recipe, encoder=located(recipe.encoder))
    if is_folder(run.record.recipe.encoder) and Path(recipe.encoder).is_dir():
        if resolve_revision(recipe) != recipe.revision:
            raise CohpipeError(
                f"The files in {recipe.encoder} are not those that {run.folder} was trained with. "
                "Give --encoder a copy of the original folder, or train again."
            )
    elif recipe.encoder != run.record.recipe.encoder:
        if not is_folder(recipe.encoder):
            raise CohpipeError(
                f"{run.folder} was trained with the encoder {run.record.recipe.encoder}. "
                "--encoder can only name a folder that holds a copy of it."
            )
        log.warning("Taking %s for a copy of %s.", recipe.encoder, run.record.recipe.encoder)
    if "precision" not in given:
        recipe = replace(recipe, precision=precision_here(recipe.precision, device))
    plan = make_plan(recipe, cache, device)
    for step, tool in (("split", recipe.splitter), ("parse", recipe.parser)):
        if plan.keys[step] != run.record.keys[step]:
            log.warning(
                "The version or the model files of %s are not those that %s was trained with, so "
                "scores may move.",
                tool,
                run.folder,
            )
            break
    return plan
