"""Finds the code for a kind of firmware, geometry or reader by its name alone, so that no list of them is kept.

The kind "acme" is penbot's own module of that name, or else the module `penbot_acme` anywhere on Python's path.
Only the module that is asked for is imported.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

from penbot.errors import BadInput

T = TypeVar("T")
_PLUG_IN = "penbot_"
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")  # A name comes from a user's file, and must not reach other modules.


@dataclass(frozen=True)
class Kinds(Generic[T]):
    home: str  # Penbot's own module, with {} for the kind.
    offer: Callable[[ModuleType, str], T | None]  # What a module has for the kind, if anything.

    def find(self, kind: str) -> T | None:
        names = (self.home.format(kind), _PLUG_IN + kind) if _NAME.fullmatch(kind) else ()
        offers = (self.offer(module, kind) for name in names if (module := _imported(name)))
        return next((offer for offer in offers if offer is not None), None)

    def names(self) -> list[str]:
        """Penbot's own, and the added ones in use. Others are left alone: `penbot_demo` may be a user's script."""
        from pkgutil import iter_modules

        own = {module.name for module in iter_modules(import_module(self.home.partition(".{}")[0]).__path__)}
        added = {name.removeprefix(_PLUG_IN) for name in list(sys.modules) if name.startswith(_PLUG_IN)}
        return sorted(kind for kind in own | added if self.find(kind) is not None)


def firmware_part(home: str, kind: str, name: str) -> Any:
    """What the module of a known kind of firmware has under this name."""
    part = Kinds(home, lambda module, _: getattr(module, name, None)).find(kind)
    if part is None:
        raise BadInput(f"The firmware {kind!r} can't do that, since it has no `{name}`. Add one to {_PLUG_IN}{kind}.")
    return part


def _imported(name: str) -> ModuleType | None:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise BadInput(f"The module {name} needs {error.name}, which is missing. Install it.") from error
