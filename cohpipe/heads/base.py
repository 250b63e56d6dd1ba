"""What every head is given, and what it must declare."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from cohpipe.errors import CohpipeError
from cohpipe.heads.objective import Objective
from cohpipe.heads.own_inputs import OwnInput
from cohpipe.inputs import INPUTS
from cohpipe.settings.fields import NoSettings, updated
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import WindowKind


class Batch:
    """The inputs that a head declared, padded at the end. Padding holds arbitrary finite values."""

    document: Tensor  # [batch, width], the mean of the sentence vectors
    sentences: Tensor  # [batch, sentences, width]
    last_states: Tensor  # [batch, sentences, width], each sentence's last subword
    edges: Tensor  # [batch, sentences, 2], earlier sentences in the segment tree, or -1
    paragraphs: Tensor  # [batch, sentences, 1], each sentence's paragraph, from 0
    sentence_mask: Tensor  # [batch, sentences], comes with any of the four above
    foci: Tensor  # [batch, foci, width]
    focus_mask: Tensor  # [batch, foci], comes with foci
    grid: Tensor  # [batch, 80], shares of role transitions
    graph: Tensor  # [batch, 1], the entity graph's mean out-degree
    length: Tensor  # [batch, 1], log(1 + words in distinct sentences)
    parts: Tensor  # [batch, sentences, 4], the ready scorer's order, topic, repetition, fluency
    coherence: Tensor  # [batch, 5], those parts for the whole text, then its score
    words: Tensor  # [batch, words, word_width], one sentence after another
    word_ids: Tensor  # [batch, words], a hash of each lower-cased word
    word_mask: Tensor  # [batch, words], comes with either of the two above
    word_counts: Tensor  # [batch, sentences], 0 in padding; comes with them, as does sentence_mask
    subwords: Tensor  # [batch, subwords, width], the encoder's states
    subword_mask: Tensor  # [batch, subwords], comes with subwords
    subword_counts: Tensor  # [batch, sentences], as word_counts
    own_sentences: Tensor  # [batch, sentences, its width], comes with sentence_mask
    own_document: Tensor  # [batch, its width]

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        vars(self).update(tensors)

    def __getattr__(self, name: str) -> Tensor:
        if name not in INPUTS and name not in Batch.__annotations__:
            raise AttributeError(name)
        raise CohpipeError(
            f"The head reads batch.{name} without declaring it. Add to its `inputs`."
        )


class Head(nn.Module):
    """Maps a `Batch` to [batch, outputs]. A document's row must not depend on any other row."""

    inputs: ClassVar[tuple[str, ...]] = ()  # the cached inputs that `forward` reads
    window: ClassVar[WindowKind | None] = None  # the window to take when the user names none
    start: ClassVar[str] = "document"  # the input of the linear start, if the protocol has one
    start_extras: ClassVar[tuple[str, ...]] = ()  # more inputs for it, of a few columns each
    stackable: ClassVar[bool] = True  # false if shapes depend on values, or for recurrent layers
    longest: ClassVar[float] = math.inf  # sentences in a text, and words in a sentence
    own_sentences: ClassVar[OwnInput | None] = None  # how to compute the inputs of these names
    own_document: ClassVar[OwnInput | None] = None

    # A dataclass of the head's own settings, each with a default. `settings` holds their values.
    Settings: ClassVar[type[Any]] = NoSettings
    order_setting: ClassVar[str] = ""  # the one under which the head takes classes as ordered
    # For a shipped protocol's name, the settings that this head takes under it.
    protocol_defaults: ClassVar[Mapping[str, Mapping[str, object]]] = {}

    def __init__(self, width: int, outputs: int, protocol: Protocol) -> None:
        """`width` is that of the encoder's states. A head that reads `words` also takes the
        keyword `word_width`."""
        super().__init__()
        # How the outputs divide among traits: one is a score, and more are one trait's classes.
        self.traits: tuple[int, ...] = (outputs,)
        self.unordered: tuple[int, ...] = ()  # the traits that `order_setting` must not apply to
        if self.Settings is not NoSettings:
            self.settings = updated(self.Settings(), protocol.head_settings, type(self).__name__)

    def see_training(self, batches: Iterable[Batch]) -> None:
        """Called before a model's first step, with its fold's training documents and no others.

        Keep what is found in buffers of a fixed size, so that it is stored with the weights.
        """

    def training_loss(self, batch: Batch, objective: Objective) -> Tensor:
        """Each row's loss, [batch]. Validation and prediction use `forward` alone."""
        return objective(self(batch))
