"""The `lite` parser: TextBlob's tagger and a grammar of base noun phrases."""

import re
from collections.abc import Sequence

from cohpipe.preprocessing.annotations import Parse, Split
from cohpipe.preprocessing.language import grammar
from cohpipe.preprocessing.language.characters import Span, plain_view
from cohpipe.preprocessing.language.phrases import (
    ParsedSentence,
    Phrase,
    entity_name,
    make_parse,
    spellings,
)
from cohpipe.preprocessing.language.prose import Prose
from cohpipe.preprocessing.language.tagger import Tagger
from cohpipe.preprocessing.language.words import AFTERMARK, FOOTNOTE

_AFTER_STOP = re.compile(rf"""(?<=\D[.!?])["')]?(?:{AFTERMARK}|\[?{FOOTNOTE}\]?)++\Z""")


class GrammarParser:
    """A phrase's entity is its last noun. Roles come from word order: see `grammar.role`."""

    def __init__(self) -> None:
        self._tagger = Tagger()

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
