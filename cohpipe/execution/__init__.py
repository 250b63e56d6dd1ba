"""Running one function over many tasks: in this process, in workers, or on Slurm.

A task leaves its result in files. Its return value is only a report, which a lost job may never
give, so callers judge completion from the files.
"""

from collections.abc import Callable, Iterator, Sequence

from cohpipe.execution.local import in_workers, worker_devices
from cohpipe.execution.options import Execution, Report, Task
from cohpipe.execution.slurm import on_slurm

__all__ = ["Execution", "run_tasks"]


def run_tasks(
    function: Callable[[Task, str], Report], tasks: Sequence[Task], execution: Execution
) -> Iterator[Report]:
    """Call `function(task, device)` for each task, and yield the reports as they come."""
    if not tasks:
        return
    if execution.executor == "slurm":
        yield from on_slurm(function, tasks, execution)
        return
    devices = worker_devices(execution)[: len(tasks)]
    if len(devices) == 1:
        yield from (function(task, devices[0]) for task in tasks)
    else:
        yield from in_workers(function, tasks, devices)
