import numpy as np
import pytest

import penbot

LETTERS = {
    "v": [[[-0.5, -1], [0, 0], [0.5, -1]]],
    "w": [[[-0.8, -1], [-0.4, 0], [0, -0.8], [0.4, 0], [0.8, -1]], [[-0.6, -1.4], [0.6, -1.4]]],
    "x": [[[-0.5, -1], [0.5, 0]], [[0.5, -1], [-0.5, 0]], [[-0.6, -0.5], [0.6, -0.5]]],
}
TO_SCREEN = """(pad, ink) => ink.map((stroke) => stroke.map(([x, y]) => {
    const at = new DOMPoint(x, y).matrixTransform(pad.getScreenCTM());
    return { x: at.x, y: at.y };
}))"""


def on_screen(page, box, ink):
    return page.get_by_role("application", name=box).locator("svg").evaluate(TO_SCREEN, ink)


def write(devices, strokes, pointer):
    for stroke in strokes:
        events = [("mousePressed", stroke[0]), *(("mouseMoved", at) for at in stroke), ("mouseReleased", stroke[-1])]
        for kind, at in events:
            devices.send("Input.dispatchMouseEvent", {"type": kind, "button": "left", "pointerType": pointer, **at})


def touch(devices, strokes):
    for first, *rest in strokes:
        for kind, points in ("touchStart", [first]), *(("touchMove", [at]) for at in rest), ("touchEnd", []):
            devices.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_three_letters_are_taught_and_written_with(tabs):
    page = tabs("teach")
    devices = page.context.new_cdp_session(page)
    page.get_by_role("button", name="v: 0 samples").click()
    touch(devices, on_screen(page, "Sample 1 of v", LETTERS["v"]))
    page.get_by_role("button", name="Next", exact=True).click()
    write(devices, on_screen(page, "Sample 1 of w", LETTERS["w"]), "mouse")
    write(devices, on_screen(page, "Sample 2 of w", LETTERS["v"]), "mouse")
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Next", exact=True).click()
    palm = on_screen(page, "Sample 3 of x", LETTERS["v"])
    write(devices, on_screen(page, "Sample 1 of x", LETTERS["x"]), "pen")
    touch(devices, palm)
    page.close()

    page = tabs("teach")
    page.get_by_text("3 of 26 small letters").wait_for()
    page.get_by_role("button", name="Write with this hand").click()
    page.get_by_role("radio", name="My hand", checked=True).wait_for(state="attached")
    (hand,) = penbot.own_hands()
    kept = penbot.own_samples(hand).samples
    assert list(kept) == list(LETTERS)
    for letter, (ink,) in kept.items():
        assert np.concatenate(ink) == pytest.approx(np.concatenate(LETTERS[letter]), abs=0.03)
    drawing = penbot.write("v w x", hand=hand.path, seed=1).pages[0]
    assert np.bincount(drawing.character[drawing.stroke_starts[:-1]]).tolist() == [1, 2, 3]


def test_the_readers_read_the_pad(api):
    found = api.post("teach/read", json={"ink": LETTERS["v"], "alphabet": "lower"}).json()
    assert {reader: one["text"] for reader, one in found.items()} == dict.fromkeys(
        ["neural", "template", "line", "fuzzy"], "v"
    )
    assert "“v”" in found["fuzzy"]["reasons"][0]


def test_files_come_and_go_and_mistakes_get_a_sentence(api):
    key = api.post("hands", json={"title": "<b>Mine"}).json()["key"]
    api.post(f"teach/samples/{key}", json={"x": [LETTERS["x"]]}).raise_for_status()
    as_file = {"Content-Type": "application/octet-stream"}
    copy = api.post("hands/import?title=Copy", content=api.get(f"hands/{key}/file").content, headers=as_file).json()
    assert "rule x taught-1" in api.get(f"hands/{copy['key']}/file").text
    assert api.post("teach/form", json={"paper": "letter", "characters": "ab"}).content.startswith(b"%PDF")

    path, trial = str(penbot.own_hands()[0].path), {"hand": key, "seed": 1, "taught": []}
    api.post(f"hands/{copy['key']}/remove").raise_for_status()
    for reply in (
        api.post("hands", json={"title": "Mine", "base": path}),
        api.post("hands", json={"title": " "}),
        api.get(f"teach/samples/{copy['key']}"),
        api.post("teach/trial", json=trial | {"hand": path, "text": "a"}),
        api.post("teach/trial", json=trial | {"text": "\u200b"}),
        api.post("teach/symbol", json={"name": "ab"}),
        api.post("teach/read", json={"ink": [[[1e300, 0]]]}),
        api.post("teach/photo", content=b"not a photo", headers=as_file),
    ):
        assert (reply.status_code, reply.json()["detail"][-1]) == (422, "."), reply.request.content
