"""Fitting a ready scorer: break sound prose, encode it once, train the network, set thresholds."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from cohpipe.encoding.encoder import Encoder
from cohpipe.ready.calibration import Calibration
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.drafts import Draft, Library, Text
from cohpipe.ready.fit.examples import broken_drafts, whole_draft
from cohpipe.ready.fit.lessons import Example, Lesson, encode
from cohpipe.ready.fit.probing import fit_probes
from cohpipe.ready.fit.thresholds import calibrate
from cohpipe.ready.fit.training import new_network, train
from cohpipe.ready.models.layout import lay_out
from cohpipe.ready.models.network import Network
from cohpipe.ready.passage import Passage
from cohpipe.ready.suspecting import encoded_window, suspected
from cohpipe.seeding import own_generator

VALIDATION_SHARE, FEWEST_VALIDATION = 0.1, 100  # of the number of examples
SCALER_EXAMPLES = 300


@torch.no_grad()
def fit_network(
    texts: Mapping[str, Sequence[Text]],
    encoder: Encoder,
    further: Mapping[str, Any],
    count: int,
    scratch: Path,
) -> tuple[Network, dict[str, Calibration]]:
    """The features of `count` broken examples, and of every marked text, wait in a nameless file
    under `scratch`."""
    checks = max(round(VALIDATION_SHARE * count), FEWEST_VALIDATION)
    learnt = _drafts(texts["train"], count, 0)
    drafts = [*learnt, *_drafts(texts["validation"], checks, checks // 4)]
    layouts = [lay_out(Passage(tuple(each.lines)), encoder) for each in drafts]
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file, own_generator():
        distinct = dict.fromkeys(each for layout in layouts for each in layout.excerpts)
        features = encode([*distinct], encoder, file, scratch)
        examples = [
            Example(draft, layout, [encoded_window(e, features[e]) for e in layout.excerpts])
            for draft, layout in zip(drafts, layouts, strict=True)
        ]
        lessons, held = examples[: len(learnt)], examples[len(learnt) :]
        torch.manual_seed(0)
        network = new_network([w for each in lessons[-SCALER_EXAMPLES:] for w in each.windows])
        train(network, [Lesson.of(each, each.evidence(network, encoder.width)) for each in lessons])
        fit_probes(network, lessons, encoder.width)
        judged = []
        for each in held:
            evidence = each.evidence(network, encoder.width)
            subwords = network.windows.subwords(each.windows)
            lines = network.windows.lines(subwords, each.windows)[each.layout.lines]
            found = suspected(network, evidence, subwords[each.layout.subwords], lines)
            judged.append((each.draft, evidence, found))
    return network, {name: calibrate(kind, judged, further) for name, kind in FAULT_KINDS.items()}


def _drafts(texts: Sequence[Text], broken: int, whole: int) -> list[Draft]:
    """Every marked text, so many sound ones as they stand, and so many broken passages."""
    unmarked = [text for text in texts if text.marks is None]
    library = Library(unmarked or [text for text in texts if not text.marks])
    marked = [text for text in texts if text.marks is not None]
    sound = [text for text in unmarked if text.opens][:whole]
    return [whole_draft(text, library) for text in marked + sound] + broken_drafts(library, broken)
