"""The command line: a thin front to the Python API. Commands import the rest only once they run."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import penbot
from penbot.cli import check, emulate, hands, machines, send, write
from penbot.cli.messages import tell
from penbot.cli.options import spread_groups

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in write.write, send.send, check.check, emulate.emulate, hands.hands, machines.machines:
    app.command()(spread_groups(_command))

_INTERRUPTED = 130


@app.callback(invoke_without_command=True)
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
    # Idle BLAS threads spin, and penbot's matrices are too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A narrow code page must not hide a report.
    try:
        # On Windows, Typer would expand the wildcards and variables in a user's text.
        status = app(arguments, prog_name="penbot", standalone_mode=False, windows_expand_args=False)
    except penbot.PenbotError as error:
        tell(f"penbot: {error}")
        return 3 if isinstance(error, penbot.MachineFault) else 2
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "penbot")
        tell(f"penbot: {error.format_message().rstrip('.')}; see {command} --help.")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        status = _INTERRUPTED
    if status == _INTERRUPTED:
        tell("penbot: Stopped before the end.")
    return status or 0
