"""The entry point. Commands import the library only when they run, so `--help` is quick."""

import logging
import os
import signal
import sys
import threading
from typing import Any

import click

from cohpipe.cli import analyze, cache, corpus, demo, doctor, experiments, scoring, training
from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.reports.rows import plain
from cohpipe.version import __version__


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + plain(record.getMessage()), err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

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


for _module in (demo, doctor, corpus, training, experiments, scoring, analyze, cache):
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
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    cohpipe(prog_name="cohpipe")
