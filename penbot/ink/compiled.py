"""Numba, for the few loops that NumPy can't batch. Importing it takes longer than writing a page."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Loop = TypeVar("Loop", bound=Callable[..., Any])
_loops: dict[object, str] = {}  # Each with the sentence that explains its wait.


def compiler(purpose: str, **options: Any) -> Callable[[Loop], Loop]:
    """A decorator. Numba keeps the machine code beside the module or, if that is read-only, in the user's cache."""

    def compile_on_first_use(function: Loop) -> Loop:
        try:
            loop, outlook = njit(cache=True, error_model="numpy", **options)(function), "This happens once."
        except RuntimeError:  # It can write to neither, as in a container with no home.
            loop = njit(error_model="numpy", **options)(function)
            outlook = "To do so only once, set NUMBA_CACHE_DIR to a folder that can be written."
        _loops[loop] = f"Compiling {purpose}, which takes a few seconds. {outlook}"
        return cast(Loop, loop)

    return compile_on_first_use


@cache
def _tell_once(sentence: str) -> None:
    logging.getLogger("penbot").warning(sentence)


class _Herald(event.Listener):
    """Numba calls it only for code that is not in the cache."""

    def on_start(self, event: Any) -> None:
        if sentence := _loops.get(event.data["dispatcher"]):
            _tell_once(sentence)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Herald())  # type: ignore[no-untyped-call]
