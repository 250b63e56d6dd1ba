"""The page to write in, and the routes that its script calls. They may change with any release."""

import asyncio
from importlib import resources
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from cohpipe import limits
from cohpipe.api.serve import EXAMPLE, Service
from cohpipe.corpora.folders import read_upload
from cohpipe.corpora.formats import DOCUMENTS, FORMATS
from cohpipe.evaluation.explanation import Explanation
from cohpipe.reports.explain_page import TextView
from cohpipe.reports.pages import render
from cohpipe.server.changes import Check, changes
from cohpipe.server.gate import UPLOAD
from cohpipe.server.messages import check_sizes
from cohpipe.server.worker import BusyError, Worker

_SUFFIXES = [suffix for suffix, form in FORMATS.items() if form.document]


class _Draft(BaseModel):
    text: str
    group: str | None = None
    before: Check | None = None


def page_routes(service: Service, worker: Worker) -> APIRouter:
    router = APIRouter()
    uploads, reading = asyncio.Semaphore(limits.WAITING_UPLOADS), asyncio.Lock()
    page = render("serve.html", example=EXAMPLE, suffixes=_SUFFIXES, limits=limits)
    script = resources.files("cohpipe.server").joinpath("page.js").read_bytes()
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
        check_sizes([draft.text])
        documents = service.documents([draft.text], draft.group)
        [explanation] = await worker.submit(service.explain, documents, request.is_disconnected)
        return await asyncio.to_thread(_result, explanation, draft.before)

    @router.post(UPLOAD)
    async def read(suffix: str, request: Request) -> dict[str, Any]:
        """The body is the file itself: a form's upload would be spooled to disk."""
        if suffix.lower() not in _SUFFIXES:
            raise HTTPException(415, f"This kind of file is not read. Save it as {DOCUMENTS}.")
        if uploads.locked():
            raise BusyError
        async with uploads:
            try:
                content = await asyncio.wait_for(request.body(), limits.UPLOAD_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "The upload took too long. Paste the text.") from None
            async with reading:
                found = await asyncio.to_thread(read_upload, suffix, content)
        check_sizes([found.text])
        return {"text": found.text, "notices": found.notices}

    return router


def _result(explanation: Explanation, before: Check | None) -> dict[str, Any]:
    now, text = Check.of(explanation), TextView(explanation)
    changed = changes(before, now) if before and text.scored else None
    return {"html": render("serve_result.html", text=text, changed=changed), "check": now}
