"""The four steps for a few documents: read what the cache has, compute the rest."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from cohpipe import limits
from cohpipe.errors import CohpipeError
from cohpipe.features.document import Layout, pool_document
from cohpipe.preprocessing.annotations import Parse, Parser, Split, Splitter
from cohpipe.preprocessing.encoding.encoder import Encoder, States
from cohpipe.preprocessing.encoding.subwords import Subwords
from cohpipe.preprocessing.items import Item, distinct
from cohpipe.preprocessing.language.tools import load_parser, load_splitter
from cohpipe.preprocessing.layout import lay_out
from cohpipe.preprocessing.plan import Plan
from cohpipe.store.formats import Record

_HALVED = ("sentences", "foci", "last_states")
_IN_HDF5 = {
    "encode": ("states", "attention", "offsets", "lengths", "cut"),
    "pool": (*_HALVED, "document", "edges", "grid", "graph", "length"),
}


@dataclass
class Work:
    """What was computed, by step."""

    documents: Counter[str] = field(default_factory=Counter)
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


class Pipeline:
    """Loads each model only when a document needs it."""

    def __init__(self, plan: Plan, device: str, *, write: bool) -> None:
        self.plan, self._device, self._write = plan, device, write
        self._stores = plan.open_stores()
        self._held: dict[tuple[str, str], Record] = {}
        self._fresh = False
        self.work = Work()

    @cached_property
    def splitter(self) -> Splitter:
        recipe = self.plan.recipe
        return load_splitter(
            recipe.splitter, recipe.splitter_model, recipe.max_sentence_words, self._device
        )

    @cached_property
    def parser(self) -> Parser:
        return load_parser(self.plan.recipe.parser, self.plan.recipe.parser_model, self._device)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.plan.recipe, self._device)

    def next_chunk(self) -> None:
        """Let go of the records in memory, and look again at what others have cached."""
        self._held, self._fresh, self.work = {}, False, Work()

    def get(self, step: str, items: Sequence[Item]) -> list[Record]:
        """The step's record for each item."""
        wanted = {
            k: item for k, item in distinct(items, step).items() if (step, k) not in self._held
        }
        lacking = self._lacking(step, wanted)
        if present := [key for key in wanted if key not in lacking]:
            self._hold(step, present, self._stores[step].read(present))
        self._compute(step, lacking)
        return [self._held[step, item.key(step)] for item in items]

    def fill(self, step: str, items: Sequence[Item]) -> None:
        """Compute the step for the items that lack it."""
        self._compute(step, self._lacking(step, distinct(items, step)))

    def subwords(self, items: Sequence[Item]) -> list[Subwords]:
        splits = zip(items, self.get("split", items), strict=True)
        return [self.encoder.tokenizer(item.text, split["sentences"]) for item, split in splits]

    def layout(self, item: Item, offsets: NDArray[np.int32], lengths: Any) -> Layout:
        [split], [parse] = self.get("split", [item]), self.get("parse", [item])
        np_words = self.plan.recipe.np_words
        return lay_out(item.text, Split(**split), Parse(**parse), offsets, lengths, np_words)

    def _lacking(self, step: str, items: dict[str, Item]) -> dict[str, Item]:
        if not self._stores or not items:
            return items
        if not self._fresh:
            for store in self._stores.values():
                store.refresh()
            self._fresh = True
        return {key: items[key] for key in self._stores[step].missing(items, thorough=True)}

    def _hold(self, step: str, keys: Sequence[str], records: Sequence[Record]) -> None:
        self._held.update(zip(((step, key) for key in keys), records, strict=True))

    def _compute(self, step: str, items: dict[str, Item]) -> None:
        if not items:
            return
        started, before = time.perf_counter(), sum(self.work.seconds.values())
        compute: Callable[[list[Item]], list[tuple[Record, dict[str, int]]]] = {
            "split": self._split,
            "parse": self._parse,
            "encode": self._encode,
            "pool": self._pool_ordered if self.plan.ordered else self._pool,
        }[step]
        with torch.no_grad():
            records, counts = zip(*compute(list(items.values())), strict=True)
        self._hold(step, list(items), records)
        if self._write:
            self._stores[step].write(list(items), records, counts, _IN_HDF5.get(step, ()))
        in_parents = sum(self.work.seconds.values()) - before
        self.work.seconds[step] += time.perf_counter() - started - in_parents
        self.work.documents[step] += len(items)

    def _split(self, items: list[Item]) -> list[tuple[Record, dict[str, int]]]:
        results: list[tuple[Record, dict[str, int]]] = []
        for item, split in zip(items, self.splitter([item.text for item in items]), strict=True):
            if not len(split.sentences):
                whole = np.array([[0, len(item.text)]], dtype=np.int32)
                split = Split(whole, whole, np.array([False]))
            if len(split.sentences) > limits.DOCUMENT_SENTENCES:
                raise CohpipeError(
                    f"{item.where} has {len(split.sentences):,} sentences, and the limit is "
                    f"{limits.DOCUMENT_SENTENCES:,}. Divide it into several documents."
                )
            counts = {"sentences": len(split.sentences), "cut_by_splitter": int(split.cut.sum())}
            results.append((vars(split), counts))
        return results

    def _parse(self, items: list[Item]) -> list[tuple[Record, dict[str, int]]]:
        splits = [Split(**record) for record in self.get("split", items)]
        parses = self.parser([item.text for item in items], splits)
        return [(vars(parse), _parse_counts(parse)) for parse in parses]

    def _encode(self, items: list[Item]) -> list[tuple[Record, dict[str, int]]]:
        subwords = self.subwords(items)
        results: list[tuple[Record, dict[str, int]]] = []
        encoded = self.encoder([each.sentences for each in subwords])
        for item, each, states in zip(items, subwords, encoded, strict=True):
            record = {
                "states": self._halved(item, states).cpu().numpy(),
                "attention": states.attention.astype(np.float16),
                "offsets": each.offsets,
                "lengths": np.array(each.lengths, dtype=np.int32),
                "cut": np.array([states.cut], dtype=np.int32),
            }
            results.append((record, {"subwords": len(each.offsets)}))
        return results

    def _pool(self, items: list[Item]) -> list[tuple[Record, dict[str, int]]]:
        self.get("parse", items)
        results = []
        for item, encoded in zip(items, self.get("encode", items), strict=True):
            layout = self.layout(item, encoded["offsets"], encoded["lengths"])
            values = torch.from_numpy(encoded["states"]).float()
            states = States(values, encoded["attention"].astype(np.float32), int(encoded["cut"][0]))
            results.append(self._pooled(item, states, layout))
        return results

    def _pool_ordered(self, items: list[Item]) -> list[tuple[Record, dict[str, int]]]:
        """Encode the sentences as they stand in each order. Their states are never stored."""
        texts = list(distinct(items, "split").values())
        self.get("parse", texts)
        subwords = {item.text: each for item, each in zip(texts, self.subwords(texts), strict=True)}
        layouts = {
            item.text: self.layout(item, subwords[item.text].offsets, subwords[item.text].lengths)
            for item in texts
        }
        ordered = [[subwords[item.text].sentences[at] for at in item.order or ()] for item in items]
        results = []
        for item, states in zip(items, self.encoder(ordered), strict=True):
            stored = States(self._halved(item, states).cpu().float(), states.attention, states.cut)
            results.append(
                self._pooled(item, stored, layouts[item.text].reordered(item.order or ()))
            )
        return results

    def _pooled(self, item: Item, states: States, layout: Layout) -> tuple[Record, dict[str, int]]:
        inputs, choices = pool_document(states.values, states.attention, layout, self.plan.recipe)
        arrays = {k: (v.half() if k in _HALVED else v).numpy() for k, v in inputs.items()}
        [split], [parse] = self.get("split", [item]), self.get("parse", [item])
        counts = {
            "sentences": len(layout.sentence_spans),
            "subwords": len(layout.offsets),
            "cut_by_splitter": int(split["cut"].sum()),
            "cut_for_encoder": states.cut,
            **_parse_counts(Parse(**parse)),
        }
        return {**arrays, **vars(choices)}, counts

    def _halved(self, item: Item, states: States) -> torch.Tensor:
        halved = states.values.half()
        if not torch.stack(halved.aminmax()).isfinite().all():
            raise CohpipeError(
                f"{item.where}: the states of {self.plan.recipe.encoder} do not fit into float16, "
                "in which they are stored. Choose other --layers; the last one usually fits."
            )
        return halved


def _parse_counts(parse: Parse) -> dict[str, int]:
    return {
        "noun_phrases": len(parse.phrases),
        "cut_for_parser": int(parse.cut.sum()),
        "parser_failures": int(parse.failed.sum()),
    }
