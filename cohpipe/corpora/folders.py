"""Files that hold one document each: alone, in a folder or in a zip."""

import os
import re
import shlex
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath

from cohpipe import limits
from cohpipe.corpora import archives
from cohpipe.corpora.corpus import CorpusSpec, Skipped
from cohpipe.corpora.formats import DOCUMENTS, format_of, read_table, unpacked, unpacked_name
from cohpipe.corpora.guard import Guard
from cohpipe.corpora.mark_sheet import join_scores
from cohpipe.corpora.moodle import SUBMISSION
from cohpipe.corpora.notices import UnreadableError, listed, log
from cohpipe.corpora.raw import RawCorpus, RawRow, RawTable, table_of, too_deep
from cohpipe.corpora.text import FileText, clean_text, encodable, read_bytes, too_long
from cohpipe.errors import CohpipeError

CLASS_RECORD = ".cohpipe-class.json"  # marks a folder of feedback, whose pages nobody handed in

_LARGEST_TEXT_BYTES = 4 * limits.DOCUMENT_CHARACTERS + 4  # UTF-32 with its mark
_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e)\.(?!txt)\w+", re.IGNORECASE)


@dataclass(frozen=True)
class UnreadFile(Skipped):
    """A file of a kind that is not read."""

    name: str  # inside its folder or zip


@dataclass(frozen=True)
class _File:
    path: PurePath  # inside its folder or zip
    where: str
    size: int
    content: Callable[[], bytes]


def read_document(path: Path, spec: CorpusSpec) -> RawTable:
    file = _on_disk(path, path.parent)
    with closing(Guard()) as guard:
        found = _text(file, spec, guard)
    for notice in found.notices:
        log.info("%s: %s", file.where, notice)
    cells = {"id": encodable(unpacked_name(path).stem), "text": found.text}
    return table_of(file.where, [RawRow(file.where, cells, flags=found.flags)], made_up=True)


def read_content(
    path: PurePath, content: bytes, guard: Guard, name: str = "", encoding: str | None = None
) -> FileText:
    """A document from its bytes. The suffix of `path` is that of a format of documents."""
    file = _File(path, name or encodable(str(path)), len(content), lambda: content)
    return _text(file, CorpusSpec(encoding=encoding), guard)


def read_upload(suffix: str, content: bytes) -> FileText:
    with closing(Guard()) as guard:
        return read_content(PurePath(f"upload{suffix}"), content, guard, "The file")


def read_folder(folder: Path, spec: CorpusSpec) -> RawCorpus:
    locked = []

    def enter(inner: Path) -> bool:
        if not os.access(inner, os.R_OK | os.X_OK):
            locked.append(inner)
            return False
        return not (inner / CLASS_RECORD).exists()

    paths = [*walk(folder, enter), *locked]
    return _read_files([_on_disk(path, folder) for path in paths], folder, spec)


def read_zip(path: Path, spec: CorpusSpec) -> RawCorpus:
    with archives.open_zip(path) as archive:
        members = (_in_zip(archive, member, path) for member in archive.infolist())
        shown = (file for file in members if file and archives.is_shown(str(file.path)))
        files = sorted(shown, key=lambda file: [_natural(part) for part in file.path.parts])
        tables = [file for file in files if format_of(file.path).table]
        alone = len(tables) == 1 and all(file in tables or not _is_document(file) for file in files)
        if alone and (spec.text_column or not _is_document(tables[0])):
            return RawCorpus(read_table(Path(tables[0].where), spec, tables[0].content()), spec)
        return _read_files(files, path, spec)


