"""Torch modules from cached features to a score. A user's own head needs these three names."""

from cohpipe.heads.base import Batch, Head
from cohpipe.settings.protocol import Protocol

__all__ = ["Batch", "Head", "Protocol"]
