"""The keyword arguments of the Python API. Each has the name of its command-line flag."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args

from cohpipe.api.request import Request
from cohpipe.corpora.corpus import CorpusSpec, Task
from cohpipe.errors import CohpipeError, suggest
from cohpipe.execution import Execution
from cohpipe.settings.fields import names
from cohpipe.store.keys import cache_root

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    data: StrPath
    download: bool
    sheet: str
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
    settings: Mapping[str, object]  # as --set

    cache: StrPath
    device: str
    workers: int


def to_request(corpus: object, labels: object, options: Mapping[str, Any]) -> Request:
    """A string or a path is a corpus's name or place; anything else holds the texts."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f'Unknown argument "{name}". {suggest(name, Options.__annotations__)}')
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
        if value is not None
    }
    for name in given.keys() & names(CorpusSpec):
        given[name] = _corpus_flag(name, given[name])
    stored = isinstance(corpus, str | os.PathLike)
    if labels is not None and (stored or "label_column" in given):
        raise TypeError("Give either `labels`, with texts in memory, or `label_column`.")
    flags = {name: given[name] for name in given.keys() & names(CorpusSpec)}
    shortcuts = {name: given[name] for name in given.keys() & {"encoder", "window", "layers"}}
    return Request(
        spec=CorpusSpec(corpus=str(corpus) if stored else "", **flags),
        recipe=given.get("recipe"),
        settings={**given.get("settings", {}), **shortcuts},
        cache=cache_root(given.get("cache")),
        execution=Execution(given.get("device", "auto"), given.get("workers")),
        data=None if stored else corpus,
        labels=labels,
    )


def _corpus_flag(name: str, value: Any) -> object:
    """The value as the command line would hand it over."""
    if name == "task" and value not in get_args(Task):
        raise CohpipeError(f'task cannot be "{value}". {suggest(str(value), get_args(Task))}')
    if name not in ("rater_columns", "missing_labels", "label_order", "scale"):
        return value if name == "download" else str(value)
    listed = isinstance(value, Iterable) and not isinstance(value, str)
    parts = tuple(str(part).strip() for part in (value if listed else str(value).split(",")))
    if name != "scale":
        return parts
    try:
        low, high, step = map(float, parts)
    except ValueError:
        raise CohpipeError(f"scale cannot be {value}. Give three numbers: (1, 5, 0.5).") from None
    return low, high, step
