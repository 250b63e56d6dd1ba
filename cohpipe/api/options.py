"""From options to a `Request`: the one parser for the command line, Python and the server.

An option has one name: `--label-column` is `label_column`. Its value is a string as typed, or the
Python value that the string stands for.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any, Literal, TypedDict, get_args

from cohpipe.api.request import Method, Request
from cohpipe.corpora.corpus import CorpusSpec, Task
from cohpipe.errors import CohpipeError, suggest
from cohpipe.execution import Execution
from cohpipe.settings.fields import names
from cohpipe.store.keys import cache_root

StrPath = str | os.PathLike[str]

# `--epochs 3` is short for `--set epochs=3`.
SHORTCUTS = (
    "encoder",
    "window",
    "layers",
    "scorer",
    "seeds",
    "folds",
    "epochs",
    "unfreeze",
    "permutations",
)
SHARED = {
    *names(CorpusSpec),
    *names(Execution),
    *SHORTCUTS,
    "recipe",
    "method",
    "settings",
    "cache",
}


class Options(TypedDict, total=False):
    """The options that the functions of the Python API take."""

    data: StrPath
    download: bool
    sheet: str
    encoding: str
    scores: StrPath
    message: str | int
    text_column: str
    label_column: str
    id_column: str
    group_column: str
    fold_by: str
    split_column: str
    rater_columns: Sequence[str]
    scale: tuple[float, float, float]
    missing_labels: Sequence[str]
    label_order: Sequence[str]
    task: Literal["regression", "classification"]

    recipe: StrPath
    encoder: StrPath
    window: Literal["pair", "sentence", "document"]
    layers: Sequence[int]
    scorer: StrPath
    method: Method
    settings: Mapping[str, object]  # as --set

    cache: StrPath
    device: str
    workers: int


class OptionError(CohpipeError):
    """An option's value is not of its form."""

    def __init__(self, name: str, value: object, fix: str) -> None:
        super().__init__(name, value, fix)
        shown = " ".join(map(str, value)) if isinstance(value, tuple) else value
        self.name, self.reason = name, f'cannot be "{shown}". {fix}'

    def __str__(self) -> str:
        return f"{self.name} {self.reason}"


def parse(options: Mapping[str, Any]) -> Request:
    """`options` has any of the names in `SHARED`; None means not given."""
    given = {name: _value(name, value) for name, value in options.items() if value is not None}

    def among(wanted: Iterable[str]) -> dict[str, Any]:
        return {name: given[name] for name in wanted if name in given}

    return Request(
        spec=CorpusSpec(**among(names(CorpusSpec))),
        recipe=given.get("recipe"),
        method=given.get("method"),
        settings={**given.get("settings", {}), **among(SHORTCUTS)},
        cache=cache_root(given.get("cache")),
        execution=Execution(**among(names(Execution))),
    )


def to_request(corpus: object, labels: object, options: Mapping[str, Any]) -> Request:
    """From a Python call: a string or a path names a corpus; anything else holds the texts."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f'Unknown argument "{name}". {suggest(name, Options.__annotations__)}')
    stored = isinstance(corpus, str | os.PathLike)
    if labels is not None and (stored or options.get("label_column") is not None):
        raise TypeError("Give either `labels`, with texts in memory, or `label_column`.")
    if stored:
        return parse({**options, "corpus": corpus})
    return replace(parse(options), data=corpus, labels=labels)


def listed(value: object) -> tuple[str, ...]:
    """The items of a list, or of a string such as "A,B"."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(str(part).strip() for part in value)
    return tuple(part.strip() for part in str(value).split(",") if part.strip())


def _value(name: str, value: object) -> Any:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    try:
        return _PARSERS[name](value) if name in _PARSERS else value
    except ValueError as error:
        raise OptionError(name, value, str(error)) from None


def _scale(value: object) -> tuple[float, float, float]:
    try:
        low, high, step = map(float, listed(value))
    except ValueError:
        raise ValueError("Give three numbers, such as 1,5,0.5.") from None
    return low, high, step


def _one_of(choices: object, value: object) -> object:
    if value not in get_args(choices):
        raise ValueError(suggest(str(value), get_args(choices)))
    return value


def _shard(value: object) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", str(value))
    if not match or int(match[1]) > int(match[2]):
        raise ValueError("Give I/N with I from 0 to N-1 or from 1 to N, such as 2/8.")
    return int(match[1]) % int(match[2]), int(match[2])


def _pairs(values: Mapping[str, object] | Sequence[str]) -> dict[str, object]:
    if isinstance(values, Mapping):
        return dict(values)
    if not all("=" in value for value in values):
        raise ValueError("Give each as NAME=VALUE.")
    return {name.strip().replace("-", "_"): v for name, v in (v.split("=", 1) for v in values)}


_BY_TYPE: dict[object, Callable[[Any], object]] = {bool: bool, tuple[str, ...]: listed}
_PARSERS: dict[str, Callable[[Any], object]] = {
    **{each.name: _BY_TYPE.get(each.type, str) for each in fields(CorpusSpec)},
    "scale": _scale,
    "task": partial(_one_of, Task),
    "method": partial(_one_of, Method),
    "shard": _shard,
    "settings": _pairs,
    "slurm": _pairs,
}
