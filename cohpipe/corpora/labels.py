"""From label cells to numbers or classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from cohpipe.corpora import cells
from cohpipe.corpora.columns import Roles
from cohpipe.corpora.corpus import CorpusSpec, Task
from cohpipe.corpora.notices import as_missing, listed, log, quoted
from cohpipe.corpora.raw import RawRow
from cohpipe.errors import CohpipeError

_KNOWN_ORDERS = (
    "very low, low, lower, mid, middle, med, medium, moderate, higher, high, very high",
    "very poor, very bad, poor, bad, weak, fair, ok, okay, average, good, strong, very good, "
    "great, excellent",
    "beginner, elementary, intermediate, upper intermediate, advanced, proficient",
    "a1, a2, b1, b2, c1, c2",
    "incoherent, somewhat coherent, partly coherent, coherent",
    "fail, pass, merit, distinction",
)
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(rf"[0-9]{{1,2}}-{_MONTH}|{_MONTH}-[0-9]{{2}}|[0-9-]{{10}} 00:00:00")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass(frozen=True)
class Labels:
    values: Sequence[float | str | None]
    ratings: Sequence[tuple[float | None, ...]]
    task: Task | None = None
    classes: tuple[str, ...] = ()
    ordered: bool = False
    tops: Sequence[float | None] = ()  # the 5 of `3 / 5`


def read_labels(rows: Sequence[RawRow], roles: Roles, spec: CorpusSpec) -> Labels:
    order = _order(spec)
    marks = {rater: _marks(_column(rows, rater, spec), spec) for rater in roles.raters}
    by_rater = [_numbers(rows, rater, marks[rater][0], order, spec) for rater in roles.raters]
    ratings = list(zip(*by_rater, strict=True)) if by_rater else [()] * len(rows)
    if roles.label is None:
        given = ([rating for rating in row if rating is not None] for row in ratings)
        means = [fmean(row) if row else None for row in given]
        written = [None if mean is None else cells.number_text(mean) for mean in means]
        order, default = (), "regression"
        by_row = zip(*(tops for _, tops in marks.values()), strict=True)
        tops = [next(filter(None, row), None) for row in by_row]
    else:
        written, tops = _marks(_column(rows, roles.label, spec), spec)
        _refuse_dates(rows, roles.label, written, spec)
        default = "classification" if order or _are_words(written, spec) else "regression"
    column = roles.label or "the raters' mean"

    if (spec.task or default) == "regression":
        numbers = _numbers(rows, column, written, order, spec)
        labelled = any(value is not None for value in numbers)
        return Labels(numbers, ratings, "regression" if labelled else None, tops=tops)
    names, classes, ordered = _classes(rows, column, written, order, spec)
    if all(name is None for name in names):
        return Labels(names, ratings)
    return Labels(names, ratings, "classification", classes, ordered)


def _key(label: str) -> str:
    """`3` and `3.0` are one label, as are `High` and `high`."""
    value = cells.number(label)
    return label.casefold() if value is None else cells.number_text(value)


def _order(spec: CorpusSpec) -> tuple[str, ...]:
    order = tuple(cells.tidy(name) for name in spec.label_order)
    if "" in order or len({_key(name) for name in order}) < len(order):
        raise CohpipeError(
            f"--label-order {listed(order, 20)} has a repeated or empty label. "
            "Name each label once, lowest first."
        )
    return order


def _column(rows: Sequence[RawRow], column: str, spec: CorpusSpec) -> list[str | None]:
    """The column's cells, with None for each way of saying that there is no label."""
    missing = {_key(cells.tidy(label)) for label in spec.missing_labels}
    wanted = {_key(label) for label in _order(spec)}
    written = [cells.tidy(row.cell(column)) for row in rows]
    distinct = set(written)
    numeric = any(cells.number(label) is not None for label in distinct)
    blank = cells.means_no_number if numeric else cells.means_no_value
    absent = {x for x in distinct if _key(x) in missing or (blank(x) and _key(x) not in wanted)}
    return [None if label in absent else label for label in written]


