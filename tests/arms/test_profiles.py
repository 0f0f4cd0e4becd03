"""Every chain is held against roboticstoolbox's forward kinematics of a model built here, from other figures."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import roboticstoolbox as rtb
from roboticstoolbox import ET
from spatialmath import SE3

import penbot
from penbot.errors import BadInput
from penbot.machine.arm.loading import arm_names, load_arm
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import load_machine
from penbot.machine.quality import at_quality
from penbot.motion.arm.solver import poses
from tests.arms.toolbox import MODELS, from_origins

PI = np.pi
SO101_URDF = Path(__file__).parents[3] / "shared/reference/so101/so101_new_calib.urdf"
REST = '\n[tool]\ntip_mm = [0, 0, 100]\n[pen]\nkind = "sprung"\n[firmware]\nkind = "none"\n'
URDF = """<?xml version="1.0"?>
<robot name="mine">
  <link name="base"><visual><geometry><mesh filename="package://absent/base.stl"/></geometry></visual></link>
  <joint name="plinth" type="fixed"><parent link="world"/><child link="base"/><origin xyz="0 0 0.05"/></joint>
  <joint name="waist" type="continuous"><parent link="base"/><child link="a"/><axis xyz="0 0 -2"/></joint>
  <joint name="shoulder" type="revolute"><parent link="a"/><child link="b"/>
    <origin xyz="0.01 0 0.1" rpy="0.1 0.2 0.3"/><axis xyz="0 1 0"/><limit lower="-1" upper="2" velocity="1.5"/></joint>
  <joint name="elbow" type="revolute"><parent link="b"/><child link="c"/>
    <origin xyz="0.2 0 0"/><limit lower="-2" upper="2" velocity="0"/></joint>
  <joint name="level" type="revolute"><parent link="c"/><child link="hand"/>
    <origin xyz="0 0.15 0"/><axis xyz="0 1 0"/><mimic joint="shoulder" multiplier="-2" offset="0.25"/></joint>
  <joint name="jaw" type="prismatic"><parent link="hand"/><child link="finger"/></joint>
  <joint name="eye" type="fixed"><parent link="c"/><child link="camera"/></joint>
</robot>
"""
FROM_URDF = '[arm]\nkind = "urdf"\nfile = "robot/mine.urdf"\ntip_link = "hand"\n[joints]\nready_deg = [0, 0, 0]'


@pytest.fixture
def own(tmp_path):
    def own(text, urdf=URDF):
        (tmp_path / "robot").mkdir(exist_ok=True)
        (tmp_path / "robot/mine.urdf").write_text(urdf, encoding="utf-8")
        (path := tmp_path / "mine.toml").write_text(text if "extends" in text else f"format = 1\n{text}{REST}")
        return load_machine(path)

    return own


def gap_mm(profile, flange_of):
    """The furthest that the flange, or a point 100 mm along one of its axes, lies from the other model's."""
    postures = np.random.default_rng(1).uniform(
        *np.array([j.range_rad for j in profile.joints]).T, (20, len(profile.joints))
    )
    theirs = np.array([SE3(flange_of(joints), check=False).A for joints in postures])
    ours = profile.chain.frames(postures)[:, -1]
    return max(np.abs(ours[:, :3, 3] - 1000 * theirs[:, :3, 3]).max(), 100 * np.abs(ours - theirs)[:, :3, :3].max())


@pytest.mark.parametrize("name", sorted(set(arm_names()) - {"so101"}))
def test_a_shipped_chain_is_the_toolboxs(name):
    assert gap_mm(load_arm(name), MODELS[name]()) < 1e-6


@pytest.mark.skipif(not SO101_URDF.exists(), reason="needs the maker's URDF in ../shared")
def test_the_so101_is_its_makers_urdf(own):
    profile, robot = load_arm("so101"), ElementTree.parse(SO101_URDF)
    origins = [robot.find(f"joint[@name='{joint.name}']/origin") for joint in profile.joints]
    model = from_origins(*([float(n) for n in f"{one.get('xyz')} {one.get('rpy')}".split()] for one in origins))
    read = own(
        f"[arm]\nkind = 'urdf'\nfile = '{SO101_URDF}'\ntip_link = 'gripper_link'\n[joints]\nready_deg = [0,0,0,0,0]"
    )
    assert gap_mm(read, model) < 1e-6
    assert gap_mm(profile, model) < 0.005  # The file rounds its right angles.
    for ours, theirs in zip(profile.joints, read.joints, strict=True):
        assert ours.name == theirs.name
        assert ours.range_rad == pytest.approx(theirs.range_rad, abs=0.002)


def assert_ready(profile):
    ready_rad = np.array([joint.ready_rad for joint in profile.joints])
    place_mm, height_mm = profile.desk.from_base(profile.chain.tip_mm(ready_rad))
    assert abs(place_mm) < 1
    assert height_mm >= (profile.pen.lift_mm if profile.pen.kind == "sprung" else -1e-9)
    assert profile.chain.pen_direction(ready_rad) @ profile.desk.axes[2] < -0.9999
    assert profile.desk.axes[1] @ profile.desk.zero_mm > 0.99 * np.hypot(*profile.desk.zero_mm[:2])


