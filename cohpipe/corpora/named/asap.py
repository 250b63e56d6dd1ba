"""The essays of the Automated Student Assessment Prize."""

from dataclasses import replace

from cohpipe.corpora.cells import name_key, number, number_text
from cohpipe.corpora.columns import match_column
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats import read_table
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import log
from cohpipe.corpora.raw import RawCorpus, RawRow, table_of
from cohpipe.scale import Scale

_RANGES = ((2, 12), (1, 6), (0, 3), (0, 3), (0, 4), (0, 4), (0, 30), (0, 60))
SCALES = {str(n): Scale(float(low), float(high), 1.0) for n, (low, high) in enumerate(_RANGES, 1)}
_SUMMED_SETS = ("1", "7", "8")
_RATERS = ("rater1_domain1", "rater2_domain1")
_EXPECTED = common.Expected(
    "asap", "training_set_rel3.tsv", "Get it from https://www.kaggle.com/c/asap-aes."
)


def read(spec: CorpusSpec) -> RawCorpus:
    root = _EXPECTED.root(spec)
    files = [root] if root.is_file() else common.find_files(root, r"training_set_rel3\.(tsv|xlsx)")
    if not files:
        raise _EXPECTED.missing(root)
    table = read_table(min(files, key=lambda path: path.suffix.lower() != ".tsv"), spec)
    needed = ("essay_id", "essay_set", "essay")
    common.require_columns(table, "ASAP", *needed)
    rows = common.respelled(table, (*needed, *_RATERS))
    if len(sets := sorted({row.cells["essay_set"] for row in rows})) < len(SCALES):
        log.info("Reading part of ASAP: %s has only the sets %s.", table.name, ", ".join(sets))

    usual = common.chosen_label(spec, "domain1_score") == "domain1score"
    raters: tuple[str, ...] = ()
    if usual and rows and all(rater in rows[0].cells for rater in _RATERS):
        rows, raters = [_with_scaled_ratings(row) for row in rows], ("rating1", "rating2")
    filled = common.with_defaults(
        spec,
        text_column="essay",
        id_column="essay_id",
        label_column=match_column(table.columns, "domain1_score"),
        group_column="essay_set",
        rater_columns=raters,
    )
    by_set = name_key(filled.group_column or "") == "essayset"
    return RawCorpus(table_of(table.name, rows), filled, SCALES if usual and by_set else {})


def _with_scaled_ratings(row: RawRow) -> RawRow:
    """Where the score is the sum of two ratings, a doubled rating is on the score's scale."""
    factor = 2 if row.cells["essay_set"].strip() in _SUMMED_SETS else 1
    ratings = {}
    for n, rater in enumerate(_RATERS, 1):
        value = number(row.cells[rater])
        ratings[f"rating{n}"] = row.cells[rater] if value is None else number_text(factor * value)
    return replace(row, cells={**row.cells, **ratings})
