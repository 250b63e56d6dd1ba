"""Looking into a cache and a run without the code that wrote them, and damaging them."""

import json
import os
from itertools import pairwise
from pathlib import Path

import h5py
import pyarrow.parquet as pq

from tests.support.commands import write_csv

STEPS = ("split", "parse", "encode", "pool")
NOTHING = dict.fromkeys(STEPS, 0)
DOCUMENTS, PER_SHARD = 24, 6
TRAINING = ("--folds", 3, "--seeds", 2, "--epochs", 2, "--set", "bundle_seeds=1")
TUNING = ("--folds", 2, "--epochs", 3, "--set", "batch_size=4")


def corpus_flags(folder, rows, recipe):
    """Write a corpus that fills four shards of each step, and give the flags that read it."""
    corpus = write_csv(folder / "few.csv", rows[:DOCUMENTS])
    return ["--corpus", corpus, "--recipe", recipe, "--set", f"shard_documents={PER_SHARD}"]


def manifests(cache, step="*"):
    return sorted(Path(cache).glob(f"{step}/*/shard-*.json"))


def held(manifest):
    return json.loads(manifest.read_text())["documents"]


def stored(cache):
    """How many documents each step holds, a repeated one counted each time."""
    return {step: sum(len(held(each)) for each in manifests(cache, step)) for step in STEPS}


def contents(cache):
    """Every stored value by step, key, document and field, whichever shard holds it."""
    found = {}
    for manifest in manifests(cache):
        place = manifest.parts[-3:-1]
        if manifest.with_suffix(".parquet").exists():
            for row in pq.ParquetFile(manifest.with_suffix(".parquet")).read().to_pylist():
                found |= {(*place, row["document"], name): repr(v) for name, v in row.items()}
        if manifest.with_suffix(".h5").exists():
            with h5py.File(manifest.with_suffix(".h5"), "r") as file:
                documents = file["documents"].asstr()[:]
                for name in file.keys() - {"documents"}:
                    values, spans = file[name]["values"][:], pairwise(file[name]["starts"][:])
                    for document, (start, end) in zip(documents, spans, strict=True):
                        found[*place, document, name] = values[start:end].tobytes()
    assert found, f"{cache} holds nothing"
    return found


def outcome(run):
    """The bytes of a finished run's tables and models."""
    files = [*Path(run).glob("*.parquet"), *Path(run).glob("models/*.safetensors")]
    assert Path(run, "result.json").exists()
    return {str(path.relative_to(run)): path.read_bytes() for path in files}


def listing(folder):
    """Every file under the folder, with its size and modification time."""
    statuses = {path: path.lstat() for path in Path(folder).rglob("*") if not path.is_dir()}
    return {path: (status.st_size, status.st_mtime_ns) for path, status in statuses.items()}


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def flip(path):
    """Flip one bit. The file is dated a second later, as the clock may be coarse."""
    flip_unseen(path)
    os.utime(path, ns=(path.stat().st_mtime_ns + 10**9,) * 2)


def flip_unseen(path):
    """Flip one bit as a failing disk does, leaving the size and the modification time."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
