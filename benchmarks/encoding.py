"""The encode step beside its peers, and beside busy processes."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import chain

import torch

from benchmarks import peers
from benchmarks.timing import Figure, Setup, in_turns, ratio, seconds
from cohpipe.features.windows import interpolate
from cohpipe.hardware import cores
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.encode import subwords_of

ESSAYS = 12
SHARED_ESSAYS = 6


def encode_step(pipeline: Pipeline, items: list[Item]) -> tuple[float, list[torch.Tensor]]:
    """Its own seconds, from sentences to states as they are stored, and those states."""
    chunk = pipeline.chunk()
    states = [torch.from_numpy(each["states"]).float() for each in chunk.get("encode", items)]
    return chunk.work.seconds["encode"], states


def against_peers(setup: Setup) -> Iterator[Figure]:
    items = [Item(essay.text) for essay in setup.first(ESSAYS)]
    ours = {f"cohpipe, {each}": setup.pipeline(each) for each in ("int8", "float32")}
    exact = ours["cohpipe, float32"]
    encoder, recipe = exact.encoder, exact.plan.recipe
    others = {"transformers, float32": peers.plain_transformers(recipe)}
    if find_spec("ctranslate2"):
        others["CTranslate2, int8"] = peers.ctranslate2_int8(recipe, setup.folder)
    else:
        print("CTranslate2 is left out: the `bench` extra installs it.", file=sys.stderr)

    subwords = subwords_of(exact.chunk(), items)
    cuts = [encoder.windows(each.sentences) for each in subwords]
    windows = sorted({ids for cut in cuts for _, ids in cut}, key=len, reverse=True)
    batches, states = list(encoder.batches(windows)), {}
    for forward in others.values():
        forward(batches[-1:])  # to warm up

    def own(name: str) -> float:
        spent, states[name] = encode_step(ours[name], items)
        return spent

    def other(name: str) -> float:
        """A peer is timed on its forward passes alone."""
        outputs = []
        spent = seconds(lambda: outputs.extend(others[name](batches)))
        rows = zip(windows, chain.from_iterable(outputs), strict=True)
        inner = {ids: row[1 : len(ids) - 1] for ids, row in rows}
        states[name] = [
            interpolate([place for place, _ in cut], [inner[ids] for _, ids in cut]) for cut in cuts
        ]
        return spent

    def sentence_vectors(name: str) -> torch.Tensor:
        parts = (own.split(each.lengths) for own, each in zip(states[name], subwords, strict=True))
        return torch.stack([part.mean(0) for part in chain.from_iterable(parts)])

    times = in_turns(
        {name: partial(own if name in ours else other, name) for name in ours | others}
    )
    int8, count = times.pop("cohpipe, int8"), sum(len(each.offsets) for each in subwords)
    yield Figure("cohpipe, int8", count / int8, "subwords/s", f"{count:,} subwords of text")
    for name, spent in times.items():
        yield ratio(f"its speed against {name}", spent, int8)
    true = sentence_vectors("cohpipe, float32")
    for name in (name for name in states if name != "cohpipe, float32"):
        cosines = torch.cosine_similarity(
            sentence_vectors(name) - true.mean(0), true - true.mean(0)
        )
        detail = f"the least of {len(true)} sentences is {cosines.min():.3f}"
        yield Figure(f"centred cosine to float32: {name}", float(cosines.mean()), "", detail)


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    """They also end by themselves once this process has gone."""
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**6))"
    processes = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def on_a_shared_machine(setup: Setup) -> Iterator[Figure]:
    items, pipeline = [Item(essay.text) for essay in setup.first(SHARED_ESSAYS)], setup.pipeline()
    default = torch.get_num_threads()

    def on(threads: int) -> float:
        torch.set_num_threads(threads)
        try:
            return encode_step(pipeline, items)[0]
        finally:
            torch.set_num_threads(default)

    clocks = {"default": partial(on, default), "one": partial(on, 1)}
    what = f"time on the default {default} threads against one"
    yield ratio(f"idle: {what}", *in_turns(clocks, rounds=1).values())
    with busy_processes(cores()):
        yield ratio(f"beside {cores()} busy processes: {what}", *in_turns(clocks).values())