@pytest.mark.parametrize("name", arm_names())
def test_a_shipped_arm_stands_ready_over_a_desk_that_nobody_has_touched(name):
    profile = load_machine(name.upper())
    assert_ready(profile)
    assert profile.desk.residual_mm is None
    assert ArmProfile.model_validate_json(profile.model_dump_json()).model_dump() == profile.model_dump()
    assert at_quality(profile, "draft").tip_mm_s == profile.tip_mm_s <= 50
    assert at_quality(profile, "fine").tolerance_mm < profile.tolerance_mm < at_quality(profile, "draft").tolerance_mm


@pytest.mark.parametrize("model", ["DH.UR5", "DH.Panda", "DH.Puma560", "DH.Orion5", "ETS.Puma560", "URDF.Puma560"])
def test_a_toolbox_model_needs_only_its_name(own, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "robot_descriptions", None)  # Which is what would download.
    profile, (family, name) = own(f'[arm]\nkind = "roboticstoolbox"\nmodel = "{model}"'), model.split(".")
    assert gap_mm(profile, getattr(getattr(rtb.models, family), name)().fkine) < 1e-6
    assert_ready(profile)


def test_a_branching_toolbox_model_ends_at_the_chosen_link(own, monkeypatch):
    monkeypatch.setitem(sys.modules, "robot_descriptions", None)
    profile, robot = own('[arm]\nkind = "roboticstoolbox"\nmodel = "lbr"\ntip_link = "tool0"'), rtb.models.URDF.LBR()
    assert gap_mm(profile, lambda joints: robot.fkine(joints, end="tool0")) < 1e-6


@pytest.mark.parametrize(("kind", "link"), [("dh", rtb.RevoluteDH), ("modified-dh", rtb.RevoluteMDH)])
def test_any_dh_rows(own, kind, link):
    table = np.random.default_rng(2).uniform(-170, 170, (5, 4))
    rows = ", ".join(f"{{d_mm = {d}, a_mm = {a}, alpha_deg = {al}, offset_deg = {o}}}" for d, a, al, o in table)
    profile = own(f'[arm]\nkind = "{kind}"\nrows = [{rows}]\n[joints]\nready_deg = [0, 0, 0, 0, 0]')
    links = [link(d=d / 1000, a=a / 1000, alpha=np.radians(al), offset=np.radians(o)) for d, a, al, o in table]
    assert gap_mm(profile, rtb.DHRobot(links).fkine) < 1e-6


def test_a_urdf_with_fixed_continuous_and_mimic_joints(own):
    profile = own(FROM_URDF, "\ufeff" + URDF)
    upper = ET.tz(0.05) * ET.Rz(flip=True) * ET.SE3(SE3(0.01, 0, 0.1) * SE3.RPY(0.1, 0.2, 0.3)) * ET.Ry()
    model = upper * ET.tx(0.2) * ET.Rx() * ET.ty(0.15) * ET.Ry()
    assert gap_mm(profile, lambda q: model.fkine([*q, 0.25 - 2 * q[1]])) < 1e-6
    assert [(joint.name, joint.range_rad, joint.speed_rad_s) for joint in profile.joints] == [
        ("waist", (-2 * PI, 2 * PI), np.radians(60)),
        ("shoulder", (-1, 2), 1.5),
        ("elbow", (-2, 2), np.radians(60)),
    ]


def test_the_rates_are_the_slopes_of_the_tip():
    chain, joints_rad = load_arm("dexarm").chain, np.array([0.3, 0.5, 0.7])
    slopes = (chain.tip_mm(joints_rad + 1e-6 * np.eye(3)) - chain.tip_mm(joints_rad - 1e-6 * np.eye(3))) / 2e-6
    assert chain.rates(joints_rad)[0] == pytest.approx(slopes.T, abs=1e-5)


@pytest.mark.parametrize("name", ["dexarm", "ur5e"])
def test_the_compiled_chain_agrees_with_the_plain_one(name):
    chain = load_arm(name).chain
    joints_rad = np.random.default_rng(1).uniform(-2, 2, (5, chain.drives.shape[1]))
    found, jacobian = poses(chain, joints_rad)
    (moving, turning), pointing = chain.rates(joints_rad), chain.pen_direction(joints_rad)
    assert found == pytest.approx(np.hstack([chain.tip_mm(joints_rad), pointing]), abs=1e-9)
    assert jacobian == pytest.approx(np.hstack([moving, np.cross(turning, pointing[..., None], axis=1)]), abs=1e-9)


def test_extending_changes_only_what_is_stated(own):
    profile, plain = own('extends = "ur5e"\n[joints]\nspeed_deg_s = 30\n[tool]\ntip_mm = [0, 0, 130]'), load_arm("ur5e")
    assert (profile.name, profile.segments, profile.desk) == ("mine", plain.segments, plain.desk)
    assert {joint.speed_rad_s for joint in profile.joints} == {np.radians(30)}
    assert profile.tool.tip_mm == (0, 0, 130)


