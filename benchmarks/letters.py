"""The readers of images on UNIPEN's lower case, drawn as images: 60 writers to train, 40 others to test.

    python -m benchmarks.letters ../shared/data fuzzy [--split test] [--shipped]
    python -m benchmarks.letters ../shared/data line --generated 0 1000

Each writer gives one sample of each letter. Those who train have all 26 and are of the train split. Whole alphabets
are few, so those who test have at least 24 letters: other writers of the train split, or with `--split test` writers
of the dev and test splits.
"""

import argparse
import string
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.recorded import records, trace_of
from penbot.dataset.crowd import write_characters
from penbot.dataset.images import character_look, draw
from penbot.read.drawn import drawn_character
from penbot.read.models import shipped_reader
from penbot.read.reader import method_named

LETTERS = string.ascii_lowercase
TRAINING_WRITERS, TEST_WRITERS, LEAST_LETTERS = 60, 40, 24


def writers(data: Path, *splits: str) -> dict[str, dict[str, list[dict]]]:
    """Each writer's samples of each letter."""
    found = defaultdict(lambda: defaultdict(list))
    for split in splits:
        for row in records(data, "lower", split):
            found[str(row["writer"])][row["label"]].append(row)
    return {name: letters for name, letters in found.items() if len(letters) >= LEAST_LETTERS}


def alphabets(pool: dict, count: int, random: np.random.Generator) -> tuple[set[str], list, list[str]]:
    """The writers drawn, and the images and labels of one alphabet from each."""
    names = random.choice(sorted(pool), count, replace=False).tolist()
    chosen = [rows[random.integers(len(rows))] for name in names for rows in pool[name].values()]
    return set(names), [drawn_character(trace_of(row)) for row in chosen], [row["label"] for row in chosen]


def generated(each: int) -> tuple[list, list[str]]:
    labels = list(LETTERS * 10)
    batches = [write_characters(labels, 0, call * len(labels)) for call in range(each // 10)]
    return [image for batch in batches for image in draw(batch, character_look(64))], labels * len(batches)


def accuracy(reader, images: list, labels: list[str]) -> float:
    scores = reader.scores_of_images(images)[:, [list(reader.alphabet).index(letter) for letter in LETTERS]]
    return 100 * np.mean(np.array(list(LETTERS))[scores.argmax(axis=1)] == labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("reader", choices=["line", "fuzzy"])
    parser.add_argument("--split", choices=("train", "test"), default="train")
    parser.add_argument("--generated", type=int, nargs="+", default=[0], help="images of each letter to add, in tens")
    parser.add_argument("--shipped", action="store_true", help="measure the shipped model too")
    parser.add_argument("--draws", type=int, default=5)
    given = parser.parse_args()
    known, method = writers(given.data, "train"), method_named(given.reader)
    whole = {name: letters for name, letters in known.items() if len(letters) == len(LETTERS)}
    others = writers(given.data, "dev", "test") if given.split == "test" else known
    print(f"{len(whole)} writers may train, and {len(others)} may test.")
    added, results = {each: generated(each) for each in given.generated}, defaultdict(list)
    for seed in range(given.draws):
        random = np.random.default_rng(seed)
        used, images, labels = alphabets(whole, TRAINING_WRITERS, random)
        _, *unseen = alphabets({name: others[name] for name in others.keys() - used}, TEST_WRITERS, random)
        for each, (more_images, more_labels) in added.items():
            started = time.process_time()
            reader = method.load(method.train_on_images(images + more_images, labels + more_labels, seed))
            seconds = time.process_time() - started
            results[f"{each} generated a letter"].append(right := accuracy(reader, *unseen))
            size = f", partitions {reader.references.typical.shape[2:]}" if given.reader == "fuzzy" else ""
            print(f"Draw {seed}, {each} generated: {right:.1f} % of {len(unseen[0])}, trained in {seconds:.1f} s{size}")
        if given.shipped:
            results["shipped"].append(accuracy(shipped_reader(given.reader), *unseen))
    for name, draws in results.items():
        print(f"{given.reader}, {name}: {np.mean(draws):.1f} %, from {min(draws):.1f} to {max(draws):.1f}")


if __name__ == "__main__":
    main()
