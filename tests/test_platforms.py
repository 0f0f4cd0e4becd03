"""penbot as Windows would show it the standard library. Other packages go on seeing the real one.

`mypy --platform` holds the paths that don't run here to the same.
"""

import builtins
import importlib
import pkgutil
import sys
from types import ModuleType, SimpleNamespace

import pytest

import penbot

MISSING = {"termios", "tty", "pty", "fcntl", "resource", "pwd", "grp", "readline", "curses", "posix", "syslog"}
HIDDEN = {
    "os": "fork openpty ttyname fpathconf tcgetpgrp getpgrp setsid killpg mkfifo getuid sched_getaffinity set_blocking "
    "statvfs sysconf uname nice chown fchmod fdatasync O_NONBLOCK O_DIRECTORY O_NOFOLLOW",
    "signal": "SIGHUP SIGQUIT SIGKILL SIGPIPE SIGALRM SIGTSTP SIGUSR1 alarm setitimer pthread_sigmask pause",
    "socket": "AF_UNIX",
    "select": "poll epoll",
    "sys": "",
}
OTHER = {"os": {"name": "nt"}, "sys": {"platform": "win32"}}
EXTRAS = {"torch", "dask", "distributed", "roboticstoolbox", "jieba"}


def on_windows(module):
    def find(name):
        if name in HIDDEN[module.__name__].split():
            raise AttributeError(f"Windows has no {module.__name__}.{name}")
        return getattr(module, name)

    view = ModuleType(module.__name__)
    vars(view).update(OTHER.get(module.__name__, {}), __getattr__=find)
    return view


def own_modules():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "penbot"}


@pytest.fixture(scope="module", autouse=True)
def windows():
    """Each of penbot's modules is imported afresh."""
    real = builtins.__import__

    def load(name, importer=None, *rest, **named):
        if (importer or {}).get("__name__", "").startswith("penbot"):
            if name in MISSING:
                raise ModuleNotFoundError(f"Windows has no {name}", name=name)
            if name in HIDDEN:
                return on_windows(real(name))
            if name == "msvcrt":
                return SimpleNamespace(kbhit=lambda: False)
        return real(name, importer, *rest, **named)

    usual = own_modules()
    builtins.__import__ = load
    yield
    builtins.__import__ = real
    own_modules()
    sys.modules.update(usual)


def test_every_module_imports():
    for found in pkgutil.walk_packages(penbot.__path__, "penbot."):
        try:
            if found.name != "penbot.__main__":
                importlib.import_module(found.name)
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
    assert not hasattr(sys.modules["penbot.cli.terminal"], "termios")


def test_the_main_commands_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "line.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"><path d="M9 9h9" stroke="red"/></svg>')
    (tmp_path / "card.txt").write_text("{{name}}")
    (tmp_path / "names.csv").write_text("name\nAl\n")
    commands = {
        "write Hi -o hi.gcode -o hi.penbot -o hi.png": 0,
        "plot line.svg -o hi.gcode": 0,
        "merge card.txt names.csv -o cards": 0,
        "write Hello --port sim --rig disconnection": 3,
        "resume": 0,
        "send hi.penbot --port sim --capture ink.jsonl": 0,
        "check ink.jsonl --job hi.penbot": 0,
        "machines": 0,
        "emulate --link port": 2,
    }
    main = importlib.import_module("penbot.cli").main
    assert {command: main(command.split()) for command in commands} == commands
    assert "Windows has no pseudo-terminals" in capsys.readouterr().err
