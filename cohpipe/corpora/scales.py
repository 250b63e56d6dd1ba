"""The scale of a regression's labels: checked when it is given, else inferred."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from cohpipe.corpora.cells import number_text
from cohpipe.corpora.corpus import ONE_GROUP, CorpusSpec, Document
from cohpipe.corpora.notices import as_missing, counted, log, quoted
from cohpipe.corpora.strays import strays
from cohpipe.errors import CohpipeError
from cohpipe.scale import Scale

MOST_INFERRED_POINTS = 101
MOST_POINTS = 1001  # QWK needs a table of points by points

Placed = tuple[float, str]  # a score and where it stands


def group_scales(
    documents: Sequence[Document],
    tops: Sequence[float | None],
    spec: CorpusSpec,
    known: Mapping[str, Scale],
    *,
    averaged: bool,
    quiet: bool,
) -> dict[str, Scale]:
    """`tops` has the 5 of each document's `3 / 5`. `averaged` labels are means of the ratings, so
    it is the ratings that show the scale. Scoring is `quiet` about it, as a run brings its own."""
    tell = log.debug if quiet else log.info
    given = _given_scale(spec)
    labels: dict[str, list[float]] = defaultdict(list)
    scores: dict[str, list[Placed]] = defaultdict(list)
    ratings: dict[str, list[Placed]] = defaultdict(list)
    out_of: dict[str, dict[float, str]] = defaultdict(dict)
    for document, top in zip_longest(documents, tops):
        if document.text and isinstance(document.label, float):
            if top:
                out_of[document.group].setdefault(top, document.where)
            labels[document.group].append(document.label)
            rated = [(each, document.where) for each in document.ratings if each is not None]
            scores[document.group] += rated if averaged else [(document.label, document.where)]
            ratings[document.group] += rated

    scales = {}
    for group, placed in scores.items():
        whose = "" if group == ONE_GROUP else f" of group {quoted(group)}"
        _refuse_mixed_tops(out_of[group])
        if scale := given or known.get(group):
            _refuse_outside(placed, scale, spec)
        else:
            _refuse_strays(placed, max(out_of[group], default=0), spec)
            _refuse_strays(ratings[group], max(out_of[group], default=0), spec)
            scale = infer_scale([*(value for value, _ in placed), *out_of[group]])
            tell("Inferred the scale%s: %s. --scale sets another.", whose, _described(scale))
        if between := sum(abs(scale.nearest(x) - x) > 1e-6 * scale.step for x in labels[group]):
            tell(
                "The scale%s has no point for %s. Training uses labels as they are; "
                "QWK rounds them to the nearest point of %s.",
                whose,
                counted(between, "label"),
                _described(scale),
            )
        scales[group] = scale
    return scales


def infer_scale(values: Sequence[float]) -> Scale:
    """The usual step that all values lie on, else a round one that gives 3 to 22 points."""
    distinct = set(values)
    low, high = min(distinct), max(distinct)
    if math.isclose(low, high, rel_tol=1e-14):
        return Scale(low, low, 1.0)
    steps = [1.0, 0.5, 0.25, 0.1]
    if not 1e-4 < high - low < 1e6:  # a usual scale in an unusual unit
        power = round(math.log10(high - low) - 0.49)
        steps = [float(f"{step}e{power}") for step in (*steps, 0.05, 0.01)]
    elif len(distinct) > 3:  # 0, 5 and 10 may as well be marks out of ten
        steps = [10.0, 5.0, *steps]
    for step in steps:
        fits = all(_is_whole(value / step) for value in distinct)
        if fits and 1 <= round((high - low) / step) < MOST_INFERRED_POINTS:
            return Scale(low, high, step)
    step = 10.0 ** math.floor(math.log10((high - low) / 2))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    multiples = Scale(0.0, 0.0, step)
    return Scale(multiples.point(first), multiples.point(last), step)


def _is_whole(value: float) -> bool:
    return abs(value - round(value)) < 1e-6


def _described(scale: Scale) -> str:
    low, high, step = map(number_text, (scale.low, scale.high, scale.step))
    return f"{low} to {high} in steps of {step}"


def _given_scale(spec: CorpusSpec) -> Scale | None:
    if spec.scale is None:
        return None
    low, high, step = map(float, spec.scale)
    steps = (high - low) / step if step > 0 else math.nan
    if not (0.5 < steps < MOST_POINTS and abs(steps - round(steps)) < 0.01 * steps**0.5):
        raise CohpipeError(
            f"--scale {','.join(map(number_text, spec.scale))} is not a scale. Give MIN,MAX,STEP "
            f"where 1 to {MOST_POINTS - 1:,} whole steps lead from MIN up to MAX, such as 1,5,0.5."
        )
    return Scale(low, high, step)


def _refuse_mixed_tops(places: Mapping[float, str]) -> None:
    if len(places) > 1:
        (usual, first), (other, where), *_ = places.items()
        raise CohpipeError(
            f"{where}: the label is out of {number_text(other)}, but that of {first} is out of "
            f"{number_text(usual)}. Put the marks on one scale, or give each scale a group of its "
            "own with --group-column."
        )


def _refuse_outside(placed: Sequence[Placed], scale: Scale, spec: CorpusSpec) -> None:
    for value, where in placed:
        if not scale.low - 1e-9 * scale.step <= value <= scale.high + 1e-9 * scale.step:
            raise CohpipeError(
                f"{where}: the label {number_text(value)} is outside the scale, "
                f"{_described(scale)}. Correct it or --scale. "
                + as_missing(number_text(value), spec.missing_labels)
            )


def _refuse_strays(placed: Sequence[Placed], top: float, spec: CorpusSpec) -> None:
    """No label up to `top`, the 5 of `3 / 5`, is a stray."""
    values = [value for value, _ in placed]
    if odd := {value for value in strays(values) if not 0 < value <= top}:
        found = [pair for pair in placed if pair[0] in odd]
        usual = infer_scale([value for value in values if value not in odd])
        (value, where), more = found[0], len(found) - 1
        raise CohpipeError(
            f"{where}: the label {number_text(value)} is far from the others, which run from "
            f"{_described(usual)}.{f' Rows like it: {more:,} more.' * (more > 0)} Correct it. "
            f"{as_missing(number_text(value), spec.missing_labels)} "
            "If it is right, state the scale with --scale MIN,MAX,STEP."
        )
