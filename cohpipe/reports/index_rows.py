"""A row of the table that lists many texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cohpipe.corpora.folders import UnreadFile
from cohpipe.corpora.moodle import writer_of


@dataclass(frozen=True)
class IndexRow:
    """A class's folder stores these, so a new field needs a default."""

    name: str
    file: str = ""
    link: str = ""
    corpus: str = ""
    opening: str = ""
    scores: Mapping[str, str | None] = field(default_factory=dict)  # as printed, by their titles
    label: str | None = None
    parts: Mapping[str, float | None] = field(default_factory=dict)
    sentences: int = 0
    faults: Sequence[str] | None = None  # each one's title; None if none were looked for
    flags: Sequence[str] = ()
    caution: str = ""
    model: str = ""

    @property
    def scored(self) -> bool:
        return any(self.scores.values())


def unread_row(file: UnreadFile) -> IndexRow:
    return IndexRow(*writer_of(file.name), flags=[f"not read: {file.reason}"])
