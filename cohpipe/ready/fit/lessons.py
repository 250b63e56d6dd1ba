"""Drafts as the network meets them: encoded once, with each kind's suspects and their truth."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.errors import CohpipeError
from cohpipe.progress import progress, size
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.drafts import Draft
from cohpipe.ready.fit.examples import truths
from cohpipe.ready.models.evidence import Evidence, Floats
from cohpipe.ready.models.layout import Excerpt, Layout
from cohpipe.ready.models.network import Network
from cohpipe.ready.models.questions import Sites, mention_sites, suspect_sites
from cohpipe.ready.models.windows import EncodedWindow
from cohpipe.ready.passage import Passage
from cohpipe.ready.suspecting import standard_states

ENCODED_AT_ONCE = 100


@dataclass(frozen=True)
class Example:
    draft: Draft
    layout: Layout
    windows: list[EncodedWindow]

    def evidence(self, network: Network, width: int) -> Evidence:
        states = np.concatenate([standard_states(network, each, width) for each in self.windows])
        passage = Passage(tuple(self.draft.lines))
        return Evidence(passage, self.layout.offsets, states[self.layout.subwords])


@dataclass(frozen=True)
class Lesson:
    example: Example
    mentions: Sites
    suspects: dict[str, Sites]  # by kind, those whose truth is known
    truths: dict[str, Floats]

    @classmethod
    def of(cls, example: Example, evidence: Evidence) -> "Lesson":
        sites, known = {}, {}
        for name, kind in FAULT_KINDS.items():
            suspects = list(kind.suspects(evidence))
            truth = np.array(truths(kind, example.draft, evidence, suspects), np.float32)
            kept = np.flatnonzero(~np.isnan(truth))
            sites[name], known[name] = suspect_sites(kind, evidence, suspects)[kept], truth[kept]
        return cls(example, mention_sites(evidence), sites, known)


def encode(
    excerpts: Sequence[Excerpt], encoder: Encoder, file: IO[bytes], scratch: Path
) -> dict[Excerpt, NDArray[np.float16]]:
    """Their features wait in `file`, which lies under `scratch`."""
    bounds, stored = np.cumsum([0, *(sum(map(len, each.ids)) for each in excerpts)]), None
    with progress("encode", len(excerpts), "windows") as advance:
        for start in range(0, len(excerpts), ENCODED_AT_ONCE):
            some = [each.ids for each in excerpts[start : start + ENCODED_AT_ONCE]]
            for at, features in in_context(encoder, some):
                if not np.isfinite(features).all():
                    raise CohpipeError(
                        f"The states of {encoder.recipe.encoder} do not fit into float16. "
                        "Choose other --layers; the last one usually fits."
                    )
                if stored is None:
                    _check_disk(scratch, int(bounds[-1]) * features[0].nbytes)
                    stored = np.memmap(file, np.float16, "w+", 0, (bounds[-1], features.shape[1]))
                stored[bounds[start + at] : bounds[start + at + 1]] = features
                advance(1)
    return {each: np.asarray(stored)[bounds[n] : bounds[n + 1]] for n, each in enumerate(excerpts)}


def _check_disk(scratch: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(scratch).free):
        raise CohpipeError(
            f"Fitting needs {size(needed)} in {scratch} while it runs, and {size(free)} are free. "
            "Lower --examples, or choose another disk with --cache."
        )
