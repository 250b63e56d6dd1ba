"""Fitting a ready scorer: break sound prose, encode it once, and train the network on that."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import IO

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.subwords import Ids
from cohpipe.errors import CohpipeError
from cohpipe.progress import progress, size
from cohpipe.ready.breaks import Breaker, Example, Line, Sound
from cohpipe.ready.fit.calibration import calibrate, fit_echoes
from cohpipe.ready.models.network import Network, Window
from cohpipe.ready.models.overlap import cues
from cohpipe.ready.passage import WINDOW_SUBWORDS
from cohpipe.ready.targets import targets
from cohpipe.seeding import own_generator

EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 4, 24, 1.5e-3, 0.1
OUTPUT_WEIGHTS = (1, 1, 0.5, 1, 0.5, 0.3, 0.2)  # in the loss
SLIP_WEIGHT = 5
VALIDATION_SHARE, FEWEST_VALIDATION = 0.1, 100  # of the number of examples
ENCODED_AT_ONCE, SCALER_EXAMPLES = 100, 300


@dataclass(frozen=True)
class Lesson:
    """An example as the network meets it."""

    example: Example
    window: Window
    targets: NDArray[np.float32]  # [sentences, outputs]
    slips: NDArray[np.float32]  # [subwords]


def fit_network(
    train: Sequence[Sound], validation: Sequence[Sound], encoder: Encoder, count: int, scratch: Path
) -> Network:
    """The features of `count` examples wait in a nameless file under `scratch`."""
    learnt, held = Breaker(train), Breaker(validation)
    examples = [learnt.example(f"train {number}") for number in range(count)]
    checks = [  # every fourth is left intact, for the thresholds
        held.example(f"validation {number}", None if number % 4 else "intact")
        for number in range(max(round(VALIDATION_SHARE * count), FEWEST_VALIDATION))
    ]
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        lessons = _encoded([*examples, *checks], encoder, file, scratch)
        network = trained_network(lessons[:count])
        with torch.no_grad():
            outputs = [network([each.window])[0].numpy() for each in lessons[count:]]
    fit_echoes(network, train, Random(0))
    calibrate(network, [each.example for each in lessons[count:]], outputs, validation, Random(1))
    return network


def trained_network(lessons: Sequence[Lesson]) -> Network:
    sample = np.concatenate([each.window.features for each in lessons[:SCALER_EXAMPLES]])
    features, steps = torch.from_numpy(sample).float(), EPOCHS * -(-len(lessons) // BATCH)
    with own_generator(), torch.enable_grad(), progress("train", steps, "steps") as advance:
        torch.manual_seed(0)
        network, spread = Network(sample.shape[1]), features.std(0)
        network.mean.copy_(features.mean(0))
        network.spread.copy_(spread.clamp_min(0.2 * spread.median()).clamp_min(1e-4))
        optimiser = torch.optim.AdamW(
            network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(10 * (step + 1) / steps, 1 - step / steps)
        )
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(lessons)).split(BATCH):
                optimiser.zero_grad()
                _loss(network, [lessons[at] for at in batch.tolist()]).backward()
                optimiser.step()
                schedule.step()
                advance(1)
    return network.eval().requires_grad_(False)


def _loss(network: Network, batch: Sequence[Lesson]) -> torch.Tensor:
    logits, slips = network([each.window for each in batch])
    wanted = torch.from_numpy(np.concatenate([each.targets for each in batch]))
    weights = torch.tensor(OUTPUT_WEIGHTS) * ~wanted.isnan()
    loss = F.binary_cross_entropy_with_logits(logits, wanted.nan_to_num(), weights, reduction="sum")
    wrong = torch.from_numpy(np.concatenate([each.slips for each in batch]))
    return loss / len(logits) + SLIP_WEIGHT * F.binary_cross_entropy_with_logits(slips, wrong)


def _encoded(
    examples: Sequence[Example], encoder: Encoder, file: IO[bytes], scratch: Path
) -> list[Lesson]:
    limit = min(encoder.limit, WINDOW_SUBWORDS)
    fitting, ids, slips = zip(*(_tokenised(each, encoder, limit) for each in examples), strict=True)
    bounds, stored = np.cumsum([0, *map(len, slips)]), None
    with progress("encode", len(examples), "examples") as advance:
        for start in range(0, len(examples), ENCODED_AT_ONCE):
            for at, features in in_context(encoder, ids[start : start + ENCODED_AT_ONCE]):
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
    lessons = []
    for at, example in enumerate(fitting):
        features = np.asarray(stored)[bounds[at] : bounds[at + 1]]
        own_cues = cues([line.text for line in example.lines], example.fresh)
        window = Window(features, [*map(len, ids[at])], own_cues)
        lessons.append(Lesson(example, window, targets(example), slips[at]))
    return lessons


def _tokenised(
    example: Example, encoder: Encoder, limit: int
) -> tuple[Example, list[Ids], NDArray[np.float32]]:
    """As many of its sentences as fit into a window, their subwords, and which are slips."""
    ids: list[Ids] = []
    slips: list[bool] = []
    for line in example.lines:
        own, wrong = _subwords(line, encoder)
        if ids and len(slips) + len(own) > limit:
            break
        ids.append(own[:limit])
        slips += wrong[:limit]
    kept = replace(example, lines=example.lines[: len(ids)], fresh=example.fresh[: len(ids)])
    return kept, ids, np.array(slips, dtype=np.float32)


def _subwords(line: Line, encoder: Encoder) -> tuple[Ids, list[bool]]:
    found = encoder.tokenizer(line.text, np.array([[0, len(line.text)]], dtype=np.int32))
    ends = found.offsets[:, 1].tolist()
    return found.sentences[0], [any(a < end <= b for a, b in line.slips) for end in ends]


def _check_disk(scratch: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(scratch).free):
        raise CohpipeError(
            f"Fitting needs {size(needed)} in {scratch} while it runs, and {size(free)} are free. "
            "Lower --examples, or choose another disk with --cache."
        )
