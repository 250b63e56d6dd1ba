"""fit: a ready scorer from unlabelled prose."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohpipe.api.destination import check_out
from cohpipe.api.request import Request
from cohpipe.api.sound_texts import divide, sound_texts
from cohpipe.errors import CohpipeError
from cohpipe.files import write_output
from cohpipe.hardware import resolve_device
from cohpipe.pipeline.runner import Pipeline
from cohpipe.progress import log
from cohpipe.ready.fit.training import fit_network
from cohpipe.ready.fit.trials import draw_trials, outcomes
from cohpipe.ready.passage import Passage
from cohpipe.ready.scorer import Judge
from cohpipe.ready.weights import Fitted, Weights
from cohpipe.settings.recipe import Recipe

FEWEST_SOURCES = 10
EXAMPLES_FOR_A_TRIAL, MOST_TRIALS = 10, 100


@dataclass(frozen=True)
class Fit:
    scorer: str
    encoder: str
    examples: int
    documents: dict[str, int]  # in "train", "validation" and "test"
    trials: int
    test: dict[str, float]  # each figure's share of the trials
    seconds: float


def fit(request: Request, out: Path, examples: int) -> Fit:
    started = time.perf_counter()
    if out.suffix != ".safetensors":
        raise CohpipeError(f"--out {out} must end in .safetensors, as the scorer is such a file.")
    check_out(request, out)
    corpus = request.read(for_scoring=True)
    plan = request.plan(wanted=("parse", "encode"), corpus=corpus)
    recipe = replace(plan.recipe, max_subwords=Recipe.max_subwords)
    device = resolve_device(request.execution.device)
    pipeline = Pipeline(replace(plan, recipe=recipe), device, write=False)
    texts = sound_texts(pipeline, corpus.documents)
    if (sources := len({text.source for text in texts})) < FEWEST_SOURCES:
        raise CohpipeError(
            f"{corpus.name} has {sources} sources with two sentences or more, and fitting needs "
            f"{FEWEST_SOURCES}, as some are held out. Add texts, or leave out --fold-by."
        )
    parts = divide(texts)
    log.info("Breaking %d texts into %d examples.", len(parts["train"]), examples)
    network = fit_network(
        parts["train"], parts["validation"], pipeline.encoder, examples, request.cache
    )
    reading = (recipe.encoder, recipe.revision, recipe.layers, recipe.lowercase)
    weights = Weights(
        Fitted(*reading, len(network.mean), Path(corpus.name).name, examples),
        {name: value.numpy() for name, value in network.state_dict().items()},
    )
    write_output(out, weights.to_bytes())
    judge = Judge(weights, recipe, device)

    def scorer(passages: list[list[str]]) -> Sequence[tuple[float, Collection[int]]]:
        plain = [Passage.of(each, [0] * len(each), ["paragraph"] * len(each)) for each in passages]
        return [(v.score or 0.0, dict(v.faults())) for v in judge(plain, pipeline.encoder)]

    trials = draw_trials(parts["test"], min(examples // EXAMPLES_FOR_A_TRIAL, MOST_TRIALS))
    found = outcomes(trials, scorer) if trials else {}
    return Fit(
        scorer=str(out),
        encoder=recipe.encoder,
        examples=examples,
        documents={name: len(part) for name, part in parts.items()},
        trials=len(trials),
        test={name: float(values.mean()) for name, values in found.items()},
        seconds=round(time.perf_counter() - started, 3),
    )
