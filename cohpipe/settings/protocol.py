"""How heads are sized and trained. docs/settings.md describes each setting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cohpipe.settings.fields import number


@dataclass(frozen=True)
class Protocol:
    """The defaults are the papers'."""

    name: str = "paper"

    folds: int = number(5, least=1)
    validation_share: float = number(0.1, least=0.01, below=0.51)
    fold_seed: int = number(0, below=2**31)
    seeds: int = number(10, least=1, below=10_001)
    first_seed: int = number(0, below=2**31)

    epochs: int = number(25, least=1)
    patience: int = number(0)  # 0: run every epoch
    batch_size: int = number(32, least=1)
    sort_batches: int = number(8, least=1)
    learning_rate: float = number(0.001, below=1e9)
    adam_eps: float = number(1e-4, least=1e-16, below=1e9)
    weight_decay: float = number(0.0, below=1e9)
    clip: float = number(1.0, least=1e-9, below=1e9)
    train_precision: Literal["auto", "float32", "bfloat16"] = "auto"
    bundle_seeds: int = number(10, least=1, below=10_001)
    threads: int = number(8, least=1)
    keep: Literal["first-seed", "all"] = "first-seed"

    width: int = number(0, below=2**20)  # 0: the encoder's
    depth: int = number(4, least=1, below=257)
    attention_heads: int = number(4, least=1, below=1025)
    dropout: float = number(0.1, below=1)
    conv: bool = True
    transformer: Literal["tree", "plain"] = "tree"
    local: bool = True

    standardise: bool = False
    linear_start: bool = False
    start_length: bool = False
    head_weight: float = number(1.0, least=1e-6, below=1e9)

    permutations: int = number(20, least=1, below=10_001)

    unfreeze: int = number(2)
    encoder_learning_rate: float = number(2e-5, below=1e9)
    warmup_share: float = number(0.1, below=1)
    accumulate: int = number(8, least=1)
    checkpointing: bool = False

    # The value of every setting that the head declares for itself.
    head_settings: Mapping[str, object] = field(default_factory=dict, hash=False)


# What decides a model's tensors and their meaning.
ARCHITECTURE = (
    "width",
    "depth",
    "attention_heads",
    "conv",
    "transformer",
    "local",
    "standardise",
    "linear_start",
    "start_length",
    "head_weight",
    "head_settings",
)
FINETUNING = ("unfreeze", "encoder_learning_rate", "warmup_share", "accumulate", "checkpointing")
