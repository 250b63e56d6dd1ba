"""The Python API that prepares a corpus and trains. docs/python.md has examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack, cast, overload

from torch import Tensor
from torch.utils.data import Dataset

from cohpipe.api import preprocess as offline
from cohpipe.api import training
from cohpipe.api.options import Options, StrPath, listed, to_request
from cohpipe.api.training import Result, TraitResults
from cohpipe.errors import CohpipeError, suggest
from cohpipe.inputs import INPUTS, steps_of
from cohpipe.pipeline.offline import Preprocessed, fill_cache
from cohpipe.training.dataset import FeatureDataset


def preprocess(corpus: object, **options: Unpack[Options]) -> Preprocessed:
    """Split, parse, encode and pool into the cache whatever it lacks.

    `corpus` is a known name, a path, a list of texts or a data frame.
    """
    return offline.preprocess(to_request(corpus, None, options))[1]


class _TrainOptions(Options, total=False):
    head: str
    protocol: StrPath | None
    seeds: int | None
    folds: int | None
    epochs: int | None
    out: StrPath | None
    folds_from: StrPath | None
    cached_only: bool


@overload
def train(
    corpus: object,
    labels: object = None,
    *,
    label_columns: None = None,
    **options: Unpack[_TrainOptions],
) -> Result: ...
@overload
def train(
    corpus: object, *, label_columns: Sequence[str], **options: Unpack[_TrainOptions]
) -> TraitResults: ...
def train(
    corpus: object,
    labels: object = None,
    *,
    label_columns: Sequence[str] | None = None,
    head: str = "entity",
    protocol: StrPath | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    epochs: int | None = None,
    out: StrPath | None = None,
    folds_from: StrPath | None = None,
    cached_only: bool = False,
    **options: Unpack[Options],
) -> Result | TraitResults:
    """Cross-validate a head and store the run. `labels` goes with a list of texts.

    With `label_columns`, the run learns several traits, and `traits` has the result of each.
    """
    single = (labels, options.get("label_column"), options.get("rater_columns"))
    if label_columns is not None and any(each is not None for each in single):
        raise TypeError("`label_columns` names all the labels, so give no others.")
    counts = {"seeds": seeds, "folds": folds, "epochs": epochs}
    request = to_request(corpus, labels, options)
    request = request.with_settings(**{k: v for k, v in counts.items() if v is not None})
    wanted = training.Training(
        head=head,
        protocol=None if protocol is None else str(protocol),
        out=None if out is None else Path(out),
        folds_from=None if folds_from is None else Path(folds_from),
        cached_only=cached_only,
    )
    # Only a shard leaves a run unfinished.
    if label_columns is None:
        return cast(Result, training.train(request, wanted))
    return cast(TraitResults, training.train_traits(request, wanted, listed(label_columns)))


def dataset(
    corpus: object,
    labels: object = None,
    *,
    inputs: Sequence[str] = ("document", "sentences", "foci"),
    **options: Unpack[Options],
) -> Dataset[dict[str, Tensor]]:
    """The cached features of every text that is not empty, computed first if need be.

    An item has the `inputs`, its `label` (a score, a class index or NaN) and its `row` in the
    corpus. `cohpipe.collate` pads items into a batch.
    """
    inputs = [inputs] if isinstance(inputs, str) else inputs
    cached = [name for name, each in INPUTS.items() if each.step]
    for name in set(inputs) - set(cached):
        raise CohpipeError(f'There is no input "{name}" in the cache. {suggest(name, cached)}')
    request = to_request(corpus, labels, options)
    read, steps = request.read(), steps_of(inputs) or ("pool",)
    plan = request.plan(wanted=steps, corpus=read)
    fill_cache(plan, offline.items_of(read), request.execution, wanted=steps, thorough=True)
    return FeatureDataset(read, plan, inputs)
