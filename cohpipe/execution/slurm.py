"""A Slurm job array, through submitit."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError
from cohpipe.execution.options import Execution, Report, Task, environment
from cohpipe.hardware import resolve_device
from cohpipe.progress import log

SLURM_JOBS = 16
SLURM_MINUTES = 240
LATE_REPORT_SECONDS = 30  # on network storage, a job's files may appear well after its end


def on_slurm(
    function: Callable[[Task, str], Report], tasks: Sequence[Task], execution: Execution
) -> Iterator[Report]:
    try:
        import submitit
    except ImportError:
        raise CohpipeError(
            '--executor slurm needs submitit. Install it with: pip install "submitit>=1.5"'
        ) from None
    logs = Path(".cohpipe", "slurm").resolve()
    logs.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=logs))
    each = math.ceil(len(tasks) / (execution.workers or SLURM_JOBS))
    shares = [tasks[start : start + each] for start in range(0, len(tasks), each)]
    pending: list[Any] = []
    try:
        try:
            with environment(_own_variables()):
                slurm = submitit.SlurmExecutor(folder)
                given = {name: value or True for name, value in execution.slurm.items()}
                options = {"time": SLURM_MINUTES, "job_name": "cohpipe", **given}
                # srun would repeat the work for each task, and may not pass on --cpus-per-task.
                slurm.update_parameters(additional_parameters=options, use_srun=False)
                count = len(shares)
                pending = slurm.map_array(
                    _in_job, [function] * count, shares, [execution.device] * count
                )
        except (RuntimeError, OSError) as error:
            raise CohpipeError(
                f"Slurm did not take the jobs: {str(error).strip()}\n"
                "Check `sinfo` and the --slurm options."
            ) from None
        log.info("Submitted %d Slurm jobs; their logs are in %s.", len(pending), folder)
        yield from _gather(pending, folder)
    finally:
        for job in pending:
            job.cancel(check=False)
        for message in folder.glob("*.pkl"):  # submitit's own messages hold the texts
            message.unlink()


def _own_variables() -> dict[str, str]:
    """The environment without an enclosing job's allocation, or filters that hide our jobs."""
    foreign = ("SLURM_", "SLURMD_", "SRUN_", "SQUEUE_")
    return {k: v for k, v in os.environ.items() if k == "SLURM_CONF" or not k.startswith(foreign)}


def _gather(pending: list[Any], folder: Path) -> Iterator[Any]:
    """Yield the jobs' reports, and take each finished job off the list."""
    import subprocess

    left: dict[str, float] = {}  # when each job was last seen in the queue
    while pending:
        time.sleep(2)
        # Without accounting, which many clusters lack, only the queue knows of a killed job.
        array = str(pending[0].job_id).split("_")[0]
        command = ["squeue", "--noheader", "--all", "--array", "--format=%i", f"--jobs={array}"]
        queue = subprocess.run(
            command, capture_output=True, text=True, check=False, env=_own_variables()
        )
        answered = queue.returncode == 0 or "Invalid job id" in queue.stderr
        # NFS remembers that a file is missing until its folder is listed.
        files = {path.name for path in folder.iterdir()}
        for job in list(pending):
            reported = job.paths.result_pickle.name in files
            if not answered or job.job_id in queue.stdout.split():
                left.pop(job.job_id, None)
            waited = time.monotonic() - left.setdefault(job.job_id, time.monotonic())
            if not reported and waited < LATE_REPORT_SECONDS:
                continue
            pending.remove(job)
            if not reported or job.exception():
                log.warning("Slurm job %s failed; see its log in %s.", job.job_id, folder)
            elif isinstance(reports := job.result(), CohpipeError):
                raise reports
            else:
                yield from reports


def _in_job(
    function: Callable[[Task, str], Report], tasks: Sequence[Task], device: str
) -> list[Report] | CohpipeError:
    try:
        return [function(task, resolve_device(device)) for task in tasks]
    except CohpipeError as error:
        return error