def walk(folder: Path, enter: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """The files below a folder in natural order, without hidden ones or system clutter."""
    seen: set[Path] = set()

    def below(parent: Path, depth: int) -> Iterator[Path]:
        if depth > limits.NESTING_DEPTH:
            raise too_deep(str(parent))
        seen.add(parent.resolve())  # a link may lead back up
        try:
            entries = sorted(parent.iterdir(), key=lambda path: _natural(path.name))
        except OSError as error:
            raise CohpipeError(
                f"Cannot list {parent}: {error.strerror}. Check its permissions."
            ) from error
        for path in entries:
            if archives.is_clutter(path.name):
                continue
            if path.is_dir():
                if path.resolve() not in seen and enter(path):
                    yield from below(path, depth + 1)
            elif path.is_file() or not path.exists():  # a broken link is reported when read
                yield path

    return below(folder, 0)


def _natural(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name


def _on_disk(path: Path, folder: Path) -> _File:
    size = path.stat().st_size if path.exists() else 0
    return _File(path.relative_to(folder), encodable(str(path)), size, partial(read_bytes, path))


def _in_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> _File | None:
    name = member.filename.replace("\\", "/")
    if name.endswith("/"):
        return None
    if not member.flag_bits & 0x800:
        # Without this flag macOS and Info-ZIP write UTF-8, and Windows its old code page.
        for encoding in ("utf-8", "cp850"):
            with suppress(UnicodeError):
                name = name.encode("cp437").decode(encoding)
                break
    inner = PurePosixPath(*(part for part in name.split("/") if part != ".."))
    where = encodable(str(path / inner))
    if len(inner.parts) > limits.NESTING_DEPTH + 1:
        raise too_deep(where)
    return _File(
        inner, where, member.file_size, partial(archives.zip_member, archive, member, where)
    )


def _is_document(file: _File) -> bool:
    return bool(format_of(file.path).document) and not _ABOUT_THE_FOLDER.fullmatch(file.path.name)


def _read_files(files: list[_File], root: Path, spec: CorpusSpec) -> RawCorpus:
    name = encodable(str(root))
    scores, sheet = _scores(files, root, spec)
    files = [file for file in files if file is not sheet]
    documents = [file for file in files if _is_document(file)]
    others = [file for file in files if not _is_document(file)]
    if not documents:
        holds = f" It holds {listed([str(file.path) for file in files])}." if files else ""
        raise CohpipeError(
            f"{name} has no documents ({DOCUMENTS}).{holds} To read a table, give its own path, "
            "unpacked. For a known corpus, give its name with --corpus and the folder with --data."
        )
    if spec.sheet is not None and not scores:
        raise CohpipeError(f"{name} is not an xlsx workbook, so it has no sheets. Drop --sheet.")
    if not scores and (tables := [file for file in others if format_of(file.path).table]):
        flag = shlex.quote(tables[0].where)
        log.info("To take the documents' scores from a table: --scores %s", flag)

    # Unpacking an archive often leaves one more folder around the labels' folders.
    common = Path(os.path.commonpath([file.path.parent for file in documents]))
    depth = len([*takewhile(lambda part: not SUBMISSION.match(part), common.parts)])
    paths = [PurePosixPath(*file.path.parts[depth:]) for file in documents]
    label = "folder" if scores or _are_students(paths) else "label"
    rows = [
        replace(row, cells={"id": id_, **row.cells, **_folder_cell(label, path)})
        for row, path, id_ in zip(_rows(documents, root, spec), paths, _ids(paths), strict=True)
    ]
    skipped = [UnreadFile(f.where, _why_skipped(f), encodable(str(f.path))) for f in others]
    table = table_of(name, rows, skipped, made_up=True)
    return join_scores(table, paths, scores, spec) if scores else RawCorpus(table, spec)


def _scores(
    files: Sequence[_File], root: Path, spec: CorpusSpec
) -> tuple[RawTable | None, _File | None]:
    """The table that --scores names, and its file if that lies among the documents."""
    if not spec.scores:
        return None, None
    path = Path(os.path.expanduser(spec.scores))  # noqa: PTH111 (Path's raises on "~marks.csv")
    same_name = (file for file in files if file.path.name == path.name)
    inside = next((f for f in same_name if (root / f.path).resolve() == path.resolve()), None)
    return read_table(path, spec, inside.content() if inside else None), inside


def _are_students(paths: Sequence[PurePath]) -> bool:
    """Moodle gives each student a folder, whose name is no label."""
    return any("_assignsubmission_" in path.parts[0] for path in paths)


def _folder_cell(column: str, path: PurePath) -> dict[str, str]:
    return {column: encodable(path.parts[0])} if len(path.parts) > 1 else {}


def _ids(paths: Sequence[PurePath]) -> list[str]:
    """Paths without their extensions, unless two files would then share an id."""
    short = [str(unpacked_name(path).with_suffix("")) for path in paths]
    counts = Counter(short)
    return [encodable(s if counts[s] == 1 else str(p)) for s, p in zip(short, paths, strict=True)]


def _why_skipped(file: _File) -> str:
    if format_of(file.path).document:
        return "describes the folder"
    if os.path.isdir(file.where):  # noqa: PTH112 (Path's raises on a name that is too long)
        return "a folder that cannot be opened; check its permissions"
    if file.path.suffix.lower() == ".zip":
        return "a zip; unpack it"
    return f"its kind is none of {DOCUMENTS}"


def _rows(files: Sequence[_File], root: Path, spec: CorpusSpec) -> list[RawRow]:
    """Each file's text, or why it has none."""
    rows, characters = [], 0
    noticed: dict[str, list[str]] = defaultdict(list)
    with closing(Guard()) as guard:
        for file in files:
            try:
                found = _text(file, spec, guard)
            except UnreadableError as error:
                log.warning("%s", error)
                rows.append(RawRow(file.where, {"text": ""}, unread=error.cause))
                continue
            rows.append(RawRow(file.where, {"text": found.text}, flags=found.flags))
            for notice in found.notices:
                noticed[notice].append(file.where)
            characters += len(found.text)
            if root.is_file():  # packed files inside a zip expand twice
                archives.check_expansion(str(root), root.stat().st_size, characters)
    for notice, places in noticed.items():
        log.info("%s: %s", listed(places, 3), notice)
    return rows


def _text(file: _File, spec: CorpusSpec, guard: Guard) -> FileText:
    form = format_of(file.path)
    assert form.document is not None
    if not form.guarded and file.size > _LARGEST_TEXT_BYTES:
        raise too_long(file.where)
    if file.size > limits.DOCUMENT_BYTES:
        cause = f"larger than the limit of {limits.DOCUMENT_BYTES // 2**20} MiB"
        raise UnreadableError(file.where, cause, "Save it without its pictures, or as .txt.")
    content = unpacked(file.path, file.content(), file.where)
    if form.guarded:
        found = guard.read(file.path, content, file.where, spec.encoding)
    else:
        found = form.document(content, file.where, spec.encoding)
    return replace(found, text=clean_text(found.text.rstrip(), file.where))
