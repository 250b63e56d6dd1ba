"""Pretrained models beside the encoder. Each reads only the few suspects that a kind asks about."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.recent import Recent
from cohpipe.encoding.subwords import Ids
from cohpipe.hardware import side_by_side
from cohpipe.pretrained import Pretrained
from cohpipe.ready.models.evidence import Floats
from cohpipe.settings.recipe import Recipe

MOST_SUBWORDS = 100  # on either side of what is asked about
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


class FurtherModel:
    """Its files are fetched at once, so that none is found missing in the middle of a corpus. It
    is loaded at the first question."""

    source: ClassVar[Pretrained]

    def __init__(self, recipe: Recipe, device: str) -> None:
        for name in _FILES:
            self.source.file(name, lambda path: path)
        self._recipe = Recipe(
            encoder=self.source.name, revision=self.source.revision, precision=recipe.precision
        )
        self._device = device
        self._recent = Recent[tuple[Ids, int], Tensor](recipe.remembered_windows, torch.clone)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._recipe, self._device)

    @cached_property
    def _stored(self) -> dict[str, Tensor]:
        return self.source.file("model.safetensors", load_file)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self._stored[f"{name}.weight"], self._stored[f"{name}.bias"])

    def _states(self, asked: Sequence[tuple[Ids, int]]) -> list[Tensor]:
        """For each window, its last layer's state at one place."""
        found = self._recent.get(asked, self._encode)
        return [found[each] for each in asked]

    def _encode(self, asked: list[tuple[Ids, int]]) -> dict[tuple[Ids, int], Tensor]:
        encoder, asked = self._encoder, sorted(asked, key=lambda each: -len(each[0]))
        waiting = iter(asked)
        batches = [list(islice(waiting, len(b))) for b in encoder.batches([w for w, _ in asked])]

        @torch.no_grad()
        def read(batch: list[tuple[Ids, int]]) -> list[Tensor]:
            states = encoder.forward([ids for ids, _ in batch])
            return [
                s[at, :-1].float().cpu().clone() for s, (_, at) in zip(states, batch, strict=True)
            ]

        states = chain.from_iterable((side_by_side if encoder.packed else map)(read, batches))
        return dict(zip(asked, states, strict=True))


class Entailment(FurtherModel):
    """Whether a second sentence follows from a first (Apache-2.0; trained on SNLI and MultiNLI)."""

    source = Pretrained(
        "cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"
    )

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """[pairs, 3]: the log-chances of contradiction, entailment and neither."""
        tokenizer = self._encoder.tokenizer
        start, end = tokenizer.prefix, tokenizer.suffix
        cut = ([tokenizer.sentence(text)[:MOST_SUBWORDS] for text in pair] for pair in pairs)
        states = self._states([(start + a + end + end + b + end, 0) for a, b in cut])
        hidden = (self._linear("classifier.dense", state).tanh() for state in states)
        return np.stack([self._linear("classifier.out_proj", h).log_softmax(0) for h in hidden])


class Cloze(FurtherModel):
    """Which word fills a gap, by all of RoBERTa's layers and the head of its pretraining."""

    source = Pretrained("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
    _MASK = 50264

    def __call__(self, gaps: Sequence[tuple[str, str]], groups: Sequence[Sequence[str]]) -> Floats:
        """[gaps, groups]: the log-share of each group of words, among all these words. A gap is
        given as the text before it and the text after it."""
        tokenizer, stored = self._encoder.tokenizer, self._stored
        asked = []
        for before, after in gaps:
            left = (
                tokenizer.prefix
                + (tokenizer.sentence(before.strip()) if before else ())[-MOST_SUBWORDS:]
            )
            right = tokenizer.sentence(f"a{after}")[1 : MOST_SUBWORDS + 1]
            asked.append(((*left, self._MASK, *right, *tokenizer.suffix), len(left)))
        spelt = ([tokenizer.sentence(s) for w in group for s in (w, w.title())] for group in groups)
        ids = [[each[0] for each in group if len(each) == 1] for group in spelt]
        rows = list(chain.from_iterable(ids))
        words, bias = (
            stored["roberta.embeddings.word_embeddings.weight"][rows],
            stored["lm_head.bias"][rows],
        )
        norm = stored["lm_head.layer_norm.weight"], stored["lm_head.layer_norm.bias"]
        found = []
        for state in self._states(asked):
            hidden = F.layer_norm(F.gelu(self._linear("lm_head.dense", state)), state.shape, *norm)
            shares = F.linear(hidden, words, bias).log_softmax(0).split([*map(len, ids)])
            found.append([float(each.logsumexp(0)) for each in shares])
        return np.array(found, np.float32)


FURTHER_MODELS: dict[str, type[FurtherModel]] = {"entailment": Entailment, "cloze": Cloze}
