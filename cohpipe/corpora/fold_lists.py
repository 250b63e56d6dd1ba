"""The folds that the papers' authors published for GCDC and TOEFL11."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cohpipe.corpora.archives import tar_members
from cohpipe.corpora.corpus import Corpus
from cohpipe.corpora.download import Pinned, fetch
from cohpipe.corpora.formats.delimited import read_delimited
from cohpipe.corpora.named import common
from cohpipe.corpora.named.toefl import prompt_name
from cohpipe.corpora.notices import counted, listed, quoted
from cohpipe.corpora.text import read_bytes, read_text
from cohpipe.errors import CohpipeError

_AT = ("sdeva14/coling20-inc-lexi-cohe", "1579599a31a42a4bee8972cd037653350ed575d6")
ARCHIVES = {
    "gcdc": Pinned(
        *_AT,
        "gcdc_ids_cv10.tar.gz",
        "e296d0346479a38dad5f4a85bc6ea13d768e42207ddd3b8fc60c8746b8ec7be1",
    ),
    "toefl": Pinned(
        *_AT,
        "toefl_ids_cv5.tar.gz",
        "0f60afeb891e500c6cda9af7cca0c83eb2729df57cae89a0edb40164324c6e59",
    ),
}


@dataclass(frozen=True)
class FoldList:
    """Positions in `corpus.documents`."""

    train: tuple[int, ...]
    validation: tuple[int, ...]
    test: tuple[int, ...]


@dataclass(frozen=True)
class _Format:
    pattern: str
    expected: str
    parts: tuple[str, ...]
    group_column: str


@dataclass(frozen=True)
class _List:
    where: str
    fold: int
    part: str
    entries: list[tuple[str, str]]  # domain or prompt, and id


_FORMATS = {
    "gcdc": _Format(
        r"(?P<domain>[a-z]+)_ids_(?P<part>train|test)_fold_(?P<fold>[0-9]+)\.csv",
        "<Domain>_ids_{train,test}_fold_N.csv",
        ("train", "test"),
        "domain",
    ),
    "toefl": _Format(
        r"ids_(?P<part>train|valid|test)_fold_(?P<fold>[0-9]+)\.csv",
        "ids_{train,valid,test}_fold_N.csv",
        ("train", "valid", "test"),
        "Prompt",
    ),
}


def read_fold_lists(
    corpus: Corpus, folder: Path | None, download: bool
) -> dict[str, list[FoldList]] | None:
    """Each group's folds; None if no lists are asked for, or there are none to download."""
    if folder is None and not (download and corpus.known in _FORMATS):
        return None
    if corpus.known is None or corpus.known not in _FORMATS:
        raise CohpipeError(
            f"--folds-from reads the published folds of gcdc and toefl, and {corpus.name} is "
            "neither. Drop it, or fix the parts of your own data with --split-column."
        )
    form = _FORMATS[corpus.known]
    if folder is None:
        folder = fetch(ARCHIVES[corpus.known], Path("data", "folds"))
    positions: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, document in enumerate(corpus.documents):
        positions[document.columns.get(form.group_column, ""), document.id].append(position)

    present = {group for group, _ in positions}
    folds: dict[int, dict[int, _List]] = defaultdict(dict)  # fold -> position -> its list
    for file in _lists(corpus.known, Path(folder), download, present):
        for position in _positions(file, positions):
            other = folds[file.fold].setdefault(position, file)
            if other.part != file.part:
                raise CohpipeError(
                    f"Document {quoted(corpus.documents[position].id)} is in both {other.where} "
                    f"and {file.where}, two parts of one fold. Remove it from one of them."
                )
    groups = dict.fromkeys(document.group for document in corpus.documents)
    return {group: _group_folds(corpus, group, folds, form, folder) for group in groups}


def _lists(name: str, folder: Path, download: bool, present: set[str]) -> Iterator[_List]:
    for file, (where, content) in _contents(name, folder, download).items():
        match = re.fullmatch(_FORMATS[name].pattern, file)
        assert match is not None
        domain = match.groupdict().get("domain", "").capitalize()
        if domain and domain not in present:
            continue
        table = read_delimited(read_text(content, where), where, {"textid", "essayid", "prompt"})
        if domain:
            (id_,) = common.require_columns(table, "a fold list", "text_id")
            entries = [(domain, row.cell(id_).strip()) for row in table.rows]
        else:
            id_, prompt = common.require_columns(table, "a fold list", "essay_id", "prompt")
            entries = [(prompt_name(row.cell(prompt)), row.cell(id_).strip()) for row in table.rows]
        kept = [entry for entry in entries if entry[0] in present]
        yield _List(where, int(match["fold"]), match["part"], kept)


def _contents(name: str, folder: Path, download: bool) -> dict[str, tuple[str, bytes]]:
    form, archive = _FORMATS[name], ARCHIVES[name]
    if files := common.by_name(common.find_files(folder, form.pattern)):
        return {file: (str(path), read_bytes(path)) for file, path in files.items()}
    packed = [folder] if folder.is_file() else common.find_files(folder, re.escape(archive.name))
    if not packed and download:
        packed = [fetch(archive, folder)]
    contents = {
        file.lower(): (f"{path}, {file}", content)
        for path in packed[:1]
        for file, content in tar_members(
            path, lambda n: bool(re.fullmatch(form.pattern, n.lower()))
        )
    }
    if not contents:
        raise CohpipeError(
            f"Cannot find {name}'s fold lists in {folder}. Expected {form.expected}, or "
            f"{archive.name}. Give their folder with --folds-from, or fetch them with --download."
        )
    return contents


def _positions(file: _List, positions: dict[tuple[str, str], list[int]]) -> list[int]:
    if unknown := [entry[1] for entry in file.entries if entry not in positions]:
        raise CohpipeError(
            f"{file.where} names {counted(len(unknown), 'document')} that the corpus lacks: "
            f"{listed(unknown)}. The published folds need the whole corpus. Complete it, or use "
            "seeded folds by leaving out --folds-from and --download."
        )
    return [position for entry in file.entries for position in positions[entry]]


def _group_folds(
    corpus: Corpus, group: str, folds: dict[int, dict[int, _List]], form: _Format, folder: Path
) -> list[FoldList]:
    found = []
    for fold in range(max(folds, default=0) + 1):
        parts: dict[str, list[int]] = defaultdict(list)
        for position, file in folds.get(fold, {}).items():
            if corpus.documents[position].group == group:
                parts[file.part].append(position)
        if empty := [part for part in form.parts if not parts[part]]:
            raise CohpipeError(
                f"The fold lists in {folder} have no {empty[0]} documents of {quoted(group)} in "
                f"fold {fold}. Expected {form.expected}. Move the lists away, and fetch them "
                "again with --download."
            )
        found.append(FoldList(*(tuple(sorted(parts[p])) for p in ("train", "valid", "test"))))
    return found
