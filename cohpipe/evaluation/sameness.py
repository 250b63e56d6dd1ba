"""Whether a system says the same whatever it is asked. The score of one answer cannot show that."""

import re
from collections import Counter
from collections.abc import Sequence

FEWEST_ANSWERS = 5
_SAMPLE, _CHARACTERS = 200, 2000  # the answers that are read, and the most of each


def is_template(answers: Sequence[str]) -> bool:
    """Whether runs of three words that stand in most of the answers make up most of them.

    Each answer is to another prompt. Runs, unlike whole texts, survive a subject that is filled in.
    """
    texts = sorted(filter(None, answers))  # so that the rows' order changes nothing
    runs = []
    for text in texts[:: len(texts) // _SAMPLE + 1]:
        words = re.findall(r"\w+", text[:_CHARACTERS].casefold())
        runs.append(set(zip(words, words[1:], words[2:], strict=False)))
    counts = Counter(run for own in runs for run in own)
    stock = sum(count for count in counts.values() if 2 * count > len(runs))
    return len(runs) >= FEWEST_ANSWERS and 2 * stock > counts.total()
