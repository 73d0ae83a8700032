"""Keeps other sites in the user's browser away from the service.

A site can make a browser send requests here, and can point its own name at this machine. The first shows
in the Origin and Sec-Fetch-Site headers, and the second in the Host header.
"""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hopfield.wire.errors import quoted
from hopfield_app.web.errors import failure
from hopfield_app.web.settings import WebSettings

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cross-origin-resource-policy", b"same-origin")]
API_HEADERS = [*HEADERS, (b"cache-control", b"no-store")]
PAGE_HEADERS = [
    *HEADERS,
    # Browsers must not mix the scripts of two releases.
    (b"cache-control", b"no-cache"),
    (b"content-security-policy", CONTENT_SECURITY_POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
]


class BrowserGuard:
    def __init__(self, app: ASGIApp, settings: WebSettings) -> None:
        self._app = app
        self._hosts = {_bare(host) for host in (*LOOPBACK_HOSTS, settings.host, *settings.allowed_hosts)}
        self._origins = {origin.lower() for origin in settings.allowed_origins}
        # A proxy in front may add TLS, but nothing takes it away.
        self._schemes = ("https",) if settings.tls_cert else ("http", "https")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Routes match the path as it was sent, so that a name may hold an encoded slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        is_api = scope["path"].startswith("/v1/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *(API_HEADERS if is_api else PAGE_HEADERS)]
            await send(message)

        await (self._refusal(scope, is_api) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, is_api: bool) -> ASGIApp | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name, own_address = _bare(re.sub(r":\d+$", "", host)), scope["server"][0]
        if name not in self._hosts and name != own_address:
            message = f"this server does not answer to {quoted(name)}: pass it to --allow-host if it should"
            return failure(403, "foreign_host", message)
        if origin is None:
            # Pictures, scripts and links on other sites make requests that have no Origin.
            is_foreign = is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            is_foreign = origin not in self._origins and all(origin != f"{s}://{host}" for s in self._schemes)
        if is_foreign:
            message = "another site may not use this server: pass it to --allow-origin if it should"
            return failure(403, "foreign_origin", message)
        return None


def _bare(host: str) -> str:
    return host.lower().removeprefix("[").removesuffix("]")
