"""The routes that programs call, and how errors are answered."""

import json
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp

from cohpipe.api.explain import explain_row
from cohpipe.api.serve import Service
from cohpipe.errors import CohpipeError
from cohpipe.reports.rows import json_value
from cohpipe.server.gate import Access, Gate
from cohpipe.server.messages import Explanations, Scores, Texts, check_sizes
from cohpipe.server.page import page_routes
from cohpipe.server.worker import Worker
from cohpipe.version import __version__

_MOST_PROBLEMS = 5
_REFUSALS: dict[int | str, dict[str, Any]] = {
    408: {"description": "The body stalled, or came too slowly."},
    413: {"description": "The body, the list or a text is past its limit."},
    503: {"description": "The server is full. Ask again after `Retry-After` seconds."},
}


class _Json(JSONResponse):
    """Written as --json writes it."""

    def render(self, content: object) -> bytes:
        return json.dumps(json_value(content)).encode()


def create_app(service: Service, access: Access) -> ASGIApp:
    worker = Worker()
    app = FastAPI(
        title="cohpipe",
        summary="Score how coherent a text is, and show why.",
        version=__version__,
        docs_url=None,  # both pages load their scripts from other hosts
        redoc_url=None,
        # It would hand rejected texts to any exporter that the environment sets up.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            RequestValidationError: _invalid,
            400: _unreadable,
            CohpipeError: _unscorable,
            Exception: _failed,
        },
    )
    token = [Depends(HTTPBearer(auto_error=False))] if access.token else []  # `Gate` checks it

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers at once, even while a text is being scored."""
        return {"status": "ok"}

    @app.post("/score", response_model=Scores, responses=_REFUSALS, dependencies=token)
    async def score(body: Texts, request: Request) -> _Json:
        """A score for each text, in order."""
        check_sizes(body.texts)
        documents = service.documents(body.texts, body.group)
        rows = await worker.submit(service.score, documents, request.is_disconnected)
        return _Json({"documents": rows})

    @app.post("/explain", response_model=Explanations, responses=_REFUSALS, dependencies=token)
    async def explain(body: Texts, request: Request) -> _Json:
        """Each text's score, with its faults, sentences and links."""
        check_sizes(body.texts)
        documents = service.documents(body.texts, body.group)
        found = await worker.submit(service.explain, documents, request.is_disconnected)
        return _Json({"documents": [explain_row(each) for each in found]})

    @app.get("/card", dependencies=token)
    async def card() -> _Json:
        """Which scorer this is and, for a run, the card of each of its traits."""
        return _Json({"model": service.model, "groups": service.groups, "cards": service.cards})

    app.include_router(page_routes(service, worker), include_in_schema=False)
    return Gate(app, access)


async def _invalid(request: Request, error: RequestValidationError) -> _Json:
    """As FastAPI answers, but with no copy of the input."""
    problems = error.errors()[:_MOST_PROBLEMS]
    detail = [{key: each[key] for key in ("type", "loc", "msg")} for each in problems]
    for each in detail:
        if each["type"] == "json_invalid" or len(each["loc"]) == 1:
            each["msg"] += '. Send {"texts": ["..."]} with Content-Type: application/json.'
    return _Json({"detail": detail}, 422)


async def _unreadable(request: Request, _: Exception) -> _Json:
    problem = {"type": "json_invalid", "loc": ["body"], "msg": "Not UTF-8, or nested too deeply"}
    return await _invalid(request, RequestValidationError([problem]))


async def _unscorable(_: Request, error: CohpipeError) -> _Json:
    return _Json({"detail": [{"type": "value_error", "loc": ["body"], "msg": str(error)}]}, 422)


async def _failed(_: Request, __: Exception) -> _Json:
    return _Json({"detail": "The server failed on this request. Its log says where."}, 500)
