"""Checking a setting's value against the field that holds it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from cohpipe.errors import CohpipeError, suggest

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Number = TypeVar("Number", int, float)
Settings = TypeVar("Settings", bound="DataclassInstance")


@dataclass(frozen=True)
class NoSettings:
    """Those of a head that declares none."""


def number(default: Number, *, least: float = 0, below: float = math.inf) -> Number:
    """A numeric field that takes values in [least, below)."""
    return field(default=default, metadata={"least": least, "below": below})


def ranks() -> tuple[int, ...]:
    """A field of whole numbers from 1 up, whose order and repeats mean nothing."""
    return field(default=(), metadata={"ranks": True})


def names(settings: "type[DataclassInstance]") -> set[str]:
    return {each.name for each in fields(settings)}


def updated(settings: Settings, values: Mapping[str, object], where: str) -> Settings:
    """`settings` with `values` put in. A value may be a string, as on the command line."""
    known = {each.name: each for each in fields(settings)}
    kinds, changes = get_type_hints(type(settings)), {}
    for name, value in values.items():
        if name not in known:
            raise no_such_setting(name, known, where)
        try:
            changes[name] = _convert(kinds[name], known[name].metadata, value)
        except ValueError as error:
            raise CohpipeError(f'{where}: {name} cannot be "{value}". {error}') from None
    try:
        return replace(settings, **changes)
    except ValueError as error:  # from a `__post_init__` that checks more
        raise CohpipeError(f"{where}: {error}") from None


def no_such_setting(name: str, known: Collection[str], where: str) -> CohpipeError:
    return CohpipeError(f'{where}: there is no setting "{name}". {suggest(name, known)}')


def check_declared(settings: object, taken: Collection[str], where: str) -> None:
    """Refuse a user's class of settings that could not be read from text, or stored as JSON."""
    if not (isinstance(settings, type) and is_dataclass(settings)):
        raise CohpipeError(f"{where}: its Settings is no dataclass. Write @dataclass above it.")
    try:
        kinds = get_type_hints(settings)
    except NameError as error:
        raise CohpipeError(f"{where}: in the types of its Settings, {error}. Import it.") from None
    for each in fields(settings):
        place, kind = f"{where}: its setting {each.name}", kinds[each.name]
        if get_origin(kind) is tuple and get_args(kind)[1:] == (...,):
            kind = get_args(kind)[0]
        if each.name in taken:
            raise CohpipeError(f"{place} has the name of one of cohpipe's own. Rename it.")
        if each.default is MISSING:
            raise CohpipeError(f"{place} has no default. Give it one.")
        if kind not in (bool, int, float, str) and get_origin(kind) is not Literal:
            raise CohpipeError(
                f"{place} has a type that --set cannot read. Use bool, int, float, str, a Literal, "
                "or a tuple of one of them, such as tuple[int, ...]."
            )


def _convert(kind: Any, limits: Mapping[str, Any], value: object) -> object:
    text = str(value)
    if get_origin(kind) is Literal:
        choices = {str(each): each for each in get_args(kind)}
        if text not in choices:
            raise ValueError(suggest(text, choices))
        return choices[text]
    if get_origin(kind) is tuple:
        pieces = map(str, value) if isinstance(value, list | tuple) else text.strip("[]").split(",")
        items = [item.strip() for item in pieces if item.strip()]
        if "ranks" not in limits:
            return tuple(_convert(get_args(kind)[0], limits, item) for item in items)
        items = [each.strip() for item in items for each in item.split(",")]
        if not all(item.isdecimal() and int(item) > 0 for item in items):
            raise ValueError("Give whole numbers from 1 up, such as 4,8.")
        return tuple(sorted(set(map(int, items))))
    if kind is bool:
        if text.lower() not in ("true", "false"):
            raise ValueError("Give true or false.")
        return text.lower() == "true"
    if kind in (int, float):
        return _number(kind, text, limits.get("least", -math.inf), limits.get("below", math.inf))
    return text


def _number(kind: type[float], text: str, least: float, below: float) -> float:
    try:
        value = kind(text)
    except ValueError:
        value = math.nan
    if value == -math.inf or not least <= value < below:
        floor = f" of at least {least}" if least > -math.inf else ""
        ceiling = f" and under {below}" if below < math.inf else ""
        raise ValueError(f"Give {'a whole number' if kind is int else 'a number'}{floor}{ceiling}.")
    return value
