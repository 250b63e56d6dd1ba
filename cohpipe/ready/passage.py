"""Which sentences of a text are judged, and which of them the encoder sees together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cohpipe.ready.wording import tidy

WINDOW_SENTENCES, WINDOW_SUBWORDS = 8, 508
BEFORE, AFTER = 2, 1  # the sentences that a window gives each judged one as context, at least


@dataclass(frozen=True)
class Passage:
    """A text without its headings, which neither continue nor break its thread."""

    places: list[int]  # each sentence's number in the text
    sentences: list[str]
    fresh: list[bool]  # whether it starts a paragraph of several sentences

    @classmethod
    def of(
        cls, sentences: Sequence[str], paragraphs: Sequence[int], kinds: Sequence[str]
    ) -> "Passage":
        """A list of lone sentences is read as one paragraph: line breaks excuse nothing."""
        places = [at for at, kind in enumerate(kinds) if kind != "heading"] or [*range(len(kinds))]
        own = [paragraphs[at] for at in places]
        sizes = Counter(own)
        fresh = [at > 0 and own[at - 1] != each and sizes[each] > 1 for at, each in enumerate(own)]
        return cls(places, [tidy(sentences[at]) for at in places], fresh)

    def only(self, kept: Sequence[int]) -> "Passage":
        """A paragraph that loses its first sentence starts with the next."""
        fresh = [any(self.fresh[last + 1 : at + 1]) for last, at in pairwise([-1, *kept])]
        return Passage([self.places[at] for at in kept], [self.sentences[at] for at in kept], fresh)


def windows(lengths: Sequence[int], limit: int) -> list[tuple[range, range]]:
    """Overlapping windows over sentences of so many subwords: (those seen, those judged).

    Each sentence is judged once. Windows are laid from the start, so an edit changes none that
    ends before it. No sentence may have more than a quarter of `limit`.
    """
    found, judged = [], 0
    while judged < len(lengths):
        start = max(judged - BEFORE, 0)
        end = min(start + WINDOW_SENTENCES, len(lengths))
        while sum(lengths[start:end]) > limit:
            end -= 1
        last = end if end == len(lengths) else end - AFTER
        found.append((range(start, end), range(judged, last)))
        judged = last
    return found
