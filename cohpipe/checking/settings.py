"""The table `[tool.cohpipe.check]` of the pyproject.toml nearest to a file."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from cohpipe.errors import CohpipeError, suggest
from cohpipe.ready.faults import FAULT_KINDS

_TABLE = "[tool.cohpipe.check]"
_FILES = {"recipe": ".toml", "scorer": ".safetensors"}  # else they name shipped ones


@dataclass(frozen=True)
class CheckSettings:
    select: tuple[str, ...] | None = None  # None: every kind
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()  # as in a .gitignore that lies in `folder`
    known: tuple[str, ...] = ()  # names that need no introduction
    recipe: str | None = None
    scorer: str | None = None
    folder: Path | None = None

    def kinds(self, select: tuple[str, ...] | None, ignore: tuple[str, ...]) -> set[str]:
        """Those to report under these flags. As in ruff, --select starts afresh."""
        own = set(FAULT_KINDS if self.select is None else self.select) - set(self.ignore)
        return (own if select is None else set(select)) - set(ignore)

    def excludes(self, path: Path, *, is_folder: bool = False) -> bool:
        if self.folder is None:
            return False
        return self._excluded.match_file(path.relative_to(self.folder).as_posix() + "/" * is_folder)

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(self.exclude)


class NearestSettings:
    """Each pyproject.toml is read once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, CheckSettings] = {}

    def of(self, path: Path) -> CheckSettings:
        """`path` is absolute."""
        folder = path.parent
        if folder not in self._by_folder:
            own = _read(folder / "pyproject.toml")
            self._by_folder[folder] = own or (
                CheckSettings() if folder == folder.parent else self.of(folder)
            )
        return self._by_folder[folder]


def checked_kinds(names: Iterable[str], where: str) -> tuple[str, ...]:
    for name in (names := tuple(names)):
        if name not in FAULT_KINDS:
            raise CohpipeError(no_such_kind(name, where))
    return names


def no_such_kind(name: str, where: str) -> str:
    return f'{where}: there is no kind of fault "{name}". {suggest(name, FAULT_KINDS)}'


def _read(path: Path) -> CheckSettings | None:
    if not path.is_file():
        return None
    try:
        table: Any = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise CohpipeError(f"{path} is not valid TOML: {error}. Mend that place.") from None
    for key in ("tool", "cohpipe", "check"):
        if (table := table.get(key)) is None:
            return None
        if not isinstance(table, dict):
            raise CohpipeError(f"{path}: write {key} as a table, as in {_TABLE}.")
    values = {name: _value(name, value, path) for name, value in table.items()}
    return CheckSettings(**values, folder=path.parent)


def _value(name: str, value: object, path: Path) -> Any:
    where, names = f"{path}, {_TABLE}", {each.name for each in fields(CheckSettings)} - {"folder"}
    if name not in names:
        raise CohpipeError(f'{where}: there is no setting "{name}". {suggest(name, names)}')
    if name in _FILES:
        if not isinstance(value, str):
            raise CohpipeError(f'{where}: write {name} in quotes, as in {name} = "NAME".')
        return str(path.parent / value) if value.endswith(_FILES[name]) else value
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise CohpipeError(f'{where}: write {name} as a list, as in {name} = ["a", "b"].')
    if name == "exclude":
        try:
            GitIgnoreSpec.from_lines(value)
        except ValueError as error:
            raise CohpipeError(f"{where}: {error}. Write exclude as in a .gitignore.") from None
    return checked_kinds(value, where) if name in ("select", "ignore") else tuple(value)
