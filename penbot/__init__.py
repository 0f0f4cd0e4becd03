"""penbot makes a pen plotter write like a person, and checks what it wrote.

    job = penbot.write("Hello, world", seed=1)
    penbot.save(job, "hello.png", "hello.gcode")
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed

Each name is imported when it is first used, so a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from penbot.errors import BadInput, MachineFault, PenbotError

if TYPE_CHECKING:
    from penbot.job.capture import Capture, load_capture
    from penbot.job.checking import Findings, check_expected, check_job
    from penbot.job.model import Job
    from penbot.job.outputs import save
    from penbot.job.sending import Run, emulate, send, send_gcode
    from penbot.job.specimen import list_hands, specimen
    from penbot.job.store import load_job
    from penbot.job.writing import write
    from penbot.machine.profile import load_profile, profile_names
    from penbot.page.setup import PageSetup

__version__ = "0.1.0"
__all__ = [
    "BadInput",
    "Capture",
    "Findings",
    "Job",
    "MachineFault",
    "PageSetup",
    "PenbotError",
    "Run",
    "check_expected",
    "check_job",
    "emulate",
    "list_hands",
    "load_capture",
    "load_job",
    "load_profile",
    "profile_names",
    "save",
    "send",
    "send_gcode",
    "specimen",
    "write",
]

_HOMES = {
    "job.capture": ("Capture", "load_capture"),
    "job.checking": ("Findings", "check_expected", "check_job"),
    "job.model": ("Job",),
    "job.outputs": ("save",),
    "job.sending": ("Run", "emulate", "send", "send_gcode"),
    "job.specimen": ("list_hands", "specimen"),
    "job.store": ("load_job",),
    "job.writing": ("write",),
    "machine.profile": ("load_profile", "profile_names"),
    "page.setup": ("PageSetup",),
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"penbot.{home}"), name)
        raise AttributeError(f"module 'penbot' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
