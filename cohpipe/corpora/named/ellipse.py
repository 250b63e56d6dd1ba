"""The ELLIPSE corpus of English learners' essays (Crossley et al. 2023)."""

from pathlib import Path

from cohpipe.corpora.archives import is_shown, open_zip, zip_member
from cohpipe.corpora.cells import name_key
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.download import Pinned, fetch
from cohpipe.corpora.formats import delimited, read_table
from cohpipe.corpora.named import common
from cohpipe.corpora.notices import log
from cohpipe.corpora.raw import RawCorpus, RawRow, RawTable, table_of

_AT = ("scrosseye/ELLIPSE-Corpus", "b5f4469611d2596810d31d1a60921e54ce97ad07")
FILES = (
    Pinned(*_AT, "ELLIPSE_Final_github_train.csv", "cb0ceba6c68cfd28edc945204e02a93d5559d2fd"),
    Pinned(
        *_AT,
        "ELLIPSE_Final_github_test.zip",
        "9ecddfcda83f6a99c8a24dda47fb1c30673fedeaf578a0fadac6645fd151a2f8",
    ),
)
_PASSWORD = b"ellipse_test"  # published in the corpus's README
_TRAITS = ("Overall", "Cohesion", "Syntax", "Vocabulary", "Phraseology", "Grammar", "Conventions")
_IDS = ("text_id_kaggle", "text_id")
_EXPECTED = common.Expected(
    "ellipse",
    "ELLIPSE_Final_github_train.csv, ELLIPSE_Final_github_test.zip, another ellipse*.csv, or "
    "Kaggle's train.csv",
    "Add --download to fetch it from https://github.com/scrosseye/ELLIPSE-Corpus "
    "(CC BY-NC-SA 4.0).",
)


def read(spec: CorpusSpec) -> RawCorpus:
    root = _EXPECTED.root(spec)
    if root.is_file():
        files = [root]
    elif spec.download:
        files = [fetch(file, root) for file in FILES]
    else:
        files = _locate(root)
    rows: list[RawRow] = []
    for table in (table for path in files for table in _tables(path, spec)):
        common.require_columns(table, "ELLIPSE", spec.text_column or "full_text")
        rows += common.respelled(table, ("full_text", *_IDS, *_TRAITS))
    if not root.is_file():
        log.info("Reading ELLIPSE from %s.", ", ".join(map(str, files)))
    table = table_of(str(files[0]) if len(files) == 1 else "ellipse", rows)
    is_trait = common.chosen_label(spec, "Cohesion") in map(name_key, _TRAITS)
    filled = common.with_defaults(
        spec,
        text_column="full_text",
        id_column=next((name for name in _IDS if name in table.columns), None),
        label_column="Cohesion" if "Cohesion" in table.columns else None,
        scale=(1, 5, 0.5) if is_trait else None,
    )
    return RawCorpus(table, filled)


def _locate(root: Path) -> list[Path]:
    found = common.by_name(common.find_files(root, r"ellipse.*\.(csv|zip)|train\.csv"))
    stem = "ellipse_final_github"
    test = found.get(f"{stem}_test.csv") or found.get(f"{stem}_test.zip")
    official = [path for path in (found.get(f"{stem}_train.csv"), test) if path]
    samples = [path for name, path in found.items() if name[0] == "e" and name.endswith(".csv")]
    if files := official or samples or [path for n, path in found.items() if n == "train.csv"]:
        return files
    raise _EXPECTED.missing(root)


def _tables(path: Path, spec: CorpusSpec) -> list[RawTable]:
    if path.suffix.lower() != ".zip":
        return [read_table(path, spec)]
    with open_zip(path) as archive:
        members = {
            f"{path}, {Path(member.filename).name}": member
            for member in archive.infolist()
            if is_shown(member.filename) and member.filename.lower().endswith(".csv")
        }
        return [
            delimited.read(zip_member(archive, member, name, _PASSWORD), name, spec)
            for name, member in members.items()
        ]
