"""A run's identity: the hash of everything that decides its result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields
from typing import Any

from cohpipe.files import fingerprint
from cohpipe.runs.record import RunRecord
from cohpipe.settings.protocol import FINETUNING, Protocol

VERSION = 1  # raised by hand when the same settings would train to another result

# These always count. A field added since counts only where it is not at its default, which must
# therefore be what the first release did: an upgrade then trains no finished run again.
_FIRST_OF_RECORD = (
    "identity", "kind", "head", "head_source", "width", "protocol", "keys", "task", "classes",
    "ordered", "groups", "scales", "folds_source",
)  # fmt: skip
_FIRST_OF_PROTOCOL = (
    "folds", "validation_share", "fold_seed", "seeds", "first_seed", "epochs", "patience",
    "batch_size", "sort_batches", "learning_rate", "adam_eps", "weight_decay", "clip",
    "train_precision", "bundle_seeds", "threads", "keep", "width", "depth", "attention_heads",
    "dropout", "conv", "transformer", "local", "standardise", "linear_start", "start_length",
    "head_weight", "permutations", "unfreeze", "encoder_learning_rate", "warmup_share",
    "accumulate", "checkpointing",
)  # fmt: skip
# The cache keys and the data stand for these.
_DESCRIPTIVE = ("format", "recipe", "corpus", "spec", "versions")


@dataclass(frozen=True)
class Data:
    """What a run learns from."""

    rows: Sequence[tuple[str, str, float | str | None, str]]  # id, hash of the text, label, group
    folds: Sequence[Mapping[str, Sequence[int]]]  # the rows of each part
    watch_test: bool = False
    start: str = ""  # the identity of the run that it starts from
    fold_by: Sequence[str | None] = ()  # for each row
    own_inputs: Sequence[str] = ()  # hashes of the values that the head computes itself


def identity(record: RunRecord, data: Data) -> str:
    unused = ("name", *(() if record.kind == "finetune" else FINETUNING))
    settings = {
        **_counted(record, _FIRST_OF_RECORD, _DESCRIPTIVE),
        "identity": "",
        "protocol": _counted(record.protocol, _FIRST_OF_PROTOCOL, unused),
    }
    later = [each for each in (data.fold_by, data.own_inputs) if any(each)]
    return fingerprint(
        [VERSION, settings, data.rows, data.folds, data.watch_test, data.start, *later]
    )


def trait_identity(whole: str, trait: int) -> str:
    """That of one trait of a run. It depends on all the others, as they share a head."""
    return fingerprint([whole, trait])


def _counted(
    settings: RunRecord | Protocol, first: Collection[str], never: Collection[str]
) -> dict[str, Any]:
    values = asdict(settings)
    for each in fields(settings):
        default = each.default if each.default_factory is MISSING else each.default_factory()
        if each.name in never or (each.name not in first and values[each.name] == default):
            del values[each.name]
    return values
