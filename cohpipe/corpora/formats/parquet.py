"""Parquet files."""

from pathlib import Path

from cohpipe.corpora.archives import check_expansion
from cohpipe.corpora.table import Row, Table, record_row, table_of
from cohpipe.errors import CohpipeError

_BATCH_ROWS = 64  # one stored value can stand for every row, so sizes are checked often


def read_parquet(path: Path, name: str) -> Table:
    import pyarrow
    import pyarrow.parquet

    rows: list[Row] = []
    try:
        with path.open("rb") as source, pyarrow.parquet.ParquetFile(source) as file:
            packed, metadata = path.stat().st_size, file.metadata
            groups = (metadata.row_group(i) for i in range(metadata.num_row_groups))
            declared = sum(group.total_byte_size for group in groups)
            check_expansion(name, packed, max(declared, 8 * metadata.num_rows))
            unpacked = 0
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                where = f"{name}, row {len(rows) + 1}"
                unpacked += batch.nbytes
                check_expansion(where, packed, unpacked)
                for record in batch.to_pylist():
                    rows.append(record_row(record, f"{name}, row {len(rows) + 1}"))
                    # Dictionary columns are small in a batch and large once they are strings.
                    unpacked += sum(map(len, rows[-1].cells.values())) - batch.nbytes // len(batch)
                    check_expansion(rows[-1].where, packed, unpacked)
    except (OSError, ValueError, OverflowError, pyarrow.ArrowException) as error:
        cause = str(error).partition("\n")[0]
        raise CohpipeError(
            f"{name} is not a readable Parquet file ({cause}). Export it again."
        ) from error
    kept = (r for r in rows if len(r.cells) == 1 or any(map(str.strip, r.cells.values())))
    return table_of(name, kept)