def _marks(
    written: Sequence[str | None], spec: CorpusSpec
) -> tuple[list[str | None], list[float | None]]:
    """`3 / 5` as 3 and 5, unless the labels are asked for as classes."""
    as_classes = spec.task == "classification" or spec.label_order
    found = {} if as_classes else {x: cells.mark(x) for x in set(written) if x}
    pairs = [found.get(label or "") or (label, None) for label in written]
    missing = {_key(cells.tidy(label)) for label in spec.missing_labels}
    values = [None if x is None or _key(x) in missing else x for x, _ in pairs]
    return values, [top for _, top in pairs]


def _refuse_dates(
    rows: Sequence[RawRow], column: str, written: Sequence[str | None], spec: CorpusSpec
) -> None:
    for row, label in zip(rows, written, strict=True):
        if label and not spec.task and not spec.label_order and _DATE.fullmatch(label):
            raise CohpipeError(
                f"{row.where}: the label {quoted(label)} in column {quoted(column)} is a date. A "
                "spreadsheet makes one of a mark such as 3/5. Type the marks as plain numbers, or "
                "read the labels as classes with --task classification."
            )


def _are_words(written: Sequence[str | None], spec: CorpusSpec) -> bool:
    """A few words among numbers are mistakes to point out, not a reason to classify."""
    given = [label for label in written if label is not None]
    return not spec.scale and sum(cells.number(x) is None for x in given) > len(given) / 2


def _numbers(
    rows: Sequence[RawRow],
    column: str,
    written: Sequence[str | None],
    order: tuple[str, ...],
    spec: CorpusSpec,
) -> list[float | None]:
    ranks: dict[str, float] = {}
    if any(cells.number(name) is None for name in order):
        ranks = {_key(name): float(rank) for rank, name in enumerate(order, 1)}
        log.info("In %s, %s count as 1 to %d.", quoted(column), listed(order, 20), len(order))
    decimal_commas = any(x and "," in x and not _MAYBE_THOUSANDS.fullmatch(x) for x in written)

    def value(row: RawRow, label: str) -> float:
        found = ranks.get(_key(label), cells.number(label))
        if found is None:
            as_classes = ", or read the labels as classes with --task classification"
            otherwise = "" if spec.task or spec.rater_columns else as_classes
            raise CohpipeError(
                f"{row.where}: the label {quoted(label)} in column {quoted(column)} is not a "
                f"number. Correct it{otherwise}. {as_missing(label, spec.missing_labels)}"
            )
        if not decimal_commas and _MAYBE_THOUSANDS.fullmatch(label):
            raise CohpipeError(
                f"{row.where}: the label {quoted(label)} in column {quoted(column)} can mean two "
                f"numbers. Write {label.replace(',', '.')} or {label.replace(',', '')}."
            )
        return found

    return [None if x is None else value(row, x) for row, x in zip(rows, written, strict=True)]


def _classes(
    rows: Sequence[RawRow],
    column: str,
    written: Sequence[str | None],
    order: tuple[str, ...],
    spec: CorpusSpec,
) -> tuple[list[str | None], tuple[str, ...], bool]:
    spelling = {_key(name): name for name in order}
    counts = Counter(label for label in written if label is not None)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        key, is_word = _key(label), cells.number(label) is None
        if order and key not in spelling:
            raise CohpipeError(
                f"{rows[written.index(label)].where}: the label {quoted(label)} in column "
                f"{quoted(column)} is none of {listed(order, 20)}. Correct it, or add it to "
                f"--label-order. {as_missing(label, spec.missing_labels)}"
            )
        if spelling.setdefault(key, label if is_word else key) != label and is_word:
            log.info("The label %s is read as %s.", quoted(label), quoted(spelling[key]))
    names = [None if label is None else spelling[_key(label)] for label in written]
    if order:
        return names, order, True
    return names, *_sorted_classes(list(spelling.values()))


def _sorted_classes(classes: list[str]) -> tuple[tuple[str, ...], bool]:
    if all(cells.number(name) is not None for name in classes):
        return tuple(sorted(classes, key=float)), True
    for known in _KNOWN_ORDERS:
        ranks = {cells.name_key(name): rank for rank, name in enumerate(known.split(","))}
        keys = {cells.name_key(name) for name in classes}
        if keys <= ranks.keys() and len(keys) == len(classes):
            found = tuple(sorted(classes, key=lambda name: ranks[cells.name_key(name)]))
            log.info("The classes are taken as ordered: %s.", " < ".join(found))
            return found, True
    return tuple(sorted(classes)), False
