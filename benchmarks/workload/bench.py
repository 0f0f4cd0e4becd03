"""Measures processes. This one stays small, since Linux counts a parent's peak memory in its child's."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.workload.call import empty_outputs, photos
from benchmarks.workload.inputs import Case
from benchmarks.workload.rows import ARM, Row

PENBOT = str(Path(sys.executable).with_name("penbot"))
_ROOT = Path(__file__).parents[2]


class Failed(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float
    printed: str
    told: str  # On stderr.
    status: int


@dataclass(frozen=True)
class Bench:
    folder: Path
    caches: Path
    seed: int

    def cost(self, command: list[str], folder: Path, *, serves: bool = False, **settings: str) -> Cost:
        """Status 1 is a measurement too, since it is a check's verdict, unless Python itself gave up."""
        homes = ["HOME", *(f"XDG_{kind}_HOME" for kind in ("STATE", "DATA", "CONFIG", "CACHE"))]
        # Compiled modules, as after `pip install`; and no idle BLAS threads, which the command turns off by itself.
        environment = {
            **os.environ,
            **dict.fromkeys(homes, str(folder / "home")),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.caches),
            "NUMBA_CACHE_DIR": str(self.caches),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(_ROOT),
            **settings,
        }
        with tempfile.TemporaryFile("w+", encoding="utf-8") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
            with subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", **streams) as process:
                printed = process.stdout.readline()
                if serves:
                    os.kill(process.pid, signal.SIGINT)
                printed += process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = status = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            told = errors.read()
        if status not in (0, 1, *[130] * serves) or "Traceback" in told or (status == 1 and not printed):
            raise Failed(told.strip().rpartition("\n")[2] or f"status {status}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed, told, status)

    def prepared(self, inputs: str, case: Case) -> Path:
        folder = self.folder / f"{case.size}-{case.script}-{case.machine}"
        folder.mkdir(exist_ok=True)
        if missing := [name for name in inputs.split() if not (folder / name).exists()]:
            values = map(str, asdict(case).values())
            self.cost([sys.executable, "-m", "benchmarks.workload.inputs", *values, *missing], folder)
        empty_outputs(folder)
        return folder

    def command(self, row: Row, case: Case) -> Cost:
        folder, words = self.prepared(row.inputs, case), []
        for word in shlex.split(_filled(row.command, case)):
            words += map(str, photos(folder)) if word == "PHOTOS" else [word]
        return self.cost([PENBOT, *words], folder, serves=row.serves)

    def call(self, row: Row, case: Case) -> Cost:
        """The time is the call's alone, after one on another word. The memory is the whole process's."""
        small = replace(case, size="word", seed=case.seed + 1)
        warming = replace(self, folder=self.folder / "warming")
        warming.folder.mkdir(exist_ok=True)
        folder = self.prepared(row.inputs, case)
        calls = [warming.prepared(row.inputs, small), _filled(row.call, small), folder, _filled(row.call, case)]
        whole = self.cost([sys.executable, "-m", "benchmarks.workload.call", *map(str, calls)], folder)
        return replace(whole, cpu_s=float(whole.printed))


def _filled(pattern: str, case: Case) -> str:
    return pattern.format(
        suffix=".csv" if case.machine == ARM else ".gcode",
        chars="letters" if case.script == "latin" else "hanzi",
        count=case.count(1000, 10),
        **asdict(case),
    )
