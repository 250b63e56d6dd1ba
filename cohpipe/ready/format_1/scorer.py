"""One network with an output for each fault, and repeats found by their words alone."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.ready.calibration import chances
from cohpipe.ready.format_1.persons import nobody_yet
from cohpipe.ready.format_1.records import KIND_NAMES, stored
from cohpipe.ready.models.evidence import Floats
from cohpipe.ready.models.layout import Excerpt
from cohpipe.ready.models.overlap import Index, new_pronouns, plain_words, triples
from cohpipe.ready.models.windows import WIDTH, WindowReader
from cohpipe.ready.passage import WINDOW_SUBWORDS, Passage, windows
from cohpipe.ready.scorer import checked
from cohpipe.ready.suspecting import encoded_window
from cohpipe.ready.verdict import Verdict
from cohpipe.ready.weights import Weights
from cohpipe.seeding import own_generator
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose
from cohpipe.text.stems import stems

WINDOW_SENTENCES, OUTPUTS = 8, 7
COPY = 0.99  # from this chance on, the text is read without the sentence
OPENING = 0.2  # of a fault, for a first sentence that seems to open nothing


class Format1Scorer:
    def __init__(self, weights: Weights) -> None:
        self._arrays = weights.arrays
        with own_generator():
            self._network = WindowReader(weights.fitted.features, WIDTH + 1)
            self._slip = self._network.slip = nn.Linear(WIDTH, 1)
            self._out = self._network.out = nn.Linear(WIDTH, OUTPUTS)
        state = {name: torch.tensor(weights.arrays[name]) for name in self._network.state_dict()}
        self._network.eval().requires_grad_(False).load_state_dict(state)

    def records(
        self, proses: Sequence[Prose], passages: Sequence[Passage], encoder: Encoder
    ) -> Iterator[tuple[Verdict, Record]]:
        for prose, passage in zip(proses, passages, strict=True):
            verdict = self._verdict(passage, encoder)
            yield verdict, stored(verdict, passage, len(prose.sentences))

    def _verdict(self, passage: Passage, encoder: Encoder) -> Verdict:
        verdict, lines = Verdict.blank(KIND_NAMES, len(passage.lines)), self._arrays["lines"]
        likeness, verdict.others[:, 0] = _echoes(passage.texts)
        verdict.chances[1:, 0] = chances(np.c_[likeness @ self._arrays["echo_weights"]], lines[0])[
            1:
        ]
        kept = np.flatnonzero(~(verdict.chances[:, 0] >= COPY)).tolist()
        texts, paragraphs = [passage.texts[at] for at in kept], passage.paragraphs
        starts = [paragraphs[at] > paragraphs[last] for last, at in pairwise([0, *kept])]
        misplaced, stray, dangling, garbled = self._outputs(texts, starts, encoder).T[:4]
        signs = np.c_[dangling, np.array(nobody_yet(texts), np.float32)]
        logits = garbled, signs @ self._arrays["reference_weights"], stray, misplaced, misplaced
        found = np.stack([chances(np.c_[x], w) for x, w in zip(logits, lines[1:], strict=True)], 1)
        found[[not each for each in new_pronouns(texts)], 1] = np.nan
        found[0, 3] = OPENING * found[0, 4]
        if len(texts) == 1:
            found[:, 1:] = np.nan
        verdict.chances[kept, 1:] = found[:, :4]
        verdict.faulty[:] = verdict.chances > self._arrays["thresholds"]
        verdict.faulty[0, 4] = False
        for at, end in pairwise([*np.flatnonzero(starts).tolist(), len(texts)]):
            if stems(texts[at]) & stems(" ".join(texts[at + 1 : min(at + 3, end)])):
                verdict.faulty[kept[at], 3] = False  # a new paragraph that keeps its subject
        return verdict

    def _outputs(self, texts: Sequence[str], starts: Sequence[bool], encoder: Encoder) -> Floats:
        """[sentences, outputs]. A sentence too long to be seen with three others is read in
        pieces, whose outputs are averaged."""
        limit, pieces, counts = min(encoder.limit, WINDOW_SUBWORDS), [], []
        for text, first in zip(texts, starts, strict=True):
            ids = encoder.tokenizer.sentence(text)
            counts.append(count := -(-len(ids) // (limit // 4)))
            for at, after in pairwise(range(count + 1)):
                own = ids[len(ids) * at // count : len(ids) * after // count]
                words = text[len(text) * at // count : len(text) * after // count]
                pieces.append((own, words, first and not at))
        laid = windows([len(ids) for ids, _, _ in pieces], limit, WINDOW_SENTENCES)
        excerpts = [Excerpt(*zip(*pieces[s.start : s.stop], strict=True)) for s, _ in laid]
        rows = np.zeros((len(pieces), OUTPUTS), np.float32)
        for at, features in in_context(encoder, [each.ids for each in excerpts]):
            window = encoded_window(
                excerpts[at], checked(features, len(self._network.mean), encoder)
            )
            x, (seen, judged) = self._network.subwords([window]), laid[at]
            outputs = self._out(self._network.lines(torch.cat([x, self._slip(x)], dim=1), [window]))
            rows[judged] = outputs[judged.start - seen.start :][: len(judged)].numpy()
        sums = np.add.reduceat(rows, np.cumsum([0, *counts[:-1]]))
        return np.asarray(sums / np.c_[counts], np.float32)


def _echoes(sentences: Sequence[str]) -> tuple[Floats, NDArray[np.int32]]:
    """How much each sentence has in common with the earlier one most like it, and which that is
    (-1: none). The columns are the shares of its word triples and of its content words, the
    logarithm of the number of such triples, and whether it has the very same words."""
    runs, content, first_with = Index(), Index(), dict[tuple[str, ...], int]()
    rows, others = [], []
    for at, sentence in enumerate(sentences):
        words, own = plain_words(sentence), stems(sentence)
        own_runs = triples(words)
        by_runs, by_stems = runs.add(at, own_runs), content.add(at, own)
        shares = {
            other: (by_runs[other] / (len(own_runs) + 1), by_stems[other] / (len(own) + 1))
            for other in sorted(by_runs.keys() | by_stems.keys())
        }
        best = max(shares, key=lambda other: sum(shares[other]), default=-1)
        twin = first_with.setdefault(words, at) if words else at
        rows.append([*shares.get(best, (0, 0)), math.log1p(by_runs[best]), twin != at])
        others.append(best if twin == at else twin)
    return np.array(rows, np.float32), np.array(others, np.int32)
