"""Files that a library parses are read in a process of their own, with limits on memory and time.

A few kilobytes of PDF can unpack to gigabytes inside the library, where no size can be checked, and
a damaged file can crash it. Here that costs one document. PDFium is not thread-safe either.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import PurePath

from cohpipe import limits
from cohpipe.corpora.formats import format_of
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.text import FileText
from cohpipe.errors import CohpipeError

_OUT_OF_MEMORY, _OUT_OF_TIME = 71, 72  # exit codes


class Guard:
    """One process serves file after file, and is replaced when a file ends it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, path: PurePath, content: bytes, name: str, encoding: str | None) -> FileText:
        process = self._process = self._process or _start()
        assert process.stdin is not None
        assert process.stdout is not None
        most = limits.DOCUMENT_MEMORY, limits.DOCUMENT_SECONDS
        request = [path.name, len(content), encoding, *most]
        with suppress(OSError):  # a process that has ended gives no answer below
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.write(content)
            process.stdin.flush()
        line = process.stdout.readline()
        if not line.endswith(b"\n"):
            code = process.wait()
            self.close()
            raise _stopped(name, code)
        answer = json.loads(line)
        if "cause" in answer:
            raise UnreadableError(name, answer["cause"], answer["fix"])
        if "error" in answer:
            raise CohpipeError(answer["error"])
        return FileText(**answer | {key: tuple(answer[key]) for key in ("notices", "flags")})

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may hold anything that was handed in, off the import path.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def _stopped(name: str, code: int) -> UnreadableError:
    memory = f"{limits.DOCUMENT_MEMORY / 2**30:g} GiB of memory"
    cause = {
        _OUT_OF_MEMORY: f"reading it takes more than the limit of {memory}",
        _OUT_OF_TIME: f"reading it takes more than the limit of {limits.DOCUMENT_SECONDS} seconds",
    }.get(code, f"damaged, or too large for the memory that is free (exit code {code})")
    return UnreadableError(name, cause, "Save its text as .txt, or split it.")


def _serve() -> None:
    for line in sys.stdin.buffer:
        file, size, encoding, memory, seconds = json.loads(line)
        read, done = format_of(PurePath(file)).document, threading.Event()
        assert read is not None
        threading.Thread(target=_watch, args=(done, memory, seconds), daemon=True).start()
        try:
            answer = vars(read(sys.stdin.buffer.read(size), file, encoding))
        except UnreadableError as error:
            answer = {"cause": error.cause, "fix": error.fix}
        except CohpipeError as error:
            answer = {"error": str(error)}
        done.set()
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


def _watch(done: threading.Event, memory: int, seconds: float) -> None:
    """Polled, as only Linux enforces a limit on memory. Time is the processor's, so that a busy
    machine refuses no more files than an idle one."""
    import psutil

    process, start = psutil.Process(), time.process_time()
    while not done.wait(0.02):
        if process.memory_info().rss > memory:
            os._exit(_OUT_OF_MEMORY)
        if time.process_time() - start > seconds:
            os._exit(_OUT_OF_TIME)


if __name__ == "__main__":
    _serve()
