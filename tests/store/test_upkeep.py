import os
import time
from pathlib import Path

import pytest

from cohpipe.files import PARTIAL_SUFFIX
from tests.support.caches import (
    DOCUMENTS,
    NOTHING,
    PER_SHARD,
    STEPS,
    TRAINING,
    listing,
    manifests,
    outcome,
    stored,
)
from tests.support.commands import cli, computed, invoke, refusal

FULL = dict.fromkeys(STEPS, DOCUMENTS)
EVERY_STEP = [word for step in STEPS for word in ("--step", step)]


@pytest.fixture
def cache(reference):
    return reference.copy_cache()


def backdate(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def size(folder):
    return sum(count for count, _ in listing(folder).values())


def test_ls_counts_what_is_on_the_disk(cache):
    found = cli("cache", "ls")
    assert [(e["step"], e["documents"], e["shards"], e["bytes"]) for e in found["entries"]] == [
        (step, DOCUMENTS, 4, size(cache / step)) for step in STEPS
    ]
    assert found["bytes"] == size(cache)
    shown = invoke("cache", "ls").stdout
    assert all(folder.name in shown for folder in cache.glob("*/*"))


def test_the_flag_beats_the_variable_which_beats_the_default(reference, monkeypatch):
    assert cli("cache", "ls")["entries"] == []
    monkeypatch.setenv("COHPIPE_CACHE", str(reference.cache))
    assert len(cli("cache", "ls")["entries"]) == 4
    assert cli("cache", "ls", "--cache", "elsewhere")["entries"] == []


@pytest.mark.parametrize("command", ["ls", "verify", "prune"])
def test_files_may_vanish_while_the_cache_is_listed(cache, monkeypatch, command):
    iterdir, gone = Path.iterdir, [f".{'0' * 32}{PARTIAL_SUFFIX}", f"shard-{'0' * 16}.json"]
    monkeypatch.setattr(Path, "iterdir", lambda path: [*iterdir(path), *(path / n for n in gone)])
    assert invoke("cache", command).exit_code == 0


def test_dropping_the_subword_states_keeps_training_working(reference, cache):
    expected = size(cache / "encode")
    assert cli("cache", "prune", "--step", "encode")["freed_bytes"] == expected
    assert stored(cache) == {**FULL, "encode": 0}
    assert computed(cli("preprocess", *reference.flags)) == NOTHING
    cli("train", *reference.flags, *TRAINING, "--cached-only", "--out", "run")
    assert outcome("run") == outcome(reference.run())


def test_a_dry_run_lists_what_a_real_one_removes(cache):
    before = listing(cache)
    planned = cli("cache", "prune", "--step", "pool", "--dry-run")
    assert listing(cache) == before
    assert cli("cache", "prune", "--step", "pool") == {**planned, "dry_run": False}
    assert {*map(Path, planned["files"])} == before.keys() - listing(cache).keys() != set()


def test_prune_by_key(reference, cache):
    key = cli("preprocess", *reference.flags, "--set", "np_words=1")["keys"]["pool"]
    assert cli("cache", "prune", "--key", key, "--step", "split")["files"] == []
    cli("cache", "prune", "--key", key[:8])
    assert stored(cache) == FULL
    assert not (cache / "pool" / key).exists()
    assert "cohpipe cache ls" in refusal("cache", "prune", "--key", key)
    assert "has no key" in refusal("cache", "prune", "--key", "")


def test_prune_by_age(cache):
    old, young = manifests(cache, "encode")[:2]
    backdate(old, 31)
    backdate(young, 29)
    removed = cli("cache", "prune", "--older-than", "30d")["files"]
    assert removed == [str(old), str(old.with_suffix(".h5"))]
    assert stored(cache) == {**FULL, "encode": DOCUMENTS - PER_SHARD}
    assert "30d" in refusal("cache", "prune", "--older-than", "soon")


def test_prune_by_age_spares_a_key_that_awaits_its_first_shard(cache):
    for path in cache.glob("encode/*/shard-*"):
        path.unlink()
    assert cli("cache", "prune", "--older-than", "30d")["files"] == []


def test_prune_by_step_takes_shards_from_a_machine_whose_clock_is_ahead(cache):
    backdate(manifests(cache, "encode")[0], -1)
    cli("cache", "prune", "--step", "encode")
    assert listing(cache / "encode") == {}


def test_without_a_filter_only_abandoned_files_go(cache):
    folder = manifests(cache, "encode")[0].parent
    left = {
        digit: [folder / f".{digit * 32}{PARTIAL_SUFFIX}", folder / f"shard-{digit * 16}.h5"]
        for digit in "01"
    }
    for path in [*left["0"], *left["1"]]:
        path.write_bytes(b"half")
    for path in listing(cache).keys() - left["1"]:
        backdate(path, 1)
    assert cli("cache", "prune")["files"] == [*map(str, left["0"])]
    assert stored(cache) == FULL


def test_prune_removes_only_our_files(reference, cache, workdir):
    ours, folder = listing(cache).keys(), manifests(cache, "encode")[0].parent
    (folder / f"shard-{'1' * 16}.h5").mkdir()
    (cache / "encode" / "mine").mkdir()
    for path in (
        cache / "README.md",
        cache / "encode" / "mine" / "step.json",
        folder / "notes.json",
        folder / "shard-mine.h5",
        folder / f"shard-{'1' * 16}.h5" / "inside",
        workdir / "thesis.txt",
    ):
        path.write_text("mine")
    (folder / f"shard-{'2' * 16}.json").symlink_to(workdir / "thesis.txt")
    (folder / f"shard-{'3' * 16}.h5").symlink_to(workdir / "nowhere")
    colleague = reference.copy_cache("colleague")
    (cache / "pool" / ("4" * 16)).symlink_to(manifests(colleague, "pool")[0].parent)
    for path in listing(workdir):
        os.utime(path, (0, 0), follow_symlinks=False)
    before = listing(workdir)
    cli("cache", "prune", *EVERY_STEP)
    assert listing(workdir) == {path: each for path, each in before.items() if path not in ours}


def test_prune_does_not_follow_a_linked_step_and_says_so(reference, workdir):
    colleague = reference.copy_cache("colleague")
    (workdir / "cache").mkdir()
    (workdir / "cache" / "encode").symlink_to(colleague / "encode")
    assert "link" in invoke("cache", "prune", "--step", "encode").stderr
    assert stored(colleague) == FULL
