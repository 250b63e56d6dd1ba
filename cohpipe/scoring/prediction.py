"""One text's result."""

from dataclasses import dataclass, field

from cohpipe.evaluation.explanation import Parts


@dataclass(frozen=True)
class Prediction:
    id: str
    prediction: float | str | None = None  # a score or a class; None if `flags` forbids any
    score: float | None = None  # the prediction as a number; for classes, their expected rank
    rounded: float | None = None  # to the labels' scale
    rescaled: float | None = None  # to the raters' mean and spread
    probabilities: dict[str, float] = field(default_factory=dict)
    spread: float | None = None  # the standard deviation of `score` between the run's models
    flags: tuple[str, ...] = ()
    parts: Parts = field(default_factory=dict)  # of the ready scorer
    # Of a run with several traits. The fields above are then those of the first.
    traits: dict[str, "Prediction"] = field(default_factory=dict)
    grade: float | str | None = None  # to grade with: a point of the labels' scale, or a class
    caution: str = ""  # to be shown beside the grade, if the run is not fit to grade with
