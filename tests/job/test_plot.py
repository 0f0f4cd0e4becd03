import io
import json
import re

import numpy as np
import pytest
from PIL import Image

import penbot
from penbot.cli import main
from penbot.ink.drawing import NO_CHARACTER
from penbot.page.artwork import bounds_mm
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig


def layer(name, colour, y):
    return f'<g i:groupmode="layer" i:label="{name}" stroke="{colour}"><path d="M10 {y}H30"/></g>'


PENS = layer("3 red", "red", 20) + layer("1 black &lt;b>", "black", 10) + layer("!4 blue", "blue", 30)
SQUARE = '<rect x="10" y="10" width="20" height="20" stroke="black" fill="none"/>'


@pytest.fixture
def svg(tmp_path):
    def svg(body, width=100, height=50):
        path = tmp_path / "drawing.svg"
        path.write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:i="http://www.inkscape.org/namespaces/inkscape"'
            f' width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">{body}</svg>',
            encoding="utf-8",
        )
        return path

    return svg


class Attendant:
    def __init__(self, machine):
        self.machine, self.requests = machine, []

    def wait(self, request):
        self.requests.append((request, self.machine.paper().stroke_count))

    def pause_wanted(self):
        return False


def box(job):
    low, high = bounds_mm(job.pages[0])
    return pytest.approx((low.real, low.imag, high.real, high.imag), abs=0.01)


def test_true_size_on_its_own_sheet_or_from_the_corner_of_the_margins(svg):
    job = penbot.plot(svg(SQUARE))
    assert (job.pages[0].sheet.width_mm, job.pages[0].sheet.height_mm) == pytest.approx((100, 50))
    assert box(job) == (10, 10, 30, 30)
    assert box(penbot.plot(svg(SQUARE), page=penbot.PageSetup("a7"))) == (10, 10, 30, 30)
    assert box(penbot.plot(svg(SQUARE), page=penbot.PageSetup("a7", 5))) == (15, 15, 35, 35)


def test_ink_beyond_the_paper_is_refused_and_fit_centres_it(svg):
    path, page = svg('<path d="M0 10L100 30" stroke="black"/>'), penbot.PageSetup("70x50mm", 10)
    with pytest.raises(penbot.BadInput, match="--fit"):
        penbot.plot(path, page=page)
    assert box(penbot.plot(path, page=page, fit=True)) == (10, 20, 60, 30)


@pytest.mark.parametrize("page", [None, penbot.PageSetup("a3")])
def test_fit_is_the_remedy_for_a_small_machine(svg, page):
    path = svg('<rect x="1" y="1" width="290" height="410" fill="none" stroke="black"/>', 297, 420)
    assert "--fit" in penbot.plot(path, page=page).misfit
    job = penbot.plot(path, page=page, fit=True)
    job.vet()
    low, high = bounds_mm(job.pages[0])
    assert (high - low).imag > 275


def test_hatching_keeps_its_spacing_on_the_paper(svg):
    path = svg('<rect x="1" y="1" width="2" height="2"/>', 4, 4)
    job = penbot.plot(path, page=penbot.PageSetup("200x200mm"), fit=True, hatch=penbot.Hatch(2, 0), keep_order=True)
    levels = np.unique(job.pages[0].controls_mm[:, 0].imag.round(3))
    assert np.median(np.diff(levels)) == pytest.approx(2, abs=0.01)


def test_paths_merge_unless_the_order_is_kept(svg):
    path = svg('<path d="M20 10H30M50 40H60M20 10H10" stroke="black"/>')
    assert penbot.plot(path).pen_lifts == 2
    kept = penbot.plot(path, keep_order=True).pages[0]
    assert kept.controls_mm[:, 0] == pytest.approx([20 + 10j, 50 + 40j, 20 + 10j])


