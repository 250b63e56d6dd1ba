"""From a recipe to the keys of its steps, with everything `auto` settled once for all workers."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cohpipe.hardware import fastest_precision
from cohpipe.preprocessing.encoding.pretrained import is_folder, resolve_revision
from cohpipe.preprocessing.language.tools import tool_identity
from cohpipe.settings.recipe import Recipe
from cohpipe.store.keys import Step
from cohpipe.store.step_store import StepStore, descriptions

VERSIONS = {"split": 1, "parse": 1, "encode": 1, "pool": 1}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    root: Path | None  # the cache; None computes everything in memory
    splitter_identity: str
    parser_identity: str = ""
    ordered: bool = False  # pool sentences in given orders, and keep no subword states

    @property
    def steps(self) -> dict[str, Step]:
        def step(name: str, fields: str, *parents: Step, **more: object) -> Step:
            settings = {field: getattr(self.recipe, field) for field in fields.split()}
            return Step(name, VERSIONS[name], {**settings, **more}, parents)

        recipe = self.recipe
        split = step("split", "splitter max_sentence_words", splitter_files=self.splitter_identity)
        parse = step("parse", "parser", split, parser_files=self.parser_identity)
        encode = step(
            "encode",
            "revision lowercase window precision max_subwords",
            split,
            encoder="folder" if is_folder(recipe.encoder) else recipe.encoder,
            layers=list(recipe.layers),
        )
        pool = step(
            "pool", "np_words foci centering_threshold", parse, encode, ordered=self.ordered
        )
        return {"split": split, "parse": parse, "encode": encode, "pool": pool}

    @property
    def keys(self) -> dict[str, str]:
        return {name: step.key for name, step in self.steps.items()}

    def open_stores(self) -> dict[str, StepStore]:
        if self.root is None:
            return {}
        return {name: StepStore(self.root, name, key) for name, key in self.keys.items()}

    def description(self) -> dict[str, object]:
        identities = {
            "splitter_files": self.splitter_identity,
            "parser_files": self.parser_identity,
        }
        return {**asdict(self.recipe), **identities}


def make_plan(recipe: Recipe, root: Path | None, device: str = "auto", last: str = "pool") -> Plan:
    """Settle what the steps up to `last` need. What the cache remembers needs no network."""
    plan = Plan(recipe, root, _identity("splitter", "split", recipe, root))
    if last == "split":
        return plan
    plan = replace(plan, parser_identity=_identity("parser", "parse", recipe, root))
    if last == "parse":
        return plan
    names = (recipe.encoder, str(Path(recipe.encoder).resolve()))
    known = [each for each in _remembered(root, "pool", "encode") if each["encoder"] in names]
    if known and not recipe.revision and not Path(recipe.encoder, "config.json").is_file():
        recipe = replace(recipe, encoder=known[-1]["encoder"], revision=known[-1]["revision"])
    elif not (recipe.revision and is_folder(recipe.encoder)) or Path(recipe.encoder).is_dir():
        recipe = replace(recipe, revision=resolve_revision(recipe))
    plan = replace(plan, recipe=recipe)
    if recipe.precision == "auto":
        precision = _cached_precision(plan) or fastest_precision(device)
        plan = replace(plan, recipe=replace(recipe, precision=precision))
    return plan


def near_match(plan: Plan, name: str) -> str | None:
    """How the step differs from the most similar one in the cache, if that is a near one."""
    step, nearest = plan.steps[name], None
    cached = descriptions(plan.root, name) if plan.root else {}
    if step.key in cached:
        return None
    for record in cached.values():
        ours, theirs = step.all_settings, record["settings"]
        differing = [key for key in ours if ours[key] != theirs.get(key)]
        if "encoder" in differing:
            differing = [key for key in differing if key != "revision"]
        if len(differing) <= 3 and (nearest is None or len(differing) < len(nearest)):
            nearest = [
                f"{key} is {ours[key]} here and {theirs.get(key)} there" for key in differing
            ]
    return "; ".join(nearest) if nearest else None


def _remembered(root: Path | None, *steps: str) -> Iterator[Mapping[str, Any]]:
    for step in steps if root else ():
        yield from (record["recipe"] for record in descriptions(root or Path(), step).values())


def _identity(part: str, step: str, recipe: Recipe, root: Path | None) -> str:
    """The tool's version and files or, when the files are gone, what the cache remembers."""
    tool, model = getattr(recipe, part), getattr(recipe, f"{part}_model")
    if identity := tool_identity(tool, model, fetch=False):
        return identity
    for each in reversed(list(_remembered(root, "pool", step))):
        if (each[part], each[f"{part}_model"]) == (tool, model):
            return str(each[f"{part}_files"])
    return str(tool_identity(tool, model, fetch=True))


def _cached_precision(plan: Plan) -> Any:
    """The precision in which these very steps are cached, else any that this encoder has."""
    if plan.root is None:
        return None
    for step in ("pool", "encode"):
        cached = descriptions(plan.root, step)
        for precision in ("float32", "bfloat16"):
            if replace(plan, recipe=replace(plan.recipe, precision=precision)).keys[step] in cached:
                return precision
    same = (e for e in _remembered(plan.root, "pool") if e["revision"] == plan.recipe.revision)
    return next((each["precision"] for each in same), None)
