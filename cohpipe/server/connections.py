"""Limits on connections. uvicorn keeps a silent one for ever, and so would fill any cap on them."""

import asyncio
import json

from uvicorn.protocols.http.h11_impl import H11Protocol

from cohpipe import limits

_LINGER_SECONDS = 1  # closing on a request that was not read can destroy the refusal in flight


class Connection(H11Protocol):
    """Refused if there are too many, and dropped if its client neither asks nor reads."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) < limits.CONNECTIONS:
            super().connection_made(transport)
            self._watch(None)
            return
        detail = f"The server is at its limit of {limits.CONNECTIONS} connections. Try again soon."
        body = json.dumps({"detail": detail})
        transport.set_protocol(asyncio.Protocol())  # which discards what it is sent
        transport.write(
            "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nRetry-After: {limits.RETRY_SECONDS}\r\n"
            f"Connection: close\r\n\r\n{body}".encode()
        )
        self.loop.call_later(_LINGER_SECONDS, transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watching.cancel()
        super().connection_lost(exc)

    def _watch(self, before: object) -> None:
        """`Gate` times a request's body. This times its headers, and the reading of its answer."""
        unread = self.transport.get_write_buffer_size()
        idle = self.cycle is None or self.cycle.response_complete
        now = (self.cycle, idle, unread)
        self._watching = self.loop.call_later(limits.STALL_SECONDS, self._watch, now)
        if now == before and (idle or unread):
            self.transport.abort()
