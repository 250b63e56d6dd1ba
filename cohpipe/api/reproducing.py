"""reproduce."""

from collections.abc import Sequence
from dataclasses import replace

from cohpipe.api.request import Request
from cohpipe.api.training import Result, Training, train
from cohpipe.corpora.corpus import Corpus, Skipped
from cohpipe.experiments.catalogue import RowSpec, TableSpec
from cohpipe.experiments.reproduction import Reproduction, assemble
from cohpipe.heads.registry import find_head
from cohpipe.progress import log
from cohpipe.reports.summary import Summary
from cohpipe.settings.loading import default_protocol


def reproduce(
    table: TableSpec, request: Request, training: Training, added_heads: Sequence[str] = ()
) -> Reproduction:
    """Train each row as `train` would, so that the two share the cache and finished runs.

    The table sets the kind and the head of `training`. An added head takes the request as it is.
    """
    heads = [*(row.head for row in table.rows if row.head), *added_heads]
    request = request.for_heads(*map(find_head, heads))  # so a mistake shows before any row trains
    request.load_recipe()
    _warn_of_overruled(table, request)
    corpus = request.read(need_labels=table.kind != "shuffle-test")
    request = _with_epochs(table, request, training, corpus)
    rows = [*table.rows, *(RowSpec(head, head) for head in dict.fromkeys(added_heads))]
    results: list[tuple[RowSpec, Summary | str | None]] = []
    skipped: dict[Skipped, None] = {}
    for number, row in enumerate(rows, 1):
        if row.head is None:
            results.append((row, None))
            continue
        log.info("Row %d of %d: %s", number, len(rows), row.name)
        own = replace(training, kind=table.kind, head=row.head, out=None)
        result = train(request.with_settings(**row.settings), own, corpus)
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


def _with_epochs(table: TableSpec, request: Request, training: Training, corpus: Corpus) -> Request:
    """The table's own number of epochs, under the shipped paper protocol and by default only."""
    protocol = training.protocol or default_protocol(corpus.known)
    if table.epochs is None or protocol != "paper" or "epochs" in request.settings:
        return request
    return request.with_settings(epochs=table.epochs)
