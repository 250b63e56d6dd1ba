"""TOEFL11, the ETS Corpus of Non-Native Written English (LDC2014T06)."""

from pathlib import Path, PurePath

from cohpipe.corpora.cells import name_key
from cohpipe.corpora.corpus import CorpusSpec, Skipped
from cohpipe.corpora.formats.delimited import read_delimited
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import log
from cohpipe.corpora.raw import RawCorpus, RawRow, table_of
from cohpipe.corpora.text import read_bytes, read_text

LEVELS = ("low", "medium", "high")
_COLUMNS = ("Filename", "Prompt", "Language", "Score Level")
_INDEX = r"index(-training|-dev|-test)?\.csv"
_EXPECTED = common.Expected(
    "toefl",
    "index.csv and responses/original/*.txt, as under "
    "ETS_Corpus_of_Non-Native_Written_English/data/text",
    "It is LDC2014T06, licensed by the Linguistic Data Consortium.",
)


def read(spec: CorpusSpec) -> RawCorpus:
    root = _EXPECTED.root(spec)
    indexes, essays = _locate(root)
    rows, unread = [], []
    for entry in (row for index in indexes for row in _entries(index, spec.encoding)):
        file = PurePath(entry.cells["Filename"].strip()).stem
        path = essays / f"{file}.txt"
        if not path.is_file():
            unread.append(Skipped(str(path), f"missing, although {entry.where} lists it"))
            continue
        prompt = prompt_name(entry.cells["Prompt"])
        text = read_text(read_bytes(path), str(path), spec.encoding).rstrip()
        cells = {"id": file, "text": text, "Prompt": prompt}
        rows.append(RawRow(entry.where, {**entry.cells, **cells}))
    if not rows:
        raise _EXPECTED.missing(root)
    if len(prompts := sorted({row.cells["Prompt"] for row in rows})) < 8:
        log.info("Reading part of TOEFL11: %s has only %s.", root, ", ".join(prompts))
    filled = common.with_defaults(
        spec,
        text_column="text",
        id_column="id",
        label_column="Score Level",
        group_column="Prompt",
        label_order=LEVELS if common.chosen_label(spec, "Score Level") == "scorelevel" else (),
    )
    return RawCorpus(table_of("toefl", rows, unread), filled)


def prompt_name(written: str) -> str:
    """The fold lists write 1 where the index writes P1."""
    return "P" + written.strip().upper().removeprefix("P")


def _locate(root: Path) -> tuple[list[Path], Path]:
    found = common.find_files(root, _INDEX)
    if not found and root.is_dir():  # --data may name the folder of the essays themselves
        found = [path for above in root.resolve().parents[:2] for path in above.glob("index*.csv")]
    for folder in dict.fromkeys(path.parent for path in found):
        indexes = sorted(path for path in found if path.parent == folder)
        whole = [path for path in indexes if path.name.lower() == "index.csv"]
        if (essays := folder / "responses/original").is_dir():
            return whole or indexes, essays
    raise _EXPECTED.missing(root)


def _entries(index: Path, encoding: str | None) -> list[RawRow]:
    text = read_text(read_bytes(index), str(index), encoding)
    first = text.lstrip().partition("\n")[0]
    if "filename" not in first.lower():  # the indexes of the three parts have no header
        names = _COLUMNS if first.count(",") >= 3 else (*_COLUMNS[:2], _COLUMNS[3])
        text = ",".join(names) + "\n" + text
    table = read_delimited(text, str(index), {name_key(name) for name in _COLUMNS})
    common.require_columns(table, "TOEFL11", "Filename", "Prompt")
    return common.respelled(table, _COLUMNS)
