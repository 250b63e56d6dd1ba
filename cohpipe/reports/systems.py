"""A comparison of systems in words and tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cohpipe.corpora.notices import counted, listed
from cohpipe.evaluation.significance import ENOUGH_CLUSTERS
from cohpipe.evaluation.systems import Difference, Estimate, System
from cohpipe.reports.tables import UNDEFINED, Table, figure, p_value, span

_FEW = 3  # pairs, each of which gets sentences of its own
_LONGER = 1.25  # the ratio of lengths that is worth a remark
_MANY_COPIES = 0.2


@dataclass(frozen=True)
class Standing:
    systems: Sequence[System]  # best first
    differences: Sequence[Difference]
    baseline: str | None
    copies: Mapping[str, int]  # by system, the answers that it gave to several prompts

    @property
    def worse(self) -> list[str]:
        return [e.a for e in self.differences if self.baseline and e.better == self.baseline]

    @property
    def paired(self) -> bool:
        return any(each.pairs is not None for each in self.differences)

    @cached_property
    def leading(self) -> list[Difference]:
        """The pairs that the verdict speaks of: all of a few, or else those of the first system."""
        every = self.baseline or len(self.differences) <= _FEW
        return [each for each in self.differences if every or each.a == self.systems[0].name]

    @property
    def verdict(self) -> str:
        if not self.differences:
            return f"{self.systems[0].name} is the only system, so there is nothing to compare."
        if len(self.leading) <= _FEW:
            return "\n".join(said for each in self.leading for said in self._sentences(each))
        name, verdicts = self.baseline or self.systems[0].name, dict[str, list[str]]()
        for each in self.leading:
            other = each.a if self.baseline else each.b
            kinds = {name: "Surely less coherent than", other: "Surely more coherent than"}
            unsure = "Too few scores to compare with" if _too_few(each) else "Not surely unlike"
            verdicts.setdefault(kinds.get(each.better or "", unsure), []).append(other)
        lines = [f"{kind} {name}: {', '.join(own)}." for kind, own in verdicts.items()]
        if doubted := [e.a if self.baseline else e.b for e in self.leading if e.length_alone]:
            lines.append(f"The difference could be one of length alone for {', '.join(doubted)}.")
        return "\n".join([f"{self.systems[0].name} ranks first.", *lines])

    @property
    def notes(self) -> list[str]:
        def counts(values: Mapping[str, int]) -> str:
            return listed([f"{count:,} of {name}" for name, count in values.items() if count], 8)

        notes, systems = [], self.systems
        if said := counts({each.name: each.unscored for each in systems}):
            notes.append(
                f"Answers with no score, such as empty ones or single sentences: {said}. Means and "
                "differences leave them out, but for first place and the verdict they count as 0."
            )
        if said := counts({each.name: each.missing for each in systems}):
            notes.append(
                f"Missing answers: {said}. Two systems are compared only on the prompts that both "
                "answered, which flatters one that skips the hard ones."
            )
        if names := [each.name for each in systems if each.template]:
            notes.append(
                f"Much the same answer to every prompt: {', '.join(names)}. A template can hold "
                "together and answer nothing, so it ranks last."
            )
        copies = {e.name: self.copies.get(e.name, 0) for e in systems if not e.template}
        many = (e.name for e in systems if copies.get(e.name, 0) > _MANY_COPIES * e.texts)
        if said := counts({name: copies[name] for name in many}):
            notes.append(
                f"Answers that are copies of another: {said}. A score does not say whether an "
                "answer fits its prompt."
            )
        sizes = [e.pairs or 0 for e in self.leading] if self.paired else [e.texts for e in systems]
        if min(sizes) < ENOUGH_CLUSTERS:
            units = "pairs" if self.paired else "answers"
            notes.append(f"With under {ENOUGH_CLUSTERS} {units}, an interval is a rough guide.")
        if self.differences and not self.paired:
            notes.append(
                "If the systems answered the same prompts, --paired-by gives a surer test."
            )
        return notes

    @property
    def text(self) -> str:
        pairs = [self.pairs_table(self.leading)] if len(self.leading) > 1 else []
        tables = [self.scores_table, self.faults_table, *pairs]
        return "\n\n".join(table.render() for table in tables if table)

    @property
    def scores_table(self) -> Table:
        systems = self.systems
        columns = {
            "texts": [f"{each.texts:,}" for each in systems],
            "unscored": [f"{each.unscored:,}" for each in systems],
            "words": [f"{each.words:,.0f}" for each in systems],
            "mean": [figure(each.mean) for each in systems],
            "95% interval": [span(each.interval) for each in systems],
        }
        if any(each.unscored for each in systems):
            columns["unscored as 0"] = [figure(each.mean_of_all) for each in systems]
        columns |= {p: [figure(each.parts[p]) for each in systems] for p in systems[0].parts}
        rows = zip([each.name for each in systems], *columns.values(), strict=True)
        return Table(["system", *columns], list(rows))

    @property
    def faults_table(self) -> Table | None:
        kinds = list(dict.fromkeys(kind for each in self.systems for kind in each.faults))
        rows = [
            [e.name, *(f"{e.faults[kind]:.1f}" if e.faults else UNDEFINED for kind in kinds)]
            for e in self.systems
        ]
        return Table(["system", *kinds], rows, "Faults in 100 sentences") if kinds else None

    def pairs_table(self, differences: Sequence[Difference]) -> Table:
        rows = [
            [
                f"{each.a} - {each.b}",
                *[f"{each.pairs or 0:,}"] * self.paired,
                *(figure(each.difference), span(each.interval), p_value(each.p)),
                _outcome(each),
            ]
            for each in differences
        ]
        header = ["systems", *["prompts"] * self.paired, "difference", "95% interval", "p"]
        title = f"Differences, with p corrected for {counted(len(self.differences), 'pair')}"
        return Table([*header, "better"], rows, title)

    def _sentences(self, found: Difference) -> Iterator[str]:
        if _too_few(found):
            yield f"{found.a} and {found.b} have too few scores to be compared."
            return
        sign = -1 if found.better == found.b else 1
        first, second = (found.a, found.b)[::sign]
        scores = Estimate(found.difference, found.interval, found.p)
        on = f" on {counted(found.pairs, 'prompt')}" if found.pairs else ""
        on += f", leaving out {found.missing:,} more" if on and found.missing else ""
        if not found.better:
            higher = first if (found.of_all.difference or 0) > 0 else second
            if scores.sure and any(e.template for e in self.systems if e.name == higher):
                sign = 1 if higher == first else -1
                yield (
                    f"{higher} scores higher than {(first, second)[sign > 0]}, but with one "
                    f"template, so it is not the better: {_said(scores, sign)}{on}."
                )
                return
            yield f"No sure difference between {first} and {second}: {_said(scores, sign)}{on}."
            if scores.sure:
                yield f"With unscored answers as 0, it is {_said(found.of_all, sign)}."
            return
        if scores.sure and sign * (found.difference or 0) > 0:
            yield f"{first} is more coherent than {second}: {_said(scores, sign)}{on}."
        else:
            yield (
                f"{first} is better than {second} once answers with no score count as 0: "
                f"{_said(found.of_all, sign)}."
            )
        if len(self.leading) == 1:
            yield from self._faults(first, second)
        ratio = (found.length_ratio or 1) ** sign
        if found.length_alone or not 1 / _LONGER < ratio < _LONGER:
            level = found.at_equal_length
            left = f"; at equal length it is {_said(level, sign, p=False)}" * bool(level.interval)
            doubt = "so the difference could be" if found.length_alone else "but it is not"
            if found.length_alone or level.sure:
                yield (
                    f"{first}'s answers are {ratio:.2f} times as long, {doubt} one of length "
                    f"alone{left}."
                )

    def _faults(self, better: str, worse: str) -> Iterator[str]:
        few, many = (next(e.faults for e in self.systems if e.name == n) for n in (better, worse))
        gaps = {kind: many[kind] - few[kind] for kind in many if kind in few}
        if gaps and gaps[kind := max(gaps, key=gaps.__getitem__)] >= 1:
            yield (
                f'{worse} stands out most in faults of the kind "{kind}": {many[kind]:.1f} in 100 '
                f"sentences, against {few[kind]:.1f}."
            )


def _outcome(found: Difference) -> str:
    if not found.better:
        return "not sure"
    scores = Estimate(found.difference, found.interval, found.p)
    on_scores = scores.sure and ((found.difference or 0) > 0) == (found.better == found.a)
    return found.better + (" (length?)" * found.length_alone if on_scores else " (unscored as 0)")


def _too_few(found: Difference) -> bool:
    return found.p is None and not found.better


def _said(found: Estimate, sign: int, *, p: bool = True) -> str:
    low, high = sorted(sign * end for end in found.interval or (0, 0))
    chance = f", p {'' if (found.p or 0) < 0.0005 else '= '}{p_value(found.p)}".replace("<", "< ")
    return f"{sign * (found.difference or 0):+z.3f} {span((low, high))}{chance * p}"
