"""The `lite` splitter: sentencex, on one paragraph at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import sentencex

from cohpipe.preprocessing.annotations import Split
from cohpipe.preprocessing.language.characters import paragraphs, plain_view
from cohpipe.preprocessing.language.pieces import make_split
from cohpipe.preprocessing.language.words import find_words, word_view

# sentencex never ends a sentence between paired marks, so a stray one merges sentences and a long
# quotation becomes one. It is shown only apostrophes and short, closed brackets.
_PAIRED = re.compile(
    r"""(?P<kept>\([^()]{0,200}+\)|\[[^][]{0,200}+\]|(?<=\w)'(?=\w))"""
    r"""|[]["'(){}<>*_‹›\u3008-\u3011\u3014-\u301f（）]"""
)
_SPACED_STOP = re.compile(r"(?<=[^ .!?])( ++)([.!?])(?![.!?\d])(?! \.)")  # "the end . Next"
_CLOSERS = re.compile(r"""(?:[]"')}*_.!?]|\[\d[\d,– -]{0,20}\]| ?\[(?:…|\.\.\.)\])*+""")
_MISSED_END = re.compile(
    r"""
    \b(?:art|con|fed|ill|may|me|miss|ok)\.(?=\ ++[^\W\d]|[A-Z][a-z])  # words, not abbreviations
    | \b(?:no|etc)\.(?=\ ++[A-Z])
    | (?<=\w)[!?][.!?]++(?=\ ++\w)                                      # really?! yes
    | [.!?]["']?\)(?=\ ++["']?[A-Z])                                   # (An aside.) Next
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(  # those that sentencex lacks
    r"\b(Assoc|Asst|Dept|Univ|approx|(?:eds?|esp|excl|incl|misc|resp|viz)(?=\. [^A-Z]))\."
)
_LETTER = re.compile(r"\w")
_LIST_NUMBER = re.compile(r" *\(?(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)]+ *")


def _masked(paragraph: str) -> str:
    unpaired = _PAIRED.sub(lambda match: match["kept"] or " ", paragraph)
    return _SPACED_STOP.sub(r"\2\1", _ABBREVIATION.sub(r"\1 ", unpaired))


def _proposed_ends(paragraph: str) -> Iterator[int]:
    masked = _masked(paragraph)
    for before, after in pairwise(sentencex.get_sentence_boundaries("en", masked)):
        start, following = before["start_index"], after["start_index"]
        end = start + len(masked[start:following].rstrip(" "))
        gap = paragraph[end:following]
        yield end + max(gap.rfind(stop) for stop in ".!?") + 1  # past a stop that was moved
    yield from (match.end() for match in _MISSED_END.finditer(masked))


def _ends(paragraph: str) -> Iterator[int]:
    """Where sentences end, after their closing quotes, brackets and footnote marks."""
    closed = 0
    for end in sorted(_proposed_ends(paragraph)):
        if end <= closed:
            continue
        closers = _CLOSERS.match(paragraph, end)
        closed = closers.end() if closers else end
        following = paragraph[closed : closed + 20].lstrip(" \"'([")[:1]
        quoted = paragraph[closed - 1] in "\"')]" and paragraph[end - 1] != "."  # "Why?" she asked
        runs_on = following.islower() and (quoted or paragraph.endswith("...", 0, end))
        if following not in (",", ";", ":") and not runs_on:
            yield closed


def _starts(paragraph: str) -> list[int]:
    """Sentence starts. A list number or bare punctuation is no sentence of its own."""
    starts = [0]
    places = [0, *_ends(paragraph), len(paragraph)]
    waiting = True  # the sentence so far has no word
    for start, end in pairwise(places):
        has_letter = _LETTER.search(paragraph, start, end) is not None
        if has_letter and not waiting:
            starts.append(start)
        if has_letter:
            waiting = _LIST_NUMBER.fullmatch(paragraph, start, end) is not None
    return starts


@dataclass(frozen=True)
class RuleSplitter:
    max_words: int

    def __call__(self, texts: Sequence[str]) -> list[Split]:
        return [self._split(text) for text in texts]

    def _split(self, text: str) -> Split:
        view = plain_view(text)
        letters = word_view(text, view)
        sentences = [
            find_words(letters, start + first, start + last)
            for start, end in paragraphs(text, view)
            for first, last in pairwise([*_starts(view[start:end]), end - start])
        ]
        return make_split(text, filter(None, sentences), self.max_words)
