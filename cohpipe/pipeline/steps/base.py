"""What a cached step declares, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from cohpipe.pipeline.items import Item
from cohpipe.settings.recipe import Recipe
from cohpipe.store.formats import Record

Computed = tuple[Record, dict[str, int]]  # one document's fields, and its counts for reports


class Chunk(Protocol):
    """A few documents on their way through the steps."""

    recipe: Recipe

    def get(self, step: str, items: Sequence[Item]) -> list[Record]:
        """A step's record for each item, from the cache or computed."""

    def model(self, step: str) -> Any:
        """What that step's `load` gives. It is loaded once, at the first call."""


class Recall(Protocol):
    def __call__(self, setting: str, *, serving: bool = False, **where: object) -> list[Any]:
        """The cached value of a setting that saves the corpus most work; several if they tie.

        Only cached steps whose recipe has the values in `where` count and, with `serving`, only
        those that hold most of the corpus. The newest value comes last.
        """


class Step(ABC):
    """Its module imports torch and other model libraries only inside `load` and `compute`, so
    that a command which finds everything cached starts quickly."""

    version: ClassVar[int] = 1  # raised by hand when the code's result changes
    parents: ClassVar[tuple[str, ...]] = ()
    settings: ClassVar[tuple[str, ...]] = ()  # those of the recipe that can change its result
    # Settings added after the step was released, each with the value that was implied until then.
    # They enter the key only with another value, so older caches keep serving.
    later: ClassVar[Mapping[str, object]] = {}
    shown: ClassVar[tuple[str, ...]] = ()  # the settings that `cache ls` prints
    arrays: ClassVar[tuple[str, ...]] = ()  # large fields, for HDF5; heads' inputs go there anyway
    slow: ClassVar[bool] = False  # it runs a large model
    ordered: ClassVar[bool] = False  # `compute` obeys `Item.order`, for the shuffle test

    def parents_in(self, recipe: Recipe) -> tuple[str, ...]:
        return self.parents

    def reads(self, recipe: Recipe, ordered: bool) -> tuple[str, ...]:
        """The steps whose records `compute` gets."""
        return self.parents_in(recipe)

    def sentencewise(self, recipe: Recipe) -> bool:
        """Whether a sentence's rows owe nothing to its neighbours, so a shuffle may move them."""
        return False

    def key_settings(self, recipe: Recipe) -> dict[str, object]:
        later = [name for name, implied in self.later.items() if getattr(recipe, name) != implied]
        return {name: getattr(recipe, name) for name in (*self.settings, *later)}

    def settle(self, recipe: Recipe, recall: Recall, device: str) -> Recipe:
        """The recipe with what it leaves open for this step, such as `auto`, decided."""
        return recipe

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        """What else its key holds, such as the hash of a model's files."""
        return {}

    def load(self, recipe: Recipe, device: str) -> Any:
        """Its model, which `compute` asks for with `chunk.model`."""
        return None

    @abstractmethod
    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterable[Computed]:
        """For each item, arrays by name, whose first axis has any length, and counts."""
