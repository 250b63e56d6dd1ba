"""The flags that many commands share. `api.options` parses them into one `Request`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from cohpipe.api.options import SHARED, OptionError, parse
from cohpipe.api.request import Request
from cohpipe.cli.remembered import recall

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
cache_flag = click.option("--cache", metavar="DIR", help="Default: $COHPIPE_CACHE, else ./cache.")
device_flag = click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N.")
format_flag = click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "latex", "csv"]), default="text"
)
_recipe_flags = together(
    click.option("--recipe", metavar="NAME|TOML", help="paper, lite, tiny or your own."),
    click.option("--encoder", metavar="NAME|DIR", help="Any Hugging Face encoder."),
    click.option("--window", type=click.Choice(["pair", "sentence", "document"])),
    click.option("--layers", metavar="4,8", help="The encoder's layers to read, from 1."),
    click.option("--scorer", metavar="FILE", help="A ready scorer that `cohpipe fit` wrote."),
    click.option("--set", "settings", multiple=True, metavar="NAME=VALUE"),
    cache_flag,
    device_flag,
)
_corpus_flags = together(
    click.option("--corpus", metavar="NAME|PATH", help="A file, folder or zip, - or a known name."),
    click.option("--data", metavar="DIR", help="Where a known corpus is. Default: ./data/NAME."),
    click.option("--download", is_flag=True, help="Fetch an open corpus or the papers' folds."),
    click.option("--sheet", help="The sheet of an xlsx file."),
    click.option("--encoding", metavar="NAME", help="Such as mac-roman. Default: detected."),
    click.option("--scores", metavar="FILE", help="A table of scores for a folder's files."),
    click.option("--message", metavar="ROLE|N", help="Of a chat. Default: the assistant's last."),
    click.option("--text-column"),
    click.option("--label-column"),
    click.option("--id-column"),
    click.option("--group-column", help="Train one model for each of its values."),
    click.option("--fold-by", metavar="COLUMN", help="Keep rows with one value in one fold."),
    click.option("--split-column", help="Fixed train, validation and test rows."),
    click.option("--rater-columns", metavar="A,B", help="The label defaults to their mean."),
    click.option("--scale", metavar="MIN,MAX,STEP"),
    click.option("--missing-labels", metavar="A,B", help="Values that mean no label."),
    click.option("--label-order", metavar="A,B", help="The classes, lowest first."),
    click.option("--task", type=click.Choice(["regression", "classification"])),
    click.option("--fresh", is_flag=True, help="Ignore the flags remembered for the corpus."),
    _recipe_flags,
)
method_flag = click.option(
    "--method",
    type=click.Choice(["ready", "flow"]),
    help="With no run. Default: ready. flow needs no scorer, but sees little of order.",
)
model_flags = together(
    click.option("--fold", type=click.IntRange(min=0), help="Use only this fold's model, from 0."),
    click.option("--group", help="Score every text with this group's models."),
    click.option(
        "--head", metavar="MODULE:CLASS", help="Import the run's head, if it is your own."
    ),
)
executor_flags = together(
    click.option("--workers", type=COUNT, help="Processes, or Slurm jobs."),
    click.option("--shard", metavar="I/N", help="Do one share of a job array."),
    click.option("--executor", type=click.Choice(["local", "slurm"]), default="local"),
    click.option("--slurm", multiple=True, metavar="OPTION=VALUE", help="For sbatch."),
)
protocol_flags = together(
    click.option("--protocol", metavar="NAME|TOML", help="paper, compact or your own."),
    click.option("--seeds", type=COUNT),
    click.option("--folds", type=COUNT),
    click.option("--epochs", type=COUNT),
    click.option("--folds-from", type=PATH, help="The folder of the authors' fold lists."),
    click.option("--report-test-best", is_flag=True, help="Add an optimistic column."),
    click.option("--cached-only", is_flag=True, help="Refuse to encode what the cache lacks."),
)


def reads_corpus(*, remembered: bool = True) -> Decorator:
    """Add the corpus and recipe flags, and hand the command a `request` in their place.

    Without `remembered` the command decides for itself what to `recall`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**flags: Any) -> None:
            fresh, request = flags.pop("fresh"), _request(flags)
            if remembered:
                command(request=request if fresh else recall(request), **flags)
            else:
                command(request=request, fresh=fresh, **flags)

        return _corpus_flags(gathered)

    return decorate


def reads_recipe(command: Command) -> Command:
    """Add the recipe flags alone, and hand the command a `request` in their place."""

    @functools.wraps(command)
    def gathered(**flags: Any) -> None:
        request = _request(flags)
        command(request=request, **flags)

    return _recipe_flags(gathered)


def _request(flags: dict[str, Any]) -> Request:
    """Take the shared flags out of `flags`."""
    try:
        return parse({name: flags.pop(name) for name in SHARED & flags.keys()})
    except OptionError as error:
        command = click.get_current_context().command
        flag = next(each.opts[0] for each in command.params if each.name == error.name)
        raise click.UsageError(f"{flag} {error.reason}") from None
