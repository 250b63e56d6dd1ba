"""The ready scorer on pieces of documents. It is loaded only for a piece that is new."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cohpipe.checking.memory import Memory
from cohpipe.checking.sections import Piece
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.plan import Plan
from cohpipe.pipeline.steps import STEPS
from cohpipe.progress import progress
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind, Suspect
from cohpipe.ready.weights import HOW_TO_FIT, read_weights
from cohpipe.settings.recipe import Recipe
from cohpipe.text.annotations import Splitter
from cohpipe.text.prose import Prose

if TYPE_CHECKING:
    from cohpipe.pipeline.runner import OpenChunk

BATCH_LINES = 400  # judged at once, which bounds the memory


class Finding(NamedTuple):
    piece: Piece
    kind: Kind
    suspect: Suspect
    chance: float


class Judge:
    def __init__(self, recipe: Recipe, device: str, memory: Memory) -> None:
        self._recipe, self._device, self._memory = recipe, device, memory
        # Settling the precision would import torch, so the key holds the one that was asked for.
        plan = Plan(replace(recipe, precision="float32"), None).including(["parts"])
        if read_weights(plan.recipe.scorer).format == 1:
            raise CohpipeError(
                f"The scorer {plan.recipe.scorer} has format 1, which does not name the words at "
                f"fault. Leave it out, or make a new one: {HOW_TO_FIT}"
            )
        self.key = [plan.keys["parts"], recipe.precision]
        self.sentences_read = 0

    def prose(self, text: str) -> Prose:
        return Prose(text, self._splitter([text])[0])

    def findings(self, pieces: Sequence[Piece], name: str) -> list[Finding]:
        """`name` titles the progress bar."""
        stored = {each.key: self._memory.get([self.key, each.key]) for each in pieces}
        faults = {key: record["faults"] for key, record in stored.items() if record}
        new = [*{each.key: each for each in pieces if each.key not in faults}.values()]
        total = sum(len(each.judged) for each in new)
        with progress(name, total if total > BATCH_LINES else 0, "sentences") as advance:
            while new:
                batch = [new.pop()]
                while new and sum(len(each.passage.lines) for each in batch) < BATCH_LINES:
                    batch.append(new.pop())
                for piece, found in zip(batch, self._judge(batch), strict=True):
                    faults[piece.key] = found
                    self._memory.put([self.key, piece.key], {"faults": found})
                    self.sentences_read += len(
                        {piece.passage.lines[n].sentence for n in piece.judged}
                    )
                    advance(len(piece.judged))
        return [
            Finding(piece, FAULT_KINDS[kind], Suspect(line, (start, end), other), chance)
            for piece in pieces
            for kind, line, start, end, other, chance in faults[piece.key]
        ]

    def _judge(self, pieces: Sequence[Piece]) -> list[list[tuple[str, int, int, int, int, float]]]:
        import torch

        loaded, found = self._chunk.model("parts"), []
        with torch.no_grad():
            judged = loaded.scorer([each.passage for each in pieces], loaded.encoder(self._chunk))
        for piece, (verdict, _) in zip(pieces, judged, strict=True):
            faults = (verdict if piece.passage.can_cohere else verdict.only_fluency()).faults()
            rows = ((kind.name, at.line, *at.span, at.other, p) for kind, at, p in faults)
            found.append([row for row in rows if row[1] in piece.judged])
        return found

    @cached_property
    def _splitter(self) -> Splitter:
        splitter: Splitter = STEPS["split"].load(self._recipe.on_its_rules(), self._device)
        return splitter

    @cached_property
    def _chunk(self) -> "OpenChunk":
        from cohpipe.hardware import resolve_device
        from cohpipe.pipeline.runner import Pipeline

        plan = Plan(self._recipe, None).including(["parts"], self._device)
        return Pipeline(plan, resolve_device(self._device), write=False).chunk()
