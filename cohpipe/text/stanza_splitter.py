"""The papers' splitter: Stanza's neural tokenizer."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import stanza

from cohpipe.errors import CohpipeError
from cohpipe.text.words import Span, plain_view, token_words, trimmed, word_view

# Stanza takes time in the square of a word's length and of a paragraph's. So it is shown only the
# end of a very long word, and a very long paragraph in portions.
PORTION_CHARACTERS = 10_000
_LONG_WORD = re.compile(r"(?<![^ ])[^ ]{500,}")
_UP_TO_SURE_END = re.compile(r".*[a-z]{4}[.!?] (?=[A-Z])")


@dataclass(frozen=True)
class _Portion:
    start: int
    text: str
    ends_sentence: bool


class StanzaSplitter:
    def __init__(self, files: Sequence[Path], device: str) -> None:
        """`files` are the tokenizer and, if it reads one, its character model."""
        options = ("tokenize_model_path", "tokenize_forward_charlm_path")
        paths = dict(zip(options, map(str, files), strict=False))
        # With an empty resource list Stanza loads exactly the files that the cache key hashes.
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "resources.json").write_text("{}")
            try:
                self._pipeline = stanza.Pipeline(
                    "en",
                    dir=folder,
                    processors="tokenize",
                    download_method=None,
                    device=device,
                    logging_level="CRITICAL",
                    **paths,
                )
            except Exception as error:  # a damaged checkpoint can raise nearly anything
                raise CohpipeError(
                    f"Cannot load {files[0]} as a Stanza tokenizer on {device} "
                    f"({type(error).__name__}). If it is damaged, delete it and download it again; "
                    "if it needs a character model, give its whole resources folder instead."
                ) from error

    def __call__(self, text: str, stretches: Sequence[Span], mend: bool) -> list[list[Span]]:
        """A batch holds one document's paragraphs: Stanza pads and windows by the longest member,
        and a cached split must not depend on other documents."""
        view = plain_view(text)
        letters = word_view(text, view)
        portions = [portion for span in stretches for portion in _portions(letters, *span)]
        results = (
            self._pipeline.bulk_process([portion.text for portion in portions]) if portions else []
        )
        sentences: list[list[Span]] = [[]]
        done = 0
        for portion, result in zip(portions, results, strict=True):
            for end, ends_sentence in _token_ends(portion, result):
                words = (trimmed(view, *span) for span in token_words(letters, done, end))
                sentences[-1] += filter(None, words)
                done = end
                if ends_sentence:
                    sentences.append([])
        return sentences


def _portions(letters: str, start: int, end: int) -> Iterator[_Portion]:
    """A paragraph, cut at sure sentence ends, else at spaces that the sentence runs across."""
    shown = _LONG_WORD.sub(lambda word: word[0][-20:].rjust(len(word[0])), letters[start:end])
    at = 0
    while len(shown) - at > PORTION_CHARACTERS:
        window = shown[at : at + PORTION_CHARACTERS]
        sure = _UP_TO_SURE_END.match(window)
        size = sure.end() if sure else window.rfind(" ") + 1 or PORTION_CHARACTERS
        if part := window[:size].rstrip(" "):
            yield _Portion(start + at, part, sure is not None)
        at += size
    yield _Portion(start + at, shown[at:], True)


def _token_ends(portion: _Portion, result: Any) -> Iterator[tuple[int, bool]]:
    """Where each token ends, and whether a sentence ends there. Nothing else is read, so that no
    character is lost: an over-long token's text is <UNK>, and expanded words may lack offsets."""
    for sentence in result.sentences:
        for token in sentence.tokens:
            inner_end = token is sentence.tokens[-1] and sentence is not result.sentences[-1]
            yield portion.start + token.end_char, inner_end
    yield portion.start + len(portion.text), portion.ends_sentence
