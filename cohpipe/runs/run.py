"""A finished run, opened for reading. Nothing in it is code, and nothing in it is executed."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cohpipe.corpora.cells import name_key
from cohpipe.errors import CohpipeError
from cohpipe.files import checksum, read_sealed
from cohpipe.runs.identity import Data, identity, trait_identity
from cohpipe.runs.norms import Norms
from cohpipe.runs.record import FORMAT, RunRecord

if TYPE_CHECKING:
    from torch import Tensor

RECORD, RESULT, METRICS = "run.json", "result.json", "metrics.json"

Columns = Mapping[str, NDArray[Any]]


def model_file(group: int, fold: int, seed: int) -> str:
    """Groups go by number, as their names are users' text."""
    return f"models/group{group}-fold{fold}-seed{seed}.safetensors"


def norms_file(group: int) -> str:
    return f"norms/group{group}.safetensors"


def trait_folder(run: Path, trait: int, name: str) -> Path:
    """The number tells traits apart. Of the name, which is a user's text, only letters are kept."""
    words = re.findall("[a-z0-9]+", name.lower()[:40])
    return run / "traits" / "-".join([str(trait + 1), *words])


def open_runs(folder: Path) -> list["Run"]:
    """The run in a folder or, if it was trained with --label-columns, that of each trait."""
    stored = read_stored(folder)
    if "labels" not in stored:
        return [Run(folder)]
    runs = [Run(trait_folder(folder, *each)) for each in enumerate(stored["labels"])]
    for trait, run in enumerate(runs):
        if run.record.identity != trait_identity(stored["identity"], trait):
            raise _mixed(folder, str(run.folder.relative_to(folder)))
    return runs


def with_label(runs: Sequence["Run"], label: str | None) -> "Run | None":
    """The run that predicts this column, however its name was spelt."""
    wanted = name_key(label or "")
    return next((run for run in runs if name_key(run.record.label or "") == wanted), None)


def holds_traits(folder: Path) -> bool:
    return "labels" in read_stored(folder)