def test_layers_keep_their_numbers_names_and_colours_in_every_file(svg, tmp_path):
    job = penbot.plot(svg(PENS), machine="hp7475a")
    stored, program, picture, ink, again = penbot.save(
        job, *(tmp_path / f"out.{kind}" for kind in ("penbot", "hpgl", "png", "jsonl", "svg"))
    )
    assert [(pen.number, pen.colour) for pen in job.pens] == [(1, "#000000"), (3, "#ff0000"), (4, "#0000ff")]
    assert penbot.load_job(stored).pens == job.pens
    assert re.findall(r"SP(\d)", program.read_text()) == ["1", "3", "4", "0"]
    red, green, blue = Image.open(io.BytesIO(picture.read_bytes())).getpixel((200, 200))
    assert red > 200 > 60 > max(green, blue)
    assert [json.loads(line)["label"] for line in ink.read_text().splitlines()] == [pen.name for pen in job.pens]
    assert penbot.plot(again).pens == job.pens
    assert list(job.pen_requests(0)) == [2]  # The carousel stops only for the layer that asks.


def test_a_layer_alone_lies_where_it_does_in_the_whole(svg):
    settings = {"page": penbot.PageSetup("60x60mm", 10), "fit": True}
    for name in 3, "3 RED", "#ff0000":
        assert box(penbot.plot(svg(PENS), layers=[name], **settings)) == (10, 30, 50, 30)
    with pytest.raises(penbot.BadInput, match=r"no layer or colour '2'.*3 red"):
        penbot.plot(svg(PENS), layers=[2])


def test_each_pen_is_asked_for_by_name_before_its_ink(svg):
    job = penbot.plot(svg(PENS))
    person = Attendant(machine := SimulatedMachine(job.profile, load_rig("ideal")))
    run = penbot.send(job, machine, operator=person, check=penbot.LiveCheck("finish"))
    assert [drawn for _, drawn in person.requests] == [0, 1, 2]
    assert "pen 3 (3 red)" in person.requests[1][0]
    assert run.findings.passed


@pytest.mark.parametrize(("name", "word"), [("grbl", "M0"), ("klipper", "PAUSE")])
def test_exported_gcode_stops_for_each_pen_and_can_be_sent(svg, tmp_path, name, word):
    job = penbot.plot(svg(PENS), machine=name)
    (path,) = penbot.save(job, tmp_path / "out.gcode")
    assert [line for line in path.read_text().splitlines() if ";" in line] == [f"{word} ; pen 3", f"{word} ; pen 4"]
    person = Attendant(machine := SimulatedMachine(job.profile, load_rig("ideal")))
    penbot.send_file(path, machine, machine=name, operator=person)
    assert [(request[:9], drawn) for request, drawn in person.requests] == [("Put pen 3", 1), ("Put pen 4", 2)]


def test_a_format_that_cannot_stop_gets_a_file_for_each_pen(svg, tmp_path):
    paths = penbot.save(penbot.plot(svg(PENS), machine="axidraw-v3"), tmp_path / "out.ebb")
    assert [path.name for path in paths] == ["out-pen1.ebb", "out-pen3.ebb", "out-pen4.ebb"]
    run = penbot.send_file(paths[1], "sim", machine="axidraw-v3", page=penbot.PageSetup("100x50mm"))
    assert run.capture.traces[0].points_mm.imag == pytest.approx(20, abs=0.1)


def test_a_resumed_plot_asks_for_its_pen_and_ends_whole(svg):
    job = penbot.plot(svg(PENS), machine="axidraw-v3", layers=[3, 4])
    person = Attendant(machine := SimulatedMachine(job.profile, load_rig("disconnection")))
    with pytest.raises(penbot.MachineFault):
        penbot.send(job, machine)
    machine.wait(60)
    machine.reopen()
    assert penbot.check_job(penbot.resume(machine, operator=person).capture, job).passed
    assert [request[:9] for request, _ in person.requests] == ["Put pen 3", "Put pen 4"]


