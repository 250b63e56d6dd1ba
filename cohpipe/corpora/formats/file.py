"""The reader for a path, by its extension."""

from difflib import get_close_matches
from pathlib import Path

from cohpipe.corpora.cells import expected_names
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.formats.delimited import read_delimited
from cohpipe.corpora.formats.folder import read_folder, read_single
from cohpipe.corpora.formats.parquet import read_parquet
from cohpipe.corpora.formats.records import read_json
from cohpipe.corpora.formats.workbook import read_workbook
from cohpipe.corpora.table import Table
from cohpipe.corpora.text import decode, encodable, read_bytes
from cohpipe.errors import CohpipeError

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm")


def read_path(path: Path, spec: CorpusSpec) -> Table:
    name, suffix, expected = encodable(str(path)), path.suffix.lower(), expected_names(spec)
    if spec.sheet is not None and suffix not in _WORKBOOKS:
        raise CohpipeError(f"{name} is not an xlsx workbook, so it has no sheets. Drop --sheet.")
    if path.is_dir():
        return read_folder(path, name)
    if suffix in (".txt", ".text", ".md") and not spec.text_column:
        return read_single(path, name)
    if suffix in _SEPARATORS or suffix == ".txt":  # Excel saves tab-separated tables as .txt
        text = decode(read_bytes(path), name)
        return read_delimited(text, name, expected, _SEPARATORS.get(suffix, "\t"))
    if suffix in _JSON:
        return read_json(decode(read_bytes(path), name), name, expected)
    if suffix not in (*_WORKBOOKS, ".parquet", ".pq"):
        raise CohpipeError(
            f"Cannot tell how to read {name} from its extension. Save or unpack it as .csv, .tsv, "
            ".json, .jsonl, .parquet, .xlsx or .txt, or give a folder of .txt files."
        )
    if not path.stat().st_size:
        raise CohpipeError(f"{name} is empty. Export it again.")
    if suffix in _WORKBOOKS:
        return read_workbook(path, name, expected, spec.sheet)
    return read_parquet(path, name)


def no_such_corpus(path: Path, known: list[str]) -> CohpipeError:
    try:
        beside = [str(neighbour) for neighbour in path.parent.iterdir()]
    except (OSError, ValueError):
        beside = []
    names = {Path(choice).name: choice for choice in (*beside, *known)}
    nearest = get_close_matches(path.name, names, n=1, cutoff=0.7)
    guess = f' Did you mean "{names[nearest[0]]}"?' if nearest else ""
    return CohpipeError(
        f"There is no file or folder {path}.{guess} "
        f"Give --corpus a path, or one of these names: {', '.join(known)}."
    )
