"""The server's routes. Each module here lists its own in `ROUTES`."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from traceglass.model.errors import StoreError, TraceglassError
from traceglass.server.calls import respond
from traceglass.store.session import Session


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return respond({"error": error.detail}, error.status_code)
    return respond({"error": str(error)}, 500 if isinstance(error, StoreError) else 400)


def make_app(session: Session | None, more: Sequence[Route] = ()) -> Starlette:
    """Without a session it serves only the page and `more`."""
    routes = [
        each
        for module in pkgutil.iter_modules(__path__)
        if session
        for each in import_module(f"{__name__}.{module.name}").ROUTES
    ]
    page = StaticFiles(directory=Path(__file__).parents[1] / "static", html=True)
    app = Starlette(
        routes=[*routes, *more, Mount("/", page)],
        exception_handlers=dict.fromkeys(
            (TraceglassError, HTTPException, ClientDisconnect), _explain
        ),
    )
    app.state.session = session
    return app
