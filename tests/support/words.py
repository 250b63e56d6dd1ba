"""Documents of numbered words, as the batches that word and subword heads read."""

import torch
from torch.nn.utils.rnn import pad_sequence

from cohpipe.heads import Batch

WORD_WIDTH = 6
VECTORS = torch.randn(40, WORD_WIDTH, generator=torch.Generator().manual_seed(0))


def word_batch(documents, paragraphs=None):
    """A document is a list of sentences, each a list of word numbers. Padding is word 39."""

    def padded(rows, value):
        return pad_sequence([torch.tensor(row) for row in rows], True, padding_value=value)

    ids = padded([[word for sentence in each for word in sentence] for each in documents], -1)
    counts = padded([[len(sentence) for sentence in each] for each in documents], 0)
    numbers = padded(paragraphs or [[0] * len(each) for each in documents], 7)
    tensors = {"word_ids": ids % 40, "sentence_mask": counts > 0, "paragraphs": numbers[..., None]}
    for unit in ("word", "subword"):
        tensors |= {f"{unit}s": VECTORS[ids], f"{unit}_mask": ids >= 0, f"{unit}_counts": counts}
    return Batch(tensors)
