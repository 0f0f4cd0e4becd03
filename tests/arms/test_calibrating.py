"""Touches come from a true pen and desk that the calibration never sees."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import penbot
from penbot.cli import main
from penbot.errors import BadInput
from penbot.job.arm.calibrating import calibrate_arm, calibrate_arm_from
from penbot.job.arm.jogging import jog_arm
from penbot.machine import calibration
from penbot.machine.arm.chain import Tool
from penbot.machine.arm.desk import Desk
from penbot.machine.arm.fitting import Touches, findable_axes
from penbot.machine.arm.loading import arm_names, load_arm
from penbot.machine.arm.touchoff import TouchOff
from penbot.machine.calibration import calibrated, load_machine, note_rehearsal, rehearsed
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.rig import DEFAULT_RIG, load_rig

CORNERS_MM = np.array([0, 70, 70 + 50j, 50j])


def truth(name, tilt_deg=0, zero_mm=None):
    plain = load_arm(name)
    turned = Rotation.from_rotvec(
        np.radians(tilt_deg) * plain.desk.axes[0] + 0.1 * plain.desk.axes[2] * (tilt_deg < 45)
    )
    x_axis, _, normal = turned.apply(plain.desk.axes).tolist()
    zero_mm = zero_mm or plain.desk.to_base(np.array(-35 - 25j), 0).tolist()
    tip_mm = np.add(plain.tool.tip_mm, (2, -3, 6) if findable_axes(plain) else 0).tolist()
    tool, desk = (
        Tool(tip_mm=tip_mm, direction=plain.tool.direction),
        Desk(zero_mm=zero_mm, x_axis=x_axis, normal=normal),
    )
    return TouchOff(tool=tool, desk=desk).laid_over(plain)


def reach(true, place_mm, height_mm=0.0, lean_deg=(0, 0), spin_rad=0):
    chain, goal_mm = true.chain, true.desk.to_base(np.array(place_mm), height_mm)
    pointing = Rotation.from_rotvec(np.radians(lean_deg) @ true.desk.axes[:2]).apply(-true.desk.axes[2])
    start_rad = np.array([joint.ready_rad for joint in true.joints])
    start_rad[-1] += spin_rad

    def miss(q):
        return np.r_[chain.tip_mm(q) - goal_mm, chain.pen_direction(q) - pointing, (q - start_rad) / 30]

    near_rad = least_squares(miss, start_rad, method="lm", xtol=1e-4).x
    for _ in range(3):
        near_rad += np.linalg.pinv(chain.rates(near_rad)[0], 1e-6) @ (goal_mm - chain.tip_mm(near_rad))
    return near_rad


def touch(true, heights_mm=(0, 0, 0, 0), places_mm=CORNERS_MM, lean_deg=25):
    leans = [((0, 0), 0), ((lean_deg, 0), 0.04), ((-lean_deg, 0), -0.04), ((0, lean_deg), 0.02)]
    tips = [reach(true, 20j, 0, lean, spin * lean_deg) for lean, spin in leans if findable_axes(true)]
    return Touches(np.array(tips), np.array([reach(true, *at) for at in zip(places_mm, heights_mm, strict=False)]))


def assert_found(found, true, within_mm=1e-3):
    joints_rad = reach(true, 30 + 20j)
    place_mm, height_mm = found.desk.from_base(found.chain.tip_mm(joints_rad))
    assert abs(place_mm - (30 + 20j)) < within_mm
    assert abs(height_mm) < within_mm
    assert found.desk.axes == pytest.approx(true.desk.axes, abs=within_mm / 20)
    assert found.tool.tip_mm == pytest.approx(true.tool.tip_mm, abs=within_mm)


@pytest.fixture(scope="module")
def table():
    true = truth("ur5e")
    return SimpleNamespace(true=true, touches=touch(true))


@pytest.mark.parametrize("name", arm_names())
def test_every_arm_finds_its_pen_and_a_sloping_sheet(name):
    true = truth(name, 0 if name == "planar-arm" else 8)
    found = calibrate_arm_from(touch(true), machine=name)
    assert (found.tip_residual_mm is None) == (name in ("dexarm", "dobot-magician", "planar-arm"))
    assert load_machine(name).desk.residual_mm < 1e-3
    assert_found(load_machine(name), true)


def test_an_upright_sheet_faces_the_pen():
    true = truth("ur5e", 90, [650, 50, 300])
    assert true.desk.normal == pytest.approx((-1, 0, 0))
    assert_found(calibrate_arm_from(touch(true), machine="ur5e").profile, true)


def test_the_arm_then_waits_over_the_sheet_on_the_branch_that_touched_it():
    true = truth("ur5e", 30, [450, 50, 150])
    touches, wound_rad = touch(true), np.array([0, 0, 0, 2 * np.pi, 0, 0])
    calibrate_arm_from(Touches(touches.tip_rad + wound_rad, touches.sheet_rad + wound_rad), machine="ur5e")
    ready_rad = np.array([joint.ready_rad for joint in load_machine("ur5e").joints])
    assert true.desk.from_base(true.chain.tip_mm(ready_rad)) == pytest.approx((35 + 25j, 30), abs=0.01)
    assert np.abs(ready_rad - wound_rad - touches.sheet_rad[0]).max() < 0.3
    job = penbot.write("Hi", machine="ur5e", seed=1)
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed


def test_the_residual_is_the_warp_and_too_much_for_the_spring_is_refused(table):
    found = calibrate_arm_from(touch(table.true, (0.5, -0.5, 0.5, -0.5)), machine="ur5e")
    assert found.sheet_residual_mm == pytest.approx(0.5, abs=1e-3)
    with pytest.raises(BadInput, match=r"residual of 4\.20 mm.*spring's 5 mm"):
        calibrate_arm_from(touch(table.true, (4.2, -4.2, 4.2, -4.2)), machine="ur5e")
    assert load_machine("ur5e").desk == found.profile.desk


def test_a_missed_spot_shows_in_the_residual(table):
    tips_rad = np.vstack([table.touches.tip_rad, reach(table.true, 20j + 1)])
    found = calibrate_arm_from(Touches(tips_rad, table.touches.sheet_rad), machine="ur5e")
    assert 0.3 < found.tip_residual_mm == found.profile.desk.residual_mm < 1


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"places_mm": CORNERS_MM[:3]}, "4 touches or more"),
        ({"places_mm": [0, 70, 100 + 2j, 140]}, "in a line"),
        ({"places_mm": [0, 70, 140, 90j]}, "in a line"),
        ({"places_mm": CORNERS_MM / 5}, "close together"),
        ({"places_mm": [0, 35, 35 + 70j, 70j]}, "40 mm or more"),
        ({"places_mm": CORNERS_MM[[1, 0, 2, 3]]}, "swapped"),
        ({"lean_deg": 3}, "leaned too alike"),
    ],
)
def test_touches_that_prove_nothing_are_refused(table, how, cause):
    with pytest.raises(BadInput, match=cause):
        calibrate_arm_from(touch(table.true, **how), machine="ur5e")
    assert load_machine("ur5e").desk.residual_mm is None


def test_a_moved_sheet_keeps_the_tip_and_wants_a_new_rehearsal(table):
    moved = Touches(np.empty((0, 6)), touch(table.true, places_mm=CORNERS_MM + 10).sheet_rad)
    with pytest.raises(BadInput, match="has not been found yet"):
        calibrate_arm_from(moved, machine="ur5e")
    first = calibrate_arm_from(table.touches, machine="ur5e").profile
    assert not rehearsed(first)
    note_rehearsal(first)
    assert rehearsed(load_machine("ur5e"))
    second = calibrate_arm_from(moved, machine="ur5e").profile
    assert second.tool == first.tool
    assert first.desk.from_base(np.array(second.desk.zero_mm))[0] == pytest.approx(10, abs=1e-3)
    assert not rehearsed(second)
    assert calibrated(first).desk == second.desk  # So an old job is seen to be out of date.
    calibration.forget_calibration("ur5e")
    assert load_machine("ur5e").desk.residual_mm is None


def test_a_profile_that_states_its_desk_is_calibrated_until_it_is_edited(table, tmp_path):
    path = tmp_path / "mine.toml"
    text = 'extends = "ur5e"\n[desk]\nzero_mm = [500, 0, 0]\nx_axis = [0, -1, 0]\nnormal = [0, 0, 1]\nresidual_mm = 0.2'
    path.write_text(text)
    note_rehearsal(load_machine(path))
    assert rehearsed(load_machine(path))
    path.write_text(text.replace("500", "510"))
    assert not rehearsed(load_machine(path))
    calibrate_arm_from(table.touches, machine=path)
    assert_found(load_machine(path), table.true)
    path.write_text(text.replace("500", "520"))
    assert load_machine(path).desk.zero_mm == (520, 0, 0)
    path.write_text(text.replace("0.2", "4.5"))
    with pytest.raises(BadInput, match="spring"):
        load_machine(path)


def test_a_plotters_stored_calibration_still_opens():
    calibration.store("grbl", {})
    stored = '{"format": 1, "values": {"pen.up_mm": 7}, "replaced": {}, "confirmed": ""}'
    calibration._path("grbl").write_text(stored)
    assert load_machine("grbl").pen.up_mm == 7


def as_csv(table, unit="", scale=1):
    points = ["tip"] * 4 + ["corner", "edge", "sheet", "sheet"]
    rows = np.vstack([table.touches.tip_rad, table.touches.sheet_rad]) * scale
    lines = [["point", *(joint.name + unit for joint in table.true.joints)]]
    return "\n".join(",".join(map(str, line)) for line in lines + [[p, *r] for p, r in zip(points, rows, strict=True)])


def test_the_command_takes_touches_from_a_file(table, tmp_path, capsys):
    path = tmp_path / "touches.csv"
    path.write_bytes(
        ("\ufeff" + as_csv(table, "_deg", 180 / np.pi).upper().replace(",", ";").replace("\n", "\r\n;;\r\n")).encode()
    )
    assert main(["calibrate", "--machine", "ur5e", "--touches", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sheet_residual_mm"] < 1e-3
    assert_found(load_machine("ur5e"), table.true)
    assert main(["machines"]) == 0
    listed = capsys.readouterr().out
    assert "ur5e: a sheet, with a residual of 0.00 mm" in listed
    assert all(f"\n{name} " in listed for name in arm_names())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("_deg", "", "out of its range"),
        ("elbow_joint", "elbow", "must name each"),
        (".", ",", "more cells"),
        ("edge", "sheet", "one for edge"),
    ],
)
def test_a_bad_file_of_touches_is_refused_by_its_cause(table, tmp_path, old, new, cause):
    (path := tmp_path / "touches.csv").write_text(as_csv(table, "_deg", 180 / np.pi).replace(old, new))
    with pytest.raises(BadInput, match=cause):
        calibrate_arm_from(path, machine="ur5e")


class Person:
    def __init__(self, keys, *answers):
        self.keys, self.answers, self.asked = iter(keys), list(answers), []

    def key(self, legend):
        return next(self.keys)

    def choose(self, question, answers):
        self.asked.append(question)
        return self.answers.pop(0)

    def wait(self, request):
        self.asked.append(request)


def simulated(profile, joints_rad=None):
    return SimulatedArm(profile, load_rig(DEFAULT_RIG), joints_rad)


def test_by_pendant_a_refused_sheet_is_touched_again_and_the_arm_is_never_driven(table):
    arm, sheet_rad = simulated(table.true), table.touches.sheet_rad

    def keys():
        for joints_rad in (*table.touches.tip_rad, *sheet_rad[[1, 0, 2, 3]], *sheet_rad):
            arm.move_by_hand(joints_rad)
            yield "enter"

    person = Person(keys(), "yes")
    calibrate_arm(arm, machine="ur5e", operator=person)
    assert "swapped" in person.asked[-1]
    assert_found(load_machine("ur5e"), table.true, 0.1)
    assert arm.joints_rad == pytest.approx(sheet_rad[-1], abs=1e-9)
    assert not arm.went_limp


def test_by_keys_the_pen_backs_off_after_each_touch():
    plain = load_arm("panda")
    arm = simulated(plain)
    start_mm = plain.chain.tip_mm(arm.joints_rad)
    tip = "3 d enter 3 i 4 x x enter 3 i 4 X X X X enter 3 i 4 x x y y enter"
    sheet = "3 i 4 Y Y enter 4 down down 3 down d enter 4 right right 3 d enter 4 up up 3 up d enter"
    found = calibrate_arm(arm, machine="panda", operator=Person(f"{tip} {sheet}".split()))
    assert found.profile.desk.residual_mm < 0.01
    assert found.profile.desk.zero_mm == pytest.approx(start_mm - (0, 0, 5), abs=0.01)
    assert found.profile.desk.axes == pytest.approx(plain.desk.axes, abs=1e-3)
    assert found.profile.desk.from_base(plain.chain.tip_mm(arm.joints_rad))[1] == pytest.approx(5, abs=0.01)


def test_five_joints_find_the_tip_by_rolling_the_wrist():
    plain = load_arm("so101")
    tip = "3 d enter 3 i 4 Y Y enter 3 i 4 y y y enter 3 i 4 Y r r r r r r r r r enter"
    sheet = "3 i enter 4 down down down 3 d enter 4 right right 3 d enter 4 up up up 3 d enter"
    arm, person = simulated(plain), Person(f"{tip} {sheet}".split())
    found = calibrate_arm(arm, machine="so101", operator=person)
    assert len(person.asked) == 1
    assert found.profile.tool.tip_mm == pytest.approx(plain.tool.tip_mm, abs=1)
    assert np.degrees(arm.motion()[:, -1].max()) == pytest.approx(90, abs=1)
    assert not arm.went_limp


def test_touching_the_simulators_desk_calibrates_no_real_arm():
    keys = "enter 4 down down down enter 4 right right enter 4 up up up enter"
    assert not calibrate_arm("sim", machine="planar-arm", operator=Person(keys.split())).stored
    assert load_machine("planar-arm").desk.residual_mm is None


def test_a_real_port_is_not_opened_without_a_calibration_and_a_confirmation(tmp_path):
    port = str(tmp_path / "absent")
    with pytest.raises(BadInput, match="Nothing was calibrated"):
        calibrate_arm(port, machine="dexarm", operator=Person([], "no"))
    with pytest.raises(BadInput, match="penbot calibrate first"), jog_arm(port, machine="dexarm", yes=True):
        pass
    calibrate_arm_from(touch(truth("dexarm")), machine="dexarm")
    with pytest.raises(BadInput, match="--yes"), jog_arm(port, machine="dexarm"):
        pass


def test_jogging_goes_by_the_calibrated_sheet_and_leaves_no_ink():
    true = truth("panda", 8)
    calibrate_arm_from(touch(true), machine="panda")
    arm = simulated(true)
    with jog_arm(arm, machine="panda") as jogger:
        jogger.lower()
        jogger.move_to(10, 20)
        jogger.move_by(5, -1)
        assert true.desk.from_base(true.chain.tip_mm(arm.joints_rad)) == pytest.approx((15 + 19j, 2), abs=0.01)
        with pytest.raises(BadInput, match="reach"):
            jogger.move_to(0, 1500)
        jogger.set_origin()
        jogger.lift()
        assert jogger.position_mm == pytest.approx((0, 0, 30), abs=0.01)
        jogger.home()
    assert true.desk.from_base(np.array(load_machine("panda").desk.zero_mm)) == pytest.approx((15 + 19j, 0), abs=0.01)
    assert true.desk.from_base(true.chain.tip_mm(arm.motion()[:, 1:]))[1].min() > 1.9


@pytest.mark.parametrize("name", arm_names())
def test_the_jog_command_moves_every_arm(name, capsys):
    assert main(["jog", "--machine", name, "--port", "sim", "--to", "4,-3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["position_mm"] == pytest.approx([4, -3], abs=0.01)
