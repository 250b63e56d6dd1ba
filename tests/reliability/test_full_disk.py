import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from cohpipe.files import PARTIAL_SUFFIX
from tests.support.caches import DOCUMENTS, NOTHING, TRAINING, outcome
from tests.support.commands import cli, computed, refusal
from tests.support.recovery import recover


@pytest.fixture
def disk(workdir):
    """A small file system of this test's own."""
    folder = workdir / "disk"
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs is not allowed here")
    yield folder
    subprocess.run(["umount", folder], check=True)


def remount(disk, options):
    subprocess.run(["mount", "-o", f"remount,{options}", disk], check=True)


@contextmanager
def files_of_at_most(count):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def assert_says_full(message, target):
    assert f"Cannot write {target}" in message
    assert "run the same command again" in message
    assert not [*target.rglob(f"*{PARTIAL_SUFFIX}")]


@pytest.mark.parametrize("command", ["preprocess", "train", "finetune"])
def test_a_write_that_fails_midway(reference, workdir, command):
    target = workdir / "target"
    arguments = reference.arguments(command, target)
    with files_of_at_most(20_000):
        message = refusal(*arguments)
    assert_says_full(message, target)
    recover(reference, command, target)


@pytest.mark.parametrize("command", ["preprocess", "train", "finetune"])
def test_a_disk_that_fills_up_late(reference, disk, command):
    whole = reference.cache if command == "preprocess" else reference.run(command)
    # Training needs room for its bundles too, so it cannot end within the size of its result.
    remount(disk, f"size={sum(path.stat().st_size for path in whole.rglob('*.*'))}")
    target = disk / "target"
    assert_says_full(refusal(*reference.arguments(command, target)), target)
    remount(disk, "size=16m")
    kept = recover(reference, command, target)
    if command == "preprocess":
        assert 0 < kept["pool"] < DOCUMENTS
    elif command == "train":
        assert kept["bundles"] > 0


def test_a_read_only_disk_is_trained_from_and_refuses_new_work(reference, disk):
    flags = [*reference.flags, "--cache", reference.copy_cache(disk / "cache")]
    remount(disk, "ro")
    assert computed(cli("train", *flags, *TRAINING, "--out", "run")) == NOTHING
    assert outcome("run") == outcome(reference.run())
    assert "a place that you can write to" in refusal("preprocess", *flags, "--window", "sentence")