def read_stored(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise CohpipeError(
            f"{folder} is not a run: it has no {RECORD}. Give the folder that `cohpipe train` "
            "named when it finished."
        )
    stored = read_sealed(folder / RECORD, FORMAT)
    if stored is None:
        raise damaged(folder / RECORD)
    return stored


def read_record(folder: Path) -> RunRecord:
    stored = read_stored(folder)
    if "labels" in stored:
        labels = stored["labels"]
        raise CohpipeError(
            f"{folder} holds several traits ({', '.join(labels)}), and one is needed here. Give a "
            f"trait's own folder, such as {trait_folder(folder, 0, labels[0])}."
        )
    try:
        return RunRecord.from_json(stored)
    except (KeyError, TypeError) as error:
        raise CohpipeError(
            f"{folder / RECORD} has settings that this cohpipe does not know ({error}). "
            "It was made by a newer version: upgrade cohpipe."
        ) from None


def damaged(path: Path) -> CohpipeError:
    state = "is damaged (its checksum does not match)" if path.exists() else "is missing"
    return CohpipeError(
        f"{path} {state}. Copy the run again, or remove it and train again. "
        "If a newer cohpipe wrote it, upgrade."
    )


def _mixed(folder: Path, other: str) -> CohpipeError:
    return CohpipeError(
        f"{folder} mixes two runs: its {RECORD} does not belong with its {other}. "
        "Copy the whole folder again, or remove it and train again."
    )


class Run:
    """Its tables, by column:

    - documents: id, key, group, label, words, sentences, similarity; since format 2, fold_by and
      cluster; since format 3, copy_key. One row for each input row
    - folds: group, fold, part, document
    - predictions: group, fold, seed, part, document, id, label, prediction, probabilities
    - baselines: baseline, group, fold, part, document, label, prediction
    - curves: group, fold, seed, epoch, loss, validation_loss, validation, test, chosen

    `document` is a row of the documents table. A class is given by its index.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.record = read_record(self.folder)
        if not (self.folder / RESULT).exists():
            raise CohpipeError(
                f"{self.folder} is not finished: it has no {RESULT}. Run the command that began "
                "it once more; it goes on where it stopped."
            )
        result = read_sealed(self.folder / RESULT, FORMAT)
        if result is None:
            raise damaged(self.folder / RESULT)
        self.result: Mapping[str, Any] = result
        if not self._is_one_run():
            raise _mixed(self.folder, f"{RESULT} and tables")

    @property
    def name(self) -> str:
        """What pages call it. A trait goes by the run that holds it, and its label."""
        folder = self.folder.resolve()
        inside = self.record.traits and folder.parent.name == "traits"
        return f"{folder.parent.parent.name} ({self.record.label})" if inside else folder.name

    def verify(self) -> None:
        for name in self.result["files"]:
            self._read(name)

    @cached_property
    def documents(self) -> Columns:
        return self._table("documents")

    @cached_property
    def folds(self) -> Columns:
        return self._table("folds")

    @cached_property
    def predictions(self) -> Columns:
        return self._table("predictions")

    @cached_property
    def baselines(self) -> Columns:
        return self._table("baselines")

    @cached_property
    def curves(self) -> Columns:
        return self._table("curves")

    @property
    def clusters(self) -> NDArray[np.int64] | None:
        """For each document, a number that it shares with those that --fold-by and equal texts tie
        it to. None without --fold-by, and in format 1, which did not store its values."""
        return self.documents.get("cluster") if self.record.spec.fold_by else None

    @property
    def copy_keys(self) -> NDArray[np.object_]:
        """For each document, a hash that its copies share. Before format 3, only exact ones do."""
        return self.documents.get("copy_key", self.documents["key"])

    @cached_property
    def units(self) -> NDArray[np.int64]:
        """For each document, a number that it shares with its copies and its cluster."""
        clusters = self.clusters
        return np.unique(self.copy_keys, return_inverse=True)[1] if clusters is None else clusters

    def part(self, group: str, fold: int, *parts: str) -> NDArray[np.int64]:
        """The documents in these parts of a fold."""
        table = self.folds
        own = np.flatnonzero(table["fold"] == fold)
        own = own[(table["group"][own] == group) & np.isin(table["part"][own], parts)]
        return np.asarray(table["document"][own])

    def training_texts(self, group: str) -> Columns:
        """The rows of `documents` that a group's models were trained or tested on."""
        table = self.documents
        used = (table["group"] == group) & (table["sentences"] > 0)
        return {name: column[used] for name, column in table.items()}

    def norms(self, group: str) -> Norms | None:
        """None in format 1, after fine-tuning, and for a group of very few texts."""
        name = norms_file(self.record.groups.index(group))
        return Norms.from_bytes(self._read(name)) if name in self.result["files"] else None

    def kept(self, group: str) -> list[tuple[int, int]]:
        """The fold and the seed of each stored model of a group."""
        number = self.record.groups.index(group)
        return [(fold, seed) for at, fold, seed in self.result["models"] if at == number]

    def scoring_models(self, group: str, fold: int | None = None) -> list[tuple[int, int]]:
        """Those whose mean scores a text. Fine-tuned ones each have an encoder, so one serves."""
        kept = self.kept(group)
        if not (models := [each for each in kept if fold in (None, each[0])]):
            last = max(kept)[0]
            raise CohpipeError(f"{self.folder} has no fold {fold}. Give --fold 0 to {last}.")
        return models[:1] if self.record.kind == "finetune" else models

    def weights(self, group: str, fold: int, seed: int) -> dict[str, "Tensor"]:
        from cohpipe.runs.packing import unpack

        return unpack(model_file(self.record.groups.index(group), fold, seed), self._read)

    def _is_one_run(self) -> bool:
        """Whether the result, which has the checksums of all other files, is the record's."""
        record = self.record
        if record.format > 1 or self.result["format"] > 1:
            return self.result.get("identity") == record.identity
        if record.kind != "train":
            return True  # the tables lack some of what its identity was made from
        return record.identity in (identity(record, self._data(each)) for each in (False, True))

    def _data(self, watch_test: bool) -> Data:
        """What a run of format 1, whose result names no identity, was trained on."""
        classes = dict(enumerate(self.record.classes))
        documents = (self.documents[name].tolist() for name in ("id", "key", "label", "group"))
        rows = [
            (id_, key, None if np.isnan(label) else classes.get(label, label), group)
            for id_, key, label, group in zip(*documents, strict=True)
        ]
        folds: dict[tuple[str, int], dict[str, list[int]]] = {}
        columns = (self.folds[name].tolist() for name in ("group", "fold", "part", "document"))
        for group, fold, part, document in zip(*columns, strict=True):
            folds.setdefault((group, fold), {}).setdefault(part, []).append(document)
        return Data(rows, list(folds.values()), watch_test)

    def _table(self, name: str) -> Columns:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pq.ParquetFile(pa.BufferReader(self._read(f"{name}.parquet"))).read()
        return {column: table[column].to_numpy() for column in table.column_names}

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        inside = (
            self.folder.resolve() in Path(os.path.normpath(self.folder.resolve() / name)).parents
        )
        content = path.read_bytes() if inside and path.is_file() else b""
        if checksum(content) != self.result["files"].get(name):
            raise damaged(path)
        return content
