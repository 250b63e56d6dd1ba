"""Whether a run is fit to grade with, judged on the texts that it did not train on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from cohpipe.corpora.notices import counted
from cohpipe.evaluation.outcomes import Outcomes, summarise
from cohpipe.evaluation.significance import compare_pair, interval
from cohpipe.runs.grades import held_out_grades
from cohpipe.runs.outcomes import run_outcomes
from cohpipe.runs.run import Run

UNUSABLE, SECOND_OPINION, FIT = LEVELS = (
    "not to be used",
    "only as a second opinion",
    "fit to grade with",
)

FIT_FROM = 0.70  # the usual bar for the QWK of an automated score
SURELY_ABOVE = 0.60  # where the interval of a fit run's agreement begins, at least
USABLE_FROM = 0.30
FEWEST_TEXTS = 20  # the interval of fewer is too narrow to show anything


@dataclass(frozen=True)
class RunVerdict:
    """`agreement` is 0 for a constant guess and 1 for no mistake. It is the grades' QWK or, where
    they have no order, the share of that guess's mistakes that the run avoids."""

    level: str  # one of LEVELS
    sentence: str  # the level and its reason, with no figure
    evidence: str  # the figures, in a sentence or two
    beats_constant: bool
    agreement: float | None
    interval: tuple[float, float] | None  # 95%
    texts: int
    groups: dict[str, "RunVerdict"] = field(default_factory=dict)  # if there are several

    def caution(self, group: str | None = None) -> str:
        """What must stand beside a grade: the worse of the run's verdict and its group's."""
        own = self.groups.get(group or "", self)
        worse = min(self, own, key=lambda each: (LEVELS.index(each.level), each.beats_constant))
        return "" if worse.level == FIT else worse.sentence


def verdict_of(run: Run) -> RunVerdict:
    scores = run_outcomes(run), run_outcomes(run, baseline="constant")
    grades = scores
    if run.record.task != "ranking":
        grades = held_out_grades(run), held_out_grades(run, "constant")
    sides, groups = (*grades, *scores), run.record.groups
    whole = _judge(*sides)
    if len(groups) == 1:
        return whole
    each = {name: _judge(*(side.of_group(name) for side in sides)) for name in groups}
    worse = sum(LEVELS.index(own.level) < LEVELS.index(whole.level) for own in each.values())
    more = f" That is the mean of {len(groups)} groups"
    more += f"; the verdict is worse for {worse} of them." if worse else "."
    return replace(whole, evidence=whole.evidence + more, groups=each)


def joint_caution(cautions: Mapping[str, str]) -> str:
    """One for all traits. It names them, unless it holds for each."""
    traits: dict[str, list[str]] = {}
    for name, caution in cautions.items():
        traits.setdefault(caution, []).append(name)
    if len(traits) == 1:
        return next(iter(traits))
    return " ".join(
        f"For {', '.join(names)}, {said[0].lower()}{said[1:]}"
        for said, names in traits.items()
        if said
    )


def _judge(grades: Outcomes, guesses: Outcomes, scores: Outcomes, constant: Outcomes) -> RunVerdict:
    texts = len(np.unique(grades.document))
    ranking = any(target.task == "ranking" for target in grades.targets.values())
    agreement, reach, evidence = _agreement(grades, guesses, counted(texts, "test text"))
    low = reach[0] if reach else 0
    beats = texts >= FEWEST_TEXTS and low > 0 and _errs_less(scores, constant)
    new = "texts that it did not train on"
    if texts < FEWEST_TEXTS:
        level, why = UNUSABLE, "was tested on too few texts to show that it beats a constant guess"
    elif not beats:
        level, why = UNUSABLE, "does not beat a constant guess by more than chance"
    elif (agreement or 0) < USABLE_FROM:
        level, why = UNUSABLE, f"is little better than a constant guess on {new}"
    elif ranking:
        level, why = SECOND_OPINION, "learnt from no labels, so it ranks texts but gives no grades"
    elif (agreement or 0) < FIT_FROM or low < SURELY_ABOVE:
        level, why = SECOND_OPINION, f"agrees only in part with the labels of {new}"
    else:
        level, why = FIT, f"agrees well with the labels of {new}"
    sentence = f"{level.capitalize()}: this scorer {why}."
    return RunVerdict(level, sentence, evidence, beats, agreement, reach, texts)


def _agreement(
    grades: Outcomes, guesses: Outcomes, texts: str
) -> tuple[float | None, tuple[float, float] | None, str]:
    metric = "qwk" if "qwk" in grades.metrics else "accuracy"
    value, guessed = (summarise(each)[metric]["mean"] for each in (grades, guesses))
    if value is None or guessed is None or guessed == 1:
        return None, None, f"Its agreement with the labels cannot be measured on {texts}."
    if metric == "qwk":
        reach = interval(grades, metric)
        said = f"On {texts}, its grades' agreement with the labels (QWK) is {value:z.2f}"
        said += f", with a 95% interval of {reach[0]:z.2f} to {reach[1]:z.2f}" if reach else ""
        return (
            value,
            reach,
            f"{said}. A constant guess gets 0, and grading asks for {FIT_FROM:.2f}.",
        )
    lead, missed = compare_pair(grades, guesses, metric).interval, 1 - guessed
    reach = lead and (lead[0] / missed, min(lead[1] / missed, 1.0))
    said = f"On {texts}, it is right {value:.0%} of the time, and a constant guess {guessed:.0%}."
    return (value - guessed) / missed, reach, said


def _errs_less(scores: Outcomes, constant: Outcomes) -> bool:
    """By the figures that `train` prints, so that its table cannot gainsay the verdict."""
    metric = "rmse" if "rmse" in scores.metrics else "accuracy"
    own, guess = (summarise(each)[metric]["mean"] or 0 for each in (scores, constant))
    return own < guess if metric == "rmse" else own > guess
