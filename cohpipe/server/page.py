"""The page to write in, and the routes that its script calls. They may change with any release."""

import asyncio
import re
from importlib import resources
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from cohpipe import limits
from cohpipe.api.serve import EXAMPLE, Service
from cohpipe.corpora.folders import read_upload
from cohpipe.corpora.formats import DOCUMENTS, FORMATS
from cohpipe.corpora.notices import UnreadableError
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.explanation import Explanation
from cohpipe.reports.explain_page import TextView
from cohpipe.reports.pages import render
from cohpipe.server.changes import Check, changes
from cohpipe.server.drafts import editable
from cohpipe.server.gate import UPLOAD, busy
from cohpipe.server.worker import Worker

_SUFFIXES = [suffix for suffix, form in FORMATS.items() if form.document]
_SCRIPTS = ("draft.js", "page.js")
_FOR_A_TERMINAL = re.compile(r"(?:^|(?<=\. ))(?:(?!\. ).)*(?:(?<!\S)--[a-z]|`).*?(?:\.(?: |$)|$)")


class _Draft(BaseModel):
    text: str
    group: str | None = None
    before: Check | None = None


def page_routes(service: Service, worker: Worker) -> APIRouter:
    router = APIRouter()
    uploads, reading = asyncio.Semaphore(limits.WAITING_UPLOADS), asyncio.Lock()
    page = render("serve.html", example=EXAMPLE, suffixes=_SUFFIXES, limits=limits)
    script = b"".join((resources.files("cohpipe.server") / name).read_bytes() for name in _SCRIPTS)
    card = render("serve_about.html", model=service.model, cards=service.cards)

    @router.get("/")
    async def front() -> HTMLResponse:
        return HTMLResponse(page)

    @router.get("/page/script.js")
    async def front_script() -> Response:
        return Response(script, media_type="text/javascript")

    @router.get("/page/about")
    async def about() -> dict[str, Any]:
        return {"html": card, "groups": service.groups}

    @router.post("/page/check")
    async def check(draft: _Draft, request: Request) -> dict[str, Any]:
        _check_size(draft.text)
        try:
            documents = service.documents([draft.text], draft.group)
            [explanation] = await worker.submit(service.explain, documents, request.is_disconnected)
        except CohpipeError as error:
            raise _refusal(error, "Your text") from None
        scale = service.scale(documents[0].group)
        return await asyncio.to_thread(_result, explanation, draft.before, scale)

    @router.post(UPLOAD)
    async def read(suffix: str, request: Request) -> dict[str, Any]:
        """The body is the file itself: a form's upload would be spooled to disk."""
        if suffix.lower() not in _SUFFIXES:
            raise HTTPException(415, f"This kind of file is not read. Save it as {DOCUMENTS}.")
        content = await request.body()
        if uploads.locked():
            raise busy()
        try:
            async with uploads, reading:
                found = await asyncio.to_thread(
                    lambda: editable(read_upload(suffix, content), suffix)
                )
        except CohpipeError as error:
            raise _refusal(error, "The file") from None
        _check_size(found.text)
        return {"text": found.text, "notices": [*filter(None, map(_plain, found.notices))]}

    return router


def _check_size(text: str) -> None:
    if len(text) > limits.SERVED_CHARACTERS:
        raise HTTPException(
            413,
            f"The text has {len(text):,} characters, and the limit is "
            f"{limits.SERVED_CHARACTERS:,}. Check it a part at a time.",
        )


def _refusal(error: CohpipeError, subject: str) -> HTTPException:
    if isinstance(error, UnreadableError):
        fix = _plain(error.fix) or "Open it in its own program, and copy its text here."
        return HTTPException(422, f"{subject} cannot be read: {error.cause}. {fix}")
    return HTTPException(422, _plain(str(error)) or f"{subject} cannot be read.")


def _plain(message: str) -> str:
    """Without the sentences that name a flag or a command, which a writer has no way to give."""
    return _FOR_A_TERMINAL.sub("", message).strip()


def _result(explanation: Explanation, before: Check | None, scale: str) -> dict[str, Any]:
    now, text = Check.of(explanation), TextView(explanation)
    changed = changes(before, now) if before and text.scored else None
    html = render("serve_result.html", text=text, changed=changed, scale=scale)
    return {"html": html, "check": now, "text": explanation.text}
