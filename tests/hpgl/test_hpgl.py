import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import penbot
from penbot.errors import BadInput, MachineFault
from penbot.firmware.hpgl.guard import load, strokes_of, vet
from penbot.machine.profile import Profile
from penbot.motion.plan import plan_motion
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.laws.bench import DRAWING, MEANT, PROFILES, Bench
from tests.motion.shapes import drawing_of, gap_mm, loops

HP = PROFILES["hp7475a"]
UNITS_MM = 40.2


def answer(machine, sent, seconds=1):
    machine.write(sent)
    until_s, heard = machine.clock() + seconds, b""
    while machine.clock() < until_s:
        heard += machine.read()
    return heard


def changed(**tables):
    whole = HP.model_dump()
    return Profile.model_validate(whole | {name: whole[name] | keys for name, keys in tables.items()})


def encoded(bench, drawing):
    return bench.family.encode(plan_motion(drawing, bench.profile, bench.placement), bench.profile)


def loaded(tmp_path, content):
    (tmp_path / "plot.hpgl").write_bytes(content)
    return load(tmp_path / "plot.hpgl", HP)


@pytest.fixture
def plotter():
    return SimulatedMachine(HP, load_rig())


@pytest.fixture
def hp2xx(tmp_path):
    """The strokes that hp2xx finds in a file, in plotter units."""
    if not shutil.which("hp2xx") and os.environ.get("CI") != "true":
        pytest.skip("hp2xx is not installed")

    def strokes(content):
        (tmp_path / "in.hpgl").write_bytes(content)
        command = ["hp2xx", "-q", "-t", "-m", "gpt", "-x0", "-y0", "-f", "-", "in.hpgl"]
        text = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
        blocks = ([line.split() for line in block.splitlines() if line[:1] != "#"] for block in text.split("#PU"))
        found = [np.array([complex(*map(float, row)) for row in block if row]) for block in blocks]
        joined = []
        for piece in (40 * piece for piece in found if len(piece) > 1):  # It takes a unit to be 0.025 mm.
            goes_on = joined and abs(joined[-1][-1] - piece[0]) < 0.005  # It starts a piece at each instruction.
            joined.append(np.append(joined.pop(), piece) if goes_on else piece)
        return joined

    return strokes


def test_hp2xx_draws_the_same_ink(hp2xx):
    job = penbot.write("Hi, jolly world.", seed=3, machine="hp7475a", hand="cursive")
    seen = [job.motion.placement.to_page(one / UNITS_MM) for one in hp2xx(job.motion.programs[0].to_bytes())]
    assert gap_mm(seen, job.pages[0].sample(0.002).trace.strokes()) <= HP.ink_tolerance_mm()
    assert gap_mm(seen, penbot.send(job, "sim").capture.traces[0].strokes()) < 0.002


@pytest.mark.parametrize(
    "content",
    [
        b"IN;DF;PS4;SP1;PU400,400;PD800,400,800,900;PR;PU10,10;PD-50,70 30-20;PA;PU11040,7721;SP0;IN;",
        b"\x1b.(;\x1b.I81;;17:\x1b.N;19:IN;SP1;PA1000,1000;CI300;PU;PA2000,1000;PD;AA2000,1500,-120;AR100,0,90,10;PU;",
        b"IN;SP1;IP1000,1000,5000,3000;SC0,100,0,50;PU10,10;PD90.5,10,90.5,40;PU;SC;PA500,500;PD600,700;PU;",
    ],
    ids=["lines", "arcs", "scaled"],
)
def test_another_programs_file_draws_what_hp2xx_sees_in_it(hp2xx, tmp_path, content):
    bench = Bench("hp7475a").ready()
    bench.draw(loaded(tmp_path, content))
    assert gap_mm([one * UNITS_MM for one in bench.machine.paper().strokes()], hp2xx(content)) < 2


def test_a_file_as_people_save_it_gives_the_same_program(tmp_path):
    clean = loaded(tmp_path, b"IN;SP2;PU40,40;PD80,40,80,90;PU;")
    assert loaded(tmp_path, b"\xef\xbb\xbfin\r\n\r\nsp 2\r\npu 40 40 pd80, 40,80,90\x1a").lines == clean.lines


