"""score --by."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohpipe import limits
from cohpipe.api.destination import check_out, check_page
from cohpipe.api.request import Request
from cohpipe.api.score import Scored, scored_answers, untrained_scorer
from cohpipe.corpora.answers import Answer, Layout, read_answers
from cohpipe.corpora.formats import unpacked_name
from cohpipe.corpora.notices import listed, quoted
from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.sameness import is_template
from cohpipe.evaluation.systems import Difference, System, Tally, compare_systems
from cohpipe.files import write_output
from cohpipe.reports.systems import Standing
from cohpipe.reports.systems_page import systems_page

SHOWN_PROMPTS = 10


@dataclass(frozen=True)
class Comparison:
    systems: list[System]  # best first
    differences: list[Difference]
    worse: list[str]  # the systems that are surely worse than the baseline
    verdict: str
    notes: list[str]
    rows: list[dict[str, object]]
    tables: str

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [self.tables, self.verdict, "\n".join(self.notes)]))


def file_requests(request: Request, files: Sequence[Path]) -> dict[str, Request]:
    """A request for each file, under the shortest name that tells them all apart."""
    for names in (
        [each.name if each.is_dir() else unpacked_name(each).stem for each in files],
        [each.parent.name for each in files],
        [str(each) for each in files],
    ):
        if len(set(names) - {""}) == len(files):
            specs = (replace(request.spec, corpus=str(each)) for each in files)
            return {n: replace(request, spec=s) for n, s in zip(names, specs, strict=True)}
    raise CohpipeError("A file is named twice. Give one file for each system.")


def compare(
    requests: Mapping[str, Request],
    layout: Layout,
    baseline: str | None = None,
    page: Path | None = None,
) -> tuple[Comparison, Scored]:
    """The requests differ only in their corpus. Without `by`, each is a system's, by its name."""
    if page:
        check_page(page, "--page")
        for request in requests.values():
            check_out(request, page, flag="--page")
    answers, corpus = read_answers({n: each.source() for n, each in requests.items()}, layout)
    _check(answers, layout, baseline)
    scorer = untrained_scorer(next(iter(requests.values())))
    predictions, tallies = zip(*scorer.tally([each.document for each in answers]), strict=True)
    names, prompts = [each.system for each in answers], [each.prompt for each in answers]
    standing = Standing(
        *compare_systems(names, prompts, tallies, baseline, _templates(answers)),
        baseline,
        _copies(answers),
    )
    if page:
        shown = [
            (prompt, [answers[at] for at in own]) for prompt, own in _telling(answers, tallies)
        ]
        explained = iter(scorer.explain([each.document for _, own in shown for each in own]))
        sides = [(p, [(each.system, next(explained)) for each in own]) for p, own in shown]
        write_output(page, systems_page(standing, sides).encode())
    scored = scored_answers(answers, predictions, corpus)
    found = Comparison(
        list(standing.systems),
        list(standing.differences),
        standing.worse,
        standing.verdict,
        standing.notes,
        scored.rows,
        standing.text,
    )
    return found, scored


def _check(answers: Sequence[Answer], layout: Layout, baseline: str | None) -> None:
    prompts = defaultdict[str, set[str | None]](set)
    for each in answers:
        prompts[each.system].add(each.prompt)
    if len(prompts) > limits.SYSTEMS:
        raise CohpipeError(
            f"There are {len(prompts):,} systems ({listed([*prompts], 3)}), and the limit is "
            f"{limits.SYSTEMS}. Give --by the column of systems, and --paired-by that of prompts."
        )
    if len(prompts) == len(answers) > 2 and not layout.paired_by and len(layout.by) == 1:
        raise CohpipeError(
            f"Each row has another value of {quoted(layout.by[0])}, so it names no systems. Give "
            "--by the column of their names, or several columns of answers: --by old,new."
        )
    if baseline is not None and baseline not in prompts:
        raise CohpipeError(
            f"--baseline: there is no system {quoted(baseline)}. {suggest(baseline, prompts)}"
        )
    if baseline is not None and len(prompts) == 1:
        raise CohpipeError(
            f"{quoted(baseline)} is the only system, so nothing can be checked against it. Add "
            "another's answers."
        )
    answered = Counter(prompt for own in prompts.values() for prompt in own if prompt)
    if layout.paired_by and len(prompts) > 1 and max(answered.values(), default=0) < 2:
        raise CohpipeError(
            f"No two systems share a value of {quoted(layout.paired_by)}, so no answers can be "
            "paired. Give --paired-by the column that names the prompt, or leave it out."
        )


def _templates(answers: Sequence[Answer]) -> set[str]:
    """Where every system keeps to a template, the task asks for one."""
    texts = defaultdict[str, dict[str | int, str]](dict)
    for at, each in enumerate(answers):
        texts[each.system].setdefault(each.prompt or at, each.document.text)
    found = {name for name, own in texts.items() if is_template([*own.values()])}
    return found if len(found) < len(texts) else set()


def _copies(answers: Sequence[Answer]) -> dict[str, int]:
    """For each system, the answers that it also gave, word for word, to another prompt."""
    distinct = {(e.system, e.document.text, e.prompt or at) for at, e in enumerate(answers)}
    copies = Counter[str]()
    for (system, text), count in Counter(each[:2] for each in distinct).items():
        copies[system] += count if text and count > 1 else 0
    return copies


def _telling(answers: Sequence[Answer], tallies: Sequence[Tally]) -> list[tuple[str, list[int]]]:
    """The prompts on which systems differ most, each with the places of its highest answer and
    of the lowest by another system. Without prompts, the two are those of each system."""
    scores = {at: each.score for at, each in enumerate(tallies) if each.score is not None}
    paired, groups = any(each.prompt for each in answers), defaultdict[str | None, list[int]](list)
    for at in sorted(scores, key=scores.__getitem__):
        groups[answers[at].prompt if paired else answers[at].system].append(at)
    found = []
    for name, (*rest, best) in groups.items():
        others = [at for at in rest if not paired or answers[at].system != answers[best].system]
        if name and others:
            found.append((name, [best, others[0]]))
    found.sort(key=lambda each: scores[each[1][1]] - scores[each[1][0]])
    return found[:SHOWN_PROMPTS]
