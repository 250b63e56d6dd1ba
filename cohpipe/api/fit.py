"""fit: a ready scorer from sound prose and, if there are any, from texts with marks."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohpipe.api.destination import check_out
from cohpipe.api.fit_texts import texts_by_part
from cohpipe.api.request import Request
from cohpipe.errors import CohpipeError
from cohpipe.files import write_output
from cohpipe.hardware import resolve_device
from cohpipe.pipeline.runner import Pipeline
from cohpipe.progress import log
from cohpipe.ready.fit.fitting import fit_network
from cohpipe.ready.fit.trials import against_marks, draw_trials, outcomes
from cohpipe.ready.models.further import FURTHER_MODELS, Cloze
from cohpipe.ready.passage import Line, Passage
from cohpipe.ready.scorer import ReadyScorer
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
    plan = request.plan(wanted=("encode",), corpus=corpus)
    recipe = replace(plan.recipe, max_subwords=Recipe.max_subwords)
    device = resolve_device(request.execution.device)
    pipeline = Pipeline(replace(plan, recipe=recipe), device, write=False)
    parts = texts_by_part(pipeline, corpus.documents)
    sound = {name: [text for text in part if not text.marks] for name, part in parts.items()}
    sources = len({text.source for part in sound.values() for text in part})
    if sources < FEWEST_SOURCES or not (sound["train"] and sound["validation"]):
        raise CohpipeError(
            f"{corpus.name} has {sources} sources with a sound text of two sentences or more, and "
            f"fitting needs {FEWEST_SOURCES}, some for training and some for validation. Add texts "
            "without marks, or leave out --fold-by or --split-column."
        )
    log.info("Breaking %d texts into %d examples.", len(sound["train"]), examples)
    # Beside a smaller encoder, the further models would take most of the time and the download.
    consulted = FURTHER_MODELS.items() if recipe.encoder == Cloze.source.name else ()
    further = {name: model(recipe, device) for name, model in consulted}
    network, kinds = fit_network(parts, pipeline.encoder, further, examples, request.cache)
    reading = (recipe.encoder, recipe.revision, recipe.layers, recipe.lowercase)
    weights = Weights(
        Fitted(*reading, len(network.windows.mean), Path(corpus.name).name, examples),
        {name: value.numpy() for name, value in network.state_dict().items()},
        kinds,
    )
    write_output(out, weights.to_bytes())
    scorer = ReadyScorer(weights, recipe, device)

    def judged(passages: Sequence[Passage]) -> list[tuple[float, Collection[int]]]:
        verdicts = (scorer([each], pipeline.encoder)[0][0] for each in passages)
        return [
            (each.score or 0, [fault.line for _, fault, _ in each.faults()]) for each in verdicts
        ]

    trials = draw_trials(sound["test"], min(examples // EXAMPLES_FOR_A_TRIAL, MOST_TRIALS))
    found = outcomes(trials, lambda plain: judged([Passage(tuple(map(Line, p))) for p in plain]))
    marked = [text for text in parts["test"] if text.marks]
    reported = [lines for _, lines in judged([Passage(text.lines) for text in marked])]
    figures = {name: float(values.mean()) for name, values in found.items() if trials}
    return Fit(
        scorer=str(out),
        encoder=recipe.encoder,
        examples=examples,
        documents={name: len(part) for name, part in parts.items()},
        trials=len(trials),
        test=figures | against_marks(marked, reported),
        seconds=round(time.perf_counter() - started, 3),
    )
