"""parts: the ready scorer's verdict on each sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.pipeline.steps.encode import EncodeStep
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.pretrained import is_folder
from cohpipe.ready.models.overlap import ties
from cohpipe.ready.passage import Passage
from cohpipe.ready.weights import HOW_TO_FIT, SHIPPED, read_weights, scorer_for
from cohpipe.settings.recipe import Recipe

if TYPE_CHECKING:
    from cohpipe.encoding.encoder import Encoder


class PartsStep(Step):
    """Stores a `Verdict`, the text's links, and the heads' inputs `parts` and `coherence`. The
    scorer's further models run within it, and its file pins their commits."""

    parents = ("split",)
    settings = ("revision", "precision")
    shown = ("scorer_file", "precision")
    arrays = ("chances", "faulty", "others", "starts", "ends", "sentences", "foci")
    slow = ordered = True

    def settle(self, recipe: Recipe, recall: Recall, device: str) -> Recipe:
        if not (scorer := scorer_for(recipe)):
            raise CohpipeError(f"{no_scorer(recipe)} {HOW_TO_FIT}")
        recipe, fitted = replace(recipe, scorer=scorer), read_weights(scorer).fitted
        if not recipe.revision and not is_folder(recipe.encoder):
            recipe = replace(recipe, revision=fitted.revision)
        recipe = EncodeStep().settle(recipe, recall, device)
        if is_folder(recipe.encoder):  # a copy of a model from the hub cannot be checked
            fits = recipe.revision == fitted.revision or not is_folder(fitted.encoder)
        else:
            fits = recipe.encoder == fitted.encoder
        if not fits:
            raise CohpipeError(
                f"The scorer {scorer} was fitted on {fitted.encoder}, and {recipe.encoder} is not "
                f"that encoder. Leave out --encoder, or give a copy of the right one. {HOW_TO_FIT}"
            )
        return recipe

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        return {"scorer_file": read_weights(recipe.scorer).checksum[:16]}

    def load(self, recipe: Recipe, device: str) -> "_Loaded":
        return _Loaded(recipe, device)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        loaded, proses = chunk.model("parts"), prose_of(chunk, items)
        as_split = loaded.weights.format == 1
        pairs = zip(proses, items, strict=True)
        passages = [Passage.of(prose, item.order, as_split=as_split) for prose, item in pairs]
        found = loaded.scorer.records(proses, passages, loaded.encoder(chunk))
        for prose, passage, (verdict, record) in zip(proses, passages, found, strict=True):
            count = len(prose.sentences)
            inputs = {
                "parts": np.nan_to_num(verdict.sentence_parts(passage, count), nan=1.0),
                "coherence": np.array([[*verdict.log_odds, ties(passage.texts)]]),
            }
            yield {**record, **inputs}, {"sentences": count}


class _Loaded:
    def __init__(self, recipe: Recipe, device: str) -> None:
        from cohpipe.ready.format_1.scorer import Format1Scorer
        from cohpipe.ready.scorer import ReadyScorer

        self._recipe, self._device = _pinned(recipe), device
        self._own: Encoder | None = None
        self.weights = weights = read_weights(recipe.scorer)
        self.scorer = (
            Format1Scorer(weights) if weights.format == 1 else ReadyScorer(weights, recipe, device)
        )

    def encoder(self, chunk: Chunk) -> "Encoder":
        """That of the `encode` step where it is the same one, which saves loading it twice."""
        from cohpipe.encoding.encoder import Encoder

        shared: Encoder | None = chunk.model("encode") if chunk.recipe == self._recipe else None
        if shared and shared.recipe == self._recipe and not shared.trainable:
            return shared
        self._own = self._own or Encoder(self._recipe, self._device)
        return self._own


def no_scorer(recipe: Recipe) -> str:
    layers = f"layer {','.join(map(str, recipe.layers))}" if recipe.layers else "the last layer"
    copy = f" If it is a copy of a shipped encoder, add --scorer {' or '.join(SHIPPED)}."
    return f"No ready scorer reads {layers} of {recipe.encoder}.{copy * is_folder(recipe.encoder)}"


def _pinned(recipe: Recipe) -> Recipe:
    """The encoder as the scorer was fitted on it, whatever the other steps read."""
    fitted = read_weights(recipe.scorer).fitted
    return replace(
        recipe,
        revision=recipe.revision if is_folder(recipe.encoder) else fitted.revision,
        layers=fitted.layers,
        lowercase=fitted.lowercase,
        max_subwords=Recipe.max_subwords,
    )
