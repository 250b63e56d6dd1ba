"""A vector for each word: from a file in GloVe's text format, or from an encoder."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cohpipe.encoding.subwords import Tokenizer
from cohpipe.errors import CohpipeError
from cohpipe.pretrained import encoder_of
from cohpipe.progress import log
from cohpipe.settings.recipe import Recipe


class EmbeddingMeans:
    """The mean of the encoder's input embeddings over a word's subwords."""

    def __init__(self, recipe: Recipe) -> None:
        source = encoder_of(recipe)
        self._tokenizer = Tokenizer(source, lowercase=False)
        self._embeddings = source.model().get_input_embeddings().weight.detach().numpy()

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        subwords = (list(self._tokenizer.sentence(word)) for word in words)
        return np.stack([self._embeddings[ids].mean(0) for ids in subwords])


class VectorFile:
    """On each line a word and its numbers. A word that the file lacks gets zeros.

    Such files reach gigabytes, so only each line's place is kept in memory.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._width = path, 0
        self._lines: dict[bytes, tuple[int, int]] = {}  # word -> (line number, offset)
        with path.open("rb") as file:
            offset = 0
            for number, line in enumerate(file, 1):
                self._index(
                    line.removeprefix(BOM_UTF8).replace(b"\t", b" ").strip(), number, offset
                )
                offset += len(line)
        if not self._lines:
            raise self._fault(1, "the file has no vectors")
        log.info("%s has %d words of %d dimensions.", path, len(self._lines), self._width)

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(words), self._width), dtype=np.float32)
        with self._path.open("rb") as file:
            for row, word in enumerate(words):
                if found := self._lines.get(word.encode("utf-8", "surrogatepass")):
                    file.seek(found[1])
                    vectors[row] = self._numbers(file.readline().split()[1:], found[0])
        return vectors

    def _index(self, line: bytes, number: int, offset: int) -> None:
        word, _, rest = line.partition(b" ")
        header = number == 1 and word.isdigit() and rest.isdigit()  # word2vec's and fastText's
        if header or not line:
            return
        if not self._width:
            self._width = len(self._numbers(rest.split(), number))
        if line.count(b" ") != self._width and len(fields := rest.split()) != self._width:
            if len(fields) > self._width and not _is_number(fields[0]):
                return  # an entry with spaces, as GloVe 840B has, is none of our words
            raise self._fault(number, f"it has {len(fields)} numbers, and the first {self._width}")
        self._lines.setdefault(word, (number, offset))

    def _numbers(self, fields: Sequence[bytes], number: int) -> list[float]:
        if not fields or not all(map(_is_number, fields)):
            raise self._fault(number, "the word is not followed by numbers under 65,504 in size")
        return [*map(float, fields)]

    def _fault(self, number: int, cause: str) -> CohpipeError:
        return CohpipeError(
            f"{self._path}, line {number}: {cause}. Give word_vectors an unpacked text file that "
            "has a word and its numbers on each line, such as glove.6B.100d.txt."
        )


def _is_number(field: bytes) -> bool:
    """And one that float16, in which vectors are stored, can hold."""
    try:
        return abs(float(field)) < 65504
    except ValueError:
        return False
