"""Labels that are slips or codes, such as 35 or -1 among marks of 1 to 5."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise, takewhile

# How surveys and statistics programs write "no answer".
_CODES = {sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 5)} | {-1}
_ENOUGH = 30  # labels, to have met the ends of their scale
_RARE = 0.05


def strays(labels: Sequence[float]) -> set[float]:
    """A mark of 0 among high ones is honest, so only a negative label can be too low."""
    negative = {label for label in labels if label < 0}
    others = set(labels) - negative
    if negative and negative <= _CODES and (len(others) > 3 or max(others, default=0) >= 3):
        return negative
    return _far_above(labels) or negative & {-each for each in _far_above([-x for x in labels])}


def _far_above(labels: Sequence[float]) -> set[float]:
    """Those beyond a gap that is wider than the range of the rest, and than the rest's own gaps
    would lead to expect. The less the rest look like a whole scale, the wider it must be."""
    ordered, distinct = sorted(labels), sorted(set(labels))
    first_code = len(distinct) - len([*takewhile(_CODES.__contains__, reversed(distinct))])
    widest = 0.0
    for points, (high, after) in enumerate(pairwise(distinct), 1):
        gap, count = after - high, bisect_right(ordered, high)
        low, median = ordered[0], ordered[count // 2]
        long_tailed = high - median > 3 * (median - low) and points > min(10, count / 2)
        slip = points >= first_code or len(ordered) - count <= max(1, _RARE * count)
        if long_tailed or (points == 2 and not (slip and count >= _ENOUGH)):
            times = 10
        else:
            times = 1 if slip and count >= _ENOUGH else 4
        if widest and 2 * count > len(ordered) and gap >= max(times * (high - low), 4 * widest):
            return set(distinct[points:])
        widest = max(widest, gap)
    return set()
