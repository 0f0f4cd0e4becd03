"""The hands that a request may name, and the routes that look after the user's own."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel

import penbot

router = APIRouter(prefix="/hands")


class Offered(BaseModel):
    key: str
    title: str
    about: str
    own: bool


class Naming(BaseModel):
    title: str
    base: str = "print"


def offered_hands() -> list[Offered]:
    """The shipped hands, the default first, and then the user's own."""
    shipped = [
        Offered(key=key, title=key.title(), about=about, own=False) for key, about in penbot.list_hands().items()
    ]
    return shipped + [_offered(hand) for hand in penbot.own_hands()]


def hand_of(key: str) -> str | Path:
    """What `hand=` takes."""
    return own_hand_of(key).path if key.startswith("own-") or key not in penbot.list_hands() else key


def own_hand_of(key: str, *, removed: bool = False) -> penbot.OwnHand:
    for hand in penbot.own_hands(removed=removed):
        if hand.key == key:
            return hand
    raise penbot.BadInput("That hand is not on offer any more. Choose another.")


def _offered(hand: penbot.OwnHand) -> Offered:
    return Offered(key=hand.key, title=hand.title, about="One of your own", own=True)


@router.get("")
def listing() -> dict[str, list[Offered]]:
    return {"offered": offered_hands(), "removed": [_offered(hand) for hand in penbot.own_hands(removed=True)]}


@router.post("")
def make(naming: Naming) -> Offered:
    return _offered(penbot.make_own_hand(naming.title, base=naming.base))


@router.post("/import")
def import_file(title: str, content: Annotated[bytes, Body()] = b"") -> Offered:
    return _offered(penbot.import_own_hand(title, content))


@router.post("/{key}/rename")
def rename(key: str, naming: Naming) -> Offered:
    return _offered(own_hand_of(key).rename(naming.title))


@router.post("/{key}/remove")
def remove(key: str) -> None:
    own_hand_of(key).remove()


@router.post("/{key}/restore")
def restore(key: str) -> None:
    own_hand_of(key, removed=True).restore()


@router.get("/{key}/file")
def export(key: str) -> Response:
    return Response(own_hand_of(key).export(), media_type="application/octet-stream")
