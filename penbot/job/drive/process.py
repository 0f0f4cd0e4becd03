"""The process that holds a Drive's machine. Orders come on stdin, and news goes out on stdout.

The main thread carries out the orders, since only it gets signals, and a stop is the Ctrl-C that every job already
heeds. One thread listens and one speaks, so the machine never waits for the parent. When stdin ends the parent is
gone, however it went, and that is a stop too.
"""

import os
import pickle
import signal
import sys
import traceback
from _thread import interrupt_main
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any, BinaryIO

import penbot
from penbot.job.drive.attendant import NAP_S, Attendant, plain
from penbot.job.drive.state import Hookup
from penbot.job.operate.resuming import job_of
from penbot.run.operator import agrees

if TYPE_CHECKING:
    from penbot.run.roster import Roster

News = dict[str, Any]


class Worker:
    def __init__(self) -> None:
        self._orders: SimpleQueue[tuple[str, Hookup, dict[str, Any]]] = SimpleQueue()
        self._news: SimpleQueue[News | None] = SimpleQueue()
        self._attendant = Attendant(self._tell)
        self._held, self._hookup = ExitStack(), Hookup()
        self._jogger: penbot.Jogger | penbot.ArmJogger | None = None
        self._working = self._stopping = self._orphaned = False

    def serve(self, orders: BinaryIO, news: BinaryIO) -> None:
        for name in "SIGINT", "SIGTERM":
            signal.signal(getattr(signal, name), self._interrupt)
        Thread(target=self._listen, args=[orders], daemon=True).start()
        speaker = Thread(target=self._speak, args=[news])
        speaker.start()
        try:
            while not self._orphaned:
                with suppress(Empty):
                    self._carry_out(*self._orders.get(timeout=NAP_S))
        finally:
            self._let_go()
            self._news.put(None)
            speaker.join()

    def _tell(self, **changes: Any) -> None:
        self._news.put(changes)

    def _speak(self, news: BinaryIO) -> None:
        with suppress(OSError), news:
            for changes in iter(self._news.get, None):
                pickle.dump(changes, news)
                news.flush()

    def _listen(self, orders: BinaryIO) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._hear(*pickle.load(orders))
        finally:
            self._orphaned = True
            self._hear("stop")

    def _hear(self, word: str, *given: Any) -> None:
        if word == "stop":
            self._stopping = True
            interrupt_main()
        elif word == "pause":
            self._attendant.pausing = given[0]
        elif word == "pace":
            self._attendant.pace = given[0]
        elif word == "answer":
            self._attendant.answers.put(given)
        else:
            self._stopping = self._attendant.pausing = False
            self._orders.put((word, given[0], given[1]))

    def _interrupt(self, *_: object) -> None:
        if self._working:
            self._working = False  # A second stop must not cut the first one short.
            raise KeyboardInterrupt

    def _carry_out(self, order: str, hookup: Hookup, arguments: dict[str, Any]) -> None:
        is_job = order in ("send", "resume")
        self._attendant.begin(simulated=hookup.simulated)
        try:
            try:
                self._working = True
                if self._stopping:
                    raise KeyboardInterrupt
                if order != "jog" or hookup != self._hookup:
                    self._let_go()
                self._hookup = hookup
                news: News = getattr(self, f"_{order}")(**arguments)
            finally:
                self._working = False
        except KeyboardInterrupt:
            self._stopping, lifted = True, self._jogger or self._attendant.has_seen
            news = {"message": "Stopped, with the pen up." if lifted else "Stopped."}
            news |= {"ending": "stopped"} if is_job else {}
        except Exception as error:
            if not isinstance(error, penbot.PenbotError):
                traceback.print_exc()
            news = {"message": plain(str(error)), "refused": True} | ({"ending": "failed"} if is_job else {})
            if not isinstance(error, penbot.BadInput):
                self._let_go()
        if self._stopping:  # Also if it came too late to interrupt a move.
            news |= self._let_go()
        if "ending" in news and news["ending"] != "finished":
            self._attendant.report()
        if jogger := self._jogger:
            news |= {"position_mm": jogger.position_mm[:2], "pen_down": getattr(jogger, "pen_down", False)}
        self._tell(**{"phase": "idle", "question": None, "position_mm": None, "pen_down": False} | news)

    def _let_go(self) -> News:
        """Lift the pen and close the port."""
        jogger, self._jogger = self._jogger, None
        try:
            with self._held:
                if jogger and getattr(jogger, "pen_down", False):
                    jogger.lift()
        except penbot.PenbotError as error:
            return {"message": str(error), "refused": True}
        return {}

    def _release(self) -> News:
        return {"message": "The pen is up, and the port is closed."}

    def _jog(self, action: str, by_mm: tuple[float, ...]) -> News:
        hookup = self._hookup
        if action == "set_origin" and not self._may_store():
            return {}
        if self._jogger is None:
            jog: Any = penbot.jog_arm if hookup.is_arm else penbot.jog
            self._jogger = self._held.enter_context(jog(hookup.port, machine=hookup.machine, operator=self._attendant))
        getattr(self._jogger, action)(*by_mm)
        return {"message": "The sheet's corner is now here."} if action == "set_origin" else {}

    def _calibrate(self, *, heights: bool) -> News:
        port, machine = self._hookup.port, self._hookup.machine
        assert machine
        if not self._may_store():
            return {}
        penbot.calibrate(port, machine=machine, operator=self._attendant, heights=heights, axes=not heights)
        return {"message": f"The {'pen heights' if heights else 'directions'} of {machine} are stored."}

    def _may_store(self) -> bool:
        warning = f"This is the simulator, but what you set is stored for a real {self._hookup.machine} too. Go on?"
        return not self._hookup.simulated or agrees(self._attendant, warning)

    def _send(self, job: penbot.Job, roster: "Roster | None", **options: Any) -> News:
        self._attendant.pages = job.pages
        machine = None if self._hookup.simulated else self._hookup.machine
        return self._ended(penbot.send(job, machine=machine, roster=roster, **self._terms(), **options))

    def _resume(self, number: int, **options: Any) -> News:
        self._attendant.pages = job_of(number).pages
        return self._ended(penbot.resume(number=number, **self._terms(), **options))

    def _terms(self) -> dict[str, Any]:
        hookup, attendant = self._hookup, self._attendant
        people = {"operator": attendant, "onlooker": attendant, "progress": attendant.progress}
        return {"port": hookup.port, "rig": hookup.rig, **people}

    def _ended(self, run: penbot.Run) -> News:
        if not run.written:
            return {"ending": "framed", "message": "Nothing was written."}
        if self._hookup.simulated:
            for page, trace in enumerate(run.capture.traces):
                self._attendant.show(page, trace)
        news: News = {"reports": dict(enumerate(run.findings.sheets)) if run.findings else {}}
        if run.stopped:
            return news | {"ending": "stopped", "message": plain(run.stopped)}
        repaired = f" {run.repaired_mm:.0f} mm of missing ink was drawn again." * bool(run.repaired_mm)
        last = {"page": len(run.job.pages) - 1, "strokes": run.job.pages[-1].stroke_count, "share": 1.0}
        return news | last | {"ending": "finished", "message": f"Finished.{repaired} {run.unrepaired}".strip()}


if __name__ == "__main__":
    # Copies: nothing that is printed can get among the news, and no thread holds sys.stdin at exit.
    _orders, _news = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    sys.stdout = sys.stderr
    Worker().serve(_orders, _news)