def test_a_rectangle_leaves_the_pen_as_it_was(tmp_path):
    first, second = strokes_of(loaded(tmp_path, b"PU10,10;ER20,30;PR5,5;PD1,0;"), HP)
    assert first.units.tolist() == [10 + 10j, 30 + 10j, 30 + 40j, 10 + 40j, 10 + 10j]
    assert second.units.tolist() == [15 + 15j, 16 + 15j]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"IN;LBHello\x03", "where LB takes the pen"),
        (b"IN;LT2;PD9,9;", "where LT"),
        (b"IN;RO90;", "where RO"),
        (b"PU0,0;PD11041,0;", "beyond the"),
        (b"PU0,0;CI10;", "beyond the"),
        (b"PD10,10,20", "number of parameters"),
        (b"PD1.2.3,4;", "not a number"),
        (b"PD99999,4;", "32767"),
        (b"SP7;PD1,1;", "holds 6"),
        (b"SP0;PD1,1;", "put away"),
        (b"SC0,10,0,10;PD1,1;", "needs an IP"),
        (b"PD1,1;PG;PD2,2;", "second page"),
        (b"G21\nG0 X1\n", "not HP-GL"),
        (b"\n", "holds no HP-GL"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused(tmp_path, content, complaint):
    with pytest.raises(BadInput, match=complaint):
        loaded(tmp_path, content)


@pytest.mark.parametrize("line", ["LBhi", "PD;PA20000,0;", "\x1b.K", "OA;"])
def test_a_stored_program_that_was_altered_is_refused(line):
    program = Bench("hp7475a").program
    with pytest.raises(BadInput):
        vet(replace(program, lines=(*program.lines[:3], line, *program.lines[4:])), HP)


def test_the_carousel_gives_each_stroke_its_pen_even_in_a_remainder():
    bench, pens = Bench("hp7475a").ready(), np.array([0, 0, 2, 2, 5, 5, 0, 1])
    program, mechanism = encoded(bench, replace(DRAWING, pen=pens)), bench.machine.board.mechanism
    assert bench.draw(program) == pytest.approx(program.duration_s, rel=0.05)
    bench.draw(bench.family.remainder(program, HP, 5))
    assert mechanism.stalls_drawn_with == [*(pens + 1), *(pens[5:] + 1)]
    assert mechanism.stall == 0
    assert bench.shows(MEANT + MEANT[5:])
    with pytest.raises(BadInput, match="pen 7"):
        encoded(bench, replace(DRAWING, pen=pens + 1))


@pytest.mark.parametrize(("buffer_bytes", "acceleration"), [(1024, 9800), (255, 9800), (1024, 300)])
def test_a_stroke_longer_than_the_buffer_is_polled_in_without_overflow(buffer_bytes, acceleration):
    bench = Bench("hp7475a")
    bench.machine = SimulatedMachine(
        changed(firmware={"buffer_bytes": buffer_bytes}, x={"acceleration_mm_s2": acceleration}), load_rig()
    )
    drawing = drawing_of([loops(15 + 20j, 30, 2, 0.1), loops(15 + 30j, 3)], DRAWING.sheet)
    bench.ready().draw(encoded(bench, drawing))
    assert bench.wire.count(b"\x1b.B") > 3
    assert bench.machine.board.line_error == 0
    assert bench.shows(drawing.sample(0.005).trace.strokes())


def test_long_strokes_come_in_without_a_stall():
    bench = Bench("hp7475a").ready()
    program = encoded(bench, drawing_of([loops(15 + 5j * row, 30, 2, 0.1) for row in range(2, 10)], DRAWING.sheet))
    assert bench.draw(program) == pytest.approx(program.duration_s, rel=0.03)


def test_the_emulator_overflows_in_silence(plotter):
    assert answer(plotter, b"SP1;" + b"PA10,10;" * 200, 2) == b""
    assert [answer(plotter, ask, 0.1) for ask in (b"\x1b.B", b"\x1b.E", b"\x1b.E")] == [b"0\r", b"16\r", b"0\r"]
    assert answer(plotter, b"\x1b.K\x1b.B") == b"1024\r"


def test_the_emulator_answers_as_the_manual_says(plotter):
    assert answer(plotter, b"OS;OS;OI;OH;XX;OS;OE;OE;") == b"24\r16\r7475A\r0,0,11040,7721\r48\r1\r0\r"
    assert answer(plotter, b"LBOA;\x03pa100 200oa;") == b"100,200,0\r"
    assert answer(plotter, b"\x1b.L\x1b.O") + answer(plotter, b"\x1b.E") == b"1024\r10\r"


def test_the_emulator_lifts_the_pen_beyond_its_limits(plotter):
    answer(plotter, b"SP1;PA100,100;PD-100,100,100,300;PU;", 5)
    strokes = [(one * UNITS_MM).round().tolist() for one in plotter.paper().strokes()]
    assert strokes == [[100 + 100j, 100j], [200j, 100 + 300j]]


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [({"firmware": {"model": "7550A"}}, "is a '7550A'"), ({"x": {"travel_mm": 20}}, "switches")],
)
def test_another_model_or_smaller_paper_is_refused_before_any_motion(tables, complaint):
    bench = Bench("hp7475a")
    bench.machine = SimulatedMachine(changed(**tables), load_rig())
    with pytest.raises(MachineFault, match=complaint):
        bench.ready().draw()
    assert not bench.machine.motion()[:, 1:].any()


