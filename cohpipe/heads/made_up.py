"""Made-up documents, on which a head can be tried without an encoder or anybody's texts.

Runs store what their head made of these, so the values must never change.
"""

import zlib
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from cohpipe.inputs import FOCUS, INPUTS, SENTENCE, SUBWORD, WORD

SENTENCES = (
    "Why did the old bridge close in May 1987?",
    "Dr. Okafor, who inspected it twice, found that two of its eleven cables had rusted.",
    "However, the council (like most councils) had no money; so it waited.",
    '"We cannot wait any longer!" she wrote, because lorries were still crossing.',
    "For example, a bus used it every day, and I think you would not have boarded that bus.",
    "Then it rained.",
    "In conclusion, they built a new one: it is wider, safer and therefore very popular.",
)


def made_up(widths: Mapping[str, int], count: int) -> dict[str, Tensor]:
    """One document of `count` sentences, with the inputs of these widths in standard units."""
    at = np.arange(count)
    words = 1 + (5 * at + count) % 9
    sizes = {
        SENTENCE: count,
        FOCUS: max(count - 1, 1),
        WORD: words.sum(),
        SUBWORD: (words + 1).sum(),
    }
    whole_numbers = {
        "edges": np.stack([at - 1, np.where(at % 3 == 2, 0, -1)], 1).astype(np.int32),
        "paragraphs": (at[:, None] // 3).astype(np.int32),
        "word_ids": 1 + np.arange(words.sum()) ** 2 % 31,
        "word_counts": words,
        "subword_counts": words + 1,
    }
    document = {}
    for name, width in widths.items():
        # Unlike the newer generators, this one's stream is the same in every release of NumPy.
        random = np.random.RandomState([zlib.crc32(name.encode()), count])
        rows = sizes[axis] if (axis := INPUTS[name].axis) else 1
        drawn = random.standard_normal((rows, width)).astype(np.float32)
        document[name] = torch.from_numpy(whole_numbers.get(name, drawn))
    return document


def alone(document: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A batch of this one document, with its masks."""
    batch = {}
    for name, values in document.items():
        batch[name] = values
        if axis := INPUTS[name].axis:
            batch[name] = values[None]
            batch[axis.mask] = torch.ones(1, len(values), dtype=torch.bool)
    return batch