@pytest.mark.parametrize("radius", [2, 20])
def test_the_even_chords_of_a_circle_are_not_taken_for_sparse_samples(svg, radius):
    job = penbot.plot(
        svg(f'<g stroke="black" fill="none"><circle cx="25" cy="25" r="{radius}"/><path d="M60 9h1.2"/></g>')
    )
    assert penbot.send(job, "sim", check=penbot.LiveCheck()).findings.passed


def test_the_check_finds_a_gap_in_ink_that_has_no_characters(svg):
    run = penbot.send(penbot.plot(svg(SQUARE)), "sim", rig="dry-pen", check=penbot.LiveCheck())
    assert {(fault.kind, fault.character) for fault in run.findings.faults} == {("missing", None)}


@pytest.mark.parametrize(("side", "left_share"), [("start", 0), ("middle", 0.5), ("end", 1)])
def test_text_lies_at_its_anchor(svg, side, left_share):
    job = penbot.plot(svg(f'<text x="50" y="25" font-size="8" text-anchor="{side}">one :flower:</text>', 110), seed=1)
    text, (low, high) = job.pages[0].lettering, bounds_mm(job.pages[0])
    assert text.words() == ["one", ":flower:"] and len(text.characters) == 11
    assert low.real + left_share * (high - low).real == pytest.approx(50, abs=0.5)
    assert text.origin_mm.imag == pytest.approx(25, abs=0.8)
    assert text.x_height_mm == pytest.approx(3.2, rel=0.15)


def test_text_turns_and_stays_whole_on_the_sheet(svg):
    turned = penbot.plot(svg('<text transform="translate(50 5) rotate(90)" font-size="6">summer</text>'), seed=1)
    low, high = bounds_mm(turned.pages[0])
    assert (high - low).imag > 3 * (high - low).real and (turned.pages[0].character == NO_CHARACTER).all()
    cramped = penbot.plot(svg('<text x="72" y="50" font-size="8">jumping</text>'), seed=1).pages[0]
    assert cramped.lettering.words() == ["jumping"]
    assert bounds_mm(cramped)[1].real <= 100 and bounds_mm(cramped)[1].imag <= 50


def test_text_shrinks_into_its_clip_or_is_cut_and_named(svg):
    clipped = '<clipPath id="c"><rect width="40" height="50"/></clipPath><text clip-path="url(#c)" x="9" y="25" '
    whole, cut = (penbot.plot(svg(f'{clipped}font-size="{em}">summer</text>'), seed=1) for em in (10, 25))
    assert whole.pages[0].lettering.words() == ["summer"] and not whole.skipped
    assert "'summer' is cut" in cut.skipped[0]
    assert [bounds_mm(job.pages[0])[1].real for job in (whole, cut)] == pytest.approx([39.9, 40], abs=0.11)


def test_the_command_names_what_it_cannot_draw(svg, tmp_path, capsys):
    path = svg(SQUARE + '<image href="a.png" width="9" height="9"/><text x="40" y="20">\u0e01</text>')
    assert main(["plot", str(path), "-o", str(tmp_path / "out.gcode"), "--json"]) == 0
    out, err = capsys.readouterr()
    assert len(json.loads(out)["skipped"]) == err.count("Note: ") == 2 and "U+0E01" in err
    assert json.loads(out)["ink_mm"] == 80
    assert main(["plot", str(path), "-o", str(path)]) == 2
    assert main(["plot", str(svg("")), "-o", str(tmp_path / "none.png")]) == 2
    assert "shows nothing" in capsys.readouterr().err and not (tmp_path / "none.png").exists()


def test_a_white_fill_is_outlined_only_where_colour_lies_under_it(svg):
    white = '<rect x="20" y="20" width="20" height="20" fill="white"/>'
    assert penbot.plot(svg(f'<rect x="10" y="10" width="20" height="20"/>{white}')).ink_mm == pytest.approx(
        100, abs=0.1
    )
