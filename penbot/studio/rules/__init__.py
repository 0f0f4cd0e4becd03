"""The routes of the Construct view. The page holds the unsaved rules, and sends them with each request."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

import penbot
from penbot.studio.hands import hand_of, own_hand_of

router = APIRouter(prefix="/rules")
_FIRST_BASE = "print"  # What a user's first hand is built on.

# Methods of a Construction that take no path.
Action = Literal[
    "add_stroke", "add_point", "move_point", "shape_point", "remove_point", "reverse", "set_pen",
    "move", "reorder", "remove", "group", "ungroup", "add_part", "place_part", "stretch_part",
    "add_form", "remove_form", "weigh", "clear", "save", "withdraw",
]  # fmt: skip


class Work(BaseModel):
    hand: str | None = None
    symbol: Annotated[str, Field(max_length=100)]
    form: int = 0
    place: Literal["alone", "start", "middle", "high", "end"] = "alone"
    unsaved: str = ""

    def opened(self) -> penbot.Construction:
        hand = own_hand_of(self.hand).path if self.hand else _FIRST_BASE
        return penbot.construct(hand, self.symbol, form=self.form, place=self.place, unsaved=self.unsaved)


class Edit(Work):
    action: Action
    given: dict[str, Any] = {}


class Borrowing(Work):
    source: str


class Trial(Work):
    text: Annotated[str, Field(max_length=200)] = ""
    seed: Annotated[int, Field(ge=0, le=2**32)] = 0


@router.post("/open")
def open_symbol(work: Work) -> dict[str, Any]:
    return work.opened().describe()


@router.post("/edit")
def edit(asked: Edit) -> dict[str, Any]:
    method = validate_call(config=ConfigDict(allow_inf_nan=False))(getattr(asked.opened(), asked.action))
    try:
        changed: penbot.Construction = method(**asked.given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    return changed.describe()


@router.post("/start-from")
def start_from(asked: Borrowing) -> dict[str, Any]:
    return asked.opened().start_from(hand_of(asked.source)).describe()


@router.post("/parts")
def parts(work: Work) -> list[dict[str, Any]]:
    return work.opened().parts()


@router.post("/variations")
def variations(trial: Trial) -> list[dict[str, Any]]:
    return trial.opened().variations(trial.text, seed=trial.seed)
