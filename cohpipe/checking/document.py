"""One file's faults, each at its place. A file that was checked before is not even parsed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Any

from cohpipe.checking.entries import with_entries
from cohpipe.checking.excuses import Excuses
from cohpipe.checking.judge import Finding, Judge
from cohpipe.checking.memory import Memory
from cohpipe.checking.sections import pieces
from cohpipe.checking.switches import Switches
from cohpipe.corpora.folders import read_content
from cohpipe.corpora.guard import Guard
from cohpipe.corpora.places import Place, Places
from cohpipe.corpora.text import FileText
from cohpipe.files import checksum
from cohpipe.progress import log
from cohpipe.ready.faults.base import quoted, whole_line
from cohpipe.ready.passage import Passage
from cohpipe.scoring.flags import is_english
from cohpipe.text.prose import Prose


@dataclass(frozen=True)
class Report:
    path: str
    place: Place
    kind: str
    message: str
    words: str  # those at fault, without their markup
    probability: float


@dataclass(frozen=True)
class _Placed(Passage):
    """Nobody counts the sentences of a manual, so messages quote one and give its line."""

    place: Callable[[int], Place]

    def name(self, at: int) -> str:
        line = self.place(at).line
        return quoted(self, whole_line(self, at)) + (f" (line {line})" if line else "")


@dataclass(frozen=True)
class Checker:
    judge: Judge
    memory: Memory
    guard: Guard
    encoding: str | None

    def check(self, path: PurePath, content: bytes, name: str) -> tuple[list[Report], int]:
        """The reports of every kind, and the number of sentences. `path` gives the format."""
        key = [self.judge.key, checksum(content), path.suffixes[-2:], self.encoding]
        if record := self.memory.get(key):
            self.memory.keep([key, *([self.judge.key, each] for each in record["pieces"])])
        else:
            record = self._read(read_content(path, content, self.guard, name, self.encoding), name)
            self.memory.put(key, record)
        for notice in record["notices"]:
            log.info("%s: %s", name, notice)
        for loss in record["losses"]:
            log.warning("%s: %s.", name, loss)
        own = (each | {"path": name, "place": Place(**each["place"])} for each in record["reports"])
        return [Report(**each) for each in own], record["sentences"]

    def _read(self, file: FileText, name: str) -> dict[str, Any]:
        prose, places = self.judge.prose(file.text), Places(file)
        blocks = ((start, end) for start, end, kind in prose.non_prose if kind == "code")
        code = ((places.in_source(a, b)[0], file.text[a:b]) for a, b in blocks)
        switches = Switches(file.source or "", code, name)
        foreign = not is_english(prose.text)
        whole = Passage.of(prose) if prose.body_count and not foreign else Passage(())
        own = list(pieces(with_entries(whole, prose, file.source or "", places)))
        reports = _reports(self.judge.findings(own, name), prose, places, switches, name)
        return {
            "reports": [asdict(each) | {"path": ""} for each in reports],
            "sentences": len({line.sentence for line in whole.lines}),
            "pieces": [each.key for each in own],
            "notices": file.notices,
            "losses": [*file.flags, *["probably not English, so not checked"] * foreign],
        }


def _reports(
    findings: Sequence[Finding], prose: Prose, places: Places, switches: Switches, name: str
) -> list[Report]:
    excuses, reports = Excuses(prose), []
    for finding in findings:
        passage, kind, suspect = finding.piece.passage, finding.kind, finding.suspect
        span = passage.in_source(prose, suspect.line, suspect.span)
        if switches.is_off(kind.name, places.in_source(*span)[0]) or excuses.cover(finding, span):
            continue
        message = kind.message(_placed(passage, prose, places), suspect)
        chance = round(finding.chance, 4)
        reports.append(
            Report(name, places.of(*span), kind.name, message, prose.quote(*span), chance)
        )
    return reports


def _placed(passage: Passage, prose: Prose, places: Places) -> Passage:
    return _Placed(passage.lines, lambda at: places.of(*passage.in_source(prose, at, (0, 1))))
