"""Follows each page of the manual from top to bottom, in an empty folder, as its reader would.

A command must exit with 0, or with N if its comment says "exits N". A fenced block after the words "as `NAME`:" is
saved under that name. Any other file that an example names is the reader's own, and `MAKERS` stands in for it.
"""

import csv
import re
import shlex
import tomllib
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest
import typer.main
from PIL import Image, ImageDraw

import penbot
from penbot.cli import application, main

ROOT = Path(__file__).parents[1]
COMMANDS = typer.main.get_command(application()).commands
EXAMPLE = re.compile(
    r"(?:as `(?P<name>[\w.]+)`:\n\n)?^```(?P<language>(?!sh\n)\w+)\n(?P<block>(?s:.*?))^```"
    r"|(?:^ {4,}(?:\$ |python3 run.py )?|^```sh\n)penbot (?P<command>(?:.*\\\n)*.*)",
    re.MULTILINE,
)
# Its examples add to the package, so they have a test of their own.
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if page.name != "extending.md"]
DEVICE_OR_ADDRESS = re.compile(r'/dev/|\bCOM\d|://|\d+(\.\d+){3}|"auto"')
MOST_SAMPLES = 20
CARD = penbot.PageSetup("60x25", margin_mm=5)
GUESTS = [["name", "street", "city"], *([f"Zoë {number}", "Mill Road", "York"] for number in range(4))]
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40mm" height="30mm" viewBox="0 0 40 30">
<path d="M5 5H9V9Z"/><path d="M12 5Q20 25 35 5" fill="none" stroke="black"/></svg>"""
FONT = """<svg xmlns="http://www.w3.org/2000/svg"><font horiz-adv-x="600"><font-face units-per-em="1000"/>
<glyph unicode="v" d="M0 500L250 0L500 500"/><glyph unicode="x" d="M0 0L500 500M0 500L500 0"/>
<glyph unicode="z" d="M0 500H500L0 0H500"/></font></svg>"""


def own(name):
    """Make the reader's file, unless the page has made it by now."""
    if not Path(name).exists():
        for pattern, make in MAKERS.items():
            if re.fullmatch(pattern, name):
                make(name)
                break
    return name


def text(content):
    return lambda name: Path(name).write_text(content, encoding="utf-8")


def writing(content):
    return lambda name: penbot.save(penbot.write(content, hand="print", page=CARD, seed=1), name)


def paper_of(job, *, rig=None):
    def make(name):
        capture = penbot.send(penbot.load_job(own(job)), "sim", rig=rig).capture
        if name.endswith(".jpg"):
            capture = penbot.photograph(capture, megapixels=capture.sheet.width_mm**2 / 11000, kind="scanner")
        penbot.save(capture, re.sub(r"-\d", "", name))

    return make


def pages_of_ink(name):
    job = penbot.load_job(own("letter.penbot"))
    number = int(re.search(r"\d", name)[0])
    writing(job.text.split("\f")[number - 1])(name)


def labelled(name):
    penbot.make_dataset(name, 12, chars="047", seed=1, workers=1)


def guests_csv(name):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(GUESTS)


def guests_xlsx(name):
    book = openpyxl.Workbook()
    book.active.title = "Evening"
    for row in GUESTS[:3]:
        book.active.append(row)
    book.save(name)


def filled_form(name):
    [blank] = penbot.teaching_form("blank.png", characters=":signature:")
    with Image.open(blank) as page:
        zigzag = [(500 + 60 * step, 880 + 60 * (step % 2)) for step in range(8)]
        ImageDraw.Draw(page).line(zigzag, fill="black", width=6)
        page.convert("L").reduce(2).save(name)


def stopped_job():
    with pytest.raises(penbot.MachineFault):
        penbot.send(penbot.write("Hello", seed=1), "sim", rig="disconnection")


