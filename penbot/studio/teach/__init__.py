"""The routes of the teach view."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

import penbot
from penbot.studio.hands import own_hand_of
from penbot.studio.sheets import packed, sheet_view

router = APIRouter(prefix="/teach")
Ink = list[list[list[float]]]
_UNTAUGHT = "#a9adbd"


class Trial(BaseModel):
    hand: str | None
    text: str = Field(max_length=120)
    seed: int = Field(ge=0, lt=2**31)
    taught: list[str]


class Scribble(BaseModel):
    ink: Ink
    alphabet: Literal["lower", "upper", "letters", "digits"] | None = None


class Form(BaseModel):
    paper: Literal["a4", "letter"]
    characters: str | None = Field(None, max_length=2000)


@router.get("/samples/{key}")
def samples(key: str) -> penbot.OwnSamples:
    return penbot.own_samples(own_hand_of(key))


@router.post("/samples/{key}")
def teach(key: str, changes: dict[str, list[Ink]]) -> dict[str, Any]:
    result = penbot.teach_own_hand(own_hand_of(key), changes)
    return {"taught": result.taught, "remarks": result.remarks}


@router.post("/symbol")
def symbol(name: Annotated[str, Body(embed=True, max_length=100)]) -> str:
    return penbot.teachable_symbol(name)


@router.post("/trial")
def trial(asked: Trial) -> dict[str, Any]:
    """Some words in the hand, with the characters that are not taught in grey."""
    strip = penbot.PageSetup(
        paper="200x26", margin_mm=(4, 6, 4, 6), align="center", valign="middle", size_mm=4, fit=True
    )
    hand = "print" if asked.hand is None else own_hand_of(asked.hand).path
    job = penbot.write(asked.text, hand=hand, seed=asked.seed, page=strip, pen_width_mm=0.4)
    drawing = job.pages[0]
    untaught = ~np.isin(drawing.lettering.characters, asked.taught)
    pen = untaught[np.maximum.reduceat(drawing.character, drawing.stroke_starts[:-1])]
    return sheet_view(job) | {"pen": packed(pen, "<i4"), "colours": {1: _UNTAUGHT}}


@router.post("/read")
def read(scribble: Scribble) -> dict[str, Any]:
    found = penbot.read_by_all(scribble.ink, alphabet=scribble.alphabet)
    return {reader: recognition.to_json() for reader, recognition in found.items()}


@router.post("/form")
def form(asked: Form) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        (path,) = penbot.teaching_form(Path(folder, "form.pdf"), characters=asked.characters, paper=asked.paper)
        return Response(path.read_bytes(), media_type="application/octet-stream")


@router.post("/photo")
def photo(content: Annotated[bytes, Body()] = b"") -> penbot.FilledForm:
    return penbot.read_filled_form(content)
