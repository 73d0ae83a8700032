"""Puts the API and the page together."""

import functools
import importlib.metadata
import mimetypes
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from hopfield import Unavailable
from hopfield_app.web import openapi
from hopfield_app.web.answers import JsonAnswer, ServiceHealth
from hopfield_app.web.errors import handle_errors
from hopfield_app.web.guard import BrowserGuard
from hopfield_app.web.routes import networks, recalls, solves
from hopfield_app.web.settings import WebSettings
from hopfield_app.web.upstream import Upstream

PAGE = Path(__file__).with_name("page")

# Browsers run a module only under this type, and some systems' tables have another.
mimetypes.add_type("text/javascript", ".js")


def application(settings: WebSettings, upstream: Upstream) -> ASGIApp:
    app = FastAPI(
        title="Hopfield",
        version=importlib.metadata.version("hopfield-service"),
        description="Associative memory and optimisation. Names and meanings are those of the Python client.",
        # These two pages would load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.upstream = upstream
    handle_errors(app)
    # Routes are tried in order, so recall comes first.
    for routes in (recalls, networks, solves):
        app.include_router(routes.router)

    @app.get("/healthz", tags=["health"], **openapi.described(ServiceHealth))
    async def health() -> Response:
        """Whether the gRPC service is healthy. If not, the status is 503. It needs no token."""
        if await upstream.is_serving():
            return JsonAnswer(ServiceHealth(serving=True))
        raise Unavailable("the gRPC service is down or unhealthy: see its log")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    app.openapi = functools.cache(lambda: openapi.description(app))  # type: ignore[method-assign]
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.lower() for origin in settings.allowed_origins],
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["Authorization", "Content-Type"],
            expose_headers=["Retry-After"],
        )
    return BrowserGuard(app, settings)
