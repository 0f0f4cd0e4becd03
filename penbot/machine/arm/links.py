"""The `[firmware]` table of an arm: how its controller is spoken to."""

from pydantic import Field

from penbot.machine.kinded import Kinded


class Link(Kinded):
    rate_hz: float = Field(default=100, ge=10, le=1000)  # Rows of joint motion a second.
    lag_s: float = Field(default=0, ge=0, le=1)  # The joints follow their setpoints with this time constant.
    tracking_mm: float = Field(default=2, gt=0, le=100)  # With the tip further than this from its way, the arm stops.


class PacedLink(Link):
    """The host sends each setpoint when it is due."""

    late_s: float = Field(default=0.2, gt=0, le=2)  # A setpoint later than this ends the job.


class QueueLink(Link):
    """To a firmware that takes Cartesian points and times them itself."""

    baud: int = Field(default=115_200, ge=1200)
    acceleration_mm_s2: float = Field(default=400, ge=10, le=3000)  # Lowered where the joints' limits need it.
