"""An epoch from the cache against epochs that encode again."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count, product, zip_longest

import numpy as np
import torch

import cohpipe
from benchmarks.timing import Figure, Setup, median_ratio, seconds, write_essays
from cohpipe.api.options import to_request
from cohpipe.encoding.subwords import Ids
from cohpipe.hardware import fastest_precision
from cohpipe.heads.entity import Entity
from cohpipe.heads.model import Model, model_inputs
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.encode import subwords_of
from cohpipe.pretrained import encoder_of
from cohpipe.settings.loading import load_protocol
from cohpipe.training.examples import Readout
from cohpipe.training.groups import labelled_groups
from cohpipe.training.loop import Loop
from cohpipe.training.members import Members
from cohpipe.training.trainer import load_features

BATCH = 32
ESSAYS = 88  # which leaves a fold two batches to train on
ROUNDS = 5
SHUFFLES = 20  # over which the papers' padding is averaged
TIMED_WINDOWS = 100

Clock = Callable[[], float]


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

    def cached_epochs(self, protocol, seeds: int, device: str = "cpu") -> Clock:
        """Each call trains one more whole epoch, and gives its seconds for each seed."""
        inputs = model_inputs(Entity, protocol)
        source, _ = load_features(self.plan, self.group.items, inputs, device)
        members = self.members(protocol, source, seeds, device)
        readouts = [Readout(0, self.group.targets[0], slice(1))]
        loop, epochs = Loop(members, range(seeds), 0, readouts, protocol, "the benchmark"), count()
        for _ in range(1 if device == "cpu" else 8):  # a GPU captures its graphs first
            loop.train_epoch(self.train, next(epochs))
        return lambda: seconds(lambda: loop.train_epoch(self.train, next(epochs))) / seeds

    @cached_property
    def documents(self) -> list[list[Ids]]:
        """The windows of each training document."""
        items = [self.group.items[row] for row in self.train.rows[:, 0]]
        subwords = subwords_of(self.pipeline.chunk(), items)
        windows = self.pipeline.encoder.windows
        return [[ids for _, ids in windows(each.sentences)] for each in subwords]

    def well_batched_encoding(self) -> Clock:
        """Seconds to encode an epoch with cohpipe's own encoder, from an even sample of windows."""
        every = sorted(chain.from_iterable(self.documents), key=len)
        some = {*every[:: max(len(every) // TIMED_WINDOWS, 1)]}
        share = sum(map(len, some)) / sum(map(len, every))
        return lambda: seconds(lambda: self.pipeline.encoder.encode(some)) / share

    def papers_encoding(self) -> Clock:
        """Seconds to encode an epoch in the papers' way: all layers in float32.

        Its subwords are counted, padding included. Only their rate is timed, on the pass that
        halves the work when the passes are sorted by size.
        """
        passes = sorted(papers_passes(self.documents, SHUFFLES), key=padded_size)
        work = np.cumsum([*map(padded_size, passes)])
        rows = passes[np.searchsorted(work, work[-1] / 2)]
        model, pad = encoder_of(self.plan.recipe).model(), self.pipeline.encoder.tokenizer.pad
        longest = max(map(len, rows))
        ids = torch.tensor([[*row, *[pad] * (longest - len(row))] for row in rows])
        forward = partial(model, input_ids=ids, attention_mask=(ids != pad).long())
        forward()  # reads the weights from the disk
        return lambda: seconds(forward) * float(work[-1]) / SHUFFLES / ids.numel()


def papers_passes(documents: Sequence[Sequence[Ids]], epochs: int) -> Iterator[list[Ids]]:
    """A batch's first windows, then its second ones, and so on. A document that has ended stays
    in the batch as padding."""
    for epoch in range(epochs):
        order = np.random.default_rng(epoch).permutation(len(documents))
        for start in range(0, len(order), BATCH):
            batch = (documents[at] for at in order[start : start + BATCH])
            yield from map(list, zip_longest(*batch, fillvalue=()))


def padded_size(rows: Sequence[Ids]) -> int:
    return len(rows) * max(map(len, rows))


def against_encoding(setup: Setup) -> Iterator[Figure]:
    bench = Bench(setup)
    paper = replace(bench.paper, train_precision=fastest_precision("cpu"))
    large, small = f"paper-size `entity` in {paper.train_precision}", "`compact` with 10 seeds"
    encoding = {
        "the papers' epoch": bench.papers_encoding(),
        "a well-batched epoch": bench.well_batched_encoding(),
    }
    ours = {large: bench.cached_epochs(paper, 1), small: bench.cached_epochs(bench.compact, 10)}
    rounds = [{name: clock() for name, clock in (encoding | ours).items()} for _ in range(ROUNDS)]
    for name, other in product(ours, encoding):
        # An epoch that encodes also trains the papers' head.
        pairs = [(each[other] + each[large], each[name]) for each in rounds]
        yield median_ratio(f"{name}, against {other}", pairs)


def on_a_gpu(setup: Setup) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        raise SystemExit("The part `cuda` needs a GPU, and PyTorch sees none.")
    bench = Bench(setup)
    protocol = replace(bench.paper, train_precision=fastest_precision("cuda"))
    step = 1000 * bench.cached_epochs(protocol, 10, "cuda")() / bench.steps
    yield Figure("one seed's step, paper-size `entity`", step, "ms", torch.cuda.get_device_name())
