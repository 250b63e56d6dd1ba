"""Torch modules from cached features to a score. A user's own head needs the names in `__all__`.

They are imported on first use, so that `--help` can list the heads without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol

if TYPE_CHECKING:
    from cohpipe.heads.base import Batch, Head
    from cohpipe.heads.objective import Objective
    from cohpipe.heads.own_inputs import OwnInput

__all__ = ["Batch", "Head", "Objective", "OwnInput", "Protocol", "number"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'cohpipe.heads' has no attribute '{name}'")
    return getattr(import_module("cohpipe.heads.base"), name)


def __dir__() -> list[str]:
    return __all__
