"""How long `cohpipe check` takes on a manual: at first, unchanged, and after one edit.

    python -m benchmarks.checking FOLDER... [--words 50000] [--recipe lite] [--joined]

The manual is made of the folders' first Markdown and reStructuredText files.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.timing import Figure, ratio, rounded
from cohpipe.corpora.folders import read_content
from cohpipe.corpora.guard import Guard
from cohpipe.text.blocks.finder import count_words

REPEATS = 3
_PARAGRAPH = re.compile(r"(?<=\n\n)[A-Z][a-z]+ (?=[a-z ,]{30})")


def write_manual(sources: Sequence[Path], folder: Path, words: int, *, joined: bool) -> int:
    """Copy files until they hold so many words of prose, and give the exact number."""
    folder.mkdir()
    total = 0
    with closing(Guard()) as guard:
        for number, path in enumerate(sources):
            total += count_words(read_content(path, path.read_bytes(), guard).text)
            with (folder / f"{0 if joined else number:04}{path.suffix}").open("ab") as file:
                file.write(path.read_bytes() + b"\n\n")
            if total >= words:
                return total
    raise SystemExit(f"The folders hold only {total:,} words. Name more, or lower --words.")


def checked(folder: Path, recipe: str) -> tuple[float, dict]:
    """The seconds from the shell to the answer, and the answer."""
    flags = ["--recipe", recipe, "--device", "cpu", "--cache", "cache", "--json"]
    started = time.perf_counter()
    command = [sys.executable, "-m", "cohpipe", "-q", "check", *flags]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.returncode)
    return time.perf_counter() - started, json.loads(done.stdout)


def edits(folder: Path) -> Iterator[None]:
    """Change one paragraph at each step, from different parts of the manual."""
    pages = sorted(folder.glob("*.*"))
    for turn in range(REPEATS):
        places = [(p, m.end()) for p in pages for m in _PARAGRAPH.finditer(p.read_text("utf-8"))]
        path, at = places[(2 * turn + 1) * len(places) // (2 * REPEATS)]
        text = path.read_text("utf-8")
        path.write_text(f"{text[:at]}now {text[at:]}", "utf-8")
        yield


def figures(sources: Sequence[Path], words: int, recipe: str, *, joined: bool) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        few = write_manual(sources, small, words // 10, joined=joined)
        many = write_manual(sources, large, words, joined=joined)
        short, _ = checked(small, recipe)
        first, found = checked(large, recipe)
        unchanged = median(checked(large, recipe)[0] for _ in range(REPEATS))
        edited = [checked(large, recipe) for _ in edits(large)]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    size = f"{found['sentences']:,} sentences in {found['files']} files"
    yield Figure(f"a first check of {many:,} words", first, "s", size)
    yield Figure("its peak memory", peak / (1e9 if sys.platform == "darwin" else 1e6), "GB")
    yield ratio(f"its time against that of {few:,} words", first, short)
    yield Figure("a check with nothing changed", unchanged, "s")
    after = median(seconds for seconds, _ in edited)
    read = ", ".join(str(each["sentences_read"]) for _, each in edited)
    yield Figure("a check after an edit to one paragraph", after, "s", f"sentences read: {read}")
    yield ratio("the first check against that one", first, after)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--recipe", default="lite")
    parser.add_argument("--joined", action="store_true", help="Make one file of each format.")
    given = parser.parse_args(arguments)
    below = (path for folder in given.folders for path in sorted(folder.rglob("*")))
    sources = [path for path in below if path.suffix in (".md", ".rst")]
    for each in figures(sources, given.words, given.recipe, joined=given.joined):
        print(f"| {each.what} | {rounded(each.value)} {each.unit} | {each.detail} |")


if __name__ == "__main__":
    main()
