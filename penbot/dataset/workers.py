"""Runs tasks on this machine's cores, and hands their results back in order.

A worker is a fresh interpreter that talks over its standard streams. Unlike those of multiprocessing, it never
imports the user's script, so that needs no `__main__` guard; a daemon, such as a DataLoader's worker, may start it;
and it ends when its parent does, however that dies.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, TypeVar

from penbot.errors import BadInput, MachineFault

MAX_WORKERS = 1024
_AHEAD = 2  # Tasks for each worker: one in hand, and one done or waiting.

Result = TypeVar("Result")
Task = Callable[[], Result]


def worker_count(wanted: int | None) -> int:
    if wanted is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= wanted <= MAX_WORKERS:
        raise BadInput(f"The number of workers is {wanted}: give one from 1 to {MAX_WORKERS}.")
    return wanted


def in_order(
    tasks: Iterable[Task[Result]], start: Callable[[Task[Result]], Task[Result]], workers: Callable[[], int]
) -> Iterator[Result]:
    """`start` returns what waits for the result. Few tasks are started ahead, so a slow consumer costs no memory."""
    tasks, started = iter(tasks), deque[Task[Result]]()
    while True:
        started.extend(map(start, islice(tasks, max(0, _AHEAD * workers() - len(started)))))
        if not started:
            return
        yield started.popleft()()


def on_cores(tasks: Iterable[Task[Result]], workers: int) -> Generator[Result, None, None]:
    tasks = iter(tasks)
    first = list(islice(tasks, workers))  # No more workers start than there are tasks, and none for one.
    if len(first) <= 1:
        yield from (task() for task in chain(first, tasks))
        return
    with _pool(len(first)) as start:
        yield from in_order(chain(first, tasks), start, lambda: workers)


@contextmanager
def _pool(size: int) -> Iterator[Callable[[Task[Result]], Task[Result]]]:
    workers: list[_Worker] = []
    idle, threads = SimpleQueue[_Worker](), ThreadPoolExecutor(size)

    def run(task: Task[Result]) -> Result:
        worker = idle.get()
        try:
            return worker.run(task)
        finally:
            idle.put(worker)

    try:
        for _ in range(size):
            workers.append(_Worker(quiet=bool(workers)))
            idle.put(workers[-1])
        yield lambda task: threads.submit(run, task).result
    finally:
        for worker in workers:
            worker.process.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


class _Worker:
    def __init__(self, *, quiet: bool) -> None:
        # Ctrl-C reaches the whole process group, and is the parent's to report.
        deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
        hush = "import logging; logging.disable(); " * quiet  # One worker is enough to say that all are compiling.
        command = [sys.executable, "-P", "-c", f"{deaf}; {hush}from {__name__} import serve; serve()"]
        path = os.pathsep.join(os.fspath(entry) or os.curdir for entry in sys.path)
        environment = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        try:
            self.process: Any = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise MachineFault(f"Can't start a worker: {error.strerror}. Use fewer workers.") from error

    def run(self, task: Task[Result]) -> Result:
        try:
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()
            result, error = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as lost:
            raise MachineFault("A worker died, perhaps for lack of memory. Try fewer workers.") from lost
        if error:
            raise error
        return result

    def close(self) -> None:
        with suppress(OSError), self.process:
            pass


def serve() -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            task = pickle.load(sys.stdin.buffer)
            reply: tuple[object, Exception | None]
            try:
                reply = task(), None
            except Exception as error:
                reply = None, error
            pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()
    os._exit(0)  # The parent has gone, and an orderly exit would complain of the broken pipe.
