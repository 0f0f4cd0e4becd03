import logging
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results, clock_time, tell
from penbot.cli.text_input import given_text
from penbot.phrases import counted

_TERMINAL_S, _LOG_S = 0.2, 5.0  # Between reports of progress.
_WIPE = f"\r{' ' * 72}\r"


def dataset(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE|FOLDER", help="A .npz, .jsonl or .jsonl.gz file, or a folder.")
    ],
    count: Annotated[int, Option("--count", "-n", metavar="N", help="How many samples.")],
    chars: Annotated[
        str | None,
        Option(
            metavar="CHARS|NAMES",
            help="The characters, or names joined by +: digits, lower, upper, letters, punctuation, ascii, hanzi.",
        ),
    ] = None,
    unit: Annotated[
        str | None, Option(metavar="character|word|line", help="One sample: a line of a text, or else a character.")
    ] = None,
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="Write the lines or words of this.")] = None,
    file: Annotated[
        Path | None, Option("--file", "-f", metavar="FILE", help="Write those of a UTF-8 file, or of stdin with -.")
    ] = None,
    language: Annotated[str | None, Option(metavar="english|chinese|mixed", help="Make up the lines or words.")] = None,
    preset: Annotated[str | None, Option(metavar="mnist", help="Normalise the images as MNIST does.")] = None,
    image_size: Annotated[
        int | None, Option(metavar="PIXELS", help="A character's side, or a line's height: 64 unless given.")
    ] = None,
    wrong: Annotated[
        float | None, Option(metavar="0..1", help="The share with a stroke missing, added or misplaced.")
    ] = None,
    hand: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Only writers like this hand, not the whole crowd.")
    ] = None,
    seed: options.Seed = None,
    format: Annotated[
        str | None, Option(metavar="png|idx|shards", help="What a folder holds: png unless named.")
    ] = None,
    ink: Annotated[
        bool | None, Option("--ink/--no-ink", help="Keep the strokes beside the images: unless said, for texts only.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Processes: one for each core unless given.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    restart: Annotated[bool, Option("--restart", help="Discard an unfinished run of this output.")] = False,
    as_json: options.Json = False,
) -> None:
    """Generate labelled handwriting from many invented writers. Run it again to finish an interrupted run."""
    if scheduler is not None:
        logging.disable()  # Dask logs a traceback for each link that drops.
    progress, results = _Progress(), Results(as_json)
    try:
        made = penbot.make_dataset(
            output,
            count,
            chars=chars,
            unit=unit,
            text=text if file is None else given_text(text, file),
            language=language,
            preset=preset,
            size_px=image_size,
            wrong=wrong,
            hand=hand,
            seed=seed,
            format=format,
            ink=ink,
            workers=workers,
            scheduler=scheduler,
            restart=restart,
            progress=progress.show,
            say=progress.say,
        )
    finally:
        progress.wipe()
    results.say(f"Seed {made.recipe.seed}: {counted(count, made.recipe.unit)} in {clock_time(made.run_s)}.")
    results.saved([made.path])
    results.figures |= made.to_json()
    results.finish()


class _Progress:
    """One changing line on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._first: tuple[int, float] | None = None
        self._next_s = 0.0

    def show(self, done: int, count: int) -> None:
        now_s = time.perf_counter()
        first, first_s = self._first = self._first or (done, now_s)
        if now_s < self._next_s and done < count:
            return
        self._next_s = now_s + (_TERMINAL_S if self._terminal else _LOG_S)
        line = f"{done:,} of {count:,}"
        if done == count:
            line += ", saving"
        elif done > first:
            line += f", {clock_time((now_s - first_s) / (done - first) * (count - done))} to go"
        if self._terminal:
            print(_WIPE + line, end="", file=sys.stderr, flush=True)
        else:
            tell(line)

    def say(self, sentence: str) -> None:
        self.wipe()
        tell(sentence)

    def wipe(self) -> None:
        if self._terminal and self._first:
            print(_WIPE, end="", file=sys.stderr, flush=True)
