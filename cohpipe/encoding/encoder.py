"""Documents' subwords to interpolated states, each distinct window encoded once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from cohpipe.encoding.int8 import CALIBRATION
from cohpipe.encoding.packed import PackedForward
from cohpipe.encoding.padded import PaddedForward
from cohpipe.encoding.precision import can_pack, check_int8
from cohpipe.encoding.recent import Recent
from cohpipe.encoding.subwords import Ids, Tokenizer
from cohpipe.errors import CohpipeError
from cohpipe.features.windows import Range, cut_sentences, interpolate, windows
from cohpipe.hardware import side_by_side
from cohpipe.pretrained import encoder_of
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe

CPU_BATCH_SUBWORDS = 1024
GPU_BATCH_SUBWORDS = 16384
PADDING_SHARE = 0.05

Forward = Callable[[Sequence[Ids]], list[Tensor]]


@dataclass(frozen=True)
class States:
    values: Tensor  # [subwords, width], float32
    attention: NDArray[np.float32]  # [subwords], each one's attention to itself
    cut: int  # sentences that did not fit into one window


class Encoder:
    def __init__(
        self, recipe: Recipe, device: str, *, trainable: bool = False, checkpointing: bool = False
    ) -> None:
        self.recipe, self.trainable, self._checkpointing = recipe, trainable, checkpointing
        if recipe.precision == "int8":
            check_int8(recipe)
            if device != "cpu":
                log.warning("int8 runs on the processor; --set precision=bfloat16 uses the GPU.")
                device = "cpu"
        self._recent = Recent[Ids, Tensor](
            0 if trainable else recipe.remembered_windows, torch.clone
        )
        source = encoder_of(recipe)
        self.packed = device == "cpu" and not trainable and can_pack(source.settings())
        self.pads = not self.packed  # whether a batch's shorter windows cost as much as its longest
        self.tokenizer = Tokenizer(source, lowercase=recipe.lowercase)
        self.forward = forward = (
            PackedForward(recipe) if self.packed else PaddedForward(recipe, self.tokenizer, device)
        )
        self._layers = forward.layers if isinstance(forward, PaddedForward) else []
        self.width = forward.width
        limit = min(each for each in (self.tokenizer.limit, forward.positions) if each > 0)
        frame = len(self._framed(()))
        self.limit = min(limit, recipe.max_subwords) - frame  # of a window's own subwords
        self.batch_subwords = recipe.batch_subwords or (
            CPU_BATCH_SUBWORDS if device == "cpu" else GPU_BATCH_SUBWORDS
        )
        if recipe.precision == "int8":  # its first pass calibrates it
            sample = [self.tokenizer.sentence(text)[: limit - frame] for text in CALIBRATION]
            forward([self._framed(ids) for ids in sample])

    def __call__(
        self, documents: Sequence[Sequence[Ids]], forward: Forward | None = None
    ) -> Iterator[States]:
        """The states of each document, which is given as its sentences' subwords."""
        cuts = [self.windows(sentences) for sentences in documents]
        encoded = self.encode((ids for document in cuts for _, ids in document), forward)
        inner = slice(len(self.tokenizer.prefix), -len(self.tokenizer.suffix) or None)
        for sentences, document in zip(documents, cuts, strict=True):
            ranges = [window for window, _ in document]
            joined = interpolate(ranges, [encoded[ids][inner] for _, ids in document])
            attention = joined[:, -1].detach().half().float().cpu().numpy()
            yield States(joined[:, :-1], attention, cut_sentences([*map(len, sentences)], ranges))

    def encode(self, windows: Iterable[Ids], forward: Forward | None = None) -> dict[Ids, Tensor]:
        """What the encoder's forward pass, or this one, gives for each distinct window."""
        return self._recent.get(
            windows,
            lambda new: self._encode(sorted(new, key=len, reverse=True), forward or self.forward),
        )

    def top_parameters(self, layers: int) -> dict[str, Tensor]:
        """The parameters of so many layers, counted down from the highest one read."""
        if layers > len(self._layers):
            raise CohpipeError(
                f"--unfreeze {layers} is too many: {len(self._layers)} layers of "
                f"{self.recipe.encoder} can be tuned, up to the highest one read. Lower it, or "
                "read a higher layer with --layers."
            )
        return {
            f"encoder.{number}.{name}": parameter
            for number in range(len(self._layers) - layers, len(self._layers))
            for name, parameter in self._layers[number].named_parameters()
        }

    def windows(self, sentences: Sequence[Ids]) -> list[tuple[Range, Ids]]:
        """Each window's place in the document, and what the encoder reads for it."""
        ids = tuple(chain.from_iterable(sentences))
        ranges = windows([*map(len, sentences)], self.recipe.window, self.limit)
        return [((start, end), self._framed(ids[start:end])) for start, end in ranges]

    def batches(self, windows: Sequence[Ids]) -> Iterator[Sequence[Ids]]:
        """Runs of windows, sorted longest first, within the budgets of subwords and padding."""
        start = real = 0
        for end, ids in enumerate(windows):
            real += len(ids)
            spent = len(windows[start]) * (end + 1 - start) if self.pads else real
            if end > start and (spent > self.batch_subwords or real < (1 - PADDING_SHARE) * spent):
                yield windows[start:end]
                start, real = end, len(ids)
        if windows:
            yield windows[start:]

    def _encode(self, windows: Sequence[Ids], forward: Forward) -> dict[Ids, Tensor]:
        encoded: dict[Ids, Tensor] = {}
        learning = self.trainable and torch.is_grad_enabled()
        if self._checkpointing and learning:
            forward = partial(checkpoint, forward, use_reentrant=False)
        while len(encoded) < len(windows):
            batches = list(self.batches(windows[len(encoded) :]))
            results = side_by_side(forward, batches) if self.packed else map(forward, batches)
            for batch in batches:
                try:
                    encoded.update(zip(batch, next(results), strict=True))
                except torch.OutOfMemoryError:
                    if learning:  # the graph so far is the cause; the trainer handles it
                        raise
                    self._shrink(batch)
                    break
        return encoded

    def _shrink(self, batch: Sequence[Ids]) -> None:
        if len(batch) == 1:
            raise CohpipeError(
                f"The device has no memory for one window of {len(batch[0])} subwords. "
                "Use --device cpu, or a lower --set max_subwords=N."
            )
        self.batch_subwords = sum(map(len, batch)) // 2
        log.warning("Out of memory; going on with batches of %d subwords.", self.batch_subwords)

    def _framed(self, ids: Ids) -> Ids:
        return self.tokenizer.prefix + ids + self.tokenizer.suffix
