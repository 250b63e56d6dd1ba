"""Workers and job arrays give what one process gives."""

import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from tests.support.caches import DOCUMENTS, STEPS, contents, outcome, stored
from tests.support.commands import cli, computed, refusal
from tests.support.processes import (
    Hold,
    Job,
    Meet,
    context,
    interrupt_a_finalizer,
    is_worker,
    running,
    wait_for,
)

ENDLESS = ("--epochs", 10**6, "--set", "patience=0")


def test_workers_preprocess_as_one_process_does(reference):
    report = cli(*reference.arguments("preprocess", "cache"), "--workers", 2)
    assert computed(report) == stored("cache") == dict.fromkeys(STEPS, DOCUMENTS)
    assert contents("cache") == contents(reference.cache)


def test_workers_train_as_one_process_does(reference):
    assert cli(*reference.arguments("train", "run"), "--workers", 2)["bundles_trained"] == 6
    assert outcome("run") == outcome(reference.run())


@pytest.mark.parametrize("numbers", [(0, 1, 2), (3, 1, 2)], ids=["from 0", "from 1"])
def test_an_array_preprocesses_as_one_process_does(reference, numbers):
    command = reference.arguments("preprocess", "cache")
    shares = [computed(cli(*command, "--shard", f"{number}/3"))["encode"] for number in numbers]
    assert all(shares)
    assert sum(shares) == DOCUMENTS
    assert contents("cache") == contents(reference.cache)


def test_the_last_job_of_an_array_completes_the_run(reference):
    command = reference.arguments("train", "run")
    for number, bundles in ((3, 1), (0, 2), (2, 1)):
        share = cli(*command, "--shard", f"{number}/4")
        assert (share["bundles_trained"], share["finished"]) == (bundles, False)
    assert "not finished" in refusal("predict", "run", *reference.flags[:2])
    assert "metrics" in cli(*command, "--shard", "1/4")
    assert outcome("run") == outcome(reference.run())


def test_jobs_that_begin_and_finish_at_the_same_moment(reference):
    # The barrier lets neither job see the folder claimed, or leave before the other's last bundle.
    barrier = context.Barrier(2)
    watch = Meet(
        barrier,
        [("os.rename", "run.json"), ("os.remove", "bundles/*", 3), ("os.rename", "result.json")],
    )
    command = reference.arguments("train", "run")
    with (
        Job(*command, "--shard", "0/2", watch=watch) as first,
        Job(*command, "--shard", "1/2", watch=watch) as second,
    ):
        assert first.result()["metrics"] == second.result()["metrics"]
    assert outcome("run") == outcome(reference.run())


@pytest.mark.parametrize(
    ("command", "pattern"),
    [("train", "bundles/*.json"), ("train", "folds.parquet"), ("finetune", "bundles/*")],
)
def test_a_job_survives_another_that_finishes_its_run(reference, command, pattern):
    arguments = reference.arguments(command, "run")
    with Job(*arguments, watch=Hold(pattern)) as slow:
        wait_for(Path("held").exists, "the slow job")
        metrics = cli(*arguments)["metrics"]
        Path("go").touch()
        assert slow.result()["metrics"] == metrics
    assert outcome("run") == outcome(reference.run(command))
    assert not Path("run/bundles").exists()


def test_two_processes_fill_one_cache_at_once(reference):
    watch = Meet(context.Barrier(2), [("os.rename", f"{step}/*/shard-*.json") for step in STEPS])
    command = reference.arguments("preprocess", "cache")
    with Job(*command, watch=watch) as first, Job(*command, watch=watch) as second:
        assert first.result()["sentences"] == second.result()["sentences"]
    assert min(stored("cache").values()) > DOCUMENTS  # so they did overlap
    assert cli("cache", "verify")["damaged"] == []
    assert contents("cache") == contents(reference.cache)


def workers_of(job):
    def started():
        assert job.alive, job.stderr
        workers = job.workers()
        return workers if len(workers) == 2 else None

    return wait_for(started, "two workers")


def test_a_child_that_has_ended_is_no_worker():
    with psutil.Popen(
        [sys.executable, "-c", "input()", "--multiprocessing-fork"], stdin=PIPE
    ) as child:
        wait_for(lambda: is_worker(child), "the child")
        child.kill()
        wait_for(lambda: not running(child), "its end")
        assert not is_worker(child)
    assert not is_worker(child)


def assert_interrupted(job):
    os.killpg(job.pid, signal.SIGINT)
    assert job.wait() == 130, job.stderr
    assert "run the same command to go on" in job.stderr
    assert "Traceback" not in job.stderr


def test_ctrl_c_stops_a_run_that_would_never_end(reference):
    with Job(*reference.arguments("train", "run"), *ENDLESS) as job:
        wait_for(lambda: "train entity" in job.stderr, "training")
        assert_interrupted(job)


def test_ctrl_c_is_not_lost_in_a_finalizer(reference):
    with Job(*reference.arguments("train", "run"), *ENDLESS, watch=interrupt_a_finalizer) as job:
        assert job.wait() == 130, job.stderr
        assert "Traceback" not in job.stderr


def test_ctrl_c_in_a_write_leaves_no_half_of_a_shard(reference):
    with Job(*reference.arguments("preprocess", "cache"), watch=Hold("pool/*/*.parquet")) as job:
        wait_for(Path("held").exists, "the write")
        assert_interrupted(job)
    assert [path.name for path in Path("cache").glob("pool/*/*")] == ["step.json"]


@pytest.mark.parametrize("moment", ["starting", "working"])
def test_ctrl_c_leaves_no_worker(reference, moment):
    with Job(*reference.arguments("train", "run"), *ENDLESS, "--workers", 2) as job:
        workers = workers_of(job)
        if moment == "working":  # each has taken a task once it has imported the trainer
            wait_for(lambda: all(has_loaded(each, "h5py") for each in workers), "the tasks")
        assert_interrupted(job)
        assert not any(map(running, workers))


def has_loaded(process, library):
    assert running(process)
    maps = Path(f"/proc/{process.pid}/maps")
    if not maps.exists():
        pytest.skip("this system does not list a process's libraries")
    return library in maps.read_text()


def test_workers_do_not_outlive_a_killed_launcher(reference):
    with Job(*reference.arguments("train", "run"), *ENDLESS, "--workers", 2) as job:
        workers = workers_of(job)
        os.kill(job.pid, signal.SIGKILL)
        wait_for(lambda: not any(map(running, workers)), "the workers to end")


def test_a_killed_worker_is_reported(reference):
    with Job(*reference.arguments("train", "run"), *ENDLESS, "--workers", 2) as job:
        workers = workers_of(job)
        workers[0].kill()
        assert job.wait() == 1
        assert "A worker process died" in job.stderr
        assert "Traceback" not in job.stderr
        assert not any(map(running, workers))


@pytest.mark.parametrize("share", ["3/2", "1", "0/0", "-1/2"])
def test_a_share_that_cannot_be(reference, share):
    assert "I/N" in refusal("preprocess", *reference.flags, f"--shard={share}")


def test_slurm_without_submitit(reference, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    assert "pip install" in refusal("preprocess", *reference.flags, "--executor", "slurm")


def test_slurm_without_its_commands(reference, monkeypatch, workdir):
    pytest.importorskip("submitit")
    monkeypatch.setenv("PATH", str(workdir))
    message = refusal("preprocess", *reference.flags, "--executor", "slurm")
    assert "Slurm did not take the jobs" in message
