"""Spoilt copies of a text, which a coherence score should not prefer to the original."""

from collections.abc import Sequence

import numpy as np

SHUFFLED, DOUBLED, ONE_SENTENCE = "shuffled", "repeated", "one sentence repeated"


def spoilt_copies(
    text: str, spans: Sequence[Sequence[int]], rng: np.random.Generator
) -> dict[str, str]:
    """The copies by name; none for a text without two different sentences.

    The gaps between sentences stay in place, so that a shuffle keeps the paragraphs' shape.
    """
    sentences = [text[start:end] for start, end in spans]
    if len(set(sentences)) < 2:
        return {}
    starts = [*(start for start, _ in spans[1:]), len(text)]
    gaps = [text[end:start] for (_, end), start in zip(spans, starts, strict=True)]

    def joined(chosen: Sequence[str]) -> str:
        # Two sentences that touched in the original must not run into one word.
        pieces = (sentence + (gap or " ") for sentence, gap in zip(chosen, gaps, strict=True))
        return "".join(pieces).strip()

    shuffled = sentences
    while shuffled == sentences:
        shuffled = [sentences[at] for at in rng.permutation(len(sentences))]
    typical = sorted(sentences, key=len)[len(sentences) // 2]  # keeps the length about the same
    return {
        SHUFFLED: joined(shuffled),
        DOUBLED: f"{text}\n\n{text}",
        ONE_SENTENCE: joined([typical] * len(sentences)),
    }
