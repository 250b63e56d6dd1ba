"""Taking a port, and serving on it until the user stops."""

import errno
import logging
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.server.connections import Connection

_GRACE_SECONDS = 10  # for the requests in hand, when the server is stopped


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        fix = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise CohpipeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another {fix}."
        ) from error
    # Otherwise an answer's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def server_of(app: ASGIApp) -> uvicorn.Server:
    """It logs no request, as an address may hold whatever a client puts there."""
    config = uvicorn.Config(
        app,
        http=Connection,
        lifespan="off",
        ws="none",
        access_log=False,
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    log.setLevel(logging.ERROR)  # notices are about users' texts
    with suppress(KeyboardInterrupt):
        server_of(app).run([listener])
