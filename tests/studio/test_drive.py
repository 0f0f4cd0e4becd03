import re
from dataclasses import replace

import pytest

import penbot
from penbot.job.drive.pens import pens_of

DESIGN = {
    "width_mm": 100,
    "height_mm": 60,
    "boxes": [{"x_mm": 8, "y_mm": 8, "width_mm": 84, "height_mm": 44, "text": "Thank you for the <b>parcel"}],
    "hand": "print",
    "seed": 1,
}
BYTES = {"Content-Type": "application/octet-stream"}
DARK_PIXELS = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
    .filter((alpha, at) => at % 4 === 3 && alpha > 200).length"""


def test_a_job_is_paused_outlives_its_tab_and_has_its_faults_marked(api, tabs):
    api.post("drafts/write", json={"value": DESIGN, "saved_ms": 1}).raise_for_status()
    page = tabs("drive")
    page.get_by_label("Simulated fault").select_option("dry-pen")
    page.get_by_text("Ready").wait_for()
    page.get_by_role("button", name="Start", exact=True).press("Enter")
    page.get_by_role("link", name=re.compile(r"Writing [1-9]")).wait_for()
    page.keyboard.press("Enter")  # The same button, which now pauses.
    page.get_by_text("Paused, with the pen up").wait_for()
    early = page.get_by_role("img", name="The sheet on the machine").evaluate(DARK_PIXELS)
    page.close()

    page = tabs("drive")
    page.get_by_role("combobox", name="Speed").select_option("fastest")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("link", name="Finished with faults").wait_for()
    page.locator(".fault-mark").first.wait_for()
    assert 0 < early < 0.8 * page.get_by_role("img", name="The sheet on the machine").evaluate(DARK_PIXELS)
    faults = api.get("drive/state").json()["report"]["faults"]
    rings = page.locator(".fault-mark circle").evaluate_all("all => all.map(one => one.cx.baseVal.value)")
    assert rings == pytest.approx([fault["x_mm"] for fault in faults], abs=1e-3)
    assert page.get_by_role("list", name="Faults").get_by_role("listitem").count() == len(faults)
    assert "pen is probably dry" in page.get_by_role("region", name="Check").inner_text()
    assert page.get_by_text("Thank you for the <b>parcel").is_visible()


def test_requests_choose_only_from_lists_and_bad_files_get_a_sentence(api, tmp_path):
    (profile := tmp_path / "mine.toml").write_text('format = 1\nextends = "grbl"\n')
    for wrong in (
        {"machine": str(profile)},
        {"port": str(tmp_path / "link")},
        {"port": "loop://"},
        {"rig": str(profile)},
    ):
        reply = api.post("drive/jog", json={"choice": {"machine": "grbl"} | wrong, "action": "lift"})
        assert (reply.status_code, "not on the list" in reply.text) == (422, True)
    assert "not on the list" in api.post("drive/load", json={"design": DESIGN, "machine": str(profile)}).text

    penbot.save(penbot.write("Hi", machine="grbl-servo", seed=1), tmp_path / "hi.penbot")
    assert api.post("drive/open", content=(tmp_path / "hi.penbot").read_bytes(), headers=BYTES).json() == "grbl-servo"
    for route, called in ("open", "That file"), ("photo", "The photo"):
        reply = api.post(f"drive/{route}", content=b"neither", headers=BYTES)
        assert (reply.status_code, reply.json()["detail"].startswith(called)) == (422, True)
    assert api.get("drive/state").json()["job"]["title"] == "Hi"

    unwritable = DESIGN | {"boxes": [DESIGN["boxes"][0] | {"text": "\U0001f600"}]}
    assert api.post("drive/load", json={"design": unwritable, "machine": "grbl"}).status_code == 422
    assert api.get("drive/state").json()["job"] is None


def test_a_job_file_cannot_name_its_hand_by_a_path(api, tmp_path):
    job, own = penbot.write("Hi", seed=1), penbot.make_own_hand("Mine")
    penbot.save(replace(job, hand=replace(job.hand, name=str(own.path), files=())), tmp_path / "hi.penbot")
    reply = api.post("drive/open", content=(tmp_path / "hi.penbot").read_bytes(), headers=BYTES)
    assert (reply.status_code, "does not hold" in reply.text) == (422, True)


def test_ink_that_was_not_on_show_is_told_apart(api):
    def load(**settings):
        asked = {"design": DESIGN | {"hand": own.key} | settings, "machine": "grbl", "keep": True}
        return api.post("drive/load", json=asked).json()

    own = penbot.make_own_hand("Mine")
    first = load()
    assert load() == first | {"changed": False}
    penbot.construct(own.path, "a").clear().add_stroke([(0, 0), (1, 1)]).save()
    assert load()["changed"]
    assert load(seed=2)["changed"]  # As from another tab.
    assert load()["changed"]


def test_simulated_ink_has_the_pen_of_the_plan():
    box = {"x_mm": 5, "width_mm": 50, "height_mm": 15, "text": "it"}
    boxes = penbot.Box(y_mm=5, **box), penbot.Box(y_mm=25, pen="red", **box)
    (page,) = penbot.compose(penbot.Template(paper="a6", boxes=boxes), seed=1).pages
    paper = page.sample().trace
    drifted = paper.from_strokes([stroke + 1 for stroke in paper.strokes()[1:]])
    assert (pens_of(drifted, page).tolist(), set(page.pen)) == (page.pen[1:].tolist(), {0, 1})


def test_a_stopped_list_does_not_go_on_in_place_of_framing_or_of_new_ink():
    own, table = penbot.make_own_hand("Mine"), penbot.parse_table(b"name\nAnn\nAda\n", "list.csv", ["name"])

    def cards():
        return penbot.merge(penbot.Template(text="{{name}}"), table, hand=own.path, seed=1)

    with penbot.Drive() as drive:
        drive.set_pace(None)
        drive.load(cards())
        drive.start(penbot.Hookup())
        assert "row 2" in drive.wait().question.text
        drive.stop()
        drive.wait()
        with pytest.raises(penbot.BadInput, match="begun before"):
            drive.start(penbot.Hookup(), frame=True)
        penbot.construct(own.path, "a").clear().add_stroke([(0, 0), (1, 1)]).save()
        drive.load(cards())
        with pytest.raises(penbot.BadInput, match="begun before"):
            drive.start(penbot.Hookup())
