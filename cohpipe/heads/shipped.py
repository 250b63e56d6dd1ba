"""The table of shipped heads. A line here is all that `--head`, `--help` and `reproduce` need."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cohpipe.heads.base import Head

_PLACES = {
    "entity": "entity:Entity",
    "links": "links:Links",
    "centroid": "centroid:Centroid",
    "mean": "mean:Mean",
    "unified": "unified:Unified",
    "centering": "centering:Centering",
    "entity-grid": "linear:EntityGrid",
    "entity-graph": "linear:EntityGraph",
    "conv-lstm": "conv_lstm:ConvLSTM",
    "salient-states": "salient_states:SalientStates",
    "structured": "structured:Structured",
    "clique": "clique:Clique",
    "parseq": "parseq:ParSeq",
    "context-attention": "context_attention:ContextAttention",
}


class _Heads(Mapping[str, "type[Head]"]):
    """Only looking a head up imports it, and torch with it."""

    def __getitem__(self, name: str) -> "type[Head]":
        module, attribute = _PLACES[name].split(":")
        head: type[Head] = getattr(import_module(f"cohpipe.heads.{module}"), attribute)
        return head

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)


HEADS = _Heads()
