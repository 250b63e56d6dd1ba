"""Rebuild the newest shipped scorers: python -m weights.build FOLDER [RECIPE ...]"""

import json
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cohpipe.api.fit import fit
from cohpipe.api.options import to_request
from cohpipe.files import checksum
from cohpipe.progress import log
from cohpipe.ready.weights import SHIPPED

Row = dict[str, Any]

EXAMPLES = {"tiny": 8_000, "lite": 16_000}
TEXTS = Path(__file__).with_name("texts")

_EDIT = re.compile(r"@ (?P<kind>\S+) (?P<how>[=+])(?P<at>\d+)(?: of (?P<of>\d+))?: (?P<new>.+)")


def corpus(folder: Path) -> list[Row]:
    return [*prose(folder), *written_rows(), *books(folder)]


def prose(folder: Path) -> list[Row]:
    return _dealt(folder / "prose/prose.jsonl", 0.06, 0.1)


def books(folder: Path) -> list[Row]:
    """They are few, so more of them are held out."""
    return _dealt(folder / "booookscore/marks.jsonl", 0.2, 0.16)


def written_rows() -> Iterator[Row]:
    """Each sound text, once to be broken and once as it stands, and then each edit of it."""
    for path in sorted(TEXTS.glob("*.txt")):
        for entry in path.read_text("utf-8").strip().split("\n\n"):
            genre, *lines = entry.splitlines()
            sound = [line for line in lines if not line.startswith("@")]
            name = checksum(sound[0].encode())[:12]
            lot = int(name[-4:], 16) / 16**4
            common = {
                "source": f"written/{name}",
                "part": "test" if lot < 0.08 else "validation" if lot < 0.22 else "train",
                "edited": not genre.startswith("# learner"),
                "planted": True,
                "text": _joined(sound),
            }
            yield from (common, common | {"marks": []})
            yield from (common | _edited(sound, line) for line in lines if line.startswith("@"))


def _edited(sound: Sequence[str], line: str) -> Row:
    if not (edit := _EDIT.fullmatch(line)):
        raise ValueError(f"{line!r} is no edit. weights/README.md has their form.")
    replaces, new = edit["how"] == "=", edit["new"]
    at = int(edit["at"]) - replaces
    if replaces and sound[at].startswith("¶") and not new.startswith("¶"):
        new = f"¶ {new}"
    text = _joined([*sound[:at], new, *sound[at + replaces :]])
    if edit["kind"] == "sound":
        return {"text": text, "marks": []}
    mark: Row = {"start": text.index("["), "end": text.index("]") - 1, "kind": edit["kind"]}
    if edit["of"]:
        end = len(_joined(sound[: int(edit["of"])]))
        mark["other"] = [end - len(sound[int(edit["of"]) - 1].removeprefix("¶ ")), end]
    return {"text": text.replace("[", "").replace("]", ""), "marks": [mark]}


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(sentences).replace(" ¶ ", "\n\n").removeprefix("¶ ")


def _dealt(path: Path, test: float, validation: float) -> list[Row]:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    sources = sorted({row["source"] for row in rows}, key=lambda name: checksum(name.encode()))
    held = ["test"] * round(test * len(sources)) + ["validation"] * round(validation * len(sources))
    parts = dict(zip(sources, held, strict=False))
    return [row | {"part": parts.get(row["source"], "train")} for row in rows]


def main(folder: str, *recipes: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "prose-and-marks.jsonl")
        path.write_text("".join(f"{json.dumps(row)}\n" for row in corpus(Path(folder))))
        for recipe in recipes or EXAMPLES:
            out = next(SHIPPED[name] for name in reversed(SHIPPED) if name.startswith(recipe))
            columns = {"text_column": "text", "fold_by": "source", "split_column": "part"}
            request = to_request(path, None, {"recipe": recipe, "cache": scratch, **columns})
            log.warning("%s", fit(request, out, EXAMPLES[recipe]))


if __name__ == "__main__":
    main(*sys.argv[1:])
