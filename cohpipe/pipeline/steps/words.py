"""words: each sentence's lower-cased words, as identities and as pretrained vectors."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cohpipe.encoding.word_vectors import EmbeddingMeans, VectorFile
from cohpipe.errors import CohpipeError
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.base import Chunk, Computed, Recall, Step
from cohpipe.pipeline.steps.encode import encoder_name, with_revision
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.settings.recipe import Recipe
from cohpipe.text.model_files import files_hash
from cohpipe.text.prose import Prose


class WordsStep(Step):
    """Stores `words`, `word_ids` and `word_counts`. Layers and windows do not matter to it."""

    parents = ("split",)
    shown = ("encoder", "vector_file")

    def sentencewise(self, recipe: Recipe) -> bool:
        return True

    def key_settings(self, recipe: Recipe) -> dict[str, object]:
        if recipe.word_vectors:
            return {}
        return {"encoder": encoder_name(recipe), "revision": recipe.revision}

    def settle(self, recipe: Recipe, recall: Recall, device: str) -> Recipe:
        return recipe if recipe.word_vectors else with_revision(recipe, recall)

    def identity(self, recipe: Recipe, recall: Recall) -> dict[str, str]:
        """The file's hash or, when the file is gone, what the cache remembers."""
        if not recipe.word_vectors:
            return {}
        if Path(recipe.word_vectors).is_file():
            return {"vector_file": files_hash([Path(recipe.word_vectors)])[:16]}
        if remembered := recall("vector_file", word_vectors=recipe.word_vectors):
            return {"vector_file": remembered[-1]}
        raise _absent(recipe)

    def load(self, recipe: Recipe, device: str) -> Callable[[list[str]], NDArray[np.float32]]:
        if not recipe.word_vectors:
            return EmbeddingMeans(recipe)
        if not Path(recipe.word_vectors).is_file():
            raise _absent(recipe)
        return VectorFile(Path(recipe.word_vectors))

    def compute(self, chunk: Chunk, items: Sequence[Item]) -> Iterator[Computed]:
        documents = [_sentence_words(prose) for prose in prose_of(chunk, items)]
        distinct = list(dict.fromkeys(chain.from_iterable(chain.from_iterable(documents))))
        places = {word: at for at, word in enumerate(distinct)}
        vectors = chunk.model("words")(distinct).astype(np.float16)
        ids = np.array([*map(word_id, distinct)], dtype=np.int64)
        for sentences in documents:
            rows = [places[word] for word in chain.from_iterable(sentences)]
            counts = np.array([*map(len, sentences)])
            record = {"words": vectors[rows], "word_ids": ids[rows], "word_counts": counts}
            yield record, {"words": len(rows)}


def word_id(word: str) -> int:
    """A positive 63-bit hash, so a word has the same identity in every corpus."""
    digest = blake2b(word.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1 or 1


def _sentence_words(prose: Prose) -> list[list[str]]:
    """A sentence without words counts as one word."""
    return [
        [prose.text[start:end].lower() for start, end in spans] or [sentence.lower()]
        for spans, sentence in zip(prose.sentence_words(), prose.sentences, strict=True)
    ]


def _absent(recipe: Recipe) -> CohpipeError:
    return CohpipeError(
        f"There is no file of word vectors at {recipe.word_vectors}. "
        "Give its place with --set word_vectors=FILE."
    )
