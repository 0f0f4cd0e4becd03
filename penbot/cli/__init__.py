"""The command line: a thin front to the Python API. Commands import the rest only once they run."""

import atexit
import gc
import json
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from itertools import takewhile
from typing import Annotated

import typer

import penbot
from penbot.cli.messages import tell
from penbot.cli.options import spread_groups
from penbot.cli.streams import sturdy_streams
from penbot.interrupts import raised_interrupts

# Each is a function in the module of the same name.
_COMMANDS = (
    "write",
    "studio",
    "plot",
    "merge",
    "send",
    "resume",
    "check",
    "jog",
    "calibrate",
    "emulate",
    "teach",
    "dataset",
    "read",
    "train",
    "hands",
    "machines",
)
_INTERRUPTED = 130


def _noted(sentence: str, stop: BaseException) -> str:
    """The notes on what stopped a job say how to go on."""
    return " ".join([sentence, *getattr(stop, "__notes__", [])])


def _telling_of_stops(command: Callable[..., None]) -> Callable[..., None]:
    """Typer would drop the notes on a KeyboardInterrupt."""

    @wraps(command)
    def run(**values: object) -> None:
        try:
            command(**values)
        except KeyboardInterrupt as stop:
            tell(_noted("penbot: Stopped before the end.", stop))
            raise typer.Exit(_INTERRUPTED) from None

    return run


def application(names: Sequence[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(invoke_without_command=True)(_penbot)
    for name in names:
        app.command()(spread_groups(_telling_of_stops(getattr(import_module(f"penbot.cli.{name}"), name))))
    return app


def _penbot(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Make a pen plotter write like a person, and check what it wrote.

    Exit status: 0 done, 1 the check did not pass, 2 bad input, 3 a machine fault.
    """
    if version or context.invoked_subcommand is None:
        print(f"penbot {penbot.__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    _shun_needless_work()
    with sturdy_streams() as results, raised_interrupts():
        status = _run(sys.argv[1:] if arguments is None else arguments)
        if cause := results.loss():
            tell(f"penbot: What was printed is lost: {cause}. Make room, or print it somewhere else.")
            return max(status, 2)
        return status


def _shun_needless_work() -> None:
    # Idle BLAS threads spin, and penbot's matrices are too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would search every installed package.
    # Modules and jobs hold next to no garbage. Searching them for it, now and at exit, took a tenth of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once it has freed a block this large, glibc reuses NumPy's scratch arrays and stops asking the system for each.
    bytes(16_000_000)


def _run(arguments: Sequence[str]) -> int:
    app = application([name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS)
    try:
        # On Windows, Typer would expand the wildcards and variables in a user's text.
        status = app(arguments, prog_name="penbot", standalone_mode=False, windows_expand_args=False)
    except penbot.PenbotError as error:
        return _failed(_noted(str(error), error), 3 if isinstance(error, penbot.MachineFault) else 2, arguments)
    except OSError as error:  # Such as a full disk under a scratch file or a library's cache.
        where = f" at {error.filename}" * bool(error.filename)
        sentence = f"The system refused{where}: {error.strerror or error}. Is a disk full or locked?"
        return _failed(_noted(sentence, error), 2, arguments)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "penbot")
        message = error.format_message().rstrip(".")
        return _failed(f"{message}{' See' if message.endswith('?') else '; see'} {command} --help.", 2, arguments)
    except (KeyboardInterrupt, typer.Abort):
        status = _INTERRUPTED
    return status or 0


def _failed(sentence: str, status: int, arguments: Sequence[str]) -> int:
    tell(f"penbot: {sentence}")
    # Sought among the words themselves, since the mistake may be that they don't parse.
    if "--json" in takewhile(lambda word: word != "--", arguments):
        print(json.dumps({"error": sentence, "exit_status": status}), flush=True)
    return status
