"""Who may ask the local server, and what its pages may do. Every request passes here first."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
MOST_BODY_BYTES = 2**16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # no EEG stays behind in the browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guarded:
    """``app`` under ``/<secret>/``, for requests that name this very server and come from its own pages.

    The secret keeps out the machine's other users. It is in the path, since a cookie would go to every local port.
    ``Host`` keeps out a web site whose name is made to lead here, and ``Origin`` one that calls this address.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app, self.root = app, f"/{secrets.token_urlsafe(24)}"
        self.hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}
        self.address = f"http://{LOOPBACK}:{port}{self.root}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._refusal(scope) or self.app
        await app({**scope, "root_path": self.root}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers, expected = Headers(scope=scope), f"{self.root}/".encode()
        host = headers.get("host")
        knows_secret = secrets.compare_digest(scope["path"].encode()[: len(expected)], expected)
        if not (knows_secret and host in self.hosts and headers.get("origin", f"http://{host}") == f"http://{host}"):
            return PlainTextResponse("Refused. Open the whole address that Ictal printed when it started.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return PlainTextResponse(f"A request must state its length, of {MOST_BODY_BYTES:,} bytes at most.", 413)
        return None
