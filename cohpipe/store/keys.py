"""How steps and documents are named in the cache."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cohpipe.files import checksum, fingerprint

FORMAT = 1


@dataclass(frozen=True)
class StepKey:
    """One step under one choice of the settings that can change its result."""

    name: str
    version: int
    settings: Mapping[str, object]
    parents: tuple["StepKey", ...] = ()

    @property
    def key(self) -> str:
        return self.key_under({parent.name: parent.key for parent in self.parents})

    def key_under(self, keys: Mapping[str, str]) -> str:
        """Its key if its parents had these."""
        parents = [keys[parent.name] for parent in self.parents]
        return fingerprint([self.name, self.version, dict(self.settings), parents])[:16]

    @property
    def all_settings(self) -> dict[str, object]:
        """Its own settings and its ancestors'."""
        inherited = {k: v for parent in self.parents for k, v in parent.all_settings.items()}
        return {**inherited, **self.settings, f"{self.name}_version": self.version}


def document_key(text: str, order: Sequence[int] | None = None) -> str:
    """The name of a text, or of its sentences in a given order."""
    key = checksum(text.encode("utf-8", "surrogatepass"))[:32]
    return key if order is None else fingerprint([key, list(order)])[:32]


def cache_root(given: str | os.PathLike[str] | None) -> Path:
    return Path(given or os.environ.get("COHPIPE_CACHE") or "cache").expanduser().resolve()
