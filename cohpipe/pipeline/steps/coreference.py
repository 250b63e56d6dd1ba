"""coreference: the mentions that the encoder reads as their chain's main mention."""

from collections.abc import Iterator, Sequence

import numpy as np

from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.settings.recipe import Recipe
from cohpipe.text.coreference import Resolver, fetched, replacements, resolver_file
from cohpipe.text.model_files import files_hash


class CoreferenceStep(Step):
    """Stores `mentions` and, for each, the `main` mention that replaces it, both as spans."""

    parents = ("split",)
    shown = ("coreference_file",)
    slow = True

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        """The model's hash or, when its file is gone, what the cache remembers."""
        name, model = "coreference_file", recipe.coreference_model
        if not resolver_file(model).is_file() and (known := recall(name, coreference_model=model)):
            return {name: known[-1]}
        return {name: files_hash([fetched(model)])[:16]}

    def load(self, recipe: Recipe, device: str) -> Resolver:
        return Resolver(fetched(recipe.coreference_model), device)

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        for prose in prose_of(chunk, items):
            chains = chunk.model("coreference")(prose.text, prose.sentence_words())
            spans = np.array(replacements(prose.text, chains), dtype=np.int32).reshape(-1, 4)
            mentions, main = prose.to_source(spans[:, :2]), prose.to_source(spans[:, 2:])
            yield {"mentions": mentions, "main": main}, {"replaced_mentions": len(spans)}
