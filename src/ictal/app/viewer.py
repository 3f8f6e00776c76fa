"""``ictal.view``: the viewer's addresses. None of them takes a path, so only the opened recording can be reached."""

import sys
from pathlib import Path
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from ictal.api.viewing import Viewing
from ictal.app.server import STATIC, Server

_BYTES = "application/octet-stream"


def view(recording: str | Path, run: str | Path | None = None, *, port: int = 0, browser: bool = True) -> None:
    """Show a recording in the browser, with the answers of a ``run``. Prints the address, and serves until Ctrl-C."""
    server = Server(routes(Viewing(recording, run)), port)
    print(server.address, flush=True)
    print("Only this machine can open that address. Every step is saved at once; Ctrl-C stops.", file=sys.stderr)
    server.run(browser)


def routes(viewing: Viewing) -> list[Route]:
    async def review(request: Request) -> Response:
        step = await request.body() if request.method == "POST" else None
        return JSONResponse(await run_in_threadpool(viewing.review, step))

    def export(request: Request) -> Response:
        name, content = viewing.export(request.path_params["form"])
        attachment = f"attachment; filename*=utf-8''{quote(name, errors='replace')}"
        return Response(content, media_type=_BYTES, headers={"Content-Disposition": attachment})

    return [
        Route("/", lambda _: FileResponse(STATIC / "viewer.html")),
        Route("/recording", lambda _: JSONResponse(viewing.described())),
        Route("/page", lambda request: Response(viewing.page(dict(request.query_params)), media_type=_BYTES)),
        Route("/trends/{known:int}", lambda request: JSONResponse(viewing.trends(request.path_params["known"]))),
        Route("/model", lambda _: JSONResponse(viewing.model())),
        Route("/why", lambda request: JSONResponse(viewing.why(request.query_params.get("candidate", "")))),
        Route("/review", review, methods=["GET", "POST"]),
        Route("/export/{form}", export),
    ]
