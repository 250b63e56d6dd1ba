"""The inputs that heads read: the step that stores each, its shape, its type and its scaling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

PARTS = ("order", "topic", "repetition", "fluency")  # of the ready scorer's score


@dataclass(frozen=True)
class Axis:
    """What an input has one row for, when that is not the whole document."""

    mask: str  # the name under which a batch marks its real rows
    counts: str = ""  # within sentences: the input that holds how many rows each sentence has


SENTENCE = Axis("sentence_mask")
FOCUS = Axis("focus_mask")  # one for each two adjacent sentences, and one for a lone sentence
WORD = Axis("word_mask", "word_counts")
SUBWORD = Axis("subword_mask", "subword_counts")


@dataclass(frozen=True)
class Input:
    """A field of a step's record, of shape [rows, width]."""

    step: str  # "" if the head computes it
    axis: Axis | None  # None: one row for each document
    # None: that of the encoder's states. "words": that of the word vectors. 0: no such axis.
    width: int | Literal["words"] | None
    type: Literal["float16", "float32", "int32", "int64"]  # in the cache
    # When a head sees it standardised. Counts come in units of their own, so they always are.
    scaled: Literal["always", "by protocol", "never"]
    field: str = ""  # its name in the record, if that is not its own


INPUTS = {
    "document": Input("pool", None, None, "float32", "by protocol"),
    "sentences": Input("pool", SENTENCE, None, "float16", "by protocol"),
    "foci": Input("pool", FOCUS, None, "float16", "by protocol"),
    "last_states": Input("pool", SENTENCE, None, "float16", "by protocol"),
    "edges": Input("pool", SENTENCE, 2, "int32", "never"),
    "paragraphs": Input("paragraphs", SENTENCE, 1, "int32", "never"),
    "grid": Input("pool", None, 4**2 + 4**3, "float32", "always"),
    "graph": Input("pool", None, 1, "float32", "always"),
    "length": Input("pool", None, 1, "float32", "always"),
    "parts": Input("parts", SENTENCE, len(PARTS), "float32", "always"),
    "coherence": Input("parts", None, len(PARTS) + 1, "float32", "always"),
    "words": Input("words", WORD, "words", "float16", "by protocol"),
    "word_ids": Input("words", WORD, 0, "int64", "never"),
    "word_counts": Input("words", SENTENCE, 0, "int32", "never"),
    "subwords": Input("encode", SUBWORD, None, "float16", "by protocol", field="states"),
    "subword_counts": Input("encode", SENTENCE, 0, "int32", "never", field="lengths"),
    "own_sentences": Input("", SENTENCE, 0, "float32", "always"),  # the head declares their widths
    "own_document": Input("", None, 0, "float32", "always"),
}


def steps_of(inputs: Iterable[str]) -> tuple[str, ...]:
    """The steps that store these inputs."""
    return tuple(dict.fromkeys(INPUTS[name].step for name in inputs if INPUTS[name].step))


def width_of(name: str, states: int, words: int = 0) -> int:
    """An input's width, given those of the encoder's states and of the word vectors."""
    width = INPUTS[name].width
    return states if width is None else words if width == "words" else width


def field_of(name: str) -> str:
    return INPUTS[name].field or name


def counts_of(inputs: Iterable[str]) -> tuple[str, ...]:
    """The inputs that divide these into sentences, and so must come with them."""
    axes = (INPUTS[name].axis for name in inputs)
    return tuple(dict.fromkeys(axis.counts for axis in axes if axis and axis.counts))
