"""The `lite` parser: TextBlob's tagger and a grammar of base noun phrases."""

from collections.abc import Sequence

from cohpipe.preprocessing.annotations import Parse, Split
from cohpipe.preprocessing.language import grammar
from cohpipe.preprocessing.language.characters import Span, plain_view
from cohpipe.preprocessing.language.phrases import (
    ParsedSentence,
    Phrase,
    entity_name,
    make_parse,
    sentence_words,
    spellings,
)
from cohpipe.preprocessing.language.tagger import Tagger


class GrammarParser:
    """A phrase's entity is its last noun. Roles come from word order: see `grammar.role`."""

    def __init__(self) -> None:
        self._tagger = Tagger()

    def __call__(self, texts: Sequence[str], splits: Sequence[Split]) -> list[Parse]:
        return [
            make_parse([self._parse(view, spans) for spans in sentence_words(split)])
            for view, split in zip(map(plain_view, texts), splits, strict=True)
        ]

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
