"""Run penbot or a development tool from a checkout, setting up `.venv` first if need be.

python3 run.py penbot write "Hello" -o hello.png
python3 run.py pytest
"""

import hashlib
import importlib.util
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON = (3, 11)


def pip_command() -> list:
    """Debian and Ubuntu ship Python without `ensurepip`; there the system's pip fills the environment."""
    own_pip = importlib.util.find_spec("ensurepip") is not None
    if not own_pip and importlib.util.find_spec("pip") is None:
        sys.exit("This Python has neither ensurepip nor pip. On Debian or Ubuntu: sudo apt install python3-venv")
    if not PYTHON.exists() or not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=own_pip, symlinks=os.name != "nt")
    return [PYTHON, "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", PYTHON]


def install(development: bool) -> None:
    """Install once for each state of pyproject.toml and each place of the checkout."""
    target = f"{ROOT}[dev]" if development else str(ROOT)
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(target)).hexdigest()
    stamp = VENV / ("installed-dev" if development else "installed-main")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing penbot and its libraries into {VENV}. This happens once.", file=sys.stderr)
    command = [*pip_command(), "install", "--quiet", "--disable-pip-version-check", "--editable", target]
    if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above. Mend that and run this again.")
    # pip compiles no bytecode for an editable install, and Python may be set never to save any.
    subprocess.call([PYTHON, "-m", "compileall", "-qq", ROOT / "penbot"])
    stamp.write_text(digest)


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("penbot needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    tool, *arguments = sys.argv[1:]
    install(development=tool != "penbot")
    try:
        process = subprocess.Popen([SCRIPTS / tool, *arguments])
    except FileNotFoundError:
        sys.exit(f"There is no {tool} in {SCRIPTS}. Start with: python3 run.py penbot --help")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the tool's to handle: penbot must lift the pen.
    return process.wait()


if __name__ == "__main__":
    sys.exit(main())
