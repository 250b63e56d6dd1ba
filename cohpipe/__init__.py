"""Score how coherent a text is, and show why.

The names in `__all__` and in `cohpipe.heads.__all__` are the public API. They are imported on first
use, so that the command line starts without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cohpipe.errors import CohpipeError, CohpipeWarning
from cohpipe.hardware import tune_libraries as _tune_libraries
from cohpipe.version import __version__

if TYPE_CHECKING:
    from cohpipe.api.public import Scorer, compare_systems, explain, load, score
    from cohpipe.api.public_training import dataset, preprocess, train
    from cohpipe.training.dataset import collate

__all__ = [
    "CohpipeError",
    "CohpipeWarning",
    "Scorer",
    "__version__",
    "collate",
    "compare_systems",
    "dataset",
    "explain",
    "load",
    "preprocess",
    "score",
    "train",
]
_MODULES = {  # apart from `api.public`, so that scoring imports nothing that trains
    "collate": "training.dataset",
    **dict.fromkeys(("dataset", "preprocess", "train"), "api.public_training"),
}

_tune_libraries()


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'cohpipe' has no attribute '{name}'")
    return getattr(import_module(f"cohpipe.{_MODULES.get(name, 'api.public')}"), name)


def __dir__() -> list[str]:
    return __all__
