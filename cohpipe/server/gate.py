"""What every request passes before its body is used: its Host, Origin, token, size and pace."""

import asyncio
import hmac
import ipaddress
import socket
import traceback
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cohpipe import limits
from cohpipe.errors import CohpipeError
from cohpipe.progress import log, size

UPLOAD = "/page/read"

_OPEN = ("/", "/page/script.js", "/health")  # they say nothing of the scorer
_SMALL_BYTES = 100_000  # an essay is let in even when large bodies have filled the server
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Access:
    """Who may reach the server."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: Sequence[str] = ()  # more names under which it is known

    def __post_init__(self) -> None:
        if self.token and not all("!" <= each <= "~" for each in self.token):
            raise CohpipeError("A token must be ASCII with no spaces, to fit in an HTTP header.")
        if not self.token and (self.names or not self.loopback):
            flag = "--allow-host" if self.loopback else f"--host {self.host}"
            raise CohpipeError(
                f"{flag} opens the server to other machines, so it needs a token. Set one first: "
                "export COHPIPE_TOKEN=$(python -c 'import secrets; print(secrets.token_hex())')"
            )

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._token = app, access.token
        own = () if access.loopback else (socket.gethostname(),)
        names = ("localhost", "127.0.0.1", "::1", access.host, *own, *access.names)
        self._names = {_without_port(name) for name in names}
        self._held = 0  # bytes, in the bodies of all requests in hand

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        most = limits.UPLOAD_BYTES if scope["path"] == UPLOAD else limits.REQUEST_BYTES
        received, coming = 0, True
        clock = asyncio.get_running_loop().time
        deadline = clock() + limits.BODY_SECONDS

        async def counted() -> Message:  # a body that comes in chunks states no length
            nonlocal received, coming
            until = min(deadline, clock() + limits.STALL_SECONDS) if coming else None
            try:
                async with asyncio.timeout_at(until):
                    message = await receive()
            except TimeoutError:
                raise _too_slow() from None
            more, coming = len(message.get("body", b"")), message.get("more_body", False)
            received, self._held = received + more, self._held + more
            if received > most:
                raise _too_large(most)
            if more and received > _SMALL_BYTES and self._held > limits.HELD_BYTES:
                raise busy()
            return message

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._admit(scope, most)
            await self._app(scope, counted, secured)
        except HTTPException as refusal:
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            await response(scope, receive, secured)
        except ClientDisconnect:
            pass
        except Exception as error:  # its message may quote a text, so only its place is logged
            trace = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s:\n%s", type(error).__name__, trace)
        finally:
            self._held -= received

    def _admit(self, scope: Scope, most: int) -> None:
        headers = Headers(scope=scope)
        host, reached = headers.get("host", "").lower(), scope.get("server") or ("localhost",)
        # A page on another site can point its own name at this address.
        if not host or _without_port(host) not in (*self._names, reached[0]):
            raise HTTPException(
                400, "The Host is not this server's. To add a name, start it with --allow-host."
            )
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages from other sites may not call this server.")
        if self._token and scope["path"] not in _OPEN:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.strip().encode(), self._token.encode())
            if not right or scheme.lower() != "bearer":
                raise HTTPException(
                    401,
                    "This server needs its token, as the header Authorization: Bearer TOKEN.",
                    {"WWW-Authenticate": "Bearer"},
                )
        if int(headers.get("content-length", 0)) > most:
            raise _too_large(most)


def _without_port(host: str) -> str:
    host = host.lower()
    if host.startswith("["):
        return host[1:].partition("]")[0]
    return host.partition(":")[0] if host.count(":") == 1 else host


def busy() -> HTTPException:
    detail = "The server is busy. Try again in a moment."
    return HTTPException(503, detail, {"Retry-After": str(limits.RETRY_SECONDS)})


def _too_slow() -> HTTPException:
    return HTTPException(
        408,
        f"The request came too slowly: the limit is {limits.BODY_SECONDS} seconds, with no pause "
        f"over {limits.STALL_SECONDS}. Send it again, or send less at a time.",
        {"Connection": "close"},
    )


def _too_large(most: int) -> HTTPException:
    return HTTPException(413, f"This is past the limit of {size(most)}. Send less at a time.")
