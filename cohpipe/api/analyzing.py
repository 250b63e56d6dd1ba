"""analyze."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from cohpipe.analysis import foci, matching, probes
from cohpipe.analysis.held_out import held_out, panels_of
from cohpipe.analysis.page import tables_folder, write_report
from cohpipe.analysis.report import Analysis, Evidence, analysis_of
from cohpipe.api.destination import check_out, check_page
from cohpipe.api.request import Request, anchored
from cohpipe.corpora.corpus import Corpus, CorpusSpec
from cohpipe.corpora.read import known_name
from cohpipe.errors import CohpipeError
from cohpipe.hardware import resolve_device
from cohpipe.heads.registry import HEADS
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.progress import log
from cohpipe.runs.run import Run
from cohpipe.scoring.loading import run_plan
from cohpipe.scoring.scorers import RunScorer


def analyze(
    folder: Path,
    request: Request,
    out: Path | None = None,
    *,
    against: Path | None = None,
    traits: Sequence[str] = (),
    subgroups: Sequence[str] = (),
    sample: int = 50,
    head: str | None = None,
) -> Analysis:
    """A run's tables. With `out`, they are also written as a page and as CSV files beside it."""
    if out:
        check_page(out)
    run = Run(folder)
    run.verify()
    held = held_out(run)
    other = held_out(matching.comparable(run, Run(against))) if against else None
    shared = matching.shared_documents(held, other) if other else []
    corpus = _read_again(run, request)
    if out:
        tables = tables_folder(out)
        written = (out, tables / "results.csv", *tables.glob("*.csv"))
        check_out(replace(request, spec=corpus.spec), *written, run=folder)
    documents = matching.run_documents(run, corpus)
    trait_values = dict(matching.trait_column(corpus, documents, name) for name in traits)
    subgroup_values = dict(matching.subgroup_column(corpus, documents, name) for name in subgroups)

    device = resolve_device(request.execution.device)
    plan, why_not = (
        run_plan(run, request.recipe, request.settings, request.cache, device),
        _why_no_probe(run, sample, head),
    )
    scorer = None if why_not else RunScorer(run, plan, device, head)
    if scorer and run.record.kind == "train":
        pipeline = scorer.pipeline  # so that one encoder serves both
    else:
        ordered = run.record.kind == "shuffle-test"
        pipeline = Pipeline(replace(plan, ordered=ordered), device, write=False)
    analysis = analysis_of(
        Evidence(
            held=held,
            panels=panels_of(run, corpus),
            texts=[document.text for document in documents],
            readings=foci.read_foci(run, pipeline, documents),
            traits=trait_values,
            subgroups=subgroup_values,
            ratings=matching.ratings_of(documents),
            shifts=probes.probe(scorer, documents, sample) if scorer else [],
            why_no_shifts=why_not or "No sampled text has two different sentences.",
            other=other,
            shared=shared,
        )
    )
    if out:
        write_report(analysis, out)
    return analysis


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


def _read_again(run: Run, request: Request) -> Corpus:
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
        return replace(request, spec=replace(stored, **given)).read(for_scoring=True)
    same_format = Path(request.spec.corpus).suffix == Path(stored.corpus).suffix
    kept = CorpusSpec(
        sheet=stored.sheet if same_format else None,
        scale=stored.scale,
        label_order=stored.label_order,
        task=stored.task,
    )
    return replace(request, spec=replace(kept, **given)).read(for_scoring=True, like=stored)
