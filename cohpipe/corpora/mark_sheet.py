"""Joining a table of scores to a folder's documents, by file name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from cohpipe.corpora.cells import tidy
from cohpipe.corpora.columns import find_column
from cohpipe.corpora.corpus import CorpusSpec, Skipped
from cohpipe.corpora.formats import format_of, unpacked_name
from cohpipe.corpora.moodle import SUBMISSION
from cohpipe.corpora.notices import counted, listed, log, quoted
from cohpipe.corpora.raw import RawCorpus, RawRow, RawTable
from cohpipe.errors import CohpipeError


def join_scores(
    folder: RawTable, paths: Sequence[PurePath], scores: RawTable, spec: CorpusSpec
) -> RawCorpus:
    """The folder's rows, each with the cells of the row of `scores` that names its file."""
    names = _Names(paths)
    key = _name_column(scores, names, folder, spec)
    found: dict[int, RawRow] = {}
    unmatched, strangers = [], []
    for row in scores.rows:
        name = tidy(row.cell(key))
        if len(files := names.find(name)) != 1:
            reason = f"{counted(len(files), 'file')} are" if files else "no file is"
            unmatched.append(Skipped(row.where, f"{reason} named {quoted(name)}"))
            strangers.append(f"{name} ({len(files)} files)" if files else name or "(blank)")
        elif (other := found.setdefault(files[0], row)).cells != row.cells:
            raise CohpipeError(
                f"{other.where} and {row.where} both name {folder.rows[files[0]].where}. "
                "Keep one row for each file."
            )
    if strangers:
        count = counted(len(strangers), "name")
        log.warning("%s: no one file fits %s: %s.", scores.name, count, listed(strangers, 20))
    if lacking := [str(path) for at, path in enumerate(paths) if at not in found]:
        count = counted(len(lacking), "file")
        log.warning("%s has no row for %s: %s.", scores.name, count, listed(lacking, 20))

    # The ids stand under the name of the sheet's column, so that --id-column means one thing.
    own = {column: key if column == "id" else column for column in folder.columns}
    theirs = {c: f"{c} (scores)" if c in own.values() else c for c in scores.columns if c != key}

    def joined(row: RawRow, marks: RawRow) -> RawRow:
        return RawRow(
            f"{row.where} ({marks.where})" if marks.where and not row.unread else row.where,
            {own[c]: cell for c, cell in row.cells.items()}
            | {theirs[c]: cell for c, cell in marks.cells.items() if c != key},
            {theirs[c]: fault for c, fault in marks.faults.items() if c != key},
            row.unread,
        )

    rows = tuple(joined(row, found.get(at, RawRow("", {}))) for at, row in enumerate(folder.rows))
    name, columns = f"{folder.name} with {scores.name}", (*own.values(), *theirs.values())
    filled = replace(spec, id_column=key, text_column=spec.text_column or "text")
    return RawCorpus(RawTable(name, columns, rows, folder.skipped), filled, {}, tuple(unmatched))


class _Names:
    """What a mark sheet may call each file. The closest spelling that fits any file decides."""

    def __init__(self, paths: Sequence[PurePath]) -> None:
        self._files: dict[tuple[int, str], set[int]] = defaultdict(set)
        for at, path in enumerate(paths):
            for name in (str(path), path.name):
                for key in enumerate(_spellings(name)):
                    self._files[key].add(at)
            moodle = SUBMISSION.match(path.parts[0])
            owners = (moodle[1], moodle[2], f"Participant {moodle[2]}") if moodle else ()
            for owner in (*path.parts[:-1][:1], *owners):
                self._files[3, _loose(owner)].add(at)

    def find(self, name: str) -> list[int]:
        path = name.replace("\\", "/")
        for each in (path, path.rpartition("/")[2]):
            for key in (*enumerate(_spellings(each)), (3, _loose(each))):
                if key[1] and key in self._files:
                    return sorted(self._files[key])
        return []


def _spellings(name: str) -> Iterator[str]:
    """A name as it is, without its extension, and loosely."""
    name = unicodedata.normalize("NFC", name)  # macOS takes accents apart
    path = PurePath(name)
    stem = unpacked_name(path).with_suffix("").as_posix() if format_of(path).document else name
    yield from (name, stem, _loose(stem))


def _loose(name: str) -> str:
    """`Ana Diaz` is `ana_diaz`, and `007` is the 7 that a spreadsheet makes of it."""
    words = re.split(r"[\s_-]+", unicodedata.normalize("NFC", name).casefold())
    return " ".join(word.lstrip("0") or "0" if word.isdecimal() else word for word in words).strip()


def _name_column(scores: RawTable, names: _Names, folder: RawTable, spec: CorpusSpec) -> str:
    def matched(column: str) -> int:
        found = (names.find(tidy(row.cells.get(column, ""))) for row in scores.rows)
        return len({files[0] for files in found if len(files) == 1})

    asked = find_column(scores, spec.id_column, "--id-column") if spec.id_column else None
    counts = {column: matched(column) for column in ([asked] if asked else scores.columns)}
    most = max(counts.values(), default=0)
    if not most:
        where = f"column {quoted(asked)}" if asked else "any column"
        ids = [row.cells["id"] for row in folder.rows]
        raise CohpipeError(
            f"{scores.name} names no file of {folder.name} in {where}. Give it a column with the "
            f"files' names, such as {listed(ids, 3)}. Its columns: {listed(scores.columns, 40)}."
        )
    best = [column for column, count in counts.items() if count == most]
    pairings = {tuple(str(names.find(tidy(r.cells.get(c, "")))) for r in scores.rows) for c in best}
    if len(pairings) > 1:
        raise CohpipeError(
            f"Cannot tell which column of {scores.name} names the files: {listed(best)} fit as "
            "well. Choose one with --id-column."
        )
    if not asked and names.find(best[0]):
        raise CohpipeError(
            f"{scores.name} seems to have no header: its first row names the file "
            f"{quoted(best[0])}. Add a first row that names the columns, such as file,score."
        )
    if not asked:
        log.info("Taking the files' names from column %s of %s.", quoted(best[0]), scores.name)
    return best[0]
