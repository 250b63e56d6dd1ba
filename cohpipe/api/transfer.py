"""transfer."""

from cohpipe.api.request import Request
from cohpipe.api.training import Result, Training, carry_out, experiment_of
from cohpipe.experiments.domains import domains_of, trained_on
from cohpipe.experiments.transfer import Transfer, assemble
from cohpipe.progress import log


def transfer(request: Request, training: Training, by: str) -> Transfer:
    """One ordinary run for each value of the column `by`, tested on every value."""
    experiment = experiment_of(request, training)
    domains, results = domains_of(experiment, by), {}
    for number, source in enumerate(domains.folds, 1):
        log.info("Run %d of %d: training on %s", number, len(domains.folds), source)
        results[source] = carry_out(trained_on(source, domains, experiment), request, training)
    folders = {source: result.run for source, result in results.items()}
    finished = all(isinstance(result, Result) for result in results.values())
    return assemble(domains, folders, finished=finished)
