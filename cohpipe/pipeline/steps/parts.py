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
from cohpipe.text.prose import Prose

if TYPE_CHECKING:
    from cohpipe.ready.scorer import Judge


class PartsStep(Step):
    """Stores the fields of `Verdict`, and the heads' inputs `parts` and `coherence`."""

    parents = ("split",)
    settings = ("revision", "precision")
    shown = ("scorer_file", "precision")
    arrays = ("chances", "faulty", "others")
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

    def load(self, recipe: Recipe, device: str) -> "Judge":
        from cohpipe.ready.scorer import Judge

        return Judge(read_weights(recipe.scorer), _pinned(recipe), device)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        lent = chunk.model("encode") if _pinned(chunk.recipe) == chunk.recipe else None
        proses = prose_of(chunk, items)
        passages = [passage_of(prose, i.order) for prose, i in zip(proses, items, strict=True)]
        verdicts = chunk.model("parts")(passages, lent)
        for prose, passage, own in zip(proses, passages, verdicts, strict=True):
            verdict = own.placed(passage.places, len(prose.sentences))
            inputs = {
                "parts": np.nan_to_num(verdict.sentence_parts, nan=1.0),
                "coherence": np.array([[*verdict.log_odds, ties(passage.sentences)]]),
            }
            yield vars(verdict) | inputs, {"sentences": len(prose.sentences)}


def passage_of(prose: Prose, order: Sequence[int] | None = None) -> Passage:
    """In another `order` the sentences move, and the paragraph breaks stay."""
    order = order or range(len(prose.sentences))
    sentences, kinds = [prose.sentences[at] for at in order], [prose.kinds[at] for at in order]
    return Passage.of(sentences, prose.paragraphs.tolist(), kinds)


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
