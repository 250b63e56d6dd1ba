"""CoheSentia: generated stories with crowd-sourced coherence scores (Maimon and Tsarfaty 2023)."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from cohpipe.corpora.cells import name_key
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.download import Pinned, fetch
from cohpipe.corpora.formats.records import parse_values
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import log, quoted
from cohpipe.corpora.raw import RawCorpus, RawRow, record_row, table_of
from cohpipe.corpora.text import clean_text, read_bytes, read_text
from cohpipe.errors import CohpipeError

_AT = ("AviyaMn/CoheSentia", "891891af4d38518df2f305fa20a12bc9e63fd2e3")
FILES = (
    Pinned(
        *_AT,
        "data/TrainData.json",
        "1e7a6041e8e9237ce2ad327fd828d0fe565c074d11aff6a9fde3ed71d1b0c4aa",
    ),
    Pinned(
        *_AT,
        "data/TestData.json",
        "691b3b519c82cbe53fd8cae85cd67736535e31309a3afa2634b44c09a73a2331",
    ),
)
_PROTOCOLS = ("IncrementalData", "HolisticData")
_LABEL = "IncrementalData.consensus_score"
_EXPECTED = common.Expected(
    "cohesentia",
    "TrainData.json and TestData.json",
    "Add --download to fetch it from https://github.com/AviyaMn/CoheSentia.",
)


def read(spec: CorpusSpec) -> RawCorpus:
    files = _locate(_EXPECTED.root(spec), spec.download)
    table = table_of("cohesentia", (row for path in files for row in _stories(path, spec)))
    label = common.chosen_label(spec, _LABEL)
    protocol = next((p for p in _PROTOCOLS if label == name_key(f"{p}.consensus_score")), None)
    filled = common.with_defaults(
        spec,
        text_column="Text",
        id_column="id",
        label_column=_LABEL,
        rater_columns=tuple(c for c in table.columns if c.startswith(f"{protocol}.scores.")),
        scale=(1, 5, 1) if protocol else None,
    )
    return RawCorpus(table, filled)


def _locate(root: Path, download: bool) -> list[Path]:
    if root.is_file():
        return [root]
    if download:
        return [fetch(file, root) for file in FILES]
    found = common.by_name(common.find_files(root, r"(Train|Test)Data\.json"))
    files = [found[file.name.lower()] for file in FILES if file.name.lower() in found]
    if not files:
        raise _EXPECTED.missing(root)
    if len(files) < len(FILES):
        log.info("Reading part of CoheSentia: %s has only %s.", root, files[0].name)
    return files


def _stories(path: Path, spec: CorpusSpec) -> list[RawRow]:
    values = parse_values(read_text(read_bytes(path), str(path), spec.encoding), str(path))
    where = str(path)
    rows = []
    try:
        for key, story in values[0][1].items():
            where = f"{path}, story {quoted(key)}"
            text = clean_text(story["Text"], where)
            record = {"id": key, **story, "file": path.name}
            marks = record["IncrementalData"] = dict(story.get("IncrementalData", {}))
            spans = _marked_spans(text, marks.pop("sentences", []), marks.pop("reasons", {}))
            rows.append(record_row({**record, "marked_spans": json.dumps(spans)}, where))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CohpipeError(
            f"{where} is not in CoheSentia's layout: an object of stories, each with Text and "
            "IncrementalData. Move it away, and fetch it into a folder with --download."
        ) from error
    return rows


def _marked_spans(text: str, sentences: list[str], reasons: dict[str, Any]) -> list[list[int]]:
    """[start, end, raters who marked it] for each sentence. Marks past the last are dropped."""
    marks = Counter(int(index) for marked in reasons.values() for index in marked)
    spans = []
    end = 0
    for index, sentence in enumerate(sentences):
        if (start := text.find(sentence, end)) >= 0:
            end = start + len(sentence)
            spans.append([start, end, marks[index]])
    return spans