@pytest.mark.parametrize("left", [b"PD10", b"LBhalf a lab", b"\x1b.M5;", b"XX;OA;OH;", b"\x1b"])
def test_what_a_dead_sender_left_does_no_harm(left):
    bench = Bench("hp7475a")
    bench.machine.write(left)
    bench.ready().draw()
    assert bench.shows(MEANT)


@pytest.mark.parametrize("keys", ['[geometry]\nkind = "corexy"', "[x]\ntravel_mm = 900"])
def test_a_profile_that_no_such_plotter_could_have_is_refused(tmp_path, keys):
    (tmp_path / "mine.toml").write_text(f'extends = "hp7475a"\n{keys}')
    with pytest.raises(BadInput, match="HP-GL"):
        penbot.load_profile(tmp_path / "mine.toml")


def test_the_view_button_may_hold_the_plot_for_minutes():
    bench = Bench("hp7475a").ready()

    def press(_):
        bench.machine.board.viewing = 4 < bench.machine.clock() < 200

    assert bench.draw(watch=press) > 190
    assert bench.shows(MEANT)


def test_a_garbled_number_is_caught_at_the_end_of_its_stroke():
    bench = Bench("hp7475a").ready()
    write, line = bench.machine.write, bench.program.lines[bench.end_of_stroke(2) - 3].encode()
    bench.machine.write = lambda data: write(data.replace(line, line.replace(b",", b"9,", 1)))
    with pytest.raises(MachineFault, match="had not drawn"):
        bench.draw()
    assert bench.strokes_within(bench.advance.executed) == 2


@pytest.mark.parametrize("mishap", ["power_cycle", "trip_alarm"])
@pytest.mark.parametrize("at_s", [0.3, 3.7, 4.1, 4.6, 5.2])
def test_a_restart_or_a_raised_lever_never_passes_for_drawn_ink(mishap, at_s):
    bench = Bench("hp7475a").ready()
    pending = [getattr(bench.machine if mishap == "power_cycle" else bench.machine.board, mishap)]

    def strike(_):
        if pending and bench.machine.clock() > at_s:
            pending.pop()()

    with pytest.raises(MachineFault):
        bench.draw(watch=strike)
    bench.talk(bench.driver.stop())
    count = bench.strokes_within(bench.advance.executed)
    assert bench.pen_is_up
    assert not count or gap_mm(bench.ink()[:count], MEANT[:count]) <= HP.ink_tolerance_mm()
