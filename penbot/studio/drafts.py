"""Routes that keep each view's unfinished work."""

import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Response

import penbot

router = APIRouter(prefix="/drafts")
View = Literal["write", "teach", "rules", "drive"]


@router.get("/{view}")
def load(view: View) -> Response:
    """Escaped, since text that is being typed may hold half of a surrogate pair."""
    return Response(json.dumps(penbot.load_draft(view)), media_type="application/json")


@router.post("/{view}")
def save(view: View, draft: Annotated[dict[str, Any], Body()]) -> None:
    penbot.save_draft(view, draft)
