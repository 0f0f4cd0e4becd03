"""Files that penbot exports for a printer, and files that others made."""

from dataclasses import replace

import numpy as np
import pytest

from penbot.errors import BadInput, MachineFault
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from tests.laws.bench import DRAWING, MEANT, PROFILES, Bench
from tests.motion.shapes import drawing_of, gap_mm
from tests.printer.bench import booted, loaded, play, say

both = pytest.mark.parametrize("name", ["ender3", "klipper"])
SQUARE = "G21\nG90\nG0 X10 Y10\nG1 Z0 F300\nG1 X20 F2000\nG1 Y20\nG0 Z2\n"


@pytest.mark.parametrize("name", ["ender3", "klipper", "polargraph", "marlin-servo", "klipper-servo"])
def test_an_export_runs_with_no_driver_from_anywhere(name):
    bench = booted(name)
    before = len(bench.machine.motion())
    bench.machine.move_by_hand(70 + 90j)  # After which a Z pen rests on the paper, as the docs ask.
    bench.machine.power_cycle()
    bench.machine.wait(2)
    started_s = bench.machine.clock()
    assert play(bench, bench.program.lines) == []
    paper = bench.placement.trace_to_page(bench.machine.paper())
    strokes = paper.strokes()[-len(MEANT) :]
    assert gap_mm(strokes, MEANT) <= bench.profile.ink_tolerance_mm()
    rows = bench.machine.motion()[before:]
    assert bench.profile.pen_depth(rows[rows[:, 0] >= started_s, 3]).max() <= 1.001
    assert bench.pen_is_up


@both
def test_an_export_never_takes_the_pen_lower_than_it_found_it(name):
    bench = booted(name)
    play(bench, ["SET_KINEMATIC_POSITION Z=10", "G92 Z10"])  # As after a print, with Z counted from the bed.
    play(bench, bench.program.lines)
    assert bench.machine.motion()[:, 3].min() > -0.003
    assert bench.shows(MEANT)


@both
def test_a_z_that_another_program_counted_is_not_believed(name):
    bench = booted(name)
    play(bench, ["SET_KINEMATIC_POSITION Z=10", "G92 Z10", "G0 Z12", "G28 X Y", "G0 X30 Y30"])
    bench.talk(bench.driver.connect())
    assert bench.talk(bench.driver.locate()).count != "kept"


@both
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("M104 S200", "heater"),
        ("m190 s60", "heater"),
        ("M0109 R180", "heater"),
        ("G21 M140 S60", "heater"),
        ("SET_HEATER_TEMPERATURE HEATER=extruder TARGET=200", "heater"),
        ("G1 X5 E2", "extrudes"),
        ("G1 X5E1", "extrudes"),
        ("G28", "into the bed"),
        ("G28 X Y Z", "into the bed"),
        ("G29", "probes"),
        ("M92 X40", "settings"),
        ("M3 S255", "laser"),
        ("PRINT_START", "not G-code"),
        ("G92 Z5", "heights"),
        ("G1 X300", "outside"),
        ("G1 Z-4", "outside"),
        ("G2 X20 Y20 I-15 J0", "outside"),
        ("G4 P0.15", "milliseconds"),
        ("G4 S150", "waits"),
        ("M280 P0 S30", "not the pen"),
        ("G1 X1 F0", "feed"),
    ],
)
def test_a_dangerous_line_is_refused_by_number(name, line, reason, tmp_path):
    with pytest.raises(BadInput, match=f"line 8.*{reason}"):
        loaded(Bench(name), tmp_path, f"{SQUARE}{line}\n")


@both
@pytest.mark.parametrize("line", ["M104 S200", "G1 X5 Y5 E1", "G28", "G91", "G92 Z0", "G1 X1 Y1\nM140 S90"])
def test_a_tampered_job_is_refused(name, line):
    bench = Bench(name)
    with pytest.raises(BadInput):
        bench.family.vet(replace(bench.program, lines=(*bench.program.lines[:-1], line)), bench.profile)


