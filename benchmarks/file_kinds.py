"""Each kind of file that users bring: a small sound sample, how it is opened, and what is then done with it."""

import gzip
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import penbot
from penbot.cli.text_input import given_text
from penbot.files import DATA
from penbot.firmware.family import family_of
from penbot.grammar.handfile import load_hand
from penbot.ink.ink_files import read_ink
from penbot.machine.arm.touch_file import read_touches
from penbot.read.image_files import read_archive
from penbot.read.models import SHIPPED, load_reader
from penbot.svg.reading import read_svg
from penbot.table.reading import read_table
from penbot.teach.fonts.reading import read_face
from penbot.vision.photo import load_photo


@dataclass(frozen=True)
class Kind:
    name: str  # Of the file.
    sample: str | Callable[[], bytes]
    open: Callable[[Path], Any]  # Quick enough for the tests.
    use: Callable[[Path], Any]
    sealed: bool = False  # Whether every cut in it can be told.

    def content(self) -> bytes:
        return self.sample.encode() if isinstance(self.sample, str) else self.sample()


TEXT = "Dear Zoë,\n\n\tthank you: 10:30 suits.\n"
TEMPLATE = "Dear {{name}},\nsee you in {{city}}.\n"
TABLE = 'name,city,sum\nAnn,Leeds,1.5\n"Zoë, Dr",York,20\n'
LAYOUT = """format = 1
paper = "dl"
[[box]]
name = "address"
x_mm = 90
y_mm = 45
width_mm = 115
height_mm = 50
size_mm = 3
least_size_mm = 2
line_spacing = 1.2
text = "{{name}}"
[[box]]
x_mm = 8
y_mm = 80
width_mm = 40
height_mm = 20
svg = '<svg viewBox="0 0 9 9"><path d="M1 1L8 8" stroke="red"/></svg>'
"""
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="80mm" height="60mm" viewBox="0 0 80 60">
<style>.a, g > circle { stroke: #00f; stroke-width: 0.5; fill: none; stroke-dasharray: 3 1.5 }</style>
<clipPath id="c"><rect x="2" y="2" width="70" height="50" rx="4"/></clipPath>
<marker id="m" markerWidth="3" markerHeight="3" refX="1" orient="auto"><path d="M0 0L2 1L0 2z"/></marker>
<g clip-path="url(#c)" transform="translate(2 3) rotate(5 1 1) scale(0.9) skewX(4)">
<path id="p" class="a" marker-end="url(#m)" d="M5 5c1 9 9 9 9 0s4 4 6 0q3 3 6 0t5 0a5 3 20 0 1 8 4h3v4z"/>
<circle cx="50" cy="30" r="8"/>
<use href="#p" x="4" y="20"/>
<polygon points="60,5 75,5 70,15" fill="rgb(200, 0, 0)" opacity="0.9"/>
<text x="10" y="50" font-size="6">it</text>
</g>
</svg>"""
SVG_FONT = """<svg xmlns="http://www.w3.org/2000/svg"><font horiz-adv-x="400">
<font-face units-per-em="1000" x-height="300" ascent="800" descent="-200"/>
<glyph unicode=" " horiz-adv-x="250"/>
<glyph unicode="x" d="M50 0L300 300M50 300L300 0"/>
<glyph unicode="o" horiz-adv-x="380" d="M180 300C20 300 20 0 180 0A140 150 0 0 1 180 300"/>
<glyph unicode="l" d="M100 600V0q50 0 90 40"/>
</font></svg>"""
HERSHEY = "12345  1JZ\n" + "12345  6JZMMW[ RWMM[\n" * 94
HAND = """penbot hand 1
about A sample
extends print
set word_gap 1.8
rule 7 continental weight 2 loose 1 space 0.1,0.2
  stroke 0,1.8 1,1.8! .3,0
  stroke .2,.9 1,.9
extra E greek weight 2
  stroke 1.1,1.8 .6,2/180 .1,1.55/-90 .7,1.1/0/180 0,.5/-90 .6,0/0 1.2,.25
prefer E greek 3
"""
RIG = """format = 1
[backlash]
play_mm = 0.1
[dry_pen]
after_ink_mm = 2
every_ink_mm = 5
length_mm = 1
[lost_steps]
after_ink_mm = 3
every_ink_mm = 9
x_mm = 0.5
"""
TOUCHES = """point,shoulder_deg,elbow_deg
corner,-38.43,133.21
edge,-94.78,133.21
sheet,-41.93,58.98
sheet,-17.05,58.98
"""
URDF = """<robot name="two">
<joint name="a" type="revolute"><parent link="base"/><child link="upper"/>
<origin xyz="0 0 0.1" rpy="0 0 0"/><axis xyz="0 0 1"/><limit lower="-2.5" upper="2.5" velocity="2"/></joint>
<joint name="b" type="revolute"><parent link="upper"/><child link="lower"/>
<origin xyz="0.2 0 0"/><axis xyz="0 0 1"/><limit lower="0.1" upper="2.8" velocity="2"/></joint>
<joint name="c" type="fixed"><parent link="lower"/><child link="pen"/><origin xyz="0.2 0 0"/></joint>
</robot>"""
URDF_ARM = """format = 1
arm = { kind = "urdf", file = "arm.urdf" }
tool = { tip_mm = [0, 0, -100], direction = [0, 0, -1] }
pen = { kind = "lifter", up_s = 0.15, down_s = 0.15 }
firmware = { kind = "none" }
"""
JSONL = "".join(
    json.dumps({"label": label, "page": 1, "strokes": strokes}) + "\n"
    for label, strokes in (
        ("x", [[[0, 0, 0], [1, 1, 0.1], [3, 3, 0.2]], [[3, 0, 0.4], [0, 3, 0.5]]]),
        ("7", [[[5, -2], [8, -2], [7, 1], [6, 3]]]),
    )
)
INKML = """<ink xmlns="http://www.w3.org/2003/InkML">
<traceFormat><channel name="X" units="mm"/><channel name="Y" units="mm"/><channel name="T" units="ms"/></traceFormat>
<trace xml:id="t">0 0 0, '1 '1 '10, "1 "1 "0</trace>
<traceGroup><annotation type="truth">x</annotation>
<traceView traceDataRef="#t"/><trace>3 0 40, 0 3 50</trace></traceGroup>
</ink>"""
GCODE = """%
G21 G90 (a sample)
G0 Z3
G0 X10 Y10
G1 Z0 F600
G1 X20.5 F3000
G2 X30 Y10 I4.75 J0
G91
G3 X4 Y4 R4
G90
G4 P0
G0 Z3
G92 X0 Y0
G0 X1 Y1 ; away
M2
%
"""
EBB = "EM,1,1\nSP,1\nSM,200,800,0\nSP,0,100\nXM,300,400,200\nSM,50,10,-10\nSP,1\n"
HPGL = "IN;IP0,0,4000,4000;SC0,100,0,100;SP1;VS10;PU10,10;PD20,10;AA20,20,90,5;PU40,40;CI5;ER5,5;PR;PD2,2;PU;SP0;\n"


def _saved(name: str, machine: str | None = None) -> Callable[[], bytes]:
    def content() -> bytes:
        with TemporaryDirectory() as folder:
            penbot.save(penbot.write("i", seed=1, machine=machine), Path(folder, name))
            return Path(folder, name).read_bytes()

    return content


def _digit() -> Any:
    pixels = np.zeros((28, 28), np.uint8)
    pixels[5:8, 8:20] = pixels[5:24, 17:20] = 255
    return pixels


def _picture(format_name: str) -> Callable[[], bytes]:
    def content() -> bytes:
        from PIL import Image

        Image.fromarray(255 - _digit()).save(file := io.BytesIO(), format_name)
        return file.getvalue()

    return content


def _images() -> bytes:
    np.savez_compressed(file := io.BytesIO(), images=[_digit(), _digit().T], labels=["7", "L"])
    return file.getvalue()


def _workbook() -> bytes:
    import openpyxl

    sheet = (book := openpyxl.Workbook()).worksheets[0]
    sheet.append(["name", "city"])
    sheet.append([1234.5, 45000])
    sheet["A2"].number_format, sheet["B2"].number_format = '#,##0.00 "kg";[Red]-0', "d mmmm yyyy"
    book.save(file := io.BytesIO())
    return file.getvalue()


def _beside(path: Path, name: str, text: str) -> Path:
    path.with_name(name).write_text(text, encoding="utf-8")
    return path.with_name(name)


def _merge(template: Path, table: Path) -> None:
    penbot.merge(template, table, seed=1)


def _with_table(path: Path) -> None:
    _merge(path, _beside(path, "rows.csv", TABLE))


def _with_template(path: Path) -> None:
    _merge(_beside(path, "card.txt", TEMPLATE), path)


def _teach(path: Path) -> None:
    path.with_name("taught.hand").unlink(missing_ok=True)
    penbot.write("ox7", hand=penbot.teach_hand(path, output=path.with_name("taught.hand")).hand, seed=1)


def _use_ink(path: Path) -> None:
    penbot.read_ink(path)
    penbot.check_expected(penbot.load_capture(path), "x7")
    _teach(path)


def _use_job(path: Path) -> None:
    job = penbot.load_job(path)
    penbot.save(job, path.with_suffix(".svg"), path.with_suffix(".jsonl"))
    penbot.check_job(penbot.send(job, "sim").capture, job)


def _program(name: str, machine: str, sample: str | None = None) -> Kind:
    def load(path: Path) -> Any:
        profile = penbot.load_profile(machine)
        return family_of(profile).load(path, profile)

    return Kind(name, sample or _saved(name, machine), load, load, sealed=sample is None)


def _machine(shipped: str) -> Kind:
    def use(path: Path) -> None:
        penbot.write("i", seed=1, machine=path).vet()

    return Kind(Path(shipped).name, (DATA / "firmware_profiles" / shipped).read_bytes, penbot.load_machine, use)


def _model(reader: str, source: str, sample: Callable[[], bytes]) -> Kind:
    def use(path: Path) -> None:
        path.with_name(source).write_bytes(sample())
        penbot.read_ink(path.with_name(source), model=path)

    return Kind(f"{reader}.npz", (SHIPPED / f"{reader}.npz").read_bytes, load_reader, use, sealed=True)


def _urdf_arm(path: Path) -> Any:
    return penbot.load_machine(_beside(path, "arm.toml", URDF_ARM))


def _text(path: Path) -> str:
    return given_text(None, path)


KINDS = (
    Kind("letter.txt", TEXT, _text, lambda path: penbot.write(_text(path), seed=1)),
    Kind("template.txt", TEMPLATE, penbot.load_template, _with_table),
    Kind("layout.toml", LAYOUT, penbot.load_template, _with_table),
    Kind("table.csv", TABLE, read_table, _with_template),
    Kind("table.xlsx", _workbook, read_table, _with_template, sealed=True),
    Kind("drawing.svg", SVG, read_svg, lambda path: penbot.plot(path, seed=1), sealed=True),
    Kind("drawing.svgz", lambda: gzip.compress(SVG.encode(), mtime=0), read_svg, read_svg, sealed=True),
    Kind("font.svg", SVG_FONT, read_face, _teach, sealed=True),
    Kind("font.jhf", HERSHEY, read_face, read_face),
    Kind("own.hand", HAND, load_hand, lambda path: penbot.write("7E E7", seed=1, hand=path)),
    *map(_machine, ("grbl.toml", "polargraph.toml", "klipper.toml", "axidraw-v3.toml", "hp7475a.toml")),
    *map(_machine, ("arms/planar-arm.toml", "arms/so101.toml")),
    Kind("rig.toml", RIG, penbot.load_rig, lambda path: penbot.send(penbot.write("i", seed=1), "sim", rig=path)),
    Kind(
        "touches.csv",
        TOUCHES,
        lambda path: read_touches(path, penbot.load_machine("planar-arm")),
        lambda path: penbot.calibrate_arm_from(path, machine="planar-arm"),
    ),
    Kind("arm.urdf", URDF, _urdf_arm, _urdf_arm, sealed=True),
    Kind("ink.jsonl", JSONL, read_ink, _use_ink),
    Kind("ink.jsonl.gz", lambda: gzip.compress(JSONL.encode(), mtime=0), read_ink, read_ink, sealed=True),
    Kind("ink.inkml", INKML, read_ink, _use_ink, sealed=True),
    _program("other-grbl.gcode", "grbl", GCODE),
    _program("other-marlin.gcode", "ender3", GCODE),
    _program("other.ebb", "axidraw-v3", EBB),
    _program("other.hpgl", "hp7475a", HPGL),
    _program("own-grbl.gcode", "grbl-servo"),
    _program("own-marlin.gcode", "ender3"),
    _program("own-klipper.gcode", "klipper"),
    _program("own.ebb", "axidraw-v3"),
    _program("own.hpgl", "hp7475a"),
    Kind("photo.png", _picture("PNG"), load_photo, penbot.read_ink, sealed=True),
    Kind("photo.jpg", _picture("JPEG"), load_photo, penbot.read_ink, sealed=True),
    Kind("photo.tiff", _picture("TIFF"), load_photo, penbot.read_ink, sealed=True),
    Kind("images.npz", _images, read_archive, penbot.read_ink, sealed=True),
    _model("template", "sample.jsonl", JSONL.encode),
    _model("neural", "sample.jsonl", JSONL.encode),
    _model("fuzzy", "sample.npz", _images),
    _model("line", "sample.npz", _images),
    Kind("job.penbot", _saved("job.penbot"), penbot.load_job, _use_job, sealed=True),
)
