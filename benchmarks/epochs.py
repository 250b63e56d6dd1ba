"""An epoch from the cache against epochs that encode again."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean

import numpy as np
import torch

import cohpipe
from benchmarks.timing import Figure, Setup, ratio, seconds, write_essays
from cohpipe.api.options import to_request
from cohpipe.features.document import pool_document
from cohpipe.features.sources import Streamed
from cohpipe.features.windows import interpolate
from cohpipe.hardware import fastest_precision
from cohpipe.heads.entity import Entity
from cohpipe.heads.model import Model, model_inputs
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.pool import laid_out
from cohpipe.pretrained import encoder_of
from cohpipe.settings.loading import load_protocol
from cohpipe.training.examples import Readout
from cohpipe.training.groups import labelled_groups
from cohpipe.training.loop import Loop
from cohpipe.training.members import Members
from cohpipe.training.trainer import load_features

BATCH = 32
ESSAYS = 200
PAPERS_STEPS = 1  # each takes minutes
WELL_BATCHED_STEPS = 4


class Bench:
    def __init__(self, setup: Setup) -> None:
        path = write_essays(setup.folder / "epochs.jsonl", setup.first(ESSAYS))
        options = {"recipe": setup.recipe, "cache": setup.cache}
        cohpipe.preprocess(path, **options)
        request = to_request(path, None, options)
        corpus = request.read()
        self.plan = request.plan(corpus=corpus)
        self.pipeline = Pipeline(self.plan, "cpu", write=False)
        self.paper = load_protocol("paper", {"train_precision": "float32"})
        self.compact = load_protocol("compact", {})
        self.group = labelled_groups(corpus, self.compact, None)[0]
        self.train = self.group.examples.of(self.group.folds[0].train)
        self.steps = math.ceil(len(self.train) / BATCH)

    def members(self, protocol, source, seeds: int, device: str = "cpu") -> Members:
        models = [Model(Entity, self.pipeline.encoder.width, 1, protocol) for _ in range(seeds)]
        return Members(models, source, "regression", protocol, device)

    def cached_epoch(self, protocol, seeds: int, device: str = "cpu") -> float:
        """Seconds for each seed, of a whole epoch after a first one."""
        inputs = model_inputs(Entity, protocol)
        source, _ = load_features(self.plan, self.group.items, inputs, device)
        members = self.members(protocol, source, seeds, device)
        loop = Loop(
            members,
            range(seeds),
            0,
            [Readout(0, self.group.targets[0], slice(1))],
            protocol,
            "the benchmark",
        )
        for epoch in range(1 if device == "cpu" else 8):  # a GPU captures its graphs first
            loop.train_epoch(self.train, epoch)
        return seconds(lambda: loop.train_epoch(self.train, 9)) / seeds

    def encoding_epoch(self, encode, steps: int, protocol) -> float:
        """Seconds of an epoch that encodes each batch anew, extrapolated from a few steps."""
        size = min(BATCH, len(self.train))
        steps = min(steps, len(self.train) // size)
        batches = np.random.default_rng(0).permutation(self.train.rows)[: steps * size]
        items = [self.group.items[row] for row in batches[:, 0]]
        subwords, layouts = zip(*laid_out(self.pipeline.chunk(), items), strict=True)

        @torch.no_grad()
        def produce(rows):
            states = encode([subwords[row].sentences for row in rows])
            pooled = (
                pool_document(own, np.zeros(len(own), np.float32), layouts[row], self.plan.recipe)
                for row, own in zip(rows, states, strict=True)
            )
            return [inputs for inputs, _ in pooled]

        source = Streamed(produce, np.array([len(each.sentences) for each in subwords]))
        members, targets = self.members(protocol, source, 1), torch.zeros(1, size)
        rows = np.arange(len(items)).reshape(steps, 1, size, 1)
        step = mean(seconds(lambda r=r: members.step(r, targets)) for r in rows)
        return step * len(self.train) / size

    def position_by_position(self):
        """The papers' way: all twelve layers in float32, over the batch's first pairs, then its
        second ones, and so on. Documents that have ended stay in the batch as padding."""
        model = encoder_of(self.plan.recipe).model()
        encoder = self.pipeline.encoder

        def encode(documents):
            cuts = [encoder.windows(sentences) for sentences in documents]
            states = [[] for _ in documents]
            for position in range(max(map(len, cuts))):
                rows = [own[position][1] if position < len(own) else () for own in cuts]
                longest = max(map(len, rows))
                ids = torch.tensor(
                    [[*row, *[encoder.tokenizer.pad] * (longest - len(row))] for row in rows]
                )
                mask = (ids != encoder.tokenizer.pad).long()
                hidden = model(input_ids=ids, attention_mask=mask).last_hidden_state
                for own, row, values in zip(states, rows, hidden, strict=True):
                    own += [values[1 : len(row) - 1].clone()] if row else []
            return [
                interpolate([r for r, _ in cut], own) for cut, own in zip(cuts, states, strict=True)
            ]

        return encode


def against_encoding(setup: Setup) -> Iterator[Figure]:
    bench = Bench(setup)
    paper = replace(bench.paper, train_precision=fastest_precision("cpu"))
    slow = bench.encoding_epoch(bench.position_by_position(), PAPERS_STEPS, bench.paper)
    again = bench.encoding_epoch(
        lambda d: [s.values for s in bench.pipeline.encoder(d)], WELL_BATCHED_STEPS, paper
    )
    for name, ours in (
        ("paper-size `entity`", bench.cached_epoch(paper, 1)),
        ("`compact` with 10 seeds", bench.cached_epoch(bench.compact, 10)),
    ):
        yield ratio(f"{name}, against the papers' epoch", slow, ours)
        yield ratio(f"{name}, against a well-batched epoch", again, ours)


def on_a_gpu(setup: Setup) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        raise SystemExit("The part `cuda` needs a GPU, and PyTorch sees none.")
    bench = Bench(setup)
    protocol = replace(bench.paper, train_precision=fastest_precision("cuda"))
    step = 1000 * bench.cached_epoch(protocol, 10, "cuda") / bench.steps
    yield Figure("one seed's step, paper-size `entity`", step, "ms", torch.cuda.get_device_name())
