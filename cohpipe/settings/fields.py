"""Checking a setting's value against the field that holds it."""

import math
from collections.abc import Mapping
from dataclasses import Field, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

from cohpipe.errors import CohpipeError, suggest

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Number = TypeVar("Number", int, float)
Settings = TypeVar("Settings", bound="DataclassInstance")


def number(default: Number, *, least: float = 0, below: float = math.inf) -> Number:
    """A numeric field that takes values in [least, below)."""
    return field(default=default, metadata={"least": least, "below": below})


def names(settings: "type[DataclassInstance]") -> set[str]:
    return {each.name for each in fields(settings)}


def updated(settings: Settings, values: Mapping[str, object], where: str) -> Settings:
    """`settings` with `values` put in. A value may be a string, as on the command line."""
    known = {each.name: each for each in fields(settings)}
    changes = {}
    for name, value in values.items():
        if name not in known:
            raise CohpipeError(f'{where}: there is no setting "{name}". {suggest(name, known)}')
        try:
            changes[name] = _convert(known[name], value)
        except ValueError as error:
            raise CohpipeError(f'{where}: {name} cannot be "{value}". {error}') from None
    return replace(settings, **changes)


def _convert(target: Field[Any], value: object) -> object:
    text = str(value)
    if get_origin(target.type) is Literal:
        if text not in get_args(target.type):
            raise ValueError(suggest(text, get_args(target.type)))
        return text
    if get_origin(target.type) is tuple:
        parts = [str(part) for part in value] if isinstance(value, list | tuple) else [text]
        items = [item.strip() for part in parts for item in part.strip("[]").split(",")]
        if not all(item.isdecimal() and int(item) > 0 for item in items if item):
            raise ValueError("Give whole numbers from 1 up, such as 4,8.")
        return tuple(sorted({int(item) for item in items if item}))
    if target.type is bool:
        if text.lower() not in ("true", "false"):
            raise ValueError("Give true or false.")
        return text.lower() == "true"
    if target.type in (int, float):
        return _convert_number(target, text)
    return text


def _convert_number(target: Field[Any], text: str) -> float:
    least, below = target.metadata["least"], target.metadata["below"]
    try:
        value = int(text) if target.type is int else float(text)
    except ValueError:
        value = math.nan
    if not least <= value < below:
        kind = "a whole number" if target.type is int else "a number"
        ceiling = f" and under {below}" if below < math.inf else ""
        raise ValueError(f"Give {kind} of at least {least}{ceiling}.")
    return value
