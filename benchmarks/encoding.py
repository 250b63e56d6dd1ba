"""The encoder against this machine's matrix products, and scoring against the encoder."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

import torch
import torch.nn.functional as F

import cohpipe
from benchmarks.timing import Figure, seconds
from cohpipe.preprocessing.encoding.pretrained import encoder_of
from cohpipe.preprocessing.items import Item
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.preprocessing.steps.encode import subwords_of

ESSAYS = 60  # a shard's worth
ROUNDS = 3


class Products:
    """The encoder's largest product, timed in turn with torch's and oneDNN's kernels."""

    def __init__(self, precision: str, config) -> None:
        dtype, kernels = getattr(torch, precision), []
        weight = torch.randn(config.intermediate_size, config.hidden_size).to(dtype)
        for rows in (1024, 4096):
            x, operations = torch.randn(rows, weight.shape[1]).to(dtype), 2 * rows * weight.numel()
            kernels.append((partial(F.linear, x, weight), operations))
            if torch.backends.mkldnn.is_available():
                laid = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
                kernel = partial(torch.ops.mkldnn._linear_pointwise, x, laid, None, "none", [], "")
                kernels.append((kernel, operations))
        self._turns, self._costs = cycle(kernels), defaultdict(list)

    def time_next(self) -> None:
        kernel, operations = next(self._turns)
        kernel()  # brings its operands into the processor's cache
        self._costs[kernel].append(seconds(kernel) / operations)

    def best_rate(self) -> float:
        """Operations a second."""
        return 1 / min(map(mean, self._costs.values()))


def encode_step(pipeline: Pipeline, items, products: Products) -> float:
    """Its own seconds. A shared machine's speed drifts, so a product is timed after each batch."""
    forward, aside = pipeline.encoder.forward, []

    def then_product(batch):
        states = forward(batch)
        aside.append(seconds(products.time_next))
        return states

    pipeline.encoder.forward = then_product
    chunk = pipeline.chunk()
    chunk.get("encode", items)
    pipeline.encoder.forward = forward
    return chunk.work.seconds["encode"] - sum(aside)


def bare_encoder(encoder, windows, rows: list[int]) -> float:
    """Its seconds. Adds to `rows` how many each batch had, padding included."""
    inner = encoder.forward._layers[0]
    encoder.forward._layers[0] = lambda x, *rest: rows.append(len(x)) or inner(x, *rest)
    spent = seconds(lambda: encoder._encode(windows))
    encoder.forward._layers[0] = inner
    return spent


def useful_operations(windows, config, layers: int) -> float:
    """Four square projections, the feed-forward block, and attention's two products."""
    width = config.hidden_size
    each_subword = 2 * (4 * width**2 + 2 * width * config.intermediate_size)
    return layers * sum(len(ids) * each_subword + 4 * len(ids) ** 2 * width for ids in windows)


@torch.no_grad()
def measure(pipeline: Pipeline, essays, run: Path) -> Iterator[Figure]:
    encoder, recipe = pipeline.encoder, pipeline.plan.recipe
    texts, config = [essay.text for essay in essays[:ESSAYS]], encoder_of(recipe).config()
    items = [Item(text) for text in texts]
    documents = [each.sentences for each in subwords_of(pipeline.chunk(), items)]
    distinct = {ids: None for sentences in documents for _, ids in encoder.windows(sentences)}
    windows = sorted(distinct, key=len, reverse=True)
    scorer = cohpipe.load(run, cache=run / "no-cache", device="cpu")
    scorer.score(texts[:5])

    products, rows = Products(recipe.precision, config), []
    rounds = [
        (
            encode_step(pipeline, items, products),
            bare_encoder(encoder, windows, rows),
            seconds(lambda: scorer.score(texts)),
        )
        for _ in range(ROUNDS)
    ]
    step, bare, scoring = map(mean, zip(*rounds, strict=True))
    rate = products.best_rate()
    achieved = useful_operations(windows, config, recipe.layers[-1]) / step
    parts = {"gflops": achieved / 1e9, "product_gflops": rate / 1e9, "precision": recipe.precision}
    yield Figure("encode step / matrix-product rate", achieved / rate, at_least=0.75, parts=parts)

    yield Figure("share of padding", 1 - ROUNDS * sum(map(len, windows)) / sum(rows), at_most=0.05)
    parts = {"seconds": scoring, "encoder_seconds": bare, "documents": len(texts)}
    yield Figure(".score / the bare encoder", scoring / bare, at_most=1.3, parts=parts)
