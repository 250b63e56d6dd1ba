"""serve."""

from pathlib import Path
from typing import Any

import click

from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show
from cohpipe.progress import log


@click.command()
@click.argument("run", type=options.PATH, required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000; 0: any.")
@click.option("--token", envvar="COHPIPE_TOKEN", help="Clients' secret. Default: $COHPIPE_TOKEN.")
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A name under which others reach the server; may be repeated.",
)
@options.method_flag
@options.model_flags
@options.reads_recipe
@options.json_flag
def serve(
    run: Path | None,
    request: Request,
    host: str,
    port: int,
    token: str | None,
    names: tuple[str, ...],
    as_json: bool,
    **models: Any,
) -> None:
    """Serve a page to write in and an HTTP API, with the ready scorer or a run."""
    from cohpipe.server import listening
    from cohpipe.server.gate import Access

    access = Access(host, token, names)
    with listening.listen(host, port) as listener:
        log.info("Loading the models.")
        from cohpipe.api.serve import Service
        from cohpipe.server.app import create_app

        app, url = create_app(Service(request, run, **models), access), listening.address(listener)
        show(as_json, {"url": url}, f"Open {url} in a browser. Press Ctrl-C to stop.")
        listening.run(app, listener)


COMMANDS = (serve,)
