"""Settling what a recipe leaves open in the way that reuses most of the cache."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cohpipe.pipeline.steps import STEPS, lineage
from cohpipe.settings.recipe import Recipe
from cohpipe.store.keys import document_key
from cohpipe.store.step_store import descriptions, held_documents

OPEN = ("", "auto")  # the values with which a recipe leaves a setting open


@dataclass(frozen=True)
class _Cached:
    """One step under one key."""

    folder: Path
    steps: list[str]  # its lineage
    settings: Mapping[str, Any]  # of its lineage's keys, and those that were implied
    recipe: Mapping[str, Any]

    @cached_property
    def documents(self) -> set[str]:
        return held_documents(self.folder)


class CacheRecall:
    """A `Recall`. It reads the cache only when asked, and counts only when there is a choice."""

    def __init__(self, root: Path | None, recipe: Recipe, texts: Collection[str] | None) -> None:
        self._root, self._recipe, self._texts = root, recipe, texts

    def __call__(self, setting: str, *, serving: bool = False, **where: object) -> list[Any]:
        by_value: dict[Any, list[_Cached]] = {}
        for each in self._cached:
            relevant = setting in each.settings and where.items() <= each.recipe.items()
            if relevant and (not serving or self._serves_most(each)):
                by_value.setdefault(each.settings[setting], []).append(each)
        if len(by_value) < 2:
            return list(by_value)
        merits = {value: max(map(self._merit, folders)) for value, folders in by_value.items()}
        return [value for value, merit in merits.items() if merit == max(merits.values())]

    @cached_property
    def _cached(self) -> list[_Cached]:
        """For each step, the oldest first."""
        found = []
        for name in STEPS if self._root else ():
            root, steps = self._root or Path(), lineage([name], self._recipe)
            implied = {k: v for step in steps for k, v in STEPS[step].later.items()}
            for key, record in descriptions(root, name).items():
                settings = implied | record["settings"]
                found.append(_Cached(root / name / key, steps, settings, record["recipe"]))
        return found

    @cached_property
    def _corpus(self) -> set[str]:
        return {document_key(text) for text in self._texts or () if text}

    def _served(self, cached: _Cached) -> int:
        return len(cached.documents if self._texts is None else cached.documents & self._corpus)

    def _serves_most(self, cached: _Cached) -> bool:
        return 2 * self._served(cached) > len(self._corpus)

    def _merit(self, cached: _Cached) -> tuple[int, ...]:
        """First the documents that it spares a large model, then any work, then mere kinship."""
        served, fits = self._served(cached), self._fits(cached)
        slow = any(STEPS[name].slow for name in cached.steps)
        saved = served * fits
        return saved * slow, saved * len(cached.steps), served, fits, len(cached.documents)

    def _fits(self, cached: _Cached) -> bool:
        """Whether it agrees with the recipe wherever that is not open."""
        asked: dict[str, object] = {}
        for step in (STEPS[name] for name in cached.steps):
            asked |= {**step.later, **step.key_settings(self._recipe)}
        return all(value in (*OPEN, cached.settings.get(name)) for name, value in asked.items())
