"""What was lately computed for windows, so that an edited text is read only around the edit."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    def __init__(self, most: int, copy: Callable[[Value], Value]) -> None:
        """A value is kept as a `copy`, since a view would keep its whole batch in memory."""
        self._most, self._copy, self._kept = most, copy, OrderedDict[Key, Value]()

    def get(
        self, keys: Iterable[Key], compute: Callable[[list[Key]], Mapping[Key, Value]]
    ) -> dict[Key, Value]:
        """Each key's value. `compute` is given those that are not remembered, each once."""
        distinct = dict.fromkeys(keys)
        found = {key: self._kept.pop(key) for key in distinct if key in self._kept}
        found.update(compute([key for key in distinct if key not in found]))
        for key in list(distinct)[max(len(distinct) - self._most, 0) :]:
            self._kept[key] = self._copy(found[key])
        while len(self._kept) > self._most:
            self._kept.popitem(last=False)
        return found
