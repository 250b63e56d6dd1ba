"""The Grammarly Corpus of Discourse Coherence (Lai and Tetreault 2018)."""

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats import read_table
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import counted, log
from cohpipe.corpora.raw import RawCorpus, RawRow, table_of
from cohpipe.corpora.text import is_blank
from cohpipe.errors import CohpipeError

DOMAINS = ("Clinton", "Enron", "Yahoo", "Yelp")
_RATERS = {
    "labela": tuple(f"ratingA{n}" for n in range(1, 4)),
    "labelm": tuple(f"ratingM{n}" for n in range(1, 6)),
}
_COLUMNS = ("text_id", "text", "labelA", "labelM", *_RATERS["labela"], *_RATERS["labelm"])
_EXPECTED = common.Expected(
    "gcdc",
    "{Clinton,Enron,Yahoo,Yelp}_{train,test}.csv, in one folder or one for each domain",
    "Request it through https://github.com/aylai/GCDC-corpus.",
)


def read(spec: CorpusSpec) -> RawCorpus:
    root = _EXPECTED.root(spec)
    files = common.by_name(common.find_files(root, rf"({'|'.join(DOMAINS)})_(train|test)\.csv"))
    if not files:
        raise _EXPECTED.missing(root)
    rows: list[RawRow] = []
    absent = []
    for domain in DOMAINS:
        for part in ("train", "test"):
            name = f"{domain}_{part}.csv"
            if path := files.get(name.lower()):
                table = read_table(path, spec)
                common.require_columns(table, "GCDC", "text_id", "text")
                rows += common.respelled(table, _COLUMNS, domain=domain, split=part)
            else:
                absent.append(name)
    if absent:
        log.info("Reading part of GCDC: %s has no %s.", root, ", ".join(absent))
    _check_yelp(rows)

    table = table_of("gcdc", rows)
    raters = _RATERS.get(common.chosen_label(spec, "labelA"))
    filled = common.with_defaults(
        spec,
        text_column="text",
        id_column="text_id",
        label_column="labelA",
        group_column="domain",
        split_column="split",
        rater_columns=tuple(rater for rater in raters or () if rater in table.columns),
        task="classification" if raters else None,
        label_order=("1", "2", "3") if raters and spec.task != "regression" else (),
        scale=(1, 3, 1) if raters else None,
    )
    return RawCorpus(table, filled)


def _check_yelp(rows: list[RawRow]) -> None:
    empty = sum(row.cells["domain"] == "Yelp" and is_blank(row.cells["text"]) for row in rows)
    message = (
        f"GCDC's Yelp files have {counted(empty, 'empty text')}, as they are distributed without "
        "the reviews. Fill them in from the Yelp Open Dataset, by text_id."
    )
    if empty and empty == len(rows):
        raise CohpipeError(message)
    if empty:
        log.warning("%s", message)
