"""The inputs that heads read: the step that stores each, its shape, its type and its scaling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Axis:
    """What an input has one row for, when that is not the whole document."""

    mask: str  # the name under which a batch marks its real rows


SENTENCE = Axis("sentence_mask")
FOCUS = Axis("focus_mask")  # one for each two adjacent sentences, and one for a lone sentence


@dataclass(frozen=True)
class Input:
    """A field of a step's record, of shape [rows, width]."""

    step: str
    axis: Axis | None  # None: one row for each document
    width: int | None  # None: that of the encoder's states
    type: Literal["float16", "float32", "int32"]  # in the cache
    # When a head sees it standardised. Counts come in units of their own, so they always are.
    scaled: Literal["always", "by protocol", "never"]


INPUTS = {
    "document": Input("pool", None, None, "float32", "by protocol"),
    "sentences": Input("pool", SENTENCE, None, "float16", "by protocol"),
    "foci": Input("pool", FOCUS, None, "float16", "by protocol"),
    "last_states": Input("pool", SENTENCE, None, "float16", "by protocol"),
    "edges": Input("pool", SENTENCE, 2, "int32", "never"),
    "grid": Input("pool", None, 4**2 + 4**3, "float32", "always"),
    "graph": Input("pool", None, 1, "float32", "always"),
    "length": Input("pool", None, 1, "float32", "always"),
}


def steps_of(inputs: Iterable[str]) -> tuple[str, ...]:
    """The steps that store these inputs."""
    return tuple(dict.fromkeys(INPUTS[name].step for name in inputs))
