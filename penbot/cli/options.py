"""Options that several commands share.

A group is a function whose parameters are options. A command takes the whole group with one parameter,
`Annotated[Result, Group(function)]`, and is given what the function returns. A group may hold groups.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, TypeVar, cast

from typer import Option

import penbot
from penbot.page.units import parse_counts, parse_length_mm, parse_lengths_mm, parse_multiple

if TYPE_CHECKING:
    from penbot.run.position import Carriage

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Group:
    build: Callable[..., object]


def spread_groups(command: Callable[..., _Result]) -> Callable[..., _Result]:
    """The command as Typer must see it: with each group's options in the place of the group."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for parameter in inspect.signature(command).parameters.values():
        if isinstance(group := parameter.annotation.__metadata__[0], Group):
            build = spread_groups(group.build)
            members = inspect.signature(build).parameters
            groups[parameter.name] = build, list(members)
            parameters += members.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def spread(**values: Any) -> _Result:
        for name, (build, members) in groups.items():
            values[name] = build(**{member: values.pop(member) for member in members})
        return command(**values)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters])
    spread.__signature__ = signature  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def length_mm(text: str | None) -> float | None:
    return None if text is None else parse_length_mm(text)


Paper = Annotated[
    str | None, Option("--paper", metavar="SHEET", help="A name such as a5, or a size such as 220x110mm.")
]
Landscape = Annotated[bool, Option("--landscape", help="Write along the sheet's longer side.")]


def page_setup(
    size: Annotated[str | None, Option(metavar="LENGTH", help="The x-height. A bare number is millimetres.")] = None,
    paper: Paper = None,
    landscape: Landscape = False,
    margin: Annotated[
        str | None,
        Option(metavar="LENGTHS", help="Kept clear: ALL, or TOP_AND_BOTTOM,SIDES, or TOP,RIGHT,BOTTOM,LEFT."),
    ] = None,
    align: Annotated[str | None, Option(metavar="left|center|right", help="Where each line lies.")] = None,
    valign: Annotated[str | None, Option(metavar="top|middle|bottom", help="Where the text lies on a sheet.")] = None,
    line_spacing: Annotated[
        str | None, Option(metavar="LENGTH|1.5x", help="Between baselines: a length, or a multiple of the hand's own.")
    ] = None,
    ruled: Annotated[
        str | None, Option(metavar="LENGTH", help="Write on rules that are printed this far apart.")
    ] = None,
    first_rule: Annotated[
        str | None, Option(metavar="LENGTH", help="From the top edge of the sheet to its first rule.")
    ] = None,
    squared: Annotated[
        str | None, Option(metavar="LENGTH", help="Write one character a cell, in printed cells of this side.")
    ] = None,
    row_gap: Annotated[
        str | None, Option(metavar="LENGTH", help="Between rows of cells, or between columns with --vertical.")
    ] = None,
    grid_at: Annotated[
        str | None, Option(metavar="X,Y", help="From the top left corner of the sheet to that of its cells.")
    ] = None,
    cells: Annotated[str | None, Option(metavar="ACROSSxDOWN", help="How many cells are printed.")] = None,
    vertical: Annotated[bool, Option("--vertical", help="Write in columns, from right to left.")] = False,
    fit: Annotated[bool, Option("--fit", help="Shrink the writing until the text fits on one sheet.")] = False,
) -> "penbot.PageSetup":
    times = parse_multiple(line_spacing or "")
    given: dict[str, Any] = {
        "size_mm": length_mm(size),
        "paper": paper,
        "margin_mm": None if margin is None else parse_lengths_mm(margin),
        "align": align,
        "valign": valign,
        "line_spacing_mm": length_mm(line_spacing) if times is None else None,
        "line_spacing_times": times,
        "ruled_mm": length_mm(ruled),
        "first_rule_mm": length_mm(first_rule),
        "squared_mm": length_mm(squared),
        "row_gap_mm": length_mm(row_gap),
        "grid_at_mm": point_mm(grid_at, "grid's corner"),
        "cells": None if cells is None else parse_counts(cells),
    }
    settings = {name: value for name, value in given.items() if value is not None}
    return penbot.PageSetup(landscape=landscape, vertical=vertical, fit=fit, **settings)


