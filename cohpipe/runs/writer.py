"""Writing a run so that it can be stopped anywhere, and filled by many processes at once."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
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
from cohpipe.progress import log
from cohpipe.runs.record import FORMAT, RunRecord
from cohpipe.runs.run import METRICS, RECORD, RESULT, read_stored, trait_folder


def claim_run(folder: Path, identity: str, records: Sequence[RunRecord]) -> list["RunWriter"]:
    """A writer for each record. Traits each get a whole run of their own, inside the folder."""
    writers = [RunWriter(folder, records[0])]
    if records[0].traits:
        labels = [str(record.label) for record in records]
        claim(folder, {"format": FORMAT, "identity": identity, "labels": labels})
        writers = [
            RunWriter(trait_folder(folder, at, labels[at]), r) for at, r in enumerate(records)
        ]
    for writer in writers:
        writer.begin()
    return writers


def check_vacant(folder: Path) -> None:
    """Refuse a place that holds anything but a run."""
    others = folder.is_file() or any(not is_partial(path.name) for path in folder.glob("*"))
    if others and not (folder / RECORD).exists():
        raise CohpipeError(f"{folder} exists and is not a run. Choose another --out.")


def claim(folder: Path, record: dict[str, Any]) -> None:
    """Of all who want a folder at once, one writes its record; any with its identity may join."""
    check_vacant(folder)
    if not (folder / RECORD).exists():
        try:
            write_sealed(folder / RECORD, record, replace=False)
        except CohpipeError:
            if not (folder / RECORD).exists():  # else a finisher cleared this write away
                raise
    _require(folder, record["identity"])


def _require(folder: Path, identity: str) -> None:
    if read_stored(folder)["identity"] != identity:
        raise CohpipeError(
            f"{folder} holds another run: its settings, texts, labels or folds differ. "
            "Choose another --out, or leave it out to get a new folder."
        )


class RunWriter:
    """Bundles arrive one by one under `bundles/`; `finish` joins them, `result.json` last."""

    def __init__(self, folder: Path, record: RunRecord) -> None:
        self.folder, self.record = folder, record

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).exists()

    @property
    def stamp(self) -> dict[str, Any]:
        """What ties a file to this run."""
        return {"format": FORMAT, "identity": self.record.identity}

    def owns(self, stored: Mapping[str, Any]) -> bool:
        return stored.get("identity") == self.record.identity

    def begin(self) -> None:
        """Claim the folder, unless it holds this very run already."""
        claim(self.folder, asdict(self.record))
        self._tidy()

    def checkpoint_path(self, bundle: str) -> Path:
        return self.folder / "bundles" / f"{bundle}.safetensors"

    def write(self, path: Path, content: bytes) -> None:
        """Write one of the run's files, unless another process has finished the run."""
        with self._racing():
            if not self.finished:
                write_atomically(path, content)

    def write_bundle(
        self, bundle: str, content: Mapping[str, Any], tensors: Mapping[str, bytes]
    ) -> None:
        _require(self.folder, self.record.identity)  # it may have been removed and claimed anew
        for name, stored in tensors.items():
            self.write(self.folder / name, stored)
        files = {name: checksum(stored) for name, stored in tensors.items()}
        record = {**self.stamp, **content, "files": files}
        with self._racing():
            write_sealed(self.folder / "bundles" / f"{bundle}.json", record)
        self.checkpoint_path(bundle).unlink(missing_ok=True)

    def read_bundle(self, bundle: str) -> dict[str, Any] | None:
        """A finished bundle; None if it or a model of it is missing, damaged or another run's."""
        record = read_sealed(self.folder / "bundles" / f"{bundle}.json", FORMAT)
        if record is None or not self.owns(record):
            return None
        for name, expected in record["files"].items():
            if not (self.folder / name).is_file() or file_checksum(self.folder / name) != expected:
                return None
        return record

    def finish(
        self,
        tables: Mapping[str, Sequence[Mapping[str, Any]]],
        models: Mapping[str, str],
        result: Mapping[str, Any],
    ) -> None:
        _require(self.folder, self.record.identity)
        files = dict(models)
        for name, rows in tables.items():
            sink = pa.BufferOutputStream()
            pq.write_table(pa.Table.from_pylist(list(rows)), sink, compression="zstd")
            self.write(self.folder / f"{name}.parquet", bytes(sink.getvalue()))
            files[f"{name}.parquet"] = file_checksum(self.folder / f"{name}.parquet")
        with self._racing():
            if not self.finished:
                write_sealed(self.folder / RESULT, {**self.stamp, **result, "files": files})

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Write the figures for other programs, unless they are there, sound and this run's."""
        stored = read_sealed(self.folder / METRICS, FORMAT)
        if stored is None or not self.owns(stored):
            with optional_files():
                write_sealed(self.folder / METRICS, {**self.stamp, **metrics})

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
        for path in (
            *self.folder.glob(".*"),
            *self.folder.glob("models/.*"),
            *self.folder.glob("norms/.*"),
        ):
            if is_partial(path.name):
                with suppress(OSError):
                    path.unlink()


@contextmanager
def optional_files() -> Iterator[None]:
    """A finished run serves without these files: from a disk that is read-only, for one."""
    try:
        yield
    except CohpipeError as error:
        log.warning("%s", error)
