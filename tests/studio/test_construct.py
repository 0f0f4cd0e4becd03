import penbot


def on_board(page, x, y):
    script = (
        "(board, [x, y]) => { const p = new DOMPoint(x, -y).matrixTransform(board.getScreenCTM()); return [p.x, p.y] }"
    )
    return page.locator(".rules .board").evaluate(script, [x, y])


def drag(page, start, end):
    page.mouse.move(*on_board(page, *start))
    page.mouse.down()
    page.mouse.move(*on_board(page, *end), steps=2)
    page.mouse.up()


def test_a_character_is_drawn_grouped_kept_and_saved(tabs):
    page = tabs("rules")
    view = page.locator(".rules")
    view.get_by_role("img", name="Variation 12").wait_for()
    view.get_by_role("textbox", name="Character").fill("士")
    page.keyboard.press("Enter")
    view.get_by_role("button", name="Start blank").click()
    view.get_by_text("Draw a line to see").wait_for()
    for start, end in ((1.5, 3.2), (4.5, 3.2)), ((3, 5.2), (3, 1)), ((0.5, 1), (5.5, 1)):
        drag(page, start, end)
    view.get_by_text("Stroke 3 is longer than stroke 1.").wait_for()

    view.get_by_role("tab", name="Move").click()
    drag(page, (5.5, 1), (3.5, 1))
    view.get_by_text("Stroke 3 is longer than stroke 1.").wait_for(state="detached")
    drag(page, (0.5, 1), (2, 1))
    view.get_by_text("Stroke 1 is longer than stroke 3.").wait_for()
    view.get_by_role("button", name="Group into a part").click()
    page.get_by_label("Name of the part").fill("plinth")
    page.keyboard.press("Enter")
    view.get_by_role("checkbox", name="Select plinth").wait_for()
    page.keyboard.press("Control+z")
    view.get_by_role("checkbox", name="Select Stroke 3").wait_for()
    page.keyboard.press("Control+y")
    view.get_by_role("checkbox", name="Select plinth").wait_for()
    page.close()

    view = tabs("rules").locator(".rules")
    view.get_by_role("button", name="Save in hand").click()
    view.get_by_role("button", name="Write with it").wait_for()
    (hand,) = penbot.own_hands()
    assert "rule plinth\n  stroke 2,1 3.5,1\n" in hand.path.read_text("utf-8")


def test_bad_requests_get_a_sentence(api):
    for asked in [
        {"hand": "print"},
        {"hand": "own-1/../own.hand"},
        {"unsaved": "extends other.hand"},
        {"unsaved": "rule a\n part a"},
        {"symbol": ""},
        {"symbol": "two words"},
        {"action": "start_from", "given": {"hand": "other.hand"}},
        {"action": "move_point", "given": {"child": 9, "knot": 0, "to": [0, 0]}},
        {"action": "move_point", "given": {"child": "x"}},
        {"action": "add_stroke", "given": {"points": []}},
        {"action": "add_stroke", "given": {"points": [["nan", 0]]}},
        {"action": "add_stroke", "given": {"points": [[1e308, 0]]}},
        {"action": "place_part", "given": {"child": 0, "scale": [0, 1]}},
        {"action": "group", "given": {"children": [0], "name": "<b>\nextends x"}},
        {"action": "save"},
    ]:
        reply = api.post("rules/edit", json={"symbol": "a", "action": "clear"} | asked)
        assert (reply.status_code, reply.json()["detail"][-1]) == (422, "."), asked
    assert api.post("rules/start-from", json={"symbol": "a", "source": "other.hand"}).status_code == 422
    assert api.post("rules/edit", json={"symbol": "a", "action": "clear"}).json()["children"] == []
