"""The page, its files and each view's routes, behind the guard."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

import penbot
from penbot.studio import drafts, drive, hands, rules, teach, write
from penbot.studio.drive.offers import Offers
from penbot.studio.guard import Access, Guard
from penbot.studio.sentences import for_the_page

_STATIC = Path(__file__).with_name("static")


def make_app(access: Access, offers: Offers) -> Guard:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise, and modules then fail.
    app = FastAPI(openapi_url=None)
    app.state.offers = offers
    page = (_STATIC / "index.html").read_text("utf-8").replace("{token}", access.token)

    @app.get("/")
    def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.exception_handler(penbot.PenbotError)
    def refused(_: Request, error: penbot.PenbotError) -> JSONResponse:
        status = 409 if isinstance(error, penbot.MachineFault) else 422
        return JSONResponse({"detail": for_the_page(str(error))}, status)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return JSONResponse({"detail": f"{str(problem['loc'][-1]).replace('_', ' ')}: {problem['msg']}."}, 422)

    for view in drafts, hands, write, teach, rules, drive:
        app.include_router(view.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return Guard(app, access)
