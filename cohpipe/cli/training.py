"""train, finetune and shuffle-test."""

from typing import TYPE_CHECKING, Any

import click

from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show, skipped_lines
from cohpipe.heads.shipped import HEADS

if TYPE_CHECKING:
    from cohpipe.runs.record import Kind

_training_flags = options.together(
    click.option(
        "--head",
        default="entity",
        show_default=True,
        help=f"{', '.join(HEADS)}, or package.module:Class.",
    ),
    click.option(
        "--out", type=options.PATH, help="The run's folder. Default: a new one in ./runs."
    ),
    options.protocol_flags,
    options.reads_corpus(),
    options.executor_flags,
    options.json_flag,
)


@click.command()
@_training_flags
def train(**given: Any) -> None:
    """Cross-validate a head on the cached features."""
    _train("train", **given)


@click.command()
@click.option(
    "--from", "start_from", type=options.PATH, help="Start each fold from this run's model."
)
@click.option("--unfreeze", type=click.IntRange(min=0), help="Layers, down from the highest read.")
@_training_flags
def finetune(**given: Any) -> None:
    """Train the encoder and a head together, on the cached parses."""
    _train("finetune", **given)


@click.command("shuffle-test")
@click.option("--permutations", type=options.COUNT, help="For each document. Default: 20.")
@_training_flags
def shuffle_test(**given: Any) -> None:
    """Train a head to tell texts from their shuffles. Needs no labels."""
    _train("shuffle-test", **given)


def _train(kind: "Kind", request: Request, as_json: bool, **given: Any) -> None:
    from cohpipe.api import training
    from cohpipe.reports.result_table import result_table

    result = training.train(request, training.Training(kind, **given))
    if isinstance(result, training.Share):
        text = (
            f"Trained {result.bundles_trained} of the {result.bundles} bundles of {result.run}. "
            "The last shard to finish completes the run."
        )
    else:
        skipped = skipped_lines([vars(each) for each in result.skipped])
        closing = f"The run is in {result.run} ({result.seconds:.0f} s)."
        text = "\n".join([result_table(result).render(), *skipped, closing])
    show(as_json, result, text)


COMMANDS = (train, finetune, shuffle_test)
