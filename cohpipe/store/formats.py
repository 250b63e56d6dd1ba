"""A shard's records as the bytes of an HDF5 or a Parquet file, and back.

A record maps field names to arrays whose first axis has any length.
"""

import io
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.store.keys import FORMAT

Record = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Extent:
    """Where one array lies in a file, so that it can be read without the rest."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def read(self) -> NDArray[Any]:
        raw = np.empty(self.bytes, np.uint8)
        with self.path.open("rb") as file:  # np.fromfile can turn Ctrl-C into a SystemError
            file.seek(self.offset)
            return raw[: file.readinto(raw.data)].view(self.dtype).reshape(self.shape)


def _joined(records: Sequence[Record], name: str) -> tuple[NDArray[Any], NDArray[np.int64]]:
    arrays = [record[name] for record in records]
    return np.concatenate(arrays), np.cumsum([0, *map(len, arrays)])


def to_hdf5(keys: Sequence[str], records: Sequence[Record], fields: Sequence[str]) -> bytes:
    """One contiguous dataset for each field, and the row at which each document starts."""
    import h5py

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["format"] = FORMAT
        file["documents"] = np.array(keys, dtype="S")
        for name in fields:
            file[f"{name}/values"], file[f"{name}/starts"] = _joined(records, name)
    return buffer.getvalue()


def hdf5_extents(path: Path, fields: Collection[str] | None) -> dict[str, list[Extent]]:
    import h5py

    extents = {}
    with h5py.File(path, "r", locking=False) as file:
        for name in file:
            if name == "documents" or (fields is not None and name not in fields):
                continue
            values, starts = file[f"{name}/values"], file[f"{name}/starts"][:].tolist()
            base, row, dtype = values.id.get_offset() or 0, values.shape[1:], values.dtype
            row_bytes = dtype.itemsize * math.prod(row)
            extents[name] = [
                Extent(path, base + start * row_bytes, (end - start, *row), dtype)
                for start, end in pairwise(starts)
            ]
    return extents


def to_parquet(keys: Sequence[str], records: Sequence[Record], fields: Sequence[str]) -> bytes:
    """One row for each document and a list column for each field."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {"document": pa.array(keys)}
    for name in fields:
        values, starts = _joined(records, name)
        items = pa.array(values.ravel(), pa.string() if values.dtype == object else None)
        if values.ndim == 2:
            items = pa.FixedSizeListArray.from_arrays(items, values.shape[1])
        columns[name] = pa.ListArray.from_arrays(starts.astype(np.int32), items)
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata={"format": str(FORMAT)}), sink, compression="zstd")
    return bytes(sink.getvalue())


def documents_in(path: Path) -> list[str]:
    """The documents that a data file lists, as far as it can be read without its manifest."""
    import h5py
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if path.suffix == ".parquet":
            return list(pq.ParquetFile(path).read(["document"], use_threads=False)[0].to_pylist())
        with h5py.File(path, "r", locking=False) as file:
            return list(file["documents"].asstr()[:])
    except (OSError, LookupError, ValueError, RuntimeError, pa.ArrowException):
        return []


def from_parquet(path: Path) -> dict[str, list[NDArray[Any]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.ParquetFile(path).read(use_threads=False).drop_columns("document")
    arrays = {}
    for name in table.column_names:
        column = table[name].combine_chunks()
        items = column.values
        if pa.types.is_fixed_size_list(items.type):
            values = items.values.to_numpy().reshape(-1, items.type.list_size)
        else:
            values = items.to_numpy(zero_copy_only=False)
        arrays[name] = np.split(values.copy(), column.offsets.to_numpy()[1:-1])
    return arrays
