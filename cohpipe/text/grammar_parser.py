"""The `lite` parser: TextBlob's tagger and a grammar of phrases."""

import importlib.util
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import ModuleType

from cohpipe.errors import CohpipeError
from cohpipe.text import grammar
from cohpipe.text.annotations import Parse, Split
from cohpipe.text.model_files import textblob_files
from cohpipe.text.phrases import (
    ParsedSentence,
    Phrase,
    entity_name,
    make_parse,
    spellings,
)
from cohpipe.text.prose import Prose
from cohpipe.text.words import AFTERMARK, FOOTNOTE, Span, plain_view

_AFTER_STOP = re.compile(rf"""(?<=\D[.!?])["')]?(?>(?:{AFTERMARK}|\[?{FOOTNOTE}\]?)+)\Z""")


class Tagger:
    """It looks each word up without its context."""

    def __init__(self) -> None:
        code, lexicon = textblob_files()
        self._find_tags = _run_module(code).find_tags
        lines = lexicon.read_text(encoding="utf-8").splitlines()
        entries = (line.split() for line in lines if not line.startswith(";;;"))
        self._lexicon = {entry[0]: entry[1] for entry in entries if len(entry) > 1}

    def __call__(self, words: Sequence[str]) -> list[str]:
        """Penn Treebank tags for the words of one sentence, whose quotes must be straight."""
        shouted = 2 * sum(word.isupper() for word in words) > sum(map(str.isalpha, words))
        spelled = [self._spelling(word, shouted) for word in words]
        first = next((at for at, word in enumerate(spelled) if word[0].isalnum()), 0)
        if spelled and spelled[first] != "I" and spelled[first].lower() in self._lexicon:
            spelled[first] = self._opening(spelled[first])
        tagged = self._find_tags(spelled, lexicon=self._lexicon)
        return [
            "VB" if before == "to" and tag == "NN" and self._inflects(word) else _checked(word, tag)
            for before, (word, tag) in zip(["", *spelled], tagged, strict=False)
        ]

    def _inflects(self, word: str) -> bool:
        """Whether a noun is also a verb, as in "to visit"."""
        stems = (word.removesuffix("e"), word + word[-1])
        return any(self._lexicon.get(f"{stem}ing") == "VBG" for stem in stems)

    def _spelling(self, word: str, shouted: bool) -> str:
        """Words in capitals would all be taken for nouns."""
        if word == "i":
            return "I"
        if not word.isupper() or word == "I":
            return word
        if not shouted and self._lexicon.get(word, "").startswith("NN"):  # US, not us
            return word
        known = word.lower() in self._lexicon or word.title() not in self._lexicon
        return word.lower() if known else word.title()

    def _opening(self, word: str) -> str:
        """A sentence's first capital says nothing, unless the word is known as a name."""
        return word if self._lexicon.get(word, "").startswith("NNP") else word.lower()


def _checked(word: str, tag: str) -> str:
    """The tagger takes every unknown symbol for a noun."""
    if word[0].isalpha():
        return tag.partition("|")[0]
    if word[0].isdigit():
        return "CD" if tag != "JJ" or word[-1].isdigit() else tag
    return tag if word in ("%", "$") or any(map(str.isalnum, word)) else "SYM"


def _run_module(path: Path) -> ModuleType:
    """The tagger's file needs only the standard library, whereas importing its package takes two
    seconds for NLTK and SciPy."""
    spec = importlib.util.spec_from_file_location("cohpipe_textblob_tagger", path)
    if spec is None or spec.loader is None:
        raise CohpipeError(f"Cannot load {path}. Run: pip install --force-reinstall textblob")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


tagger = cache(Tagger)  # its lexicon is read once in a process


class GrammarParser:
    """A phrase's entity is its last noun. Roles come from word order: see `grammar.role`."""

    def __init__(self) -> None:
        self._tagger = tagger()

    def __call__(self, texts: Sequence[str], splits: Sequence[Split]) -> list[Parse]:
        return [self._document(Prose(*pair)) for pair in zip(texts, splits, strict=True)]

    def _document(self, prose: Prose) -> Parse:
        view, sentences = plain_view(prose.text), prose.sentence_words()
        if prose.has_blocks:
            sentences = [_without_aftermarks(view, spans) for spans in sentences]
        return make_parse(prose, [self._parse(view, spans) for spans in sentences])

    def _parse(self, view: str, spans: Sequence[Span]) -> ParsedSentence:
        words = spellings(view, spans)
        classes = grammar.word_classes(words, self._tagger(words))
        phrases = []
        for start, end in grammar.noun_phrases(classes):
            head = classes.rfind("N", start, end)
            entity = entity_name(words[head]) if head >= 0 else ""
            span = (spans[start][0], spans[end - 1][1])
            phrases.append(Phrase(span, end - start, entity, grammar.role(classes, start, end)))
        return ParsedSentence(phrases)


def _without_aftermarks(view: str, spans: list[Span]) -> list[Span]:
    """A footnote's number, or a smiley's letter, is no noun phrase."""
    end = spans[-1][1]
    marks = _AFTER_STOP.search(view, max(spans[0][1], end - 30), end)
    return [span for span in spans if span[0] < marks.start()] if marks else spans
