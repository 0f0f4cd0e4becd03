"""Fresh inputs. Each is made in the current folder when a row first needs it, in a process of its own.

python -m benchmarks.workload.inputs SEED SIZE SCRIPT MACHINE NAME...
"""

import csv
import random
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import penbot
from benchmarks.svg_speed import drawing

PAGES = {"word": 0, "page": 1, "10": 10, "100": 100}
_PAGE_CHARACTERS = {"latin": 2000, "chinese": 600}
_TOUCHES = (
    "point,shoulder_deg,elbow_deg\ncorner,-38.43,133.21\nedge,-94.78,133.21\nsheet,-41.93,58.98\nsheet,-17.05,58.98\n"
)


@dataclass(frozen=True)
class Case:
    seed: int
    size: str
    script: str
    machine: str

    def count(self, a_page: int, least: int = 1) -> int:
        return max(PAGES[self.size] * a_page, least)


def words(script: str, chance: random.Random, count: int) -> list[str]:
    if script == "latin":
        return chance.choices((files("penbot.dataset") / "english.txt").read_text("ascii").split(), k=count)
    from penbot.grammar.pack import common_characters

    return ["".join(chance.choices(common_characters(), k=2)) for _ in range(count)]


def prose(case: Case) -> str:
    """Sentences of random words, with a paragraph's end after about one in six."""
    chance, length = random.Random(case.seed), case.count(_PAGE_CHARACTERS[case.script])
    if case.size == "word":
        return words(case.script, chance, 1)[0]
    space, stop = (" ", ".") if case.script == "latin" else ("", "。")
    stock, text = words(case.script, chance, length), ""
    while len(text) < length:
        sentence = space.join(stock.pop() for _ in range(chance.randint(5, 14)))
        text += sentence[0].upper() + sentence[1:] + stop + ("\n" if chance.random() < 1 / 6 else space)
    return text[:length]


def make(name: str, case: Case) -> None:
    path = Path(name)
    if path.exists():
        return
    match name:
        case "text.txt":
            path.write_text(prose(case), encoding="utf-8")
        case "job.penbot" | "words.jsonl":
            penbot.save(penbot.write(prose(case), seed=case.seed, machine=case.machine), path)
        case "paper.jsonl":
            make("job.penbot", case)
            penbot.save(penbot.send(penbot.load_job("job.penbot"), "sim").capture, path)
        case "photos":
            make("job.penbot", case)
            photos = penbot.photograph(penbot.send(penbot.load_job("job.penbot"), "sim").capture, case.seed)
            path.mkdir()
            penbot.save(photos, path / "photo.jpg")
        case "journal":  # Never exists, since each run of `resume` uses one up.
            make("job.penbot", case)
            with suppress(penbot.MachineFault):
                penbot.send(penbot.load_job("job.penbot"), "sim", rig="disconnection")
        case "drawing.svg":
            path.write_text(drawing("circles", case.count(1000, 10), case.seed), encoding="utf-8")
        case "card.txt":
            path.write_text("{{name}}\n{{street}}\n{{town}}", encoding="utf-8")
        case "rows.csv":
            chance, space = random.Random(case.seed), " " * (case.script == "latin")
            rows = [[space.join(words(case.script, chance, n)) for n in (2, 3, 1)] for _ in range(case.count(10))]
            with path.open("w", encoding="utf-8", newline="") as table:
                csv.writer(table).writerows([("name", "street", "town"), *rows])
        case "letters.jsonl":
            penbot.make_dataset(path, case.count(78, 52), chars="lower", seed=case.seed, workers=1)
        case "touches.csv":
            path.write_text(_TOUCHES, encoding="utf-8")
        case _:
            raise ValueError(name)


if __name__ == "__main__":
    for wanted in sys.argv[5:]:
        make(wanted, Case(int(sys.argv[1]), *sys.argv[2:5]))
