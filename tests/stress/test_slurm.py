import os
import signal
from pathlib import Path

import pytest

from tests.support.caches import DOCUMENTS, STEPS, contents, outcome
from tests.support.commands import cli, computed, refusal
from tests.support.processes import Job, wait_for
from tests.support.slurm import cluster

pytestmark = pytest.mark.stress

ON_SLURM = ("--executor", "slurm", "--workers", 2)

# What a shell inside another job has, and a filter that some people set for their own `squeue`.
INSIDE_A_JOB = {
    "SLURM_JOB_ID": "999999",
    "SLURM_JOBID": "999999",
    "SLURM_ARRAY_JOB_ID": "999999",
    "SLURM_ARRAY_TASK_ID": "7",
    "SLURM_NTASKS": "64",
    "SLURM_PROCID": "5",
    "SLURM_CPUS_PER_TASK": "64",
    "SLURM_MEM_PER_CPU": "999999",
    "SLURM_JOB_NODELIST": "elsewhere",
    "SRUN_CPUS_PER_TASK": "64",
    "SQUEUE_STATES": "SUSPENDED",
}


@pytest.fixture(scope="module")
def started():
    with cluster() as slurm:
        yield slurm


@pytest.fixture(autouse=True)
def slurm(started, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(started.config))
    wait_for(lambda: not started.jobs(), "earlier jobs to end")
    return started


@pytest.fixture(params=[{}, INSIDE_A_JOB], ids=["from a login node", "from inside a job"])
def place(request, monkeypatch):
    for name, value in request.param.items():
        monkeypatch.setenv(name, value)


def logs(pattern):
    return sorted(Path(".cohpipe/slurm").glob(f"*/{pattern}"))


@pytest.mark.usefixtures("place")
def test_preprocess_equals_one_process(reference):
    report = cli(*reference.arguments("preprocess", "cache"), *ON_SLURM)
    assert computed(report) == dict.fromkeys(STEPS, DOCUMENTS)
    assert contents("cache") == contents(reference.cache)
    assert len(logs("*.out")) == 2
    assert not logs("*.pkl")


@pytest.mark.usefixtures("place")
def test_train_equals_one_process(reference):
    options = ["--slurm", "partition=small", "--slurm", "time=30", "--slurm", "no-requeue="]
    cli(*reference.arguments("train", "run"), *ON_SLURM, *options)
    assert outcome("run") == outcome(reference.run())
    assert "#SBATCH --time=30\n" in logs("*.sh")[0].read_text()
    assert not logs("*.pkl")


@pytest.mark.parametrize("command", ["preprocess", "train"])
def test_a_killed_job_is_reported_and_redone(reference, slurm, command):
    arguments = [*reference.arguments(command, "target"), *ON_SLURM]
    # A job cannot read its task from a pipe that nobody writes to, so the kill is never late.
    with Job(*arguments, "--slurm", "hold=") as job:
        spared, victim = wait_for(lambda: "Submitted" in job.stderr and slurm.jobs(), "the jobs")
        [task] = logs(f"{victim}_submitted.pkl")
        task.unlink()
        os.mkfifo(task)
        slurm.ask("scontrol", "release", f"{spared},{victim}")
        wait_for(lambda: logs(f"{victim}_*.out"), "the job to start")
        slurm.ask("scancel", "--signal=KILL", "--full", victim)
        assert job.wait() == 1
        assert f"Slurm job {victim} failed" in job.stderr
        assert "Run the same command again" in job.stderr
    again = cli(*arguments)
    if command == "preprocess":
        assert computed(again) == dict.fromkeys(STEPS, DOCUMENTS // 2)
        assert contents("target") == contents(reference.cache)
    else:
        assert again["bundles_trained"] == 3
        assert outcome("target") == outcome(reference.run())


def test_ctrl_c_cancels_the_jobs(reference, slurm):
    with Job(*reference.arguments("train", "run"), *ON_SLURM, "--slurm", "hold=") as job:
        wait_for(lambda: "Submitted" in job.stderr, "the jobs")
        assert len(slurm.jobs()) == 2
        os.killpg(job.pid, signal.SIGINT)
        assert job.wait() == 130
    wait_for(lambda: not slurm.jobs(), "the queue to empty")
    assert not logs("*.pkl")


def test_a_refused_option_is_reported_in_slurms_words(reference):
    message = refusal(*reference.arguments("train", "run"), *ON_SLURM, "--slurm", "partition=none")
    assert "invalid partition" in message.lower()
    assert "--slurm" in message
    assert not logs("*.pkl")


def test_an_error_in_a_job_reaches_the_user(reference):
    message = refusal(*reference.arguments("train", "run"), *ON_SLURM, "--device", "cuda:99")
    assert "--device cuda:99" in message
