from pathlib import Path

import pytest

from penbot.errors import BadInput
from penbot.machine.profile import Profile, choose_profile, load_profile, profile_names


@pytest.mark.parametrize("name", profile_names())
def test_a_profile_survives_being_stored_in_a_job(name):
    profile = load_profile(name)
    assert profile.name == name
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


@pytest.mark.parametrize("name", profile_names())
def test_the_manual_lists_a_profile_with_its_firmware_and_travel(name):
    profile, page = load_profile(name), Path(__file__).parents[2] / "docs/machines.md"
    [row] = [line for line in page.read_text("utf-8").splitlines() if line.startswith(f"| `{name}` |")]
    assert f"(firmware/{profile.firmware.kind}.md) | {profile.x.travel_mm:g} × {profile.y.travel_mm:g} |" in row


def test_a_users_profile_extends_a_shipped_one(tmp_path):
    path = tmp_path / "Mine.TOML"
    path.write_bytes(b'\xef\xbb\xbfextends = "GRBL-Servo"\r\n\r\n[pen]\r\nup_level = 90\r\n')
    profile = load_profile(path)
    assert (profile.name, profile.pen.up_level, profile.pen.down_level, profile.x.travel_mm) == ("Mine", 90, 500, 300)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('extends = "grbl"\nsped = 3\n[pen]\nup = 1', "unknown keys 'pen.up', 'sped'"),
        ('extends = "grbl"\n[x]\ntravel_mm = -3', "'x.travel_mm': input should be greater than 0"),
        ('extends = "grbl"\nfeed_mm_min = nan', "'feed_mm_min'"),
        ('extends = "grbl"\nfeed_mm_min = true', "'feed_mm_min'"),
        ('extends = "grbl"\n[pen]\nup_mm = 0', "apart"),
        ('extends = "grbl"\n[pen]\nkind = "servo"', "lacks 'pen.up_level'"),
        ('extends = "grbl"\n[pen]\nkind = "laser"', "'laser'"),
        ('extends = "grbl"\nformat = 2', "format 2"),
        ('extends = "../sim/ideal"', "no machine named"),
        ("feed_mm_min = 3", "format = 1"),
        ("feed_mm_min = 3,5", "line 1"),
        pytest.param("a = " + "[" * 5000, "nested", id="nested"),
    ],
)
def test_a_mistake_is_named_in_one_sentence(tmp_path, text, complaint):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(BadInput, match=complaint) as caught:
        load_profile(tmp_path / "bad.toml")
    assert "bad.toml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_only_a_real_port_needs_a_named_machine():
    assert choose_profile(None, real_port=False).name == "grbl"
    with pytest.raises(BadInput, match="--machine"):
        choose_profile(None, real_port=True)