def test_an_upright_sheets_top_is_up(own):
    desk = own('extends = "ur5e"\n[desk]\nzero_mm = [0, 600, 300]\nnormal = [0, -1, 0]').desk
    assert desk.axes == pytest.approx(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "ur5e"\n[joints]\nspeed_deg_s = [1, 2]', "joints.speed_deg_s has 2 entries"),
        ('extends = "ur5e"\n[joints]\nspeed_deg_s = 0', "bad value for 'joints.speed_deg_s'"),
        ('extends = "ur5e"\n[joints]\nspeed_deg_s = [1, 1, 1, 1, 1, -1]', "greater than or equal to 0.1"),
        ('extends = "ur5e"\n[joints]\nspeed_rad_s = 1', "unknown key 'joints.speed_rad_s'"),
        ('extends = "ur5e"\n[joints]\nready_deg = [0, 0, 200, 0, 0, 0]', "elbow_joint at 200"),
        ('extends = "planar-arm"\n[joints]\nrange_deg = [[9, -9], [0, 1]]', "low to high"),
        ('extends = "planar-arm"\n[joints]\nnames = ["a", "a"]', "name of its own"),
        ('extends = "ur5e"\n[pen]\nmax_depth_mm = 6', "spring_mm"),
        ('extends = "ur5e"\n[tool]\ndirection = [0, 0, 0]', "can't be zero"),
        ('extends = "ur5e"\n[desk]\nx_axis = [0, 0, 1]', "two different directions"),
        ('extends = "ur5e"\n[desk]\nresidual_mm = 0.1', "must state zero_mm, x_axis and normal"),
        ('extends = "ur5e"\n[desk]\nresidual_mm = 0.1\nx_axis = [1, 0, 0]\nnormal = [0, 0, 1]', "must state zero_mm"),
        ('[arm]\nkind = "dh"\nrows = [{a = 1}, {a_mm = 1}]', "unknown key 'arm.a'"),
        ('[arm]\nkind = "dh"\nrows = [{drive = [1, 0]}, {drive = [1]}]', "row 2"),
        ('[arm]\nkind = "dh"\nrows = [{drive = [1, 0]}, {drive = [1, 0]}]', "joint2 turns nothing"),
        ('[arm]\nkind = "dh"\nrows = [{a_mm = 99}, {a_mm = 99}]', "No posture was found"),
        ('[arm]\nkind = "roboticstoolbox"\nmodel = "URDF.UR5"', "downloads nothing"),
        ('[arm]\nkind = "roboticstoolbox"\nmodel = "YuMi"', "downloads nothing"),
        ('[arm]\nkind = "roboticstoolbox"\nmodel = "Stanford"', "sliding"),
        ('[arm]\nkind = "roboticstoolbox"\nmodel = "UR50"', "choose DH."),
        (FROM_URDF.replace('tip_link = "hand"', ""), "'finger', 'camera'"),
        (FROM_URDF.replace("hand", "paw"), "no link 'paw'"),
        (FROM_URDF.replace("hand", "finger"), "'jaw' is of type 'prismatic'"),
        (FROM_URDF.replace("hand", "a"), "this has 1"),
        (FROM_URDF.replace(".urdf", ".urdf.xacro"), "Expand it"),
        (FROM_URDF.replace("mine", "yours"), "Can't read"),
    ],
)
def test_a_bad_profile_is_refused_by_its_cause(own, text, cause, monkeypatch):
    monkeypatch.setitem(sys.modules, "robot_descriptions", None)
    with pytest.raises(BadInput, match=cause):
        own(text)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.2 0 0", "${reach} 0 0", "xacro"),
        ("0.2 0 0", "0,2 0 0", "three numbers"),
        ("0.2 0 0", "nan 0 0", "three numbers"),
        ("0 0 -2", "0 0 0", "is zero"),
        ("</robot>", "", "not well-formed XML"),
        ("<robot ", '<!DOCTYPE robot [<!ENTITY a "b">]><robot ', "entities"),
        ('"world"', '"hand"', "loop"),
        ('"camera"', '"hand"', "two joints"),
        ('<parent link="world"/>', "", "no parent"),
        ('mimic joint="shoulder"', 'mimic joint="level"', "mimics no joint"),
    ],
)
def test_a_bad_urdf_is_refused_by_its_cause(own, old, new, cause):
    with pytest.raises(BadInput, match=cause):
        own(FROM_URDF, URDF.replace(old, new))


@pytest.mark.parametrize("page", ["profiles.md", "calibrating.md"])
def test_the_manuals_profiles_write(page, tmp_path, request):
    examples = re.findall(r"```toml\n(.*?)```", (request.config.rootpath / "docs/arms" / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        (path := tmp_path / "mine.toml").write_text(example)
        job = penbot.write("Hi", machine=path, seed=1)
        (rows,) = job.trajectories()
        _, heights_mm = job.arm.desk.from_base(job.arm.chain.tip_mm(rows.joints_rad[rows.pen_down]))
        assert -1.01 < heights_mm.min() <= heights_mm.max() < -0.29
