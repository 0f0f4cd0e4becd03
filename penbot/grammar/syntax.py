"""The syntax of one rule in a hand file: its heading and its children. Mistakes raise ValueError."""

import cmath
import math
import re
import sys
import unicodedata
from typing import Any

from penbot.grammar.rules import ANYWHERE, ENTRIES, EXITS, FINAL, FIRST, HIGH, LIFT, LOW, ON, Knot, Lines, Part, is_mark

_PLACES = {
    "first": FIRST,
    "low": LOW,
    "high": HIGH,
    "joined": LOW | HIGH,
    "on": ON,
    "lift": LIFT,
    "final": FINAL,
    "last": LIFT | FINAL,
}
_SIDE_ANCHORS, _END_ANCHORS = ("left", "middle", "right"), ("top", "foot")
REACH = 100  # In x-heights: room for a long signature.
MOST_KNOTS = 600  # In one symbol, with its parts. Relations are sought between all pairs of its lines.
_LEAST_SCALE = 0.01
_BEFORE_A_SYMBOL = ("rule", "extra", "part", "prefer")
_KNOT = re.compile(r"([^,/!]+),([^,/!]+)(?:(!)|/([^,/!]+)(?:/([^,/!]+))?)?")


def words_of(line: str) -> list[str]:
    """A line's words up to its comment. A # that names a symbol, or stands in the `about` text, starts none."""
    words = line.split()
    if "#" in line and words[0].lower() != "about":
        for index, word in enumerate(words):
            if word.startswith("#") and not (index and words[index - 1].lower() in _BEFORE_A_SYMBOL):
                return words[:index]
    return words


def number(word: str, lowest: float, highest: float) -> float:
    try:
        value = float(word)
    except ValueError:
        raise ValueError(f"{word!r} is not a number") from None
    if not lowest <= value <= highest:
        raise ValueError(f"{word} must lie between {lowest:g} and {highest:g}")
    return value


def symbol_named(word: str) -> str:
    if re.fullmatch(r"U\+[0-9A-F]{4,6}", word, re.IGNORECASE):
        code = int(word[2:], 16)
        if code > sys.maxunicode or unicodedata.category(chr(code)) == "Cs":
            raise ValueError(f"{word} is not a character")
        word = chr(code)
    return unicodedata.normalize("NFC", word)


def heading(words: list[str]) -> dict[str, Any]:
    """The fields of a Production, from the words after `rule`."""
    if not words:
        raise ValueError("a rule needs a symbol")
    found: dict[str, Any] = {"symbol": symbol_named(words[0])}
    options = [word.lower() for word in words[1:]]
    if len(options) % 2 and options[0] not in ("weight", "when", "loose", "space", "split"):
        found["form"] = options.pop(0)
    for option, value in _pairs(options):
        match option:
            case "weight":
                found["weight"] = number(value, 1e-3, 1e3)
            case "when":
                found["when"] = _condition(value)
            case "loose":
                found["looseness"] = number(value, 0, 5)
            case "space":
                found["space"] = _point(value)
            case "split":
                found["splits"] = tuple(sorted(number(x, -REACH, REACH) for x in value.split(",")))
                if any(map(is_mark, found["symbol"])):
                    raise ValueError("a ligature can't hold a combining mark")
                if len(found["splits"]) != len(found["symbol"]) - 1:
                    raise ValueError("`split` needs one x between each two characters")
            case _:
                raise ValueError(f"{option!r} is unknown; a rule takes weight, when, loose, space and split")
    return found


def child(words: list[str]) -> Lines | Part:
    lowered = [word.lower() for word in words]
    continues, late = lowered[0] == "then", lowered[0] == "late"
    start = int(continues or late)
    match lowered[start:]:
        case ["part"]:
            raise ValueError("`part` needs the name of a symbol")
        case ["part", _, *options]:
            return Part(symbol_named(words[start + 1]), continues, late, **_placing(options))
        case ["stroke" | "late", *_] if continues:
            raise ValueError("`then` keeps the pen down, so it takes knots or a part, and no new stroke")
        case ["stroke", *knots]:
            return _lines(knots, continues, late)
        case [*knots] if continues:
            return _lines(knots, continues, late)
    raise ValueError(f"{' '.join(words[:2])!r} is unknown; a child starts with stroke, part, then or late")


def _pairs(words: list[str]) -> list[tuple[str, str]]:
    if len(words) % 2:
        raise ValueError(f"each option needs one value, in {' '.join(words)!r}")
    return list(zip(words[::2], words[1::2], strict=True))


def _point(word: str) -> complex:
    if word.count(",") != 1:
        raise ValueError(f"{word!r} should be two numbers, as in 0.5,1")
    return complex(*(number(value, -REACH, REACH) for value in word.split(",")))


def _direction(degrees: str | None) -> complex:
    return cmath.rect(1, math.radians(number(degrees, -360, 360))) if degrees else 0j


def _condition(word: str) -> int:
    places = 0
    for name in word.split(","):
        if name not in _PLACES:
            raise ValueError(f"{name!r} is no place in a word; use {', '.join(_PLACES)}")
        places |= _PLACES[name]
    return (places & ENTRIES or ENTRIES) | (places & EXITS or EXITS)


def _placing(words: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for option, value in _pairs(words):
        side, _, height = value.partition(":")
        match option:
            case "at":
                found["offset"] = _point(value)
            case "scale":
                found["scale"] = _point(value if "," in value else f"{value},{value}")
                if min(abs(found["scale"].real), abs(found["scale"].imag)) < _LEAST_SCALE:
                    raise ValueError(f"a part can't be scaled by less than {_LEAST_SCALE}")
            case "turn":
                found["turn"] = _direction(value)
            case "on" if value in _END_ANCHORS:
                found["anchor"] = value
            case "on" if side in _SIDE_ANCHORS and height:
                found["anchor"], found["anchor_height"] = side, number(height, 0, 1)
            case "on":
                raise ValueError(f"{value!r} is no anchor; use top, foot, or left, middle or right as in left:0.5")
            case _:
                raise ValueError(f"{option!r} is unknown; a part takes at, scale, turn and on")
    return found


def _lines(words: list[str], continues: bool, late: bool) -> Lines:
    enters, exits = words[:1] == ["~"], words[-1:] == ["~"]
    knots, when, bracketed = [], ANYWHERE, False
    for word in words[enters : len(words) - exits]:
        if word.startswith("[") and not bracketed:
            if word.endswith("]"):
                raise ValueError(f"{word} holds no knots; write them inside, as in [first 0,1]")
            when, bracketed = _condition(word[1:]), True
            continue
        if word == "]" and bracketed:
            when, bracketed = ANYWHERE, False
            continue
        if word == "~":
            raise ValueError("a ~ belongs before a stroke's first knot or after its last")
        closes = bracketed and word.endswith("]")
        if not (found := _KNOT.fullmatch(word[: len(word) - closes])):
            raise ValueError(f"{word!r} is not a knot; write x,y or x,y! or x,y/heading or x,y/arrive/leave")
        x, y, corner, arrive, leave = found.groups()
        point = complex(number(x, -REACH, REACH), number(y, -REACH, REACH))
        knots.append(Knot(point, _direction(arrive), _direction(leave or arrive), bool(corner or leave), when))
        if len(knots) > MOST_KNOTS:
            raise ValueError(f"a symbol may have {MOST_KNOTS} knots")
        if closes:
            when, bracketed = ANYWHERE, False
    if bracketed:
        raise ValueError("a [ is never closed")
    if not knots:
        raise ValueError("a stroke needs knots")
    return Lines(tuple(knots), continues, late, enters, exits)
