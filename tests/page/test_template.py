import pytest

from penbot import BadInput, Box, Template, load_template
from penbot.page.fields import Wording, tidy
from penbot.page.template import parse_template

BOX = '[[box]]\nx_mm = 10\ny_mm = "1cm"\nwidth_mm = 80\nheight_mm = 30\n'
LAYOUT = f'format = 1\npaper = "dl"\n{BOX}'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{a}}\n{{no}}\n{{b}}", "A\nB"),
        ("{{a}}\n{{no}}, {{no}} {{no}}\n{{b}}", "A\nB"),
        ("{{a}}\n\n{{no}}\n\n{{b}}", "A\n\nB"),
        ("{{no}}\n\n{{a}}", "A"),
        ("{{a}}\n\n\n{{b}}", "A\n\n\nB"),
        ("{{no}} {{a}} {{no}} {{b}} {{no}}", "A B"),
        ("{{a}}, {{no}} {{b}}", "A, B"),
        ("{{a}} {{no}}, {{b}}", "A, B"),
        ("{{no}}, {{a}}, {{no}}, {{no}}", "A"),
        ("{{a}}, {{no}}, {{no}}, {{b}}", "A, B"),
        ("{{a}} - {{no}} - {{b}}", "A - B"),
        ("{{a}}-{{no}} {{b}}", "A B"),
        ("{{a}} ({{no}})", "A"),
        ("{{a}} ({{no}}), {{b}}", "A, B"),
        ("{{a}} {{no}}. {{b}}", "A B"),
        ("{{no}}. {{a}}", "A"),
        ("{{a}} {{no}}{{b}}", "A B"),
        ("Dear {{no}} {{a}},", "Dear A,"),
        ("Dear {{a}} {{no}},", "Dear A,"),
        ("Thanks, {{no}}! Bye", "Thanks! Bye"),
        ("  {{no}} {{a}}", "  A"),
        ("Dear {{ NO | friend }}, {{A|x}}", "Dear friend, A"),
        ("\\{{a}} {a} }}", "{{a}} {a} }}"),
        ("{{a}},  two  spaces ,", "A,  two  spaces ,"),
    ],
)
def test_an_empty_field_leaves_no_trace(text, expected):
    assert Wording(text).fill({"a": "A", "b": "B", "no": ""}) == expected


def test_values_are_tidied():
    assert tidy(" 1  Mill\tLane \r\nLeeds\fUK\n") == "1 Mill Lane\nLeeds\nUK"
    assert tidy("\xa0\u200b\ufeff") == ""


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("{{name}}\n{{street}}\n{{city}}, {{zip}}\nFrance", True),
        ("{{address}}", True),
        ("Dear {{name}},\n{{message}}\nLove, Ann", False),
        ("{{a}}\n{{b}}\nThank you for the lovely present that you sent to us in May.", False),
    ],
)
def test_an_address_is_told_from_prose(text, address):
    assert Wording(text).is_address == address


def test_fields_are_named_once_as_first_spelt():
    assert parse_template("{{ First Name }} {{city}} {{first_name}}").fields == ("First Name", "city")


def test_a_layout_finds_its_files_beside_it_and_survives_json(tmp_path):
    (tmp_path / "logo.svg").write_bytes(b"\x1f\x8b\xff")
    text = f'{LAYOUT}text = """\n{{{{name}}}}\nLeeds"""\n{BOX}svg = "logo.svg"\n'
    (tmp_path / "CARD.TOML").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    template = load_template(tmp_path / "CARD.TOML")
    place = {"x_mm": 10, "y_mm": 10, "width_mm": 80, "height_mm": 30}
    boxes = [Box(**place, text="{{name}}\nLeeds"), Box(**place, svg=b"\x1f\x8b\xff")]
    assert template == Template(paper="dl", boxes=boxes) == Template.from_json(template.to_json())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = ", "not valid TOML"),
        ("paper = 'dl'", "states no version"),
        ("format = 2", "format 2, but this penbot reads 1"),
        ("format = 1\npaper = 'dl'", "at least one"),
        ("format = 1\npaper = 'dl'\n[box]", "double brackets"),
        ("format = 1\npapre = 'dl'", "unknown key 'papre'"),
        (LAYOUT.replace("dl", "a99") + "text = 'a'", "no paper 'a99'"),
        (LAYOUT, "Box 1 is wrong: give either"),
        (LAYOUT.replace("x_mm", "x") + "text = 'a'", "Box 1 has the unknown key 'x'"),
        (LAYOUT.replace("x_mm = 10", "") + "text = 'a'", "Box 1 lacks 'x_mm'"),
        (LAYOUT.replace("1cm", "low") + "text = 'a'", "'y_mm'.*not a length"),
        (LAYOUT.replace("80", "nan") + "text = 'a'", "'width_mm'"),
        (LAYOUT.replace("80", "211") + "text = 'a'", "box 1 reaches to 221"),
        (LAYOUT + "text = '{{name}'", "box 1: Line 1 .* no field"),
        (LAYOUT + "text = 'a'\nsize_mm = 2\nleast_size_mm = 3", "above `size_mm`"),
        (LAYOUT + "text = 'a'\nhatch_mm = 1", "no use in a box of text"),
        (LAYOUT + "text = 'a'\nhand = 'mine.hand'", "no hand 'mine.hand'"),
        (LAYOUT + "svg = 'logo.svg'", "no folder"),
        (f"{LAYOUT}name = 'a'\ntext = 'a'\n{BOX}name = 'a'\ntext = 'b'", "Two boxes"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=f"^card.toml: .*{cause}"):
        parse_template(text, "card.toml")


def test_markup_is_not_written_out_as_text(tmp_path):
    (tmp_path / "card.rtf").write_text("{\\rtf1 Dear {{name}}}")
    with pytest.raises(BadInput, match="plain text"):
        load_template(tmp_path / "card.rtf")


def test_json_names_no_hand_file():
    box = Box(x_mm=0, y_mm=0, width_mm=50, height_mm=20, text="a", hand="mine.hand")
    with pytest.raises(BadInput, match="no hand"):
        Template.from_json(Template(paper="dl", boxes=[box]).to_json())
