"""The routes of the write view."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from threading import Thread
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Query, Response

import penbot
from penbot.studio.hands import hand_of
from penbot.studio.sentences import for_the_page
from penbot.studio.sheets import packed, sheet_view
from penbot.studio.write.design import Design, job_of, merge_of, piece_of, row_of, table_of

_SAMPLE = penbot.Template(
    paper="46x18mm",
    boxes=(
        penbot.Box(
            x_mm=2, y_mm=1, width_mm=42, height_mm=16, text="Hello", size_mm=4.5, align="center", valign="middle"
        ),
    ),
)
_Page = Annotated[int, Query(ge=0)]


@asynccontextmanager
async def _warmed(_: FastAPI) -> AsyncIterator[None]:
    """The imports and the usual hand load while the browser opens."""
    warming = Thread(target=lambda: penbot.compose(_SAMPLE))
    warming.start()
    yield
    warming.join()


router = APIRouter(prefix="/write", lifespan=_warmed)


@router.get("/options")
def options() -> dict[str, Any]:
    return {"papers": penbot.list_papers(), "plotters": penbot.profile_names(), "arms": penbot.arm_names()}


@router.get("/sample")
def sample(hand: str) -> dict[str, Any]:
    return sheet_view(penbot.compose_piece(_SAMPLE, hand=hand_of(hand), seed=1, pen_width_mm=0.6))


@router.post("/files")
def keep(content: Annotated[bytes, Body()] = b"") -> str:
    return penbot.keep_file(content)


@router.post("/sheet")
def sheet(design: Design, page: _Page = 0) -> dict[str, Any]:
    piece = piece_of(design)
    page = min(page, len(piece.pages) - 1)
    return {
        "sheet": sheet_view(piece, page),
        "row": row_of(design),
        "page": page,
        "pages": len(piece.pages),
        "words": piece.word_places(page),
        "style": piece.style,
        "shrunk_to_mm": piece.size_mm if piece.shrunk else None,
        "skipped": piece.skipped,
    }


@router.post("/figures")
def figures(design: Design) -> dict[str, Any]:
    job = job_of(design)
    warning = for_the_page(job.misfit or job.warning or "")
    return job.to_json() | {"warning": warning, "formats": penbot.formats_for(job.profile)}


@router.post("/motion")
def motion(design: Design, page: _Page = 0) -> dict[str, str]:
    job = job_of(design)
    way = penbot.pen_motion(job, min(page, len(job.pages) - 1))
    return {"time_s": packed(way.time_s), "page_mm": packed(way.page_mm, "<c8"), "down": packed(way.down, "u1")}


@router.post("/table")
def table(design: Design) -> dict[str, Any] | None:
    if (read := table_of(design)) is None:
        return None
    return {"columns": read.columns, "rows": [row.number for row in read.rows]}


@router.post("/rows")
def rows(design: Design, timed: bool = False) -> dict[str, Any]:
    try:
        merge = merge_of(design)
    except penbot.BadRows as error:
        return {"problems": [replace(one, sentence=for_the_page(one.sentence)) for one in error.problems]}
    notes = [for_the_page(note) for note in merge.notes]
    found = {"pieces": len(merge.pieces), "shrunk": sum(piece.shrunk for piece in merge.pieces), "notes": notes}
    return found | ({"duration_s": merge.duration_s, "refusal": for_the_page(merge.job.misfit)} if timed else {})


@router.post("/download")
def download(design: Design, format: str, every_row: bool = False) -> Response:
    suffix, content = penbot.bundle(merge_of(design) if every_row else job_of(design), format)
    return Response(content, media_type="application/octet-stream", headers={"Penbot-Ending": suffix})
