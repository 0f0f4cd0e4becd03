"""Routes that keep each view's unfinished work."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body

import penbot

router = APIRouter(prefix="/drafts")
View = Literal["write", "teach", "rules", "drive"]


@router.get("/{view}")
def load(view: View) -> dict[str, Any] | None:
    return penbot.load_draft(view)


@router.post("/{view}")
def save(view: View, draft: Annotated[dict[str, Any], Body()]) -> None:
    penbot.save_draft(view, draft)
