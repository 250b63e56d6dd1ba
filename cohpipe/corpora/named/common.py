"""What the named corpora share: finding their files, and filling in the flags."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cohpipe.corpora.cells import name_key
from cohpipe.corpora.columns import match_column
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.folders import walk
from cohpipe.corpora.notices import listed, quoted
from cohpipe.corpora.raw import RawRow, RawTable
from cohpipe.errors import CohpipeError

_DEEPEST = 8
_BULK = re.compile("responses|19[89][0-9]|200[0-7]")  # TOEFL11's and NYT's many small files


@dataclass(frozen=True)
class Expected:
    name: str
    files: str
    origin: str

    def root(self, spec: CorpusSpec) -> Path:
        return Path(spec.data).expanduser() if spec.data else Path("data", self.name)

    def missing(self, root: Path) -> CohpipeError:
        absent = "" if root.exists() else ", which does not exist"
        return CohpipeError(
            f"Cannot find the {self.name} corpus in {root}{absent}. Expected {self.files}.\n"
            f"{self.origin} If it is elsewhere, give its folder with --data."
        )


def find_files(root: Path, pattern: str) -> list[Path]:
    """The files at or below `root` whose names match, the shallowest first."""

    def enter(folder: Path) -> bool:
        near = len(folder.parts) - len(root.parts) <= _DEEPEST
        return near and not (_BULK.fullmatch(folder.name) and _holds_bulk(folder))

    files = walk(root, enter) if root.is_dir() else [root] if root.is_file() else []
    found = (path for path in files if re.fullmatch(pattern, path.name, re.IGNORECASE))
    return sorted(found, key=lambda path: len(path.parts))


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """The first file of each name, in lower case. Archives are often unpacked twice."""
    first: dict[str, Path] = {}
    for path in paths:
        first.setdefault(path.name.lower(), path)
    return first


def require_columns(table: RawTable, corpus: str, *names: str) -> list[str]:
    found = [match_column(table.columns, name) for name in names]
    if None in found:
        raise CohpipeError(
            f"{table.name} has no column {quoted(names[found.index(None)])}, which {corpus} has. "
            f"Its columns: {listed(table.columns, 40)}. Use the file as it is distributed, or "
            "read it as your own data by giving its path to --corpus."
        )
    return [column for column in found if column is not None]


def respelled(table: RawTable, names: Sequence[str], **more: str) -> list[RawRow]:
    """The rows with columns spelled as in `names`, so that files can be joined, and more cells."""
    spelling = {name_key(name): name for name in (*names, *more)}
    new = {column: spelling.get(name_key(column), column) for column in table.columns}
    return [
        RawRow(
            row.where,
            {new[column]: cell for column, cell in row.cells.items()} | more,
            {new[column]: fault for column, fault in row.faults.items()},
        )
        for row in table.rows
    ]


def chosen_label(spec: CorpusSpec, usual: str) -> str:
    """The key of the label's column; "" when the label is the mean of the user's raters."""
    return name_key(spec.label_column or ("" if spec.rater_columns else usual))


def with_defaults(spec: CorpusSpec, **defaults: Any) -> CorpusSpec:
    """The user's flags, and the corpus's own for those that were left out."""
    if spec.rater_columns:
        defaults.pop("label_column", None)
    return replace(spec, **{k: v for k, v in defaults.items() if not getattr(spec, k)})


def _holds_bulk(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("original", "01", "01.tgz"))
