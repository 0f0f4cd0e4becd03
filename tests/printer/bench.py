"""A plain sender, such as an SD card or a terminal, for a simulated printer."""

from tests.laws.bench import Bench


def say(bench, data, seconds=0.5):
    """The lines that come back in this time."""
    machine, heard = bench.machine, b""
    machine.write(data if isinstance(data, bytes) else f"{data}\n".encode())
    until_s = machine.clock() + seconds
    while machine.clock() < until_s:
        heard += machine.read()
    return heard.decode().splitlines()


def booted(name):
    bench = Bench(name)
    bench.machine.wait(2)
    return bench


def play(bench, lines):
    """Send each line once the one before is answered. Returns all else that was said."""
    said = []
    for line in [*lines, "M400"]:
        replies = say(bench, line, 1e-6)
        while "ok" not in replies:
            replies += say(bench, b"", 1e-6)
        said += [reply for reply in replies if reply != "ok" and "busy" not in reply]
    return said


def loaded(bench, tmp_path, text):
    path = tmp_path / "other.gcode"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return bench.family.load(path, bench.profile)
