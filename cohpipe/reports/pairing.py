"""Whether two runs answer the same question. Documents are matched by their text, not by row."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Target
from cohpipe.evaluation.outcomes import Outcomes
from cohpipe.runs.outcomes import run_outcomes, target_of
from cohpipe.runs.run import Run


@dataclass(frozen=True, order=True)
class Member:
    """A document in one part of one fold."""

    key: str  # the hash of its text
    group: str
    fold: int
    part: str
    label: str  # as the corpus has it; "" in a shuffle test
    id: str
    position: int  # in the corpus


@dataclass(frozen=True)
class Design:
    """What a run was trained and tested on."""

    name: str
    targets: Mapping[str, Target]  # by group
    classes: tuple[str, ...]
    members: tuple[Member, ...]

    @property
    def task(self) -> str:
        return next(iter(self.targets.values())).task

    @property
    def documents(self) -> list[Member]:
        return list({member.position: member for member in self.members}.values())

    def id_of(self, key: str) -> str:
        return next(member.id for member in self.members if member.key == key)


def design_of(name: str, run: Run) -> Design:
    record, documents, folds = run.record, run.documents, run.folds

    def label(value: float) -> str:
        if record.task == "classification":
            return record.classes[int(value)]
        return "" if record.task == "ranking" else f"{value:.12g}"

    members = (
        Member(
            key=documents["key"][at],
            group=group,
            fold=int(fold),
            part=part,
            label=label(documents["label"][at]),
            id=documents["id"][at],
            position=int(at),
        )
        for group, fold, part, at in zip(
            folds["group"], folds["fold"], folds["part"], folds["document"], strict=True
        )
    )
    targets = {group: target_of(run, group) for group in record.groups}
    return Design(name, targets, record.classes, tuple(members))


def by_text(run: Run, baseline: str | None = None) -> Outcomes:
    """Documents numbered by their text, so that neither row order nor unused rows matter."""
    outcomes = run_outcomes(run, baseline=baseline)
    texts = np.unique(run.documents["key"][outcomes.document], return_inverse=True)[1]
    return replace(outcomes, document=texts, unit=outcomes.unit if outcomes.clustered else texts)


def check_paired(a: Design, b: Design, metric: str) -> None:
    """Refuse runs whose scores on `metric` cannot be set against each other."""
    for check in (_task, _documents, _groups, _labels, _folds):
        if problem := check(a, b):
            raise CohpipeError(f"{a.name} and {b.name} cannot be compared: {problem}")
    if problem := _scales(a, b, metric):
        raise CohpipeError(f"{a.name} and {b.name} cannot be compared on {metric}: {problem}")


def same_validation(a: Design, b: Design) -> bool:
    return _places(a, "validation") == _places(b, "validation")


def _task(a: Design, b: Design) -> str | None:
    if a.task == b.task:
        return None
    return (
        f"their tasks differ, {a.task} against {b.task}. Train both with the same command and "
        "the same --task."
    )


def _documents(a: Design, b: Design) -> str | None:
    own, other = (Counter(each.key for each in side.documents) for side in (a, b))
    if own == other:
        return None
    side, key = (a, min(own - other)) if own - other else (b, min(other - own))
    return (
        f"their documents differ. Of {own.total()} and {other.total()} texts, "
        f"{(own - other).total()} are only in the first and {(other - own).total()} only in the "
        f'second, such as "{side.id_of(key)}" in {side.name}. Train both on the same texts.'
    )


def _groups(a: Design, b: Design) -> str | None:
    changed = _changed(a, b, "group")
    return changed and f"their groups, and so their folds, {changed} Use one --group-column."


def _labels(a: Design, b: Design) -> str | None:
    changed = _changed(a, b, "label")
    return changed and f"their labels {changed} Train both on the same labels."


def _changed(a: Design, b: Design, field: str) -> str | None:
    """How the values of `field` differ for equal texts, if they do."""
    own, other = (_by_text(side, field) for side in (a, b))
    keys = sorted(key for key in own if own[key] != other[key])
    if not keys:
        return None
    first, second = (", ".join(values[keys[0]]) for values in (own, other))
    return (
        f'differ for {len(keys)} of {len(own)} texts; "{a.id_of(keys[0])}" has {first} in the '
        f"first and {second} in the second."
    )


def _by_text(design: Design, field: str) -> dict[str, list[str]]:
    values = defaultdict(list)
    for each in sorted(design.documents, key=lambda each: (each.group, each.label)):
        values[each.key].append(getattr(each, field))
    return values


def _folds(a: Design, b: Design) -> str | None:
    fix = "Train both with the same --folds, --folds-from, --fold-by, --split-column and fold_seed."
    counts = [len({member.fold for member in side.members}) for side in (a, b)]
    if counts[0] != counts[1]:
        return f"their folds differ. The first has {counts[0]} and the second {counts[1]}. {fix}"
    for verb, parts in (("tested", ["test"]), ("trained on", ["train", "validation"])):
        own, other = _places(a, *parts), _places(b, *parts)
        if moved := (own - other) + (other - own):
            key, _, fold = place = min(moved)
            side = a if own[place] > other[place] else b
            return (
                f"their folds differ for {len({key for key, _, _ in moved})} of "
                f'{len({each.key for each in a.members})} texts; "{side.id_of(key)}" is {verb} in '
                f"fold {fold} of {side.name} only. {fix}"
            )
    return None


def _places(design: Design, *parts: str) -> Counter[tuple[str, str, int]]:
    return Counter((m.key, m.group, m.fold) for m in design.members if m.part in parts)


def _scales(a: Design, b: Design, metric: str) -> str | None:
    if metric == "qwk" and a.classes != b.classes:
        return (
            f"their labels are ordered differently, {','.join(a.classes)} against "
            f"{','.join(b.classes)}. Train both with one --label-order."
        )
    for group, target in a.targets.items():
        if metric in ("qwk", "accuracy") and target.scale != b.targets[group].scale:
            first, second = (
                ",".join(f"{each:.12g}" for each in astuple(scale)) if scale else "none"
                for scale in (target.scale, b.targets[group].scale)
            )
            return (
                f"their labels' scales differ, {first} against {second}. Train both with one "
                "--scale, or choose --metric pearson."
            )
    return None
