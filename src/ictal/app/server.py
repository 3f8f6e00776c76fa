"""Serve some routes and the static files, on this machine only, until Ctrl-C."""

import mimetypes
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ictal.app.guards import LOOPBACK, Guarded
from ictal.errors import IctalError

STATIC = Path(__file__).with_name("static")


class Server:
    """It listens from the moment that it is made, so its ``address`` can be opened at once. Port 0 is any free one."""

    def __init__(self, routes: list[Route], port: int = 0) -> None:
        try:
            self.socket = socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise IctalError(f"Port {port} cannot be used ({error}). Choose another, or leave out --port.") from None
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a short answer waits 40 ms
        mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers then refuse modules
        app = Starlette(
            routes=[*routes, Mount("/static", StaticFiles(directory=STATIC))],
            exception_handlers=dict.fromkeys((IctalError, ValidationError, OSError), _explained),
        )
        guarded = Guarded(app, self.socket.getsockname()[1])
        self.address = guarded.address
        config = uvicorn.Config(
            guarded,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=2,
        )
        self.uvicorn = uvicorn.Server(config)

    def run(self, browser: bool = False) -> None:
        """Until Ctrl-C or ``stop``. The loop has a thread of its own, since a notebook's has a loop already."""
        thread = Thread(target=self.uvicorn.run, args=([self.socket],), daemon=True)
        thread.start()
        with suppress(KeyboardInterrupt):
            if browser:
                webbrowser.open(self.address)
            while thread.is_alive():
                thread.join(0.5)
        self.stop()
        thread.join(3)

    def stop(self) -> None:
        self.uvicorn.should_exit = True


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return PlainTextResponse(" ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")]), 400)
    return PlainTextResponse(str(error).encode(errors="replace"), 400 if isinstance(error, IctalError) else 500)
