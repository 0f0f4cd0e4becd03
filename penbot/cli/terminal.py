"""The person at the keyboard, and the progress bar that gives way to their prompts."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from penbot.cli.messages import tell

if TYPE_CHECKING:
    from rich.progress import Progress

_NAMES = {"\r": "enter", "\n": "enter"}
_PAUSE_KEYS = (" ", "p", "P")

if sys.platform == "win32":
    import msvcrt

    class Keyboard:
        def read(self, *, block: bool) -> str:
            if not block and not msvcrt.kbhit():
                return ""
            key = msvcrt.getwch()
            if key == "\x03":
                raise KeyboardInterrupt
            if key in "\x00\xe0":
                return {"H": "up", "P": "down", "K": "left", "M": "right"}.get(msvcrt.getwch(), "")
            return _NAMES.get(key, key)

        def flush(self) -> None:
            while msvcrt.kbhit():
                msvcrt.getwch()

        def release(self) -> None:
            """The console's mode was never changed."""

else:
    import select
    import termios
    import tty

    class Keyboard:
        """Takes single keys from the first `read` until `release`."""

        def __init__(self) -> None:
            self._mode: list[Any] | None = None

        def read(self, *, block: bool) -> str:
            if not block and not self._in_front():
                return ""  # Touching the terminal would suspend a job in the background, with its pen down.
            if self._mode is None:
                self._mode = termios.tcgetattr(sys.stdin)
                tty.setcbreak(sys.stdin, termios.TCSANOW)
                mode = termios.tcgetattr(sys.stdin)
                mode[0] &= ~termios.IXON  # Ctrl-S would block the bar, and Ctrl-Z the process, with the pen down.
                mode[6][termios.VSUSP] = bytes([os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE") & 0xFF])
                termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
            key = self._byte(None if block else 0)
            if block and key in ("", "\x04"):
                raise KeyboardInterrupt
            if key == "\x1b" and self._byte(0.05) in ("[", "O"):
                return {"A": "up", "B": "down", "C": "right", "D": "left"}.get(self._byte(0.05), "")
            return _NAMES.get(key, key)

        def flush(self) -> None:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)

        def release(self) -> None:
            if self._mode is not None:
                with suppress(termios.error):  # The terminal has been closed.
                    termios.tcsetattr(sys.stdin, termios.TCSANOW, self._mode)
                self._mode = None

        def _byte(self, patience_s: float | None) -> str:
            if select.select([sys.stdin], [], [], patience_s)[0]:
                with suppress(OSError):
                    return os.read(sys.stdin.fileno(), 1).decode("latin-1")
            return ""

        def _in_front(self) -> bool:
            try:
                return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
            except OSError:  # It is not this process's own terminal, or has been closed.
                return sys.stdin.isatty()


class Terminal:
    """An Operator, if stdin is a terminal."""

    def __init__(self, present: bool) -> None:
        self.operator = self if present else None
        self.started: Callable[[], None] = lambda: None  # Called once, when the board accepts its first line.
        self.sheet_name: Callable[[int], str] = lambda page: f"page {page + 1}"
        self._keyboard = Keyboard()
        self._bar: Progress | None = None
        self._begun, self._legend, self._redraw_s = False, "", 0.0

    def progress(self, page: int, done: int, total: int) -> None:
        """No bar shows until the machine is at work, so a refusal stands alone."""
        if self._bar is not None and done < total and time.monotonic() < self._redraw_s:
            return  # The simulator takes thousands of lines a second.
        self._redraw_s = time.monotonic() + 0.01
        from rich.console import Console
        from rich.progress import Progress

        if not self._begun:
            self._begun = True
            self.started()
        if self._bar is None:
            self._bar = Progress(console=Console(stderr=True))
            self._bar.add_task(
                self.sheet_name(page - 1).capitalize() + " (space pauses)" * bool(self.operator),
                total=total,
                completed=done,
            )
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)
        if done == total:
            self._end_bar()

    def choose(self, question: str, answers: Mapping[str, str]) -> str:
        listed = [f"  {key}: {meaning}".replace("\n", "\n       ") for key, meaning in answers.items() if meaning]
        prompt = "\n".join([question, *listed])
        choices = " or ".join(", ".join(answers).rsplit(", ", 1))
        while True:
            typed = self._line(f"{prompt}{chr(10) if listed else ' '}Type {choices}.").strip().lower()
            fitting = [key for key in answers if key == typed] or [key for key in answers if key.startswith(typed)]
            if typed and len(fitting) == 1 and (fitting[0] == typed or not typed.isdigit()):
                return fitting[0]
            prompt = question

    def wait(self, request: str) -> None:
        self._line(f"{request} Then press Enter.")

    def key(self, legend: str) -> str:
        if not self._legend:
            self._keyboard.read(block=False)
        self._keyboard.flush()  # Keys that piled up during a move must not carry the machine on.
        print(f"\r{legend:{len(self._legend)}}", end="", file=sys.stderr, flush=True)
        self._legend = legend
        if (key := self._keyboard.read(block=True)) == "enter":
            self.settle()
        return key

    def pause_wanted(self) -> bool:
        return self._keyboard.read(block=False) in _PAUSE_KEYS

    def settle(self) -> None:
        """Leave the terminal ready for ordinary lines."""
        self._keyboard.release()
        self._end_bar()
        if self._legend:
            self._legend = ""
            tell("")

    def _end_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _line(self, prompt: str) -> str:
        self.settle()
        self._keyboard.flush()  # An Enter typed during the last page must not start the next.
        tell(prompt)
        if not (line := sys.stdin.readline()):
            raise KeyboardInterrupt
        return line


@contextmanager
def open_terminal() -> Iterator[Terminal]:
    terminal = Terminal(sys.stdin is not None and sys.stdin.isatty())
    try:
        yield terminal
    finally:
        terminal.settle()
