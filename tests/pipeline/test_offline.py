"""What the cache saves, and what it must not."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.caches import (
    DOCUMENTS,
    NOTHING,
    STEPS,
    TRAINING,
    contents,
    corpus_flags,
    listing,
    manifests,
    outcome,
    stored,
    truncate,
)
from tests.support.commands import cli, computed, invoke, refusal, write_csv
from tests.support.small_models import make_bert

# Runs a command with no network and a cache that refuses writes, which permissions cannot arrange
# for root. Its last line on standard error lists the modules that were imported.
CONFINED = """
import errno, os, sys

def audit(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(99)
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.mkdir", "os.remove", "os.rename", "os.utime"):
        if str(details[0]).startswith(os.path.abspath("cache")):
            raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(audit)
from cohpipe.cli.main import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


def confined(*arguments):
    command = [sys.executable, "-c", CONFINED, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), set(done.stderr.splitlines()[-1].split())


@pytest.fixture
def flags(reference):
    """The flags of a corpus that ./cache holds."""
    reference.copy_cache()
    return reference.flags


@pytest.fixture
def three(rows, small, workdir):
    return corpus_flags(workdir, rows[:3], small)


def test_a_second_run_computes_nothing_and_imports_no_model_library(flags):
    before = listing("cache")
    report, modules = confined("preprocess", *flags)
    assert computed(report) == NOTHING
    assert {step["reused"] for step in report["steps"].values()} == {DOCUMENTS}
    assert "cohpipe.pipeline.offline" in modules
    assert not modules & {"torch", "transformers", "stanza", "benepar", "textblob"}
    assert listing("cache") == before


def test_ten_more_documents_cost_ten(flags, rows, workdir):
    more = write_csv(workdir / "more.csv", [*rows[40:45], *rows[:DOCUMENTS], *rows[45:50]])
    assert computed(cli("preprocess", *flags, "--corpus", more)) == dict.fromkeys(STEPS, 10)
    assert stored("cache") == dict.fromkeys(STEPS, DOCUMENTS + 10)


def test_new_labels_ids_order_and_file_name_cost_nothing(flags, rows, workdir):
    changed = [
        {"id": f"new{at}", "text": row["text"], "label": at % 5}
        for at, row in enumerate(reversed(rows[:DOCUMENTS]))
    ]
    other = write_csv(workdir / "other.csv", changed)
    assert computed(cli("preprocess", *flags, "--corpus", other)) == NOTHING


def test_a_new_np_length_only_pools_and_says_why(flags, monkeypatch):
    monkeypatch.setattr("cohpipe.pipeline.steps.encode.EncodeStep.load", None)
    result = invoke("preprocess", *flags, "--set", "np_words=1", "--json")
    assert computed(json.loads(result.stdout)) == {**NOTHING, "pool": DOCUMENTS}
    assert "similar pool step is cached" in result.stderr
    assert "np_words is 1 here and 3 there" in result.stderr


def test_a_new_window_encodes_again_and_says_why(three):
    assert "similar" not in invoke("preprocess", *three).stderr
    result = invoke("preprocess", *three, "--window", "sentence", "--json")
    assert computed(json.loads(result.stdout)) == {**NOTHING, "encode": 3, "pool": 3}
    assert "window is sentence here and pair there" in result.stderr


def test_duplicates_are_computed_once(rows, small, workdir):
    copies = [{**rows[at % 3], "id": at} for at in range(9)]
    report = cli("preprocess", *corpus_flags(workdir, copies, small))
    assert report["documents"] == 9
    assert computed(report) == stored("cache") == dict.fromkeys(STEPS, 3)


def test_new_weights_in_the_same_folder_give_a_new_result(three, workdir):
    def vectors(pool):
        found = contents("cache").items()
        return {v for (_, key, _, name), v in found if (key, name) == (pool, "sentences")}

    first = cli("preprocess", *three, "--encoder", make_bert(workdir / "encoder", seed=1))
    second = cli("preprocess", *three, "--encoder", make_bert(workdir / "encoder", seed=2))
    assert computed(second) == {**NOTHING, "encode": 3, "pool": 3}
    assert len(vectors(first["keys"]["pool"]) | vectors(second["keys"]["pool"])) == 6


def test_a_copy_of_the_encoder_folder_costs_nothing(flags, bert, workdir):
    copy = shutil.copytree(bert, workdir / "moved")
    assert computed(cli("preprocess", *flags, "--encoder", copy, "--layers", 2)) == NOTHING


@pytest.mark.parametrize(
    "more",
    [
        ("--workers", 3),
        ("--device", "cpu"),
        ("--device", "cuda:7"),
        ("--executor", "slurm"),
        ("--set", "batch_subwords=64"),
        ("--set", "shard_documents=1"),
    ],
    ids=str,
)
def test_where_and_how_fast_are_in_no_key(flags, more):
    assert computed(cli("preprocess", *flags, *more)) == NOTHING


@pytest.mark.parametrize(
    ("setting", "changed"),
    [
        ("max_sentence_words=20", set(STEPS)),
        ("layers=1", {"encode", "pool"}),
        ("lowercase=true", {"encode", "pool"}),
        ("max_subwords=64", {"encode", "pool"}),
        ("precision=bfloat16", {"encode", "pool"}),
        ("foci=subword", {"pool"}),
        ("centering_threshold=0.5", {"pool"}),
    ],
)
def test_a_setting_recomputes_its_step_and_those_after_it(three, setting, changed):
    cli("preprocess", *three)
    again = computed(cli("preprocess", *three, "--set", setting))
    assert again == {step: 3 * (step in changed) for step in STEPS}


@pytest.mark.parametrize(("first", "later"), [("float32", "bfloat16"), ("bfloat16", "float32")])
def test_auto_precision_takes_what_is_cached(three, monkeypatch, first, later):
    auto = [*three, "--set", "precision=auto"]
    monkeypatch.setattr("cohpipe.hardware.int8_is_fastest", lambda _: False)
    monkeypatch.setattr("cohpipe.hardware.fastest_precision", lambda _: first)
    assert f"{first})" in invoke("preprocess", *auto).stderr
    monkeypatch.setattr("cohpipe.hardware.int8_is_fastest", lambda _: True)
    monkeypatch.setattr("cohpipe.hardware.fastest_precision", lambda _: later)
    assert computed(cli("preprocess", *auto)) == NOTHING
    assert f"{first})" in invoke("preprocess", *auto, "--window", "sentence").stderr


def test_the_resolved_commit_is_remembered(three, rows, bert, workdir, monkeypatch):
    def publish(commit):
        shutil.copytree(bert, model / "snapshots" / commit)
        (model / "refs").mkdir(exist_ok=True)
        (model / "refs" / "main").write_text(commit)

    model, named = workdir / "hub" / "models--lab--small", [*three, "--encoder", "lab/small"]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(workdir / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it called out"))
    publish("a" * 40)
    assert computed(cli("preprocess", *named))["encode"] == 3
    assert cli("cache", "ls")["entries"][-1]["settings"]["revision"] == "a" * 40
    publish("b" * 40)
    assert computed(cli("preprocess", *named)) == NOTHING
    trial = ["--corpus", write_csv(workdir / "one.csv", rows[:1]), "--set", f"revision={'b' * 40}"]
    assert computed(cli("preprocess", *named, *trial))["encode"] == 1
    assert computed(cli("preprocess", *named, "--fresh")) == NOTHING  # not the newest commit
    shutil.rmtree(workdir / "hub")
    assert computed(cli("preprocess", *named, "--fresh")) == NOTHING


def test_training_needs_no_encoder_no_network_and_no_right_to_write(reference, bert, workdir):
    flags = [*reference.flags, "--layers", 2, "--encoder", shutil.copytree(bert, "encoder")]
    cli("preprocess", *flags)
    shutil.rmtree(workdir / "encoder")
    # Nor does it need the subword states, so damage to them must not stop it.
    truncate(manifests("cache", "encode")[0].with_suffix(".h5"))
    report, modules = confined("train", *flags, *TRAINING, "--out", "run")
    assert computed(report) == NOTHING
    assert "torch" in modules
    assert not modules & {"transformers", "stanza", "benepar"}
    assert outcome("run") == outcome(reference.run())
    message = refusal("preprocess", *flags, "--window", "sentence")
    assert f"{workdir / 'encoder'} is missing" in message


def test_cached_only_refuses_and_says_what_is_lacking(flags):
    before = listing("cache")
    message = refusal("train", *flags, *TRAINING, "--head", "centroid", "--cached-only")
    assert f"lacks {DOCUMENTS} documents in the sentence window" in message
    assert "cohpipe preprocess --window sentence" in message
    assert listing("cache") == before
    assert not Path("runs").exists()


def test_a_disk_that_is_too_small_is_refused_before_any_work(reference, monkeypatch):
    needed = sum(path.stat().st_size for path in reference.cache.glob("*/*/*.h5"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=needed // 4))
    message = refusal("preprocess", *reference.flags)
    assert f"in {Path('cache').resolve()}" in message
    assert "--cache" in message
    assert not Path("cache").exists()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=needed * 2))
    assert "Encoding 24 documents" in invoke("preprocess", *reference.flags).stderr
    assert stored("cache")["pool"] == DOCUMENTS


def test_files_follow_the_umask(reference):
    before = os.umask(0o007)
    try:
        cli("train", *reference.flags, "--folds", 2, "--seeds", 1, "--epochs", 1, "--out", "run")
    finally:
        os.umask(before)
    paths = [*Path("cache").rglob("*"), *Path("run").rglob("*")]
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode) & 0o777) for path in paths}
    assert modes == {(True, 0o770), (False, 0o660)}


def test_nothing_is_a_pickle(reference):
    folders = (reference.cache, reference.run(), reference.run("finetune"))
    files = [path for folder in folders for path in listing(folder)]
    starts = {".json": b"{", ".parquet": b"PAR1", ".h5": b"\x89HDF", ".html": b"<!"}
    assert {path.suffix for path in files} == {*starts, ".safetensors"}
    for path in files:
        content = path.read_bytes()
        assert not zipfile.is_zipfile(path)  # torch.save's container
        assert (
            content.startswith(starts[path.suffix])
            if path.suffix in starts
            else content[8:9] == b"{"
        )


def test_a_small_experiment_does_not_change_the_precision_of_a_warm_corpus(rows, small, workdir):
    def preprocess(some, precision):
        flags = corpus_flags(workdir, some, small)
        return computed(cli("preprocess", *flags, "--set", f"precision={precision}", "--fresh"))

    preprocess(rows[:3], "bfloat16")
    preprocess([rows[0], *rows[10:14]], "float32")  # more texts, but only one of the corpus
    assert preprocess(rows[:3], "auto") == preprocess(rows[10:14], "auto") == NOTHING