class Position(TypedDict):
    origin_mm: tuple[float, float] | None
    rotate_deg: float | None


def sheet_position(
    origin: Annotated[
        str | None, Option(metavar="X,Y", help="Where the bottom left corner of the sheet lies on the machine.")
    ] = None,
    rotate: Annotated[
        float | None, Option(metavar="DEGREES", help="Turn the sheet anticlockwise. Unless given, only to fit.")
    ] = None,
) -> Position:
    if rotate is not None and not math.isfinite(rotate):
        raise penbot.BadInput(f"The rotation is {rotate}: give an angle in degrees, such as 90.")
    return Position(origin_mm=point_mm(origin, "origin"), rotate_deg=rotate)


def point_mm(text: str | None, noun: str) -> tuple[float, float] | None:
    if text is None:
        return None
    if text.count(",") != 1:
        raise penbot.BadInput(f"The {noun} {text!r} is not two lengths: write it as X,Y, such as 10,20.")
    x_mm, y_mm = map(parse_length_mm, text.split(","))
    return x_mm, y_mm


class Given(TypedDict):
    yes: bool
    carriage: "Carriage | None"


CarriageOption = Annotated[
    str | None,
    Option(
        "--carriage",
        metavar="WHERE",
        help="Where it is: stayed (as penbot left it), zero, board (as the board says), or X,Y.",
    ),
]


def given_answers(
    yes: Annotated[
        bool, Option("--yes", "-y", help="The pen heights are right, and a machine left at zero is still there.")
    ] = False,
    carriage: CarriageOption = None,
) -> Given:
    named: dict[str | None, Carriage] = {"stayed": "stayed", "zero": "zero", "board": "board"}
    if carriage is not None and carriage not in named and "," not in carriage:
        raise penbot.BadInput(f"--carriage {carriage!r} says nothing known: give stayed, zero, board or X,Y.")
    return Given(yes=yes, carriage=named.get(carriage) or point_mm(carriage, "carriage's place"))


@dataclass(frozen=True)
class Checking:
    live: "penbot.LiveCheck | None" = None
    reports: tuple[Path, ...] = ()

    @property
    def watched(self) -> list[Path]:
        return [Path(self.live.watch)] if self.live and self.live.watch else []


def checking(
    check: Annotated[
        bool, Option("--check", help="Check the ink against the job as it is written; exit 1 unless it passes.")
    ] = False,
    on_fault: Annotated[
        str | None,
        Option(metavar="pause|finish", help="Pause at the first fault, or finish and list all. On sim, finish."),
    ] = None,
    watch: Annotated[
        Path | None, Option(metavar="FILE", help="Check the .jsonl or .inkml that a tablet's program is writing.")
    ] = None,
    repair: Annotated[bool, Option("--repair", help="Draw the ink that the check finds missing.")] = False,
    reports: Annotated[
        list[Path] | None, Option("--report", metavar="FILE", help="Save the check as .png, .json or .xml. Repeatable.")
    ] = None,
) -> Checking:
    """Each of the others implies --check."""
    if not (check or on_fault is not None or watch or repair or reports):
        return Checking()
    return Checking(penbot.LiveCheck(cast(Any, on_fault), repair, watch), tuple(reports or ()))


Hand = Annotated[str | None, Option(metavar="NAME|FILE", help="Who writes: see penbot hands. Or a hand file.")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same ink.")]
Machine = Annotated[
    str | None, Option(metavar="NAME|FILE", help="The machine's profile. For files and sim, grbl unless named.")
]
Rig = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The simulated mechanics: ideal unless named, or a fault such as dry-pen."),
]
Captures = Annotated[
    list[Path] | None,
    Option("--capture", metavar="FILE", help="Keep what was seen: .jsonl, .inkml, .png, or on sim a .jpg photo."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and all else on stderr.")]
Frame = Annotated[bool, Option("--frame", help="First trace the outline of the ink with the pen up, and ask.")]
PORT_HELP = "A serial device, a pyserial URL, auto to be offered one, or sim for the emulator in virtual time."
