"""train, finetune and shuffle-test, and checking a head for them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from cohpipe.api.options import listed, parse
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
@click.option("--label-columns", metavar="A,B", help="Train one run on several traits.")
@_training_flags
def train(label_columns: str | None, **given: Any) -> None:
    """Cross-validate a head on the cached features."""
    typed = click.get_current_context().params
    if label_columns is not None and (typed["label_column"] or typed["rater_columns"]):
        raise click.UsageError(
            "--label-columns names all the labels. Leave out --label-column and --rater-columns."
        )
    _train("train", traits=None if label_columns is None else listed(label_columns), **given)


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


@click.command("check-head")
@click.argument("head", metavar="MODULE:CLASS")
@click.option("--protocol", metavar="NAME|TOML", help="paper, compact or your own.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE")
@options.json_flag
def check_head(head: str, protocol: str | None, settings: Sequence[str], as_json: bool) -> None:
    """Test a head of your own on made-up documents. Exits with 1 if it fails."""
    from cohpipe.api.check_head import check_head as examine

    checks = examine(head, protocol, parse({"settings": settings}).settings)
    passed = all(each.status != "failed" for each in checks)
    lines = (f"{each.status:8}{each.name:15}{each.detail}".rstrip() for each in checks)
    found = {"head": head, "passed": passed, "checks": [vars(each) for each in checks]}
    show(as_json, found, "\n".join(lines))
    click.get_current_context().exit(0 if passed else 1)


def _train(
    kind: "Kind", request: Request, as_json: bool, traits: Sequence[str] | None = None, **given: Any
) -> None:
    from cohpipe.api import training
    from cohpipe.reports.result_table import result_table, traits_table, verdict_lines

    wanted = training.Training(kind, **given)
    result = (
        training.train(request, wanted)
        if traits is None
        else training.train_traits(request, wanted, traits)
    )
    if isinstance(result, training.Share):
        text = (
            f"Trained {result.bundles_trained} of the {result.bundles} bundles of {result.run}. "
            "The last shard to finish completes the run."
        )
    else:
        skipped = skipped_lines([vars(each) for each in result.skipped])
        closing = f"The run is in {result.run} ({result.seconds:.0f} s)."
        if isinstance(result, training.Result):
            table, verdicts = result_table(result), verdict_lines({"": result})
        else:
            table, verdicts = traits_table(result.traits), verdict_lines(result.traits)
        text = "\n".join([table.render(), *skipped, "", *verdicts, "", closing])
    show(as_json, result, text)


COMMANDS = (train, finetune, shuffle_test, check_head)
