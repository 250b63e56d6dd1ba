"""Parquet files."""

import io

from cohpipe.corpora.archives import check_expansion
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.raw import RawRow, RawTable, record_row, table_of
from cohpipe.errors import CohpipeError

_FIX = "If you trust it, save it as CSV and read that."
_BATCH_ROWS = 64  # one stored value can stand for every row, so sizes are checked often


def read(content: bytes, name: str, spec: CorpusSpec) -> RawTable:
    import pyarrow
    import pyarrow.parquet

    rows: list[RawRow] = []
    try:
        with pyarrow.parquet.ParquetFile(io.BytesIO(content)) as file:
            packed, metadata = len(content), file.metadata
            groups = (metadata.row_group(i) for i in range(metadata.num_row_groups))
            declared = sum(group.total_byte_size for group in groups)
            check_expansion(name, packed, max(declared, 8 * metadata.num_rows), _FIX)
            unpacked = 0
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                where = f"{name}, row {len(rows) + 1}"
                unpacked += batch.nbytes
                check_expansion(where, packed, unpacked, _FIX)
                for record in batch.to_pylist():
                    rows.append(record_row(record, f"{name}, row {len(rows) + 1}"))
                    # Dictionary columns are small in a batch and large once they are strings.
                    unpacked += sum(map(len, rows[-1].cells.values())) - batch.nbytes // len(batch)
                    check_expansion(rows[-1].where, packed, unpacked, _FIX)
    except (OSError, ValueError, OverflowError, pyarrow.ArrowException) as error:
        cause = str(error).partition("\n")[0]
        raise CohpipeError(
            f"{name} is not a readable Parquet file ({cause}). Export it again."
        ) from error
    kept = (r for r in rows if len(r.cells) == 1 or any(map(str.strip, r.cells.values())))
    return table_of(name, kept)
