"""Measures `cohpipe serve` on a loopback port, against `cohpipe score` in the same run.

    python -m benchmarks.serving DATA [--recipe lite] [--json]

DATA holds the ELLIPSE essays. Keep the machine otherwise idle.
"""

import argparse
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed import hardware, heading, row
from benchmarks.timing import Figure, python, ratio, seconds, write_essays
from cohpipe.api.options import to_request
from cohpipe.corpora.corpus import Document

CLIENTS = 8
PATIENCE = 300  # seconds for one answer
EDIT = " That is why I believe that this choice matters so much."


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    port: int

    def ask(self, path: str, text: str) -> dict:
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        body = {"text": text} if path == "/page/check" else {"texts": [text]}
        with closing(link):
            link.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = link.getresponse()
            if response.status != 200:
                raise SystemExit(f"{path} answered {response.status}: {response.read().decode()}")
            return json.load(response)

    def ask_together(self, path: str, texts: list[str]) -> list[dict]:
        """One request for each text, from `CLIENTS` clients that each wait for their answer."""
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(lambda text: self.ask(path, text)["documents"][0], texts))


@contextmanager
def serving(folder: Path, flags: list[str]):
    command = [sys.executable, "-m", "cohpipe", "-q", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())
            if not port:
                raise SystemExit("The server did not start.")
            yield Server(psutil.Process(process.pid), int(port[1]))
        finally:
            process.terminate()


def command_line(folder: Path, essays: list[Document], flags: list[str]) -> tuple[list, dict]:
    """The rows of `score`, and its seconds with and without those that it needs for any text."""
    few = [Document("", "The kettle boiled. Its whistle woke the cat.")]
    times = []
    for name, texts in (("warm", few), ("few", few), ("all", essays)):
        corpus = write_essays(folder / f"{name}.jsonl", texts)
        started = time.perf_counter()
        output = python(
            folder, "-m", "cohpipe", "-q", "score", "--corpus", corpus, *flags, "--json"
        )
        times.append(time.perf_counter() - started)
    return json.loads(output)["rows"], {"score": times[2], "start-up": times[1]}


def throughput(server: Server, essays: list[Document], rows: list[dict], times: dict):
    served = []
    took = seconds(lambda: served.extend(server.ask_together("/score", [e.text for e in essays])))
    pairs = [
        (ours[key], theirs[key])
        for ours, theirs in zip(served, rows, strict=True)
        for key in theirs.keys() - {"id", "label"}
    ]
    gap = max(
        abs(a - b) if isinstance(a, float) and isinstance(b, float) else float(a != b)
        for a, b in pairs
    )
    yield Figure("eight clients: largest difference from score's rows", gap, detail=f"{gap:.1e}")
    started = times["score"] - times["start-up"]
    yield ratio("eight clients: throughput against score's, once started", started, took)


def checking_again(server: Server, texts: list[str]):
    firsts, agains = [], []
    for text in texts:
        firsts.append(seconds(lambda text=text: server.ask("/page/check", text)))
        agains.append(seconds(lambda text=text: server.ask("/page/check", text + EDIT)))
    yield Figure(
        "a check after an edit to the end, against the first",
        median(again / first for first, again in zip(firsts, agains, strict=True)),
        "×",
        f"medians of {median(agains):.2f} s and {median(firsts):.2f} s",
    )


def memory(server: Server, essays: list[Document], requests: int):
    """Every text is new to the server. Half go to /score and half to /explain."""
    words = [each.text.split() for each in essays]
    texts = [" ".join(own[at : at + 60]) for at in (0, 60, 120) for own in words][:requests]
    step, sizes = max(len(texts) // 10, 1), []
    for start in range(0, len(texts), step):
        server.ask_together("/score", texts[start : start + step : 2])
        server.ask_together("/explain", texts[start + 1 : start + step : 2])
        sizes.append(server.process.memory_info().rss / 1e6)
    yield Figure(
        f"memory after {len(texts):,} requests, against after a fifth",
        sizes[-1] / sizes[(len(sizes) - 1) // 5],
        "×",
        f"{sizes[-1]:,.0f} MB at the end",
    )


def measure(folder: Path, given: argparse.Namespace):
    essays = list(to_request("ellipse", None, {"data": given.data}).read().documents)
    scored, unseen = essays[: given.documents], essays[given.documents :]
    usual = [e.text for e in unseen if 370 <= len(e.text.split()) <= 430 and "\n" in e.text]
    empty = ["--cache", str(folder / "cache")]
    flags = ["--recipe", given.recipe, *empty]
    rows, times = command_line(folder, scored, flags)
    with serving(folder, flags) as server:
        yield from throughput(server, scored, rows, times)
        yield from checking_again(server, usual[: given.edits])
    with serving(folder, ["--recipe", given.memory_recipe, *empty]) as server:
        yield from memory(server, essays, given.requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="lite", help="for throughput and checking again")
    parser.add_argument("--documents", type=int, default=48, help="essays for throughput")
    parser.add_argument("--edits", type=int, default=5, help="essays to edit and check again")
    parser.add_argument("--memory-recipe", default="tiny")
    parser.add_argument("--requests", type=int, default=2000, help="while memory is watched")
    parser.add_argument("--json", action="store_true")
    given, figures = parser.parse_args(), []
    os.environ.pop("COHPIPE_TOKEN", None)
    lines = sys.stderr if given.json else sys.stdout
    print(hardware(), heading("the server"), sep="\n", file=lines, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for figure in measure(Path(folder), given):
            figures.append(asdict(figure))
            print(row(figure), file=lines, flush=True)
    if given.json:
        print(json.dumps({"hardware": hardware(), "figures": figures}, indent=2))


if __name__ == "__main__":
    main()
