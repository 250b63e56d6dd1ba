"""Waiting for Slurm jobs, with a stand-in for the queue and the clock."""

from types import SimpleNamespace

import pytest

from cohpipe.execution import slurm


@pytest.mark.parametrize(("appears", "reports"), [(20, ["done"]), (10**6, [])])
def test_a_report_may_appear_after_its_job_has_left_the_queue(
    appears, reports, workdir, monkeypatch, caplog
):
    result, clock = workdir / "7_0_0_result.pkl", SimpleNamespace(now=0)

    def sleep(seconds):
        clock.now += seconds
        if clock.now >= appears:
            result.touch()

    def squeue(*_, **__):
        return SimpleNamespace(returncode=0, stdout="7_0" if clock.now < 5 else "", stderr="")

    monkeypatch.setattr(slurm, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: clock.now))
    monkeypatch.setattr("subprocess.run", squeue)
    job = SimpleNamespace(
        job_id="7_0",
        paths=SimpleNamespace(result_pickle=result),
        exception=lambda: None,
        result=lambda: ["done"],
    )
    assert list(slurm._gather([job], workdir)) == reports
    assert ("failed" in caplog.text) == (not reports)
    assert clock.now < 60
