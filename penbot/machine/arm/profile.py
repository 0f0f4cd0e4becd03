"""The ArmProfile: everything that penbot knows about one robot arm.

However a file describes the arm (DH rows, a URDF, a roboticstoolbox model), it is resolved on loading into the
joints and segments here, so a stored job needs neither that file nor that library.
"""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from penbot.machine.arm.chain import Chain, Segment, Tool
from penbot.machine.arm.desk import Desk
from penbot.machine.arm.links import Link
from penbot.machine.catalogue import Table
from penbot.machine.kinded import ByKind


class Joint(Table):
    """One motor, counted as its controller counts it."""

    name: str
    range_rad: tuple[float, float]
    speed_rad_s: float = Field(gt=0)
    acceleration_rad_s2: float = Field(gt=0)
    ready_rad: float  # A posture on the branch that the arm writes in.
    step_rad: float = Field(default=0, ge=0)  # Of its encoder.
    play_rad: float = Field(default=0, ge=0)  # Backlash, from end to end.


class SprungPen(Table):
    """The arm raises the pen, and presses it into a sprung holder. Depths are past first contact."""

    kind: Literal["sprung"]
    lift_mm: float = Field(default=2, gt=0, le=50)  # Between strokes.
    clear_mm: float = Field(default=30, gt=0, le=300)  # For crossing the desk, and for writing in the air.
    depth_mm: float = Field(default=0.3, gt=0, le=10)  # At the lightest pressure.
    max_depth_mm: float = Field(default=1, gt=0, le=10)  # At full pressure. Nothing goes deeper.
    spring_mm: float = Field(default=5, gt=0, le=50)  # The spring's travel.
    dot_s: float = Field(default=0.05, ge=0, le=5)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.depth_mm <= self.max_depth_mm <= self.spring_mm:
            raise ValueError("depth_mm can't be more than max_depth_mm, nor that more than spring_mm")
        if self.lift_mm > self.clear_mm:
            raise ValueError("lift_mm can't be more than clear_mm")
        return self


class LiftedPen(Table):
    """The arm stays in the plane, and a lifter of its own raises the pen while the arm waits."""

    kind: Literal["lifter"]
    up_s: float = Field(ge=0, le=5)
    down_s: float = Field(ge=0, le=5)
    dot_s: float = Field(default=0.05, ge=0, le=5)


class ArmSettings(Table):
    """What a profile's file states just as it is used."""

    format: Literal[1]
    name: str
    description: str = ""
    tool: Tool
    pen: SprungPen | LiftedPen = Field(discriminator="kind")
    tip_mm_s: float = Field(default=50, gt=0, le=1000)
    tolerance_mm: float = Field(default=0.1, ge=0.01, le=2)  # How far the link's rate and lag may cut a curve.
    firmware: Annotated[Link, ByKind(Link, "penbot.machine.arm.{}")]


class ArmProfile(ArmSettings):
    joints: tuple[Joint, ...] = Field(min_length=2)
    segments: tuple[Segment, ...]
    desk: Desk

    @cached_property
    def chain(self) -> Chain:
        return Chain.of(self.segments, self.tool)
