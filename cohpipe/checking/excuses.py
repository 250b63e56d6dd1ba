"""What the whole document shows to be no fault, though it seemed one within its piece."""

from functools import cached_property

from cohpipe.checking.judge import Finding
from cohpipe.text.prose import Prose
from cohpipe.text.stems import WORD, is_content, stem
from cohpipe.text.words import Span


class Excuses:
    def __init__(self, prose: Prose) -> None:
        self._prose = prose

    def cover(self, finding: Finding, span: Span) -> bool:
        """`span` is where its words are in the document's text."""
        start = span[0]
        if finding.kind.name == "unintroduced":
            own = [
                stem(word) for word in WORD.findall(self._prose.quote(*span)) if is_content(word)
            ]
            return any(self._first_use.get(each, start) < start for each in own)
        return False

    @cached_property
    def _first_use(self) -> dict[str, int]:
        first: dict[str, int] = {}
        for word in WORD.finditer(self._prose.source):
            first.setdefault(stem(word[0]), word.start())
        return first
