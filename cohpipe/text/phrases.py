"""What both parsers share: a sentence's words in, a document's `Parse` out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohpipe.text.annotations import Parse
from cohpipe.text.prose import Prose
from cohpipe.text.words import Span

_PRONOUNS_TAGGED_AS_NOUNS = frozenset(
    {"none", "one", "ones", "others"}
    | {
        quantity + kind
        for quantity in ("any", "every", "no", "some")
        for kind in ("body", "one", "thing")
    }
)


@dataclass(frozen=True)
class Phrase:
    span: Span  # in characters of the prose
    length: int  # in words
    entity: str
    role: int


@dataclass(frozen=True)
class ParsedSentence:
    phrases: Sequence[Phrase]
    tree: str = ""
    cut: bool = False
    failed: bool = False


def entity_name(noun: str) -> str:
    name = noun.lower()
    return "" if name in _PRONOUNS_TAGGED_AS_NOUNS else name


def spellings(view: str, spans: Sequence[Span]) -> list[str]:
    """The words of a plain view, without the invisible characters inside them."""
    return [view[start:end].replace(" ", "") or "-" for start, end in spans]


def make_parse(prose: Prose, sentences: Sequence[ParsedSentence]) -> Parse:
    """Of two phrases with one span, the first is kept."""
    unique: dict[Span, Phrase] = {}
    for sentence in sentences:
        for phrase in sentence.phrases:
            unique.setdefault(phrase.span, phrase)
    phrases = [unique[span] for span in sorted(unique)]
    return Parse(
        phrases=prose.to_source(np.array([each.span for each in phrases], np.int32).reshape(-1, 2)),
        lengths=np.array([phrase.length for phrase in phrases], np.int32),
        entities=np.array([phrase.entity for phrase in phrases], np.object_),
        roles=np.array([phrase.role for phrase in phrases], np.int32),
        trees=np.array([sentence.tree for sentence in sentences], np.object_),
        cut=np.array([sentence.cut for sentence in sentences], np.bool_),
        failed=np.array([sentence.failed for sentence in sentences], np.bool_),
    )