@both
def test_a_file_as_others_write_it_draws_what_it_means(name, tmp_path):
    bench = Bench(name).ready()
    text = (
        "\ufeff%\r\n(Größe!) g21 g90\r\nM104 S0\r\nM117 Hello (x\r\nG28 X0 Y0\r\n\r\nN5 g0x20y20*17\r\nG1 Z0 F300\r\n"
        f"G3 X20 Y20 I2 J0 F1500 ; a circle\r\nG0 Z2\r\nG0 X40{' ' * 100}Y30\r\nG92 X0 Y0\r\nG1 Z0\r\nX5\r\n"
        "G20 G91\r\nY0.5\r\nG21 G90\r\nG0 Z2\r\nG0 X20 Y0\r\nG1 Z0\r\nG2 X26 Y0 R3\r\nM84\r\n"
    )
    program = loaded(bench, tmp_path, text)
    bench.draw(program)
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 401))
    meant = [22 + 20j - 2 * turn, np.array([40 + 30j, 45 + 30j, 45 + 42.7j]), 63 + 30j - 3 * turn[:201].conj()]
    assert gap_mm(bench.machine.paper().strokes(), meant) < 0.04
    assert bench.pen_is_up
    bench.draw(bench.family.remainder(program, bench.profile, 1))
    assert gap_mm(bench.machine.paper().strokes(), meant + meant[1:]) < 0.04


def test_a_files_servo_waits_for_the_moves_before_it(tmp_path):
    lines = ["M280 P0 S90", "G0 X10 Y10 F3000", "M280 P0 S30", "G1 X90 Y10", "M280 P0 S90"]
    raw, bench = booted("marlin-servo"), Bench("marlin-servo").ready()
    play(raw, lines)
    bench.draw(loaded(bench, tmp_path, "\n".join(lines)))
    assert raw.machine.paper().points_mm.real.max() < 50  # Sent as it is, the pen lifts early.
    assert gap_mm(bench.machine.paper().strokes()[-1:], [np.array([10 + 10j, 90 + 10j])]) < 0.02


@both
def test_a_printer_that_is_heating_is_left_alone(name):
    bench = Bench(name)
    bench.tamper = lambda heard: heard.replace(b"/0.0", b"/60.0")
    with pytest.raises(MachineFault, match="heater"):
        bench.ready()
    assert bench.machine.pose == (0, 0)


@both
def test_half_a_line_from_a_dead_sender_is_not_run(name):
    bench = Bench(name).ready()
    say(bench, b"G1 X1")
    bench.talk(bench.family.driver(bench.profile).connect())
    assert bench.is_at(0)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('extends = "ender3"\n[pen]\nkind = "carousel"\nup_s = 1\ndown_s = 1', "kind z"),
        ('extends = "ender3"\n[pen]\nup_mm = -1', "above"),
        ('extends = "polargraph"\n[firmware]\nkind = "klipper"', "Marlin only"),
        ('extends = "klipper"\n[firmware]\nservo = "pen\\nM104 S200"', "servo"),
    ],
)
def test_parts_that_a_printer_cant_have_are_refused(text, reason, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(BadInput, match=reason):
        load_profile(tmp_path / "mine.toml")


def test_ink_beyond_a_polargraphs_belts_is_refused():
    bench = Bench("polargraph")
    short = bench.profile.model_copy(update={"firmware": bench.profile.firmware.model_copy(update={"belt_mm": 900})})
    with pytest.raises(BadInput, match="belts"):
        bench.family.encode(plan_motion(DRAWING, short, place(DRAWING, short, (0, 0))), short)


def test_a_file_may_home_a_polargraph_below_its_travel(tmp_path):
    program = loaded(Bench("polargraph"), tmp_path, "G0 X5 Y5\nG28\n")
    assert program.lines[-1].startswith("G0 X0 Y-385 ")


@pytest.mark.parametrize("name", ["ender3", "polargraph"])
def test_tiny_turns_survive_marlins_shortest_move(name):
    chance, bench = np.random.default_rng(1), Bench(name).ready()
    walks = 30 + 25j + np.cumsum(chance.normal(0, 0.06, (25, 6, 2)) @ [1, 1j], axis=1)
    drawing = drawing_of([walk[:-1, None] + np.diff(walk)[:, None] * np.linspace(0, 1, 4) for walk in walks])
    drawing = replace(drawing, sheet=DRAWING.sheet)
    bench.draw(bench.family.encode(plan_motion(drawing, PROFILES[name], bench.placement), bench.profile))
    assert bench.shows(list(walks))
