"""Where work is done, and the environment that other processes start in."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, TypeVar

Task = TypeVar("Task")
Report = TypeVar("Report")


@dataclass(frozen=True)
class Execution:
    """Where work is done. No result depends on it."""

    device: str = "auto"
    workers: int | None = None  # processes or Slurm jobs; None: one, or one for each GPU
    shard: tuple[int, int] | None = None  # (i, n): do only the i-th of n shares, from 0
    executor: Literal["local", "slurm"] = "local"
    slurm: Mapping[str, str] = field(default_factory=dict)  # sbatch options

    @property
    def in_process(self) -> bool:
        return self.executor == "local" and self.workers in (None, 1)

    def owns(self, number: int) -> bool:
        return self.shard is None or number % self.shard[1] == self.shard[0]


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
