"""One sentence's words, with the classes of `grammar.py`."""

from dataclasses import dataclass
from functools import lru_cache

from cohpipe.text.grammar import word_classes
from cohpipe.text.grammar_parser import tagger
from cohpipe.text.words import Span, find_words, plain_view


@dataclass(frozen=True, slots=True)
class Tagged:
    words: list[str]
    spans: list[Span]
    tags: list[str]  # of the Penn Treebank
    classes: str  # a letter for each word


@lru_cache(maxsize=4096)
def tagged(sentence: str) -> Tagged:
    view = plain_view(sentence)
    spans = find_words(view, 0, len(view))
    words = [view[start:end] for start, end in spans]
    tags = tagger()(words)
    return Tagged(words, spans, tags, word_classes(words, tags))
