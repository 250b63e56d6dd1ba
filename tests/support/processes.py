"""Commands in processes of their own, which can be stopped at a chosen point.

They are forked from a server that has imported the libraries once, so one starts in an instant.
"""

import gc
import json
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cohpipe.files import PARTIAL_SUFFIX

PATIENCE = 300  # seconds; only a hang takes this long

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(
    [
        "cohpipe.cli.main",
        "cohpipe.api.training",
        "transformers.models.auto.modeling_auto",
        "transformers.models.auto.tokenization_auto",
        "transformers.models.bert.modeling_bert",
        "torch._dynamo",  # optimisers import it
    ]
)


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


def is_worker(process):
    with suppress(psutil.NoSuchProcess):  # a child may end between being listed and being read
        return "--multiprocessing-fork" in process.cmdline()
    return False


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Job:
    """A cohpipe command that leads its own process group, as one in a terminal does.

    `watch(event, path)` is called in it for each file that it writes: with "open" before the
    file is begun, "os.rename" before it gets its name, and "os.remove" after.
    """

    def __init__(self, *arguments, watch=None):
        self._folder = Path(tempfile.mkdtemp(prefix="job-", dir=Path.cwd()))
        arguments = [*map(str, arguments), "--json"]
        self._process = context.Process(
            target=_run, args=(arguments, dict(os.environ), self._folder, watch)
        )
        self._process.start()
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError, PermissionError):  # the group has ended
            os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()

    @property
    def alive(self):
        return self._process.is_alive()

    @property
    def stderr(self):
        path = self._folder / "stderr"
        return path.read_text() if path.exists() else ""

    @property
    def peak_bytes(self):
        return int((self._folder / "peak").read_text())

    def wait(self, patience=PATIENCE):
        self._process.join(patience)
        assert not self.alive, f"the command hangs:\n{self.stderr}"
        return self._process.exitcode

    def result(self):
        """The JSON of a command that must succeed."""
        assert self.wait() == 0, self.stderr
        return json.loads((self._folder / "stdout").read_text())

    def workers(self):
        children = psutil.Process(self.pid).children()
        return [each for each in children if is_worker(each)]


@dataclass
class Kill:
    """SIGKILL at the n-th event, from 0, of the files whose path matches.

    With a delay it comes that many seconds later, in whatever is being computed or written then,
    but no later than the next event. So it always lands while the command is at work.
    """

    event: int
    pattern: str = "*"
    delay: float = 0.0

    def __call__(self, _, path):
        if not path.match(self.pattern):
            return
        if self.event < 0 or (self.event == 0 and not self.delay):
            os.kill(os.getpid(), signal.SIGKILL)
        if self.event == 0:
            threading.Timer(self.delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        self.event -= 1


@dataclass
class Tally:
    """Adds a line to a file for each event."""

    file: Path

    def __call__(self, event, path):
        with self.file.open("a") as lines:
            lines.write(f"{event} {path}\n")


@dataclass
class Meet:
    """Holds each job at each of the points in turn, until all jobs have come to it."""

    barrier: object
    points: list  # (event, pattern), or (event, pattern, n) for the n-th such event
    seen: int = 0

    def __call__(self, event, path):
        if self.points and event == self.points[0][0] and path.match(self.points[0][1]):
            self.seen += 1
            if self.seen == (*self.points[0], 1)[2]:
                self.points, self.seen = self.points[1:], 0
                self.barrier.wait(PATIENCE)


@dataclass
class Hold:
    """Holds a job before it names a file. It makes the file `held`, and waits for `go`."""

    pattern: str

    def __call__(self, event, path):
        if event == "os.rename" and path.match(self.pattern):
            Path("held").touch()
            wait_for(Path("go").exists, "the test")


def interrupt_a_finalizer(event, path):
    """A Ctrl-C that lands where Python ignores exceptions, as a run claims its folder."""
    if event == "os.rename" and path.name == "run.json":
        doomed = set()
        weakref.finalize(doomed, signal.default_int_handler, signal.SIGINT, None)
        del doomed


def _run(arguments, environment, folder, watch):
    from cohpipe.cli.main import main

    def audit(event, details):
        event = "os.rename" if event == "os.link" else event
        if event in ("open", "os.rename", "os.remove") and str(details[0]).endswith(PARTIAL_SUFFIX):
            watch(event, Path(details[1] if event == "os.rename" else details[0]))

    gc.set_threshold(100_000, 50)  # as in conftest.py
    os.fsync = lambda _: None
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` turns it off
    for number, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT), number)
    if watch:
        sys.addaudithook(audit)
    sys.argv = ["cohpipe", *arguments]
    try:
        main()
    finally:
        (folder / "peak").write_text(str(_peak_bytes()))


def _peak_bytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
