"""Documents' subwords to interpolated states, each distinct window encoded once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from cohpipe.errors import CohpipeError
from cohpipe.features.windows import Range, cut_sentences, interpolate, windows
from cohpipe.preprocessing.encoding import pretrained
from cohpipe.preprocessing.encoding.int8 import CALIBRATION
from cohpipe.preprocessing.encoding.packed import PackedForward, can_pack
from cohpipe.preprocessing.encoding.padded import PaddedForward, drop_layers_above, layer_stack
from cohpipe.preprocessing.encoding.subwords import Ids, Tokenizer
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe

CPU_BATCH_SUBWORDS = 1024
GPU_BATCH_SUBWORDS = 16384
PADDING_SHARE = 0.05


@dataclass(frozen=True)
class States:
    values: Tensor  # [subwords, width], float32
    attention: NDArray[np.float32]  # [subwords], each one's attention to itself
    cut: int  # sentences that did not fit into one window


class Encoder:
    def __init__(
        self, recipe: Recipe, device: str, *, trainable: bool = False, checkpointing: bool = False
    ) -> None:
        self.recipe, self._trainable, self._checkpointing = recipe, trainable, checkpointing
        self.tokenizer = Tokenizer(pretrained.load_tokenizer(recipe), lowercase=recipe.lowercase)
        model = pretrained.load_model(recipe)
        layers = recipe.layers or (model.config.num_hidden_layers,)
        self.width: int = model.config.hidden_size * len(layers)
        self.limit = self._limit(model)
        self.batch_subwords = recipe.batch_subwords or (
            CPU_BATCH_SUBWORDS if device == "cpu" else GPU_BATCH_SUBWORDS
        )
        self.packed = not trainable and can_pack(model.config, device)
        self._layers: list[torch.nn.Module] = []  # up to the highest one read, for fine-tuning
        self.forward: PackedForward | PaddedForward
        if self.packed:
            self.forward = PackedForward(model, layers, recipe.precision)
            if recipe.precision == "int8":
                self.forward([self._calibration(text) for text in CALIBRATION])
            return
        if (stack := layer_stack(model)) is not None:
            drop_layers_above(model, stack, layers[-1], self._framed((5, 6, 7)))
            self._layers = list(stack[: layers[-1]])
        self.forward = PaddedForward(model.to(device), layers, self.tokenizer.pad, recipe.precision)

    def __call__(self, documents: Sequence[Sequence[Ids]]) -> Iterator[States]:
        """The states of each document, which is given as its sentences' subwords."""
        cuts = [self.windows(sentences) for sentences in documents]
        distinct = dict.fromkeys(ids for document in cuts for _, ids in document)
        encoded = self._encode(sorted(distinct, key=len, reverse=True))
        inner = slice(len(self.tokenizer.prefix), -len(self.tokenizer.suffix) or None)
        for sentences, document in zip(documents, cuts, strict=True):
            ranges = [window for window, _ in document]
            joined = interpolate(ranges, [encoded[ids][inner] for _, ids in document])
            attention = joined[:, -1].detach().half().float().cpu().numpy()
            yield States(joined[:, :-1], attention, cut_sentences([*map(len, sentences)], ranges))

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

    def next_batch(self, windows: Sequence[Ids], start: int) -> Sequence[Ids]:
        """As many windows, sorted longest first, as the budgets of subwords and padding allow."""
        longest = real = len(windows[start])
        for end in range(start + 1, len(windows)):
            real += len(windows[end])
            spent = real if self.packed else longest * (end + 1 - start)
            if spent > self.batch_subwords or spent - real > PADDING_SHARE * spent:
                return windows[start:end]
        return windows[start:]

    def _encode(self, windows: Sequence[Ids]) -> dict[Ids, Tensor]:
        encoded: dict[Ids, Tensor] = {}
        learning = self._trainable and torch.is_grad_enabled()
        while len(encoded) < len(windows):
            batch = self.next_batch(windows, len(encoded))
            try:
                if self._checkpointing and learning:
                    states = checkpoint(self.forward, batch, use_reentrant=False)
                else:
                    states = self.forward(batch)
            except torch.OutOfMemoryError:
                if learning:  # the graph so far is the cause; the trainer handles it
                    raise
                self._shrink(batch)
            else:
                encoded.update(zip(batch, states, strict=True))
        return encoded

    def _shrink(self, batch: Sequence[Ids]) -> None:
        if len(batch) == 1:
            raise CohpipeError(
                f"The device has no memory for one window of {len(batch[0])} subwords. "
                "Use --device cpu, or a lower --set max_subwords=N."
            )
        self.batch_subwords = sum(map(len, batch)) // 2
        log.warning("Out of memory; going on with batches of %d subwords.", self.batch_subwords)

    def _calibration(self, text: str) -> Ids:
        [ids] = self.tokenizer(text, np.array([[0, len(text)]], dtype=np.int32)).sentences
        return self._framed(ids[: self.limit])

    def _framed(self, ids: Ids) -> Ids:
        return self.tokenizer.prefix + ids + self.tokenizer.suffix

    def _limit(self, model: Any) -> int:
        """The most subwords of text in one window."""
        positions = getattr(model.config, "max_position_embeddings", -1)
        reserved = getattr(getattr(model, "embeddings", None), "padding_idx", None)
        if reserved is not None:  # RoBERTa counts positions from after its padding id
            positions -= reserved + 1
        limits = [self.recipe.max_subwords, self.tokenizer.limit, positions]
        return min(limit for limit in limits if limit > 0) - len(self._framed(()))
