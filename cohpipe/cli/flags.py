"""The flags that many commands share, gathered into one `Request`."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cohpipe.api.request import Request
from cohpipe.cli.memory import recall
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.execution import Execution
from cohpipe.settings.fields import names
from cohpipe.store.keys import cache_root

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
_SHORTCUTS = ("encoder", "window", "layers", "seeds", "folds", "epochs", "unfreeze", "permutations")


def _words(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (value or "").split(",") if part.strip())


def _scale(_: click.Context, __: click.Parameter, value: str | None) -> tuple[float, ...] | None:
    if value is None:
        return None
    try:
        low, high, step = map(float, value.split(","))
    except ValueError:
        raise click.BadParameter("give three numbers, such as 1,5,0.5") from None
    return low, high, step


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in (value for value in values if "=" not in value):
        raise click.BadParameter(f'"{value}" is not NAME=VALUE')
    return {name.strip().replace("-", "_"): v for name, v in (v.split("=", 1) for v in values)}


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", value)
    if not match or int(match[1]) > int(match[2]):
        raise click.BadParameter("give I/N with I from 0 to N-1 or from 1 to N, such as 2/8")
    return int(match[1]) % int(match[2]), int(match[2])


def words(*names: str, help: str) -> Decorator:
    return click.option(*names, metavar="A,B", callback=_words, help=help)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
cache_flag = click.option("--cache", metavar="DIR", help="Default: $COHPIPE_CACHE, else ./cache.")
device_flag = click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N.")
format_flag = click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "latex", "csv"]), default="text"
)
_corpus_flags = together(
    click.option("--corpus", metavar="NAME|PATH", help="A file, a folder, - or a known name."),
    click.option("--data", metavar="DIR", help="Where a known corpus is. Default: ./data/NAME."),
    click.option("--download", is_flag=True, help="Fetch an open corpus or the papers' folds."),
    click.option("--sheet", help="The sheet of an xlsx file."),
    click.option("--text-column"),
    click.option("--label-column"),
    click.option("--id-column"),
    click.option("--group-column", help="Train one model for each of its values."),
    click.option("--fold-by", metavar="COLUMN", help="Keep rows with one value in one fold."),
    click.option("--split-column", help="Fixed train, validation and test rows."),
    words("--rater-columns", help="The label defaults to their mean."),
    click.option("--scale", metavar="MIN,MAX,STEP", callback=_scale),
    words("--missing-labels", help="Values that mean no label."),
    words("--label-order", help="The classes, lowest first."),
    click.option("--task", type=click.Choice(["regression", "classification"])),
    click.option("--recipe", metavar="NAME|TOML", help="paper, lite, tiny or your own."),
    click.option("--encoder", metavar="NAME|DIR", help="Any Hugging Face encoder."),
    click.option("--window", type=click.Choice(["pair", "sentence", "document"])),
    click.option("--layers", metavar="4,8", help="The encoder's layers to read, from 1."),
    click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_pairs),
    click.option("--fresh", is_flag=True, help="Ignore the flags remembered for the corpus."),
    cache_flag,
    device_flag,
)
executor_flags = together(
    click.option("--workers", type=COUNT, help="Processes, or Slurm jobs."),
    click.option("--shard", metavar="I/N", callback=_shard, help="Do one share of a job array."),
    click.option("--executor", type=click.Choice(["local", "slurm"]), default="local"),
    click.option(
        "--slurm", multiple=True, metavar="OPTION=VALUE", callback=_pairs, help="For sbatch."
    ),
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


def _request(flags: dict[str, Any]) -> Request:
    """Take the shared flags out of `flags`."""
    spec = {name: flags.pop(name) for name in names(CorpusSpec)}
    shortcuts = {name: flags.pop(name, None) for name in _SHORTCUTS}
    where = {name: flags.pop(name) for name in names(Execution) if name in flags}
    return Request(
        spec=replace(CorpusSpec(**spec), corpus=spec["corpus"] or ""),
        recipe=flags.pop("recipe"),
        settings={**flags.pop("settings"), **{k: v for k, v in shortcuts.items() if v is not None}},
        cache=cache_root(flags.pop("cache")),
        execution=Execution(**where),
    )
