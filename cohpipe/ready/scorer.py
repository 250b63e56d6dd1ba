"""The ready scorer at work: an encoder, the network that reads it, and the further models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.recent import Recent
from cohpipe.errors import CohpipeError
from cohpipe.ready.copies import copies_in, with_copies, without
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.judging import verdicts
from cohpipe.ready.links import link_record
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.models.further import FURTHER_MODELS
from cohpipe.ready.models.layout import Excerpt, lay_out
from cohpipe.ready.models.network import Network
from cohpipe.ready.moves import proposed_move
from cohpipe.ready.passage import Passage
from cohpipe.ready.suspecting import encoded_window, standard_states, suspected
from cohpipe.ready.verdict import Verdict
from cohpipe.ready.weights import Weights
from cohpipe.seeding import own_generator
from cohpipe.settings.recipe import Recipe
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose


@dataclass(frozen=True)
class _Read:
    """What the network made of one window."""

    subwords: Tensor
    lines: Tensor
    states: NDArray[np.float16]


class ReadyScorer:
    def __init__(self, weights: Weights, recipe: Recipe, device: str) -> None:
        self._calibrations = weights.kinds
        kinds = [FAULT_KINDS[name] for name in weights.kinds]
        with own_generator():
            self._network = Network(weights.fitted.features, kinds).eval().requires_grad_(False)
        try:
            self._network.load_state_dict({k: torch.tensor(v) for k, v in weights.arrays.items()})
        except RuntimeError as error:
            raise CohpipeError(
                f"The scorer {recipe.scorer} was fitted for kinds of fault that read other signs "
                "than these do. Use the cohpipe that made it, or fit the scorer again."
            ) from error
        self._further = {n: FURTHER_MODELS[n](recipe, device) for n in weights.further_models}
        self._recent = Recent[Excerpt, _Read](recipe.remembered_windows, lambda read: read)

    def records(
        self, proses: Sequence[Prose], passages: Sequence[Passage], encoder: Encoder
    ) -> Iterator[tuple[Verdict, Record]]:
        """Each text's verdict, and what the cache keeps of it."""
        for prose, (verdict, evidence) in zip(proses, self(passages, encoder), strict=True):
            yield verdict, {**verdict.record, **link_record(prose, evidence)}

    def __call__(
        self, passages: Sequence[Passage], encoder: Encoder
    ) -> list[tuple[Verdict, Evidence]]:
        """The evidence lacks the lines that are copies."""
        copies = [copies_in(each) if "repeat" in self._calibrations else [] for each in passages]
        judged = self._with_moves([*map(without, passages, copies)], encoder)
        return [
            (with_copies(verdict, passage, own), evidence)
            for passage, own, (verdict, evidence) in zip(passages, copies, judged, strict=True)
        ]

    def _with_moves(
        self, passages: Sequence[Passage], encoder: Encoder
    ) -> list[tuple[Verdict, Evidence]]:
        """A line out of order is told where to go only if the text is better with it there."""
        read: dict[Excerpt, _Read] = {}
        judged = self._judge(passages, encoder, read)
        moves = [(v, move) for v, e in judged if (move := proposed_move(v, e.passage))]
        moved = self._judge([passage for _, (_, passage) in moves], encoder, read)
        for (verdict, (line, _)), (then, _) in zip(moves, moved, strict=True):
            better = (then.score or 0) > (verdict.score or 0)
            if better and not then.faulty[line - 1 : line + 2].any():
                verdict.others[line, verdict.kinds.index("order")] = line - 1
        return judged

    def _judge(
        self, passages: Sequence[Passage], encoder: Encoder, read: dict[Excerpt, _Read]
    ) -> list[tuple[Verdict, Evidence]]:
        layouts = [lay_out(passage, encoder) for passage in passages]
        wanted = [each for layout in layouts for each in layout.excerpts if each not in read]
        read |= self._recent.get(wanted, partial(self._read, encoder))
        evidence, found = [], []
        for passage, layout in zip(passages, layouts, strict=True):
            own = [read[each] for each in layout.excerpts]
            states = np.concatenate([each.states for each in own])[layout.subwords]
            subwords = torch.cat([each.subwords for each in own])[layout.subwords]
            lines = torch.cat([each.lines for each in own])[layout.lines]
            evidence.append(Evidence(passage, layout.offsets, states))
            found.append(suspected(self._network, evidence[-1], subwords, lines))
        made = verdicts(passages, found, self._calibrations, self._further)
        return list(zip(made, evidence, strict=True))

    def _read(self, encoder: Encoder, wanted: list[Excerpt]) -> dict[Excerpt, _Read]:
        """The network takes one window at a time, so that no result depends on a batch."""
        reader, read = self._network.windows, {}
        for at, features in in_context(encoder, [each.ids for each in wanted]):
            window = encoded_window(wanted[at], checked(features, len(reader.mean), encoder))
            subwords = reader.subwords([window])
            states = standard_states(self._network, window, encoder.width)
            read[wanted[at]] = _Read(subwords, reader.lines(subwords, [window]), states)
        return read


def checked(features: NDArray[np.float16], width: int, encoder: Encoder) -> NDArray[np.float16]:
    if features.shape[1] != width or not np.isfinite(features).all():
        raise CohpipeError(
            f"The scorer cannot read {encoder.recipe.encoder}, which is not the encoder that it "
            "was fitted on. Leave out --encoder, or give a copy of that one."
        )
    return features
