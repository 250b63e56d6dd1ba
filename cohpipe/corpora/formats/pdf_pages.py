"""A PDF's lines without what belongs to the page: numbers, running heads and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

_PAGE_NUMBER = re.compile(
    r"\W*(page|p\.|pg\.?)?\W*([0-9]{1,3}|[ivx]{1,4})( ?(/|of) ?[0-9]+)?(\W*p ?a ?g ?e)?\W*",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"([0-9]{1,3}|[*†‡])(?![0-9.,)])")
_MARGIN = 66  # points; a first or last line this near the edge lies in the usual margin of an inch


@dataclass(frozen=True)
class PrintedLine:
    """Places are in points."""

    text: str
    page: int  # from 1
    left: float
    right: float
    top: float  # from the page's top to the baseline
    bottom: float  # from the baseline to the page's bottom
    size: float
    bold: bool = False
    fixed_width: bool = False


def usual_size(lines: Sequence[PrintedLine]) -> float:
    lengths: Counter[float] = Counter()
    for line in lines:
        lengths[round(line.size, 1)] += len(line.text)
    return max(lengths, key=lengths.__getitem__, default=1.0)


def usual_pitch(lines: Sequence[PrintedLine]) -> float:
    """The distance between two lines of one paragraph, from lines that stop in mid-sentence."""
    size = usual_size(lines)
    pairs = [
        (b.top - a.top, b) for a, b in pairwise(lines) if 0.8 * size < b.top - a.top < 3 * size
    ]
    steps = [step for step, b in pairs if b.text[0].islower()] or [step for step, _ in pairs]
    return sorted(steps)[len(steps) // 4] if steps else 1.2 * size


def is_stamp(line: PrintedLine) -> bool:
    """Whether a line on a picture may be a scanner's or a library's, and not the writer's."""
    lower = sum(word.islower() for word in line.text.split())
    is_prose = line.text.endswith((".", "?", "!")) or lower > 5
    return min(line.top, line.bottom) < _MARGIN or not is_prose


def without_line_numbers(pages: Sequence[list[PrintedLine]]) -> list[list[PrintedLine]]:
    """A manuscript's lines are numbered in even steps, in the margin of lines of prose."""
    found = [_in_margin(page) for page in pages]
    steps = Counter(b - a for a, b in pairwise(sorted({int(x.text) for own in found for x in own})))
    [(step, count)] = steps.most_common(1) or [(0, 0)]
    if step in (1, 2, 5, 10) and count >= max(0.8 * steps.total(), 1 if step > 2 else 2):
        return [[x for x in page if x not in own] for page, own in zip(pages, found, strict=True)]
    return list(map(_without_leading_numbers, pages))


def _in_margin(page: list[PrintedLine]) -> set[PrintedLine]:
    numbers = {line for line in page if re.fullmatch("[0-9]{1,5}", line.text)}
    prose = [line for line in page if len(line.text.split()) > 4]
    others = len(page) - len(numbers)
    if not prose or (others > 3 and not any(line.text[0].islower() for line in prose)):
        return set()
    left, right = min(line.left for line in prose), max(line.right for line in prose)
    return {line for line in numbers if line.right < left or line.left > right}


def _without_leading_numbers(page: list[PrintedLine]) -> list[PrintedLine]:
    """Numbers that stand so near their lines that they came as the first words."""
    found = {line: match for line in page if (match := re.match(r"([0-9]{1,5}) (?=\S)", line.text))}
    counting = all(int(b[1]) - int(a[1]) == 1 for a, b in pairwise(found.values()))
    run_on = any(line.text[match.end()].islower() for line, match in found.items())
    if not (counting and run_on and len(found) >= max(4, 0.7 * len(page))):
        return page
    return [replace(x, text=x.text[found[x].end() :]) if x in found else x for x in page]


def body_lines(pages: Sequence[list[PrintedLine]]) -> tuple[list[PrintedLine], bool]:
    """The lines that the author wrote as the text, and whether there were footnotes."""
    lines = [line for page in pages for line in page]
    size, pitch = usual_size(lines), usual_pitch(lines)
    edges = [pair for page in pages for pair in _edge_rows(page, size, pitch)]
    seen: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in (line for row, _ in edges for line in row):
        seen[_pattern(line)].add(line.page)
    width = max((line.right for line in lines), default=0)

    def is_furniture(line: PrintedLine, apart: bool) -> bool:
        in_margin, words = min(line.top, line.bottom) < _MARGIN, line.text.split()
        aside = line.left > width / 3 and line.size < 1.1 * size
        runs_on = not apart and (len(words) > 8 or line.text[0].islower())
        like_prose = line.text.endswith((".", "?", "!")) or (runs_on and line.size > 0.93 * size)
        if len(seen[_pattern(line)]) >= max(2, len(pages) // 3):
            return (in_margin and apart) or not like_prose
        if _PAGE_NUMBER.fullmatch(line.text):
            return apart or in_margin
        if len(words) <= 6 and words[-1] == str(line.page):  # "Diaz 1"
            return aside
        return in_margin and line.size < 0.8 * size and not _FOOTNOTE.match(line.text)

    dropped = set()
    for row, apart in edges:
        found = [line for line in row if is_furniture(line, apart)]
        dropped |= set(row if found and apart else found)
    kept = [[line for line in page if line not in dropped] for page in pages]
    body = [line for page in kept for line in _without_footnotes(page, size)]
    return body or lines, len(body) < sum(map(len, kept))


def _pattern(line: PrintedLine) -> tuple[str, int]:
    return re.sub("[0-9]+", "0", line.text), round(line.top / 4)


def _edge_rows(
    page: list[PrintedLine], size: float, pitch: float
) -> Iterator[tuple[list[PrintedLine], bool]]:
    """The two rows at either end of a page, each with whether a gap parts it from the rest."""
    rows: list[list[PrintedLine]] = []
    for line in sorted(page, key=lambda line: line.top):
        if rows and line.top - rows[-1][0].top < 0.5 * size:
            rows[-1].append(line)
        else:
            rows.append([line])
    for inward, side in ((rows, "top"), (rows[::-1], "bottom")):
        gaps = [abs(a[0].top - b[0].top) > 1.4 * pitch for a, b in pairwise(inward[:3])]
        for at, row in enumerate(inward[:2]):
            apart = any(gaps[at:]) or len(rows) == at + 1
            if getattr(row[0], side) < 2.2 * _MARGIN and (apart or at == 0):
                yield row, apart


def _without_footnotes(page: list[PrintedLine], size: float) -> list[PrintedLine]:
    """Footnotes are small print below the rest, and begin with a mark that ends a word above."""
    lowest = max((line.top for line in page if line.size > 0.93 * size), default=None)
    small = [line for line in page if lowest is not None and line.top > lowest + size]
    marks = [match[1] for line in small if (match := _FOOTNOTE.match(line.text))]
    if not marks or not _FOOTNOTE.match(small[0].text):
        return page
    signs = "|".join(map(re.escape, marks))
    mark = re.compile(
        rf"(?:(?<=[^\W\d][.,;:?!”’\")])|(?<=[a-z]{{2}})|(?<=[.,?!][”’\")]))({signs})(?!\w)"
    )
    notes = set(small)
    body = [line for line in page if line not in notes]
    if not any(mark.search(line.text) for line in body):
        return page
    return [replace(line, text=mark.sub("", line.text)) for line in body]
