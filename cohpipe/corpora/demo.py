"""The demo's corpus: short texts whose coherence labels hold by construction."""

import re
import zlib
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise, permutations

FAMILY_SIZE = 5
_GAP = re.compile(r"(?<=[.!?])(\s+)")  # the texts hold no abbreviations or quotations


def demo_texts() -> list[str]:
    """The 50 intact texts. Neighbours in the list are on different topics."""
    content = files("cohpipe.corpora").joinpath("demo_texts.txt").read_text(encoding="utf-8")
    return [text.strip() for text in content.split("\n---\n")]


def demo_rows() -> list[dict[str, str]]:
    """Three rows for each text: intact (label 3), partly shuffled (2) and spliced (1).

    All three have the same number of sentences and the same paragraph breaks. Splicing stays within
    a family of five texts, which `source` names, so folds by `source` share no sentence.
    """
    texts = demo_texts()
    sentences = [_GAP.split(text)[::2] for text in texts]
    rows = []
    for number, text in enumerate(texts):
        family, member = divmod(number, FAMILY_SIZE)
        relatives = sentences[family * FAMILY_SIZE : (family + 1) * FAMILY_SIZE]
        gaps = [*_GAP.split(text)[1::2], ""]
        for kind, label, chosen in [
            ("intact", "3", sentences[number]),
            ("shuffled", "2", _shuffled(sentences[number])),
            ("spliced", "1", _spliced(relatives, member)),
        ]:
            rows.append(
                {
                    "id": f"{number + 1:02}-{kind}",
                    "text": "".join(s + gap for s, gap in zip(chosen, gaps, strict=True)),
                    "label": label,
                    "source": f"family-{family + 1:02}",
                }
            )
    return rows


def _shuffled(sentences: Sequence[str]) -> list[str]:
    """The first sentence stays, and none is followed by its old successor. The order comes from a
    hash, since `random.shuffle` may change between Python's releases."""
    orders = [(0, *rest) for rest in permutations(range(1, len(sentences)))]
    broken = [order for order in orders if all(b != a + 1 for a, b in pairwise(order))]
    order = broken[zlib.crc32(sentences[0].encode()) % len(broken)]
    return [sentences[at] for at in order]


def _spliced(family: Sequence[Sequence[str]], member: int) -> list[str]:
    """Sentence i comes from place i of the family's next text, or from its last place."""
    donors = [family[(member + at) % len(family)] for at in range(len(family[member]))]
    return [donor[min(at, len(donor) - 1)] for at, donor in enumerate(donors)]
