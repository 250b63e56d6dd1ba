"""From a recipe to the keys of its steps, with everything `auto` settled once for all workers."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.recall import CacheRecall
from cohpipe.pipeline.steps import STEPS, lineage
from cohpipe.settings.recipe import Recipe
from cohpipe.store.keys import StepKey
from cohpipe.store.step_store import StepStore, descriptions

Identity = tuple[tuple[str, str], ...]  # a step's `identity`, in a form that can be hashed


@dataclass(frozen=True)
class Plan:
    """It holds only the steps that were asked for, and their ancestors."""

    recipe: Recipe
    root: Path | None  # the cache; None computes everything in memory
    settled: tuple[tuple[str, Identity], ...] = ()  # by step, parents first
    ordered: bool = False  # pool sentences in given orders, and keep no subword states

    def including(
        self, wanted: Collection[str], device: str = "auto", texts: Collection[str] | None = None
    ) -> "Plan":
        """The plan with these steps too. What the recipe leaves open, the cache decides in
        favour of `texts`, or else of all that it holds."""
        recipe, settled = self.recipe, dict(self.settled)
        for name in wanted if self.ordered else ():
            if not (STEPS[name].ordered or STEPS[name].sentencewise(recipe)):
                raise CohpipeError(
                    f"The head reads the {name} step, which is stored only for the original order "
                    "of the sentences. In a shuffle test, take another head"
                    + (", or --window sentence." if name == "encode" else ".")
                )
        recall = CacheRecall(self.root, recipe.on_its_rules(), texts)
        for name in lineage(wanted, recipe):
            if name not in settled:
                recipe = STEPS[name].settle(recipe, recall, device)
                settled[name] = tuple(STEPS[name].identity(recipe, recall).items())
        in_order = tuple((name, settled[name]) for name in STEPS if name in settled)
        return replace(self, recipe=recipe, settled=in_order)

    @cached_property
    def steps(self) -> dict[str, StepKey]:
        keys: dict[str, StepKey] = {}
        for name, identity in self.settled:
            step = STEPS[name]
            order = {"ordered": self.ordered} if step.ordered else {}
            settings = {**step.key_settings(self.recipe), **dict(identity), **order}
            parents = tuple(keys[parent] for parent in step.parents_in(self.recipe))
            keys[name] = StepKey(name, step.version, settings, parents)
        return keys

    @property
    def keys(self) -> dict[str, str]:
        return {name: step.key for name, step in self.steps.items()}

    def open_stores(self) -> dict[str, StepStore]:
        if self.root is None:
            return {}
        return {name: StepStore(self.root, name, key) for name, key in self.keys.items()}

    def description(self) -> dict[str, object]:
        identities = dict(pair for _, identity in self.settled for pair in identity)
        return {**asdict(self.recipe), **identities}


def make_plan(
    recipe: Recipe,
    root: Path | None,
    device: str = "auto",
    wanted: Collection[str] = ("pool",),
    texts: Collection[str] | None = None,
) -> Plan:
    return Plan(recipe, root).including(wanted, device, texts)


def other_files(plan: Plan, recipe: Recipe, keys: Mapping[str, str], step: str) -> bool:
    """Whether the step's own model is not the one that gave these keys under that recipe, in
    any version of the step."""
    now = replace(plan, recipe=recipe).steps[step]
    then = (replace(now, version=version) for version in range(1, now.version + 1))
    return bool(dict(plan.settled)[step]) and keys[step] not in (e.key_under(keys) for e in then)


def item_key(item: Item, step: str) -> str:
    return item.pool_key if STEPS[step].ordered else item.text_key


def distinct(items: Iterable[Item], step: str) -> dict[str, Item]:
    """The first item under each of the step's document keys."""
    found: dict[str, Item] = {}
    for item in items:
        found.setdefault(item_key(item, step), item)
    return found


def near_match(plan: Plan, name: str) -> str | None:
    """How the step differs from the most similar one in the cache, if that is a near one."""
    step, nearest = plan.steps[name], None
    cached = descriptions(plan.root, name) if plan.root else {}
    if step.key in cached:
        return None
    implied = {k: v for each in lineage([name], plan.recipe) for k, v in STEPS[each].later.items()}
    for record in cached.values():
        ours, theirs = implied | step.all_settings, implied | record["settings"]
        differing = [key for key in ours if ours[key] != theirs.get(key)]
        if "encoder" in differing:
            differing = [key for key in differing if key != "revision"]
        if len(differing) <= 3 and (nearest is None or len(differing) < len(nearest)):
            nearest = [
                f"{key} is {ours[key]} here and {theirs.get(key)} there" for key in differing
            ]
    return "; ".join(nearest) if nearest else None