MAKERS = {
    r"(letter|novel|recipe)\.txt": text("Dear Ann,\nthank you"),
    r"diary\.txt": text("今天天气很好。"),
    r"(address|envelope)\.txt": text("{{name}}\n{{city}}"),
    r"guests\.csv": guests_csv,
    r"guests\.xlsx": guests_xlsx,
    r"touches\.csv": lambda name: text(saved_blocks(ROOT / "docs/arms/calibrating.md")[name])(name),
    r"(drawing|logo|map)\.svg": text(SVG),
    r"EMSAllure\.svg": text(FONT),
    r"mine\.hand": text("penbot hand 1\nextends print\n"),
    r"card\.penbot": writing("48 Mill Road"),
    r"letter\.penbot": writing("Dear Ann,\fthank you"),
    r"(paper|reports)\.jsonl|tablet\.inkml|(photo|page)\.jpg": paper_of("card.penbot"),
    r"tablet\.jsonl": paper_of("card.penbot", rig="dry-pen"),
    r"page-1\.jpg": paper_of("letter.penbot"),
    r"page-\d\.(jsonl|inkml)": pages_of_ink,
    r"letter\.png": writing("Ann"),
    r"7\.png": writing("7"),
    r"(digits|letters|mine|more|new|samples)\.jsonl|letters\.npz": labelled,
    r"form\.jpg": filled_form,
}


def saved_blocks(page):
    return {found["name"]: found["block"] for found in EXAMPLE.finditer(page.read_text(encoding="utf-8"))}


def parsed(name, arguments):
    return COMMANDS[name].make_context(name, list(arguments)).params


def only_parsed(name, values):
    """What would reach beyond this process, serve until Ctrl-C or train for many seconds is never run."""
    reaches_out = values.get("port") not in (None, "sim") or values.get("scheduler")
    trains_for_long = name == "train" and values["reader"] != "template"
    return name in {"studio", "emulate"} or reaches_out or trains_for_long


def run_command(line, capsys):
    words = shlex.split(line.replace("\\\n", " "), comments=True)
    (name, *arguments), redirected = (words[:-2], words[-1]) if ">" in words else (words, None)
    values = parsed(name, arguments)
    if DEVICE_OR_ADDRESS.search(line) or only_parsed(name, values):
        assert name == "studio" or values.get("machine") in (None, *penbot.profile_names(), *penbot.arm_names())
        return
    outputs = {after for flag, after in pairwise(words) if flag in {"-o", "--capture"}}
    for word in arguments:
        if word not in outputs:
            own(word)
    if "seed" in values and values["seed"] is None:
        arguments += ["--seed", "1"]
    if name == "dataset":
        arguments += ["--count", str(MOST_SAMPLES), "--workers", "1"]
    if name == "resume":
        stopped_job()
    capsys.readouterr()
    status, said = main([name, *arguments]), capsys.readouterr()
    expected = re.search(r"#.*exits (\d)", line)
    assert status == (int(expected[1]) if expected else 0), f"penbot {line}\n{said.out}{said.err}"
    for output in outputs:
        assert list(Path().glob(f"{Path(output).stem}*{Path(output).suffix}")), output
    if redirected:
        text(said.out)(redirected)


def run_python(code, request):
    assert not DEVICE_OR_ADDRESS.search(code), "Python examples must use the simulator."
    for name in re.findall(r'"(\w+\.(?:txt|csv|xlsx|svg))"', code):
        own(name)
    names = {}
    exec(code, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test(request.getfixturevalue("simulated_plotter"))


def load_toml(block):
    text(block)(name := "example.toml")
    if "box" in tomllib.loads(block):
        own("logo.svg")
        penbot.load_template(name)
    elif tomllib.loads(block).get("extends") in penbot.rig_names():
        penbot.load_rig(name)
    else:
        penbot.load_machine(name)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples_run(page, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    for example in EXAMPLE.finditer(page.read_text(encoding="utf-8")):
        if example["command"]:
            run_command(example["command"], capsys)
        elif example["name"]:
            text(example["block"])(example["name"])
        elif example["language"] == "python":
            run_python(example["block"], request)
        elif example["language"] == "toml":
            load_toml(example["block"])
