"""Reading UNIPEN's printed texts: what each context is worth, and what each training method is.

    python -m benchmarks.words ../shared/data contexts [--split test] [--model FILE | --shipped neural]
    python -m benchmarks.words ../shared/data methods [--seeds N]
    python -m benchmarks.words ../shared/data hands

`contexts` trains a network on the train split, unless its --model file exists. Errors are edit distances over the
labels' length. Case, punctuation and spaces all count, and a line break is a space.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.recorded import characters, records
from penbot.dataset.batch import Batch
from penbot.files import write_all
from penbot.ink.labelled import from_rows
from penbot.ink.trace import Trace
from penbot.read import neural
from penbot.read.models import format_model, load_reader, shipped_reader
from penbot.read.neural import groupings
from penbot.read.reader import Reader
from penbot.read.words.reading import CONTEXTS, read_text

ALPHABET = [chr(code) for code in range(ord("!"), ord("~") + 1)]
METHODS = ("normalized_error", "negative_training", "stroke_warping", "frequency_balancing", "error_emphasis")
HANDS = ("print", "everyday", "cursive", "round", "schoolbook", "scrawl", "capitals")
PRESENTATIONS, WRONG = 1_500_000, 60_000
SHORT_PRESENTATIONS, SHORT_EVERY = 200_000, 2


def texts(data: Path, split: str) -> Batch:
    """Each point names its character. All are brought to one size, for the making of wrong groupings."""
    rows, traces, character = records(data, "printed_aligned", split), [], []
    for row in rows:
        strokes = [np.array(stroke, float) for stroke in row["strokes"]]
        size = np.mean([np.ptp(stroke[:, 1]) for stroke in strokes]) or 1
        traces.append(from_rows([stroke / size for stroke in strokes]))
        owner = {stroke: number for number, (_, own) in enumerate(row["chars"]) for stroke in own}
        character += [np.full(len(stroke), owner[number]) for number, stroke in enumerate(strokes)]
    batch = Batch.of_traces([" ".join(row["label"].split()) for row in rows], traces)
    spelling = tuple(tuple(one for one, _ in row["chars"]) for row in rows)
    return replace(batch, character=np.concatenate(character), spelling=spelling)


def traces_of(batch: Batch) -> list[Trace]:
    samples = zip(np.split(batch.points, batch.starts[1:-1]), np.split(batch.opens, batch.starts[1:-1]), strict=True)
    return [Trace(points, np.flatnonzero(np.append(opens, True))) for points, opens in samples]


def distance(read: Sequence[str], meant: Sequence[str]) -> int:
    row = list(range(len(meant) + 1))
    for done, one in enumerate(read, 1):
        above, row = row, [done]
        for at, other in enumerate(meant):
            row.append(min(above[at] + (one != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def errors(read: Sequence[str], meant: Sequence[str]) -> list[float]:
    """Percentages: of characters, of characters without regard to case or spaces, and of words."""
    return [
        100 * sum(distance(view(one), view(other)) for one, other in zip(read, meant, strict=True))
        / sum(len(view(text)) for text in meant)
        for view in (str, lambda text: text.lower().replace(" ", ""), str.split)
    ]  # fmt: skip


def errors_without_spaces(read: Sequence[str], meant: Sequence[str]) -> float:
    return errors(*([text.replace(" ", "") for text in texts] for texts in (read, meant)))[0]


def read_all(batch: Batch, reader: Reader, context: Sequence[str] = CONTEXTS) -> list[str]:
    return [read_text(trace, reader, context=context).text for trace in traces_of(batch)]


def row(name: str, *figures: float) -> None:
    print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)


def lessons(data: Path) -> groupings.Examples:
    """The train split's texts: their characters, and wrong groupings of their strokes."""
    batch = texts(data, "train")
    wrong = groupings.misgrouped(batch, WRONG, np.random.default_rng(0))
    return groupings.Examples.joined([groupings.characters(batch, ALPHABET), wrong])


def trained(data: Path, model: Path | None) -> Reader:
    if model and model.exists():
        return load_reader(model)
    # These files hold the characters of the texts too, which so count twice.
    singles = groupings.characters(characters(data, ("digits", "lower", "upper", "symbols"), "train"), ALPHABET)
    learnt = neural.fit(groupings.Examples.joined([lessons(data), singles]), ALPHABET, 0, PRESENTATIONS)
    write_all({model: format_model(learnt)} if model else {})
    return neural.load(learnt)


def compare_contexts(batch: Batch, reader: Reader) -> None:
    print("| Context | Characters wrong, % | Ignoring case and spaces | Words wrong, % | ms a character |")
    for context in (), *((name,) for name in CONTEXTS), CONTEXTS:
        began = time.process_time()
        read = read_all(batch, reader, context)
        each_ms = 1000 * (time.process_time() - began) / batch.character_starts[-1]
        row(" and ".join(context) or "none", *errors(read, batch.labels), each_ms)
    print(f"With case, but without spaces: {errors_without_spaces(read, batch.labels):.1f} % of characters wrong")


def compare_methods(data: Path, batch: Batch, seeds: int) -> None:
    """Short trainings, alike but for the switches."""
    examples, alone = lessons(data)[slice(None, None, SHORT_EVERY)], cut_out(batch)
    print("| Left out | Cut-out characters right, % | Characters wrong, % | Words wrong, % |")
    for off in (), *((method,) for method in METHODS), METHODS:
        figures = []
        for seed in range(seeds):
            model = neural.fit(examples, ALPHABET, seed, SHORT_PRESENTATIONS, **dict.fromkeys(off, False))
            reader = neural.load(model)
            right = np.array(ALPHABET)[reader.scores(alone).argmax(axis=1)] == alone.labels
            figures.append([100 * right.mean(), *errors(read_all(batch, reader), batch.labels)[::2]])
        row("all five" if off == METHODS else "".join(off) or "nothing", *np.mean(figures, 0))


def cut_out(batch: Batch) -> Batch:
    """Each character of the texts alone."""
    order = np.argsort(batch.owner, kind="stable")
    starts = np.searchsorted(batch.owner[order], np.arange(batch.character_starts[-1] + 1))
    traces = traces_of(replace(batch, points=batch.points[order], opens=batch.opens[order], starts=starts))
    return Batch.of_traces([one for spelling in batch.spelling for one in spelling], traces)


def compare_hands(reader: Reader, seed: int) -> None:
    """penbot's own pages, each read whole."""
    from penbot import write

    text = Path(__file__).with_name("words_page.txt").read_text("utf-8")
    print("| Hand | Characters wrong, % | Ignoring case and spaces | Words wrong, % | ms a character |")
    for hand in HANDS:
        trace = write(text, hand=hand, seed=seed).pages[0].sample(0.01).trace
        meant, began = " ".join((text.upper() if hand == "capitals" else text).split()), time.process_time()
        read = read_text(trace, reader).text
        each_ms = 1000 * (time.process_time() - began) / len(meant.replace(" ", ""))
        row(hand, *errors([read], [meant]), each_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", choices=("contexts", "methods", "hands"))
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--model", type=Path, help="keeps the trained network")
    parser.add_argument("--shipped", choices=["neural", "template"], help="use a shipped model")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    if given.table == "hands":
        compare_hands(shipped_reader(given.shipped or "neural"), seed=2027)
    elif given.table == "methods":
        compare_methods(given.data, texts(given.data, given.split), given.seeds)
    else:
        reader = shipped_reader(given.shipped) if given.shipped else trained(given.data, given.model)
        compare_contexts(texts(given.data, given.split), reader)


if __name__ == "__main__":
    main()
