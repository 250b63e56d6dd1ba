"""The entry point. Commands import the library only when they run, so `--help` is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from typing import Any

import click

from cohpipe.cli import (
    analyze,
    cache,
    check,
    corpus,
    demo,
    doctor,
    experiments,
    fit,
    scoring,
    serve,
    training,
)
from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.reports.rows import plain
from cohpipe.version import __version__

# Two of these most likely mean "both". Scripts repeat other flags to override their own defaults.
_NO_OVERRIDE = ("-column", "-columns", "--fold-by", "--sheet", "--missing-labels", "--label-order")


class _Notices(logging.Handler):
    """A notice that is raised again at once, as for each trait of a run, is shown once."""

    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        line = "Warning: " * (record.levelno >= logging.WARNING) + plain(record.getMessage())
        if line != self._last:
            click.echo(line, err=True)
        self._last = line


def _check_repeats(ctx: click.Context, command: click.Command, args: list[str]) -> None:
    """Of a flag that takes one value and is given two, click would keep the last in silence."""
    if isinstance(command, click.Group):
        if args and (inner := command.get_command(ctx, args[0])):
            _check_repeats(ctx, inner, args[1:])
        return
    flags = [each for each in command.params if isinstance(each, click.Option)]
    greedy: list[click.Parameter] = [
        click.Option([*each.opts, str(each.name)], multiple=True, nargs=each.nargs)
        for each in flags
        if not (each.is_flag or each.count)
    ]
    lenient = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    given = click.Command(None, params=greedy).make_parser(lenient).parse_args(list(args))[0]
    for flag in flags:
        values = list(dict.fromkeys(given.get(str(flag.name), ())))
        if len(values) < 2 or flag.multiple:
            continue
        name, last = flag.opts[0], given[str(flag.name)][-1]
        said = f'{name} takes one value, and was given "{values[0]}" and "{values[1]}".'
        if name.endswith(_NO_OVERRIDE):
            raise click.UsageError(plain(f"{said} Keep one of them."))
        log.warning('%s Taking the last, "%s".', said, last)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _check_repeats(ctx, command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        handler, level, passed_on = _Notices(), log.level, log.propagate
        log.addHandler(handler)
        log.setLevel(logging.WARNING if ctx.params["quiet"] else logging.INFO)
        log.propagate = False
        try:
            return super().invoke(ctx)
        except CohpipeError as error:
            raise click.ClickException(plain(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}. Check the path, its rights and the disk."
            raise click.ClickException(plain(message)) from error
        except KeyboardInterrupt:
            click.echo("\nStopped. Finished work is kept: run the same command to go on.", err=True)
            ctx.exit(130)
        finally:
            log.removeHandler(handler)
            log.setLevel(level)
            log.propagate = passed_on


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cohpipe")
@click.option("-q", "--quiet", is_flag=True, help="Show no notices and no progress bars.")
def cohpipe(quiet: bool) -> None:
    """Score how coherent a text is, and show why. Start with `cohpipe demo`."""


_MODULES = (demo, doctor, corpus, training, experiments, scoring, check, fit, serve, analyze, cache)
for _module in _MODULES:
    for _command in _module.COMMANDS:
        cohpipe.add_command(_command)


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finalizer, so send it again a moment later."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        again = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    sys.unraisablehook = _repeat_lost_interrupt
    # Looking for garbage among torch's objects takes a second, as they load and again at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # What `>` or `|` takes is UTF-8, like every file that we write, whatever the console's.
            saved = stream is sys.stdout and not stream.isatty()
            reconfigure(encoding="utf-8" if saved else None, errors="backslashreplace")
    cohpipe(prog_name="cohpipe")
