"""Random inputs for heads."""

import torch

from cohpipe.features.sources import Loaded

WIDTH = 16
WORD_WIDTH = 6


def random_table(counts, seed=0):
    """Documents with these numbers of sentences."""
    torch.manual_seed(seed)
    documents = []
    for count in counts:
        sentences = torch.randn(count, WIDTH)
        earlier = torch.arange(count) - 1
        sizes = torch.randint(1, 6, (count,))
        words = int(sizes.sum())
        documents.append(
            {
                "document": sentences.mean(0, keepdim=True),
                "sentences": sentences,
                "foci": torch.randn(max(count - 1, 1), WIDTH),
                "last_states": torch.randn(count, WIDTH),
                "edges": torch.stack([earlier, torch.where(earlier % 3 == 2, 0, -1)], 1)
                .int()
                .clamp_max(earlier[:, None]),
                "paragraphs": torch.arange(count)[:, None].int() // 2,
                "parts": torch.rand(count, 4),
                "coherence": torch.rand(1, 5),
                "grid": torch.rand(1, 80),
                "graph": torch.rand(1, 1),
                "length": torch.rand(1, 1),
                "words": torch.randn(words, WORD_WIDTH),
                "word_ids": torch.randint(1, 30, (words,)),
                "word_counts": sizes,
                "subwords": torch.randn(words + count, WIDTH),
                "subword_counts": sizes + 1,
            }
        )
    return Loaded.of(documents, counts)
