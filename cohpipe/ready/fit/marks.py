"""People's marks on a text, as marks on the lines of its passage."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError

from cohpipe.errors import CohpipeError
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.drafts import Mark
from cohpipe.ready.passage import Passage
from cohpipe.text.prose import Prose
from cohpipe.text.words import Span


class _Written(BaseModel):
    start: NonNegativeInt
    end: NonNegativeInt
    kind: str
    other: Span | None = None


_CELL = TypeAdapter(list[_Written])


def read_marks(cell: str, prose: Prose, passage: Passage, where: str) -> tuple[Mark, ...]:
    """A mark belongs to the line in which it starts. One on a heading or on code is left out."""
    names = {other: name for name, kind in FAULT_KINDS.items() for other in kind.marked_as}
    lines = enumerate(passage.texts)
    ends = [passage.in_source(prose, at, (0, len(text)))[1] for at, text in lines][:-1]
    found = []
    for mark in _checked(cell, len(prose.source), where):
        at = bisect_right(ends, mark.start)
        other = bisect_right(ends, mark.other[0]) if mark.other else at
        first, after = (_offset(prose, passage, at, each) for each in (mark.start, mark.end))
        first += passage.texts[at].startswith(" ", first)
        if after:
            kind, span = names.get(mark.kind, mark.kind), (first, after) if first < after else None
            found.append(Mark(kind, at, span, other if other < at else -1))
    return tuple(found)


def _offset(prose: Prose, passage: Passage, line: int, offset: int) -> int:
    """Where an offset of the text falls in a line."""
    letters = range(len(passage.texts[line]))
    return bisect_left(letters, offset, key=lambda n: passage.in_source(prose, line, (n, n + 1))[0])


def _checked(cell: str, length: int, where: str) -> Sequence[_Written]:
    shape = (
        'Write them as [{"start": 0, "end": 4, "kind": "reference"}], in characters of the text.'
    )
    try:
        marks = _CELL.validate_json(cell)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step!r}]" for step in first["loc"])
        raise CohpipeError(f"{where}: marks{place}: {first['msg']}. {shape}") from None
    for mark in (mark for mark in marks if not mark.start < mark.end <= length):
        raise CohpipeError(
            f"{where}: a mark runs from {mark.start} to {mark.end}, in a text of {length} "
            f"characters. {shape}"
        )
    return marks
