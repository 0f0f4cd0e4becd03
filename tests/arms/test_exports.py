import csv
import dataclasses

import numpy as np
import pytest
import yaml
from PIL import Image
from rosbags.typesys import Stores, get_typestore

import penbot
from penbot.errors import BadInput
from penbot.job.arm.joint_files import joint_trajectory_yaml, joints_csv
from penbot.job.film.reel import LEAST_FRAMES, MOST_FRAMES
from penbot.machine.arm.loading import arm_names

CARD = penbot.PageSetup(paper="a6")


def hello(machine, text="Hi", page=CARD):
    return penbot.write(text, seed=1, machine=machine, page=page)


def saved(job, path):
    (name,) = penbot.save(job, path)
    return name


@pytest.mark.parametrize("machine", arm_names())
def test_a_table_holds_the_rows_and_breaks_no_limit(machine, tmp_path):
    job = hello(machine)
    (trajectory,), joints = job.trajectories(), job.arm.joints
    header, *rows = csv.reader(saved(job, tmp_path / "joints.CSV").read_text().splitlines())
    table = np.array(rows, float)
    assert header == ["time_s", *(joint.name for joint in joints), "pen_down"]
    assert [row[-1] for row in rows] == [str(int(down)) for down in trajectory.pen_down]
    assert np.abs(table[:, 1:-1] - trajectory.joints_rad).max() < 1e-12
    spans_s = np.diff(table[:, :1], axis=0)
    speeds = np.diff(table[:, 1:-1], axis=0) / spans_s
    assert (np.abs(speeds) <= [joint.speed_rad_s for joint in joints]).all()
    assert (np.abs(np.diff(speeds, axis=0) / spans_s[1:]) <= [joint.acceleration_rad_s2 for joint in joints]).all()


def test_a_ros_trajectory_is_that_message(tmp_path):
    job, store = hello("planar-arm"), get_typestore(Stores.ROS2_JAZZY)

    def build(name, fields):
        kinds = dict(store.fielddefs[name][1])
        assert set(kinds) - set(fields) <= {"accelerations", "effort"} and set(fields) <= set(kinds)
        return store.types[name](**{key: value_of(kind, fields.get(key, [])) for key, kind in kinds.items()})

    def value_of(kind, value):
        if kind[0].name == "SEQUENCE":
            items = [value_of(kind[1][0], item) for item in value]
            return np.array(items, float) if kind[1][0][1][0] == "float64" else items
        return build(kind[1], value) if kind[0].name == "NAME" else value

    name = "trajectory_msgs/msg/JointTrajectory"
    built = build(name, yaml.safe_load(saved(job, tmp_path / "joints.yaml").read_bytes()))
    message = store.deserialize_cdr(store.serialize_cdr(built, name), name)
    (trajectory,) = job.trajectories()
    time_s = np.array([point.time_from_start.sec + point.time_from_start.nanosec / 1e9 for point in message.points])
    angles, speeds = (np.array([getattr(one, key) for one in message.points]) for key in ("positions", "velocities"))
    assert message.joint_names == ["shoulder", "elbow"]
    assert time_s == pytest.approx(np.arange(len(trajectory)) * trajectory.period_s)
    assert angles == pytest.approx(trajectory.joints_rad, abs=1e-12)
    assert not speeds[[0, -1]].any()
    assert speeds[1:-1] == pytest.approx(np.gradient(angles, time_s, axis=0)[1:-1], abs=1e-8)


@pytest.mark.parametrize("name", ["=A1+1", "1", "no", "@x", "-", 'a,"b": [c]\\ #', "end\r\nline", "肘\x85🦾", "%d"])
def test_a_joints_name_stays_text(name):
    job = hello("planar-arm")
    arm = job.arm.model_copy(update={"joints": tuple(one.model_copy(update={"name": name}) for one in job.arm.joints)})
    rows = job.trajectories()[0][:2]
    assert yaml.safe_load(joint_trajectory_yaml(rows, arm))["joint_names"] == [name, name]
    header, *others = csv.reader(part.decode() for part in joints_csv(rows, arm).splitlines(keepends=True))
    assert len(others) == 2 and header[1].removeprefix("'") == name
    assert header[1][0] == "'" or header[1][0].isalpha()


@pytest.mark.parametrize(
    ("machine", "name", "remedy"),
    [("ur5e", "a.gcode", r"takes \.csv or \.yaml"), ("grbl", "a.csv", "is a plotter.*ur5e"), ("grbl", "a.yaml", "arm")],
)
def test_another_machines_file_is_refused(machine, name, remedy, tmp_path):
    with pytest.raises(BadInput, match=remedy):
        penbot.save(hello(machine), tmp_path / "a.svg", tmp_path / name)
    assert not list(tmp_path.iterdir())


def frames_of(path):
    with Image.open(path) as film:
        for index in range(film.n_frames):
            film.seek(index)
            yield film.info["duration"], np.asarray(film.convert("RGB"), int)


@pytest.mark.parametrize("machine", ["so101", "grbl"])
def test_an_animation_moves_gathers_ink_and_keeps_time(machine, tmp_path):
    job = hello(machine)
    delays_ms, frames = zip(*frames_of(saved(job, tmp_path / "a.gif")), strict=True)
    ink = [(frame[:440, 442:].sum(axis=2) < 150).sum() for frame in frames]
    assert ink[0] == 0 < ink[len(ink) // 2] < ink[-1]
    assert (np.abs(frames[0] - frames[len(frames) // 2])[:440, :440].max(axis=2) > 40).sum() > 200
    assert sum(delays_ms[:-1]) / 1000 == pytest.approx(job.duration_s, abs=0.2)


def test_a_long_job_shares_its_frames_among_its_pages(tmp_path):
    job = hello("planar-arm", "Hello, world " * 6, penbot.PageSetup(paper="60x30mm", margin_mm=4))
    counts = [Image.open(name).n_frames for name in penbot.save(job, tmp_path / "a.gif")]
    assert len(counts) == len(job.pages) > 1
    assert min(counts) >= LEAST_FRAMES and sum(counts) <= MOST_FRAMES


@pytest.mark.parametrize("machine", ["planar-arm", "grbl"])
def test_a_blank_page_is_one_frame(machine, tmp_path):
    job = hello(machine)
    page, motion = job.pages[0], job.motion
    blank = dataclasses.replace(page, controls_mm=page.controls_mm[:0], stroke_starts=page.stroke_starts[:1])
    if job.arm:
        motion = dataclasses.replace(motion, programs=(motion.programs[0][:0],))
    job = dataclasses.replace(job, pages=(blank,), motion=motion)
    assert Image.open(saved(job, tmp_path / "a.gif")).n_frames == 1


def test_a_plotters_animation_needs_no_machine_to_fit(tmp_path):
    job = dataclasses.replace(hello("grbl"), motion=None, misfit="Too large.")
    assert Image.open(saved(job, tmp_path / "a.gif")).n_frames > 10
