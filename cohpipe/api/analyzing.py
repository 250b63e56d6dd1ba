"""analyze."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cohpipe.analysis import foci, matching, probes
from cohpipe.analysis.held_out import held_out, panels_of
from cohpipe.analysis.page import tables_folder, trait_page, write_index, write_report
from cohpipe.analysis.report import Analysis, Materials, analysis_of
from cohpipe.api.destination import check_out, check_page
from cohpipe.api.request import Request, anchored
from cohpipe.corpora.corpus import Corpus, CorpusSpec, Document
from cohpipe.corpora.read import known_name
from cohpipe.errors import CohpipeError
from cohpipe.hardware import resolve_device
from cohpipe.heads.shipped import HEADS
from cohpipe.pipeline.runner import Pipeline
from cohpipe.progress import log
from cohpipe.runs.run import Run, holds_traits, open_runs, with_label
from cohpipe.scoring.loading import run_plan
from cohpipe.scoring.scorers import RunScorer
from cohpipe.scoring.traits import TraitScorer


@dataclass(frozen=True)
class Report:
    run: Run
    page: Path
    analysis: Analysis


def analyze(
    folder: Path,
    request: Request,
    out: Path,
    *,
    against: Path | None = None,
    traits: Sequence[str] = (),
    subgroups: Sequence[str] = (),
    sample: int = 50,
    head: str | None = None,
) -> list[Report]:
    """Write a run's report as a page, with CSV files beside it. With several traits, each gets
    one, and `out` leads to them."""
    check_page(out)
    runs, several = open_runs(folder), holds_traits(folder)
    for run in runs:
        run.verify()
    others = _against(runs, against, several)
    corpus = _read_again(runs[0], request, [str(run.record.label) for run in runs if several])
    corpora = [replace(each, name=corpus.name, spec=corpus.spec) for each in corpus.traits]
    pages = [trait_page(out, run) for run in runs] if several else [out]
    for page in pages:
        tables = tables_folder(page)
        written = (out, page, tables / "results.csv", *tables.glob("*.csv"))
        check_out(replace(request, spec=corpus.spec), *written, run=folder)
    examiner, reports = _Examiner(runs, request, sample, head), []
    for run, own, other, page in zip(runs, corpora or [corpus], others, pages, strict=True):
        analysis = analysis_of(examiner.evidence(run, own, other, traits, subgroups))
        write_report(analysis, page)
        reports.append(Report(run, page, analysis))
    if several:
        listed = {str(each.run.record.label): (each.page, each.analysis) for each in reports}
        write_index(folder.resolve().name, listed, out)
    return reports


class _Examiner:
    """Gathers the evidence on a run, or on each of its traits. No text is read twice."""

    def __init__(
        self, runs: Sequence[Run], request: Request, sample: int, head: str | None
    ) -> None:
        device, kind = resolve_device(request.execution.device), runs[0].record.kind
        plan = run_plan(runs[0], request.recipe, request.settings, request.cache, device)
        self._sample, self._why_not = sample, _why_no_probe(runs[0], sample, head)
        self._foci_read: dict[int, foci.DocumentFoci] = {}
        self._scorers: dict[Run, RunScorer] = {}
        self._pipeline = Pipeline(
            replace(plan, ordered=kind == "shuffle-test"), device, write=False
        )
        if self._why_not:
            return
        scorer: RunScorer
        if len(runs) > 1:
            scorer = shared = TraitScorer(runs, plan, device, head)
            self._scorers = {each.run: each for each in shared.traits.values()}
        else:
            scorer = self._scorers[runs[0]] = RunScorer(runs[0], plan, device, head)
        if kind == "train":
            self._pipeline = scorer.pipeline  # so that one encoder serves both

    def evidence(
        self,
        run: Run,
        corpus: Corpus,
        against: Run | None,
        traits: Sequence[str],
        subgroups: Sequence[str],
    ) -> Materials:
        held, other = held_out(run), held_out(against) if against else None
        documents, scorer = matching.run_documents(run, corpus), self._scorers.get(run)
        return Materials(
            held=held,
            other=other,
            shared=matching.shared_documents(held, other) if other else [],
            traits=dict(matching.trait_column(corpus, documents, name) for name in traits),
            subgroups=dict(matching.subgroup_column(corpus, documents, name) for name in subgroups),
            panels=panels_of(run, corpus),
            texts=[document.text for document in documents],
            readings=self._foci(run, documents),
            ratings=matching.ratings_of(documents),
            shifts=probes.probe(scorer, documents, self._sample) if scorer else [],
            why_no_shifts=self._why_not or "No sampled text has two different sentences.",
        )

    def _foci(self, run: Run, documents: Sequence[Document]) -> dict[int, foci.DocumentFoci]:
        read = self._foci_read
        unread = [
            replace(each, text="") if at in read else each for at, each in enumerate(documents)
        ]
        read |= foci.read_foci(run, self._pipeline, unread)
        return {at: read[at] for at, each in enumerate(documents) if each.text}


def _against(runs: Sequence[Run], against: Path | None, several: bool) -> list[Run | None]:
    """For each run, the one to disagree with. Traits are matched by their names."""
    if against is None:
        return [None] * len(runs)
    others, by_name = open_runs(against), several or holds_traits(against)
    found = [with_label(others, run.record.label) if by_name else others[0] for run in runs]
    if not any(found):
        raise CohpipeError(
            f"--against {against} predicts {', '.join(str(each.record.label) for each in others)}, "
            "which this run does not. Give a run with one of the same label columns."
        )
    return [
        other and matching.comparable(run, other) for run, other in zip(runs, found, strict=True)
    ]


def _why_no_probe(run: Run, sample: int, head: str | None) -> str:
    if not sample:
        return "It was turned off with --sample 0."
    if run.record.head in HEADS or head:
        return ""
    reason = (
        "Scoring spoilt copies needs the run's head, which is code from outside cohpipe. "
        f"If you trust that code, name it yourself: --head {run.record.head}"
    )
    log.warning("%s", reason)
    return reason


def _read_again(run: Run, request: Request, traits: Sequence[str]) -> Corpus:
    """The corpus as the run read it, but for the flags that the request gives."""
    stored, unset = run.record.spec, asdict(CorpusSpec())
    given = {name: value for name, value in asdict(request.spec).items() if value != unset[name]}
    if request.data is None and anchored(request.spec).corpus in ("", stored.corpus):
        if not stored.corpus or (stored.corpus == "-" and not request.spec.corpus):
            raise CohpipeError(
                f"{run.folder} was not trained from a file, and a run holds no texts. "
                "Give --corpus a file with the same texts."
            )
        if not (stored.corpus == "-" or known_name(stored.corpus) or Path(stored.corpus).exists()):
            raise CohpipeError(
                f"{run.folder} was trained on {stored.corpus}, which is no longer there, and a "
                "run holds no texts. Say where it is now with --corpus."
            )
        return replace(request, spec=replace(stored, **given)).read(for_scoring=True, traits=traits)
    same_format = Path(request.spec.corpus).suffix == Path(stored.corpus).suffix
    kept = CorpusSpec(
        sheet=stored.sheet if same_format else None,
        encoding=stored.encoding if same_format else None,
        scale=stored.scale,
        label_order=stored.label_order,
        task=stored.task,
    )
    return replace(request, spec=replace(kept, **given)).read(
        for_scoring=True, like=stored, traits=traits
    )
