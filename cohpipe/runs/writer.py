"""Writing a run so that it can be stopped anywhere, and filled by many processes at once."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cohpipe.errors import CohpipeError
from cohpipe.files import (
    checksum,
    file_checksum,
    is_partial,
    read_sealed,
    write_atomically,
    write_sealed,
)
from cohpipe.runs.record import FORMAT, RunRecord
from cohpipe.runs.run import RECORD, RESULT, read_record


class RunWriter:
    """Bundles arrive one by one under `bundles/`; `finish` joins them, `result.json` last."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).exists()

    def begin(self, record: RunRecord) -> None:
        """Claim the folder, unless it holds this very run already."""
        if (self.folder / RECORD).exists():
            if read_record(self.folder).identity != record.identity:
                raise CohpipeError(
                    f"{self.folder} holds another run: its settings, texts, labels or folds "
                    "differ. Choose another --out, or leave it out to get a new folder."
                )
            self._tidy()
            return
        others = [p for p in self.folder.glob("*") if not is_partial(p.name)]
        if self.folder.is_file() or (others and not (self.folder / RECORD).exists()):
            raise CohpipeError(f"{self.folder} exists and is not a run. Choose another --out.")
        with self._racing():
            write_sealed(self.folder / RECORD, record.to_json())

    def checkpoint_path(self, bundle: str) -> Path:
        return self.folder / "bundles" / f"{bundle}.safetensors"

    def write(self, path: Path, content: bytes) -> None:
        """Write one of the run's files, unless another process has finished the run."""
        with self._racing():
            if not self.finished:
                write_atomically(path, content)

    def write_bundle(
        self, bundle: str, content: Mapping[str, Any], models: Mapping[str, bytes]
    ) -> None:
        for name, weights in models.items():
            self.write(self.folder / name, weights)
        files = {name: checksum(weights) for name, weights in models.items()}
        record = {"format": FORMAT, **content, "files": files}
        with self._racing():
            write_sealed(self.folder / "bundles" / f"{bundle}.json", record)
        self.checkpoint_path(bundle).unlink(missing_ok=True)

    def read_bundle(self, bundle: str) -> dict[str, Any] | None:
        """A finished bundle; None if it or one of its models is missing or damaged."""
        record = read_sealed(self.folder / "bundles" / f"{bundle}.json", FORMAT)
        for name, expected in record["files"].items() if record else ():
            if not (self.folder / name).is_file() or file_checksum(self.folder / name) != expected:
                return None
        return record

    def finish(
        self,
        tables: Mapping[str, Sequence[Mapping[str, Any]]],
        models: Mapping[str, str],
        result: Mapping[str, Any],
    ) -> None:
        files = dict(models)
        for name, rows in tables.items():
            sink = pa.BufferOutputStream()
            pq.write_table(pa.Table.from_pylist(list(rows)), sink, compression="zstd")
            self.write(self.folder / f"{name}.parquet", bytes(sink.getvalue()))
            files[f"{name}.parquet"] = file_checksum(self.folder / f"{name}.parquet")
        with self._racing():
            if not self.finished:
                write_sealed(self.folder / RESULT, {"format": FORMAT, **result, "files": files})

    @contextmanager
    def _racing(self) -> Iterator[None]:
        """Whoever finishes the run clears away the others' writes, which nobody needs then."""
        try:
            yield
        except CohpipeError:
            if not self.finished:
                raise
        self._tidy()

    def _tidy(self) -> None:
        """Rid a finished run of its bundles, and of what killed writers left."""
        if not self.finished:
            return
        shutil.rmtree(self.folder / "bundles", ignore_errors=True)
        for path in (*self.folder.glob(".*"), *self.folder.glob("models/.*")):
            if is_partial(path.name):
                with suppress(OSError):
                    path.unlink()
