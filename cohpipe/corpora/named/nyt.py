"""The New York Times Annotated Corpus (LDC2008T19), with Louis and Nenkova's (2013) labels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cohpipe.corpora.archives import tar_members
from cohpipe.corpora.corpus import CorpusSpec, Skipped
from cohpipe.corpora.folders import walk
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import log, quoted
from cohpipe.corpora.raw import RawCorpus, RawRow, table_of
from cohpipe.corpora.text import read_bytes, read_text
from cohpipe.errors import CohpipeError

CLASSES = ("typical", "verygood")
_PARTS = {"trn": "train", "dev": "validation", "tst": "test"}
_LINE = re.compile(r"([0-9]{4})_([0-9]{2})_([0-9]{2})_([0-9]+)(\.xml)?")
_EXPECTED = common.Expected(
    "nyt",
    "the lists {verygood,typical}_{trn,dev,tst}.list, and the articles as data/YEAR/MONTH.tgz "
    "or data/YEAR/MONTH/DAY/*.xml",
    "The articles are LDC2008T19, licensed by the Linguistic Data Consortium. "
    "The lists are in https://github.com/elisaF/structured.",
)


@dataclass(frozen=True)
class _Entry:
    where: str
    label: str
    part: str
    year: str
    month: str
    day: str
    number: str

    @property
    def id(self) -> str:
        return f"{self.year}_{self.month}_{self.day}_{self.number}"


def read(spec: CorpusSpec) -> RawCorpus:
    root = _EXPECTED.root(spec)
    pattern = r"(verygood|typical)_(trn|dev|tst)\.list"
    lists = common.by_name(common.find_files(root, pattern))
    if not lists and root.is_dir():  # --data may name the articles' own folder
        lists = common.by_name(root.resolve().parent.glob("*.list"))
    entries = list(_entries(lists))
    if not entries:
        raise _EXPECTED.missing(root)
    texts = _texts(root if root.is_dir() else root.parent, entries)
    if not texts:
        raise _EXPECTED.missing(root)
    rows = [
        RawRow(
            entry.where,
            {"id": entry.id, "text": texts[entry.id], "label": entry.label}
            | {"split": entry.part, "year": entry.year},
        )
        for entry in entries
        if entry.id in texts
    ]
    unread = [
        Skipped(f"{entry.id}.xml", f"missing, although {entry.where} lists it")
        for entry in entries
        if entry.id not in texts
    ]
    filled = common.with_defaults(
        spec,
        text_column="text",
        id_column="id",
        label_column="label",
        split_column="split",
        label_order=CLASSES if common.chosen_label(spec, "label") == "label" else (),
    )
    return RawCorpus(table_of("nyt", rows, unread), filled)


def _entries(lists: dict[str, Path]) -> Iterator[_Entry]:
    for short, part in _PARTS.items():
        for label in CLASSES:
            name = f"{label}_{short}.list"
            if (path := lists.get(name)) is None:
                if lists:
                    log.info("Reading part of NYT: there is no %s.", name)
                continue
            for number, line in enumerate(read_text(read_bytes(path), str(path)).split("\n"), 1):
                where = f"{path}, line {number}"
                if match := _LINE.fullmatch(line.strip()):
                    yield _Entry(where, label, part, match[1], match[2], match[3], match[4])
                elif line.strip():
                    raise CohpipeError(
                        f"{where}: {quoted(line)} names no article. "
                        "Write one name on each line, such as 1999_01_12_1076469.xml."
                    )


def _texts(root: Path, entries: list[_Entry]) -> dict[str, str]:
    texts: dict[str, str] = {}
    packed: dict[Path, dict[str, str]] = defaultdict(dict)
    years = _year_folders(root)
    for entry in entries:
        for year in years.get(entry.year, ()):
            file = year / entry.month / entry.day / f"{entry.number}.xml"
            if file.is_file():
                texts[entry.id] = _article(read_bytes(file), str(file))
                break
            if (archive := year / f"{entry.month}.tgz").is_file():
                packed[archive][file.name] = entry.id
                break
    for archive, ids in packed.items():
        for name, content in tar_members(archive, ids.__contains__):
            texts[ids[name]] = _article(content, f"{archive}, {name}")
    return texts


def _year_folders(root: Path) -> dict[str, list[Path]]:
    """Found without entering them, as they hold 1.8 million files."""
    years: dict[str, list[Path]] = defaultdict(list)

    def enter(folder: Path) -> bool:
        is_year = re.fullmatch("[0-9]{4}", folder.name) is not None
        if is_year:
            years[folder.name].append(folder)
        return not is_year

    for _ in walk(root, enter):
        pass
    return years


def _article(content: bytes, where: str) -> str:
    """The paragraphs of the full text. The lead paragraph's block would repeat its start."""
    from defusedxml import ElementTree

    try:
        nitf = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise CohpipeError(
            f"{where} is not a readable article ({error}). Unpack or get the corpus again."
        ) from error
    paragraphs = nitf.iterfind('body/body.content/block[@class="full_text"]/p')
    texts = ("".join(paragraph.itertext()).strip() for paragraph in paragraphs)
    return "\n\n".join(text for text in texts if text)
