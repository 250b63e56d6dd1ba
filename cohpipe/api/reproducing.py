"""reproduce."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from cohpipe.api.request import Request
from cohpipe.api.training import Result, Training, train
from cohpipe.corpora.corpus import Corpus, Skipped
from cohpipe.experiments.catalogue import RowSpec, TableSpec
from cohpipe.experiments.reproduction import Reproduction, assemble
from cohpipe.heads.registry import find_head
from cohpipe.inputs import steps_of
from cohpipe.pipeline.steps.parts import no_scorer
from cohpipe.progress import log
from cohpipe.ready.weights import HOW_TO_FIT, scorer_for
from cohpipe.reports.summary import Summary
from cohpipe.settings.loading import default_protocol


def reproduce(
    table: TableSpec, request: Request, training: Training, added_heads: Sequence[str] = ()
) -> Reproduction:
    """Train each row as `train` would, so that the two share the cache and finished runs.

    The table sets the kind and the head of `training`. An added head takes the request as it is.
    """
    heads = [*(row.head for row in table.rows), *added_heads]
    request = request.for_heads(*map(find_head, heads))  # so a mistake shows before any row trains
    recipe = request.load_recipe()
    _warn_of_overruled(table, request)
    corpus = request.read(need_labels=table.kind != "shuffle-test")
    rows = [*table.rows, *(RowSpec(head, head) for head in dict.fromkeys(added_heads))]
    if not scorer_for(recipe):
        for row in [row for row in table.rows if "parts" in steps_of(find_head(row.head).inputs)]:
            log.warning("Leaving out %s. %s %s", row.name, no_scorer(recipe), HOW_TO_FIT)
            rows.remove(row)
    results: list[tuple[RowSpec, Summary | str | None]] = []
    skipped: dict[Skipped, None] = {}
    for number, row in enumerate(rows, 1):
        asked = _with_epochs(table, row, request, training, corpus).with_settings(**row.settings)
        if row.settings.get("coreference") and not _has_resolver(asked):
            results.append((row, None))
            continue
        log.info("Row %d of %d: %s", number, len(rows), row.name)
        own = replace(training, kind=table.kind, head=row.head, out=None)
        result = train(asked, own, corpus)
        if isinstance(result, Result):
            skipped |= dict.fromkeys(result.skipped)
        results.append((row, result if isinstance(result, Result) else result.run))
    return assemble(table, corpus, results, list(skipped))


def _warn_of_overruled(table: TableSpec, request: Request) -> None:
    fixed = {name for row in table.rows for name in row.settings}
    if overruled := sorted(fixed & request.settings.keys()):
        log.warning(
            "The rows of %s set their own %s; yours is used only by an added head.",
            table.name,
            " and ".join(overruled),
        )


def _has_resolver(request: Request) -> bool:
    """The published one needs an optional package. Without it, the other rows still train."""
    return bool(request.load_recipe().coreference_model or find_spec("peft"))


def _with_epochs(
    table: TableSpec, row: RowSpec, request: Request, training: Training, corpus: Corpus
) -> Request:
    """The table's epochs, under the shipped paper protocol, unless user or head have their own."""
    protocol = training.protocol or default_protocol(corpus.known)
    named = {*request.settings, *find_head(row.head).protocol_defaults.get("paper", {})}
    if table.epochs is None or protocol != "paper" or "epochs" in named:
        return request
    return request.with_settings(epochs=table.epochs)
