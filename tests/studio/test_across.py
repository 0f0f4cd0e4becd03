import json

import pytest

import penbot
from penbot.studio.sentences import for_the_page


def test_a_tab_takes_in_what_was_done_elsewhere(api, tabs):
    from playwright.sync_api import expect

    page = tabs("write")
    text = page.get_by_label("Text", exact=True)
    text.wait_for()
    with page.expect_response("**/drafts/write") as saved:
        text.fill("From this tab")
    draft = saved.value.request.post_data_json
    draft["value"]["boxes"][0]["text"] = "From the tablet"
    api.post("drafts/write", json=draft | {"saved_ms": draft["saved_ms"] + 1}).raise_for_status()
    penbot.make_own_hand("Taught there")
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.get_by_role("button", name="Write “tablet” again").wait_for()
    page.get_by_role("radio", name="Taught there").wait_for(state="attached")

    page.get_by_role("button", name="Download", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Close").press("Control+z")
    page.keyboard.press("Escape")
    assert text.input_value() == "From the tablet"
    text.press("Control+z")
    expect(text).to_have_value("From this tab")


def test_no_draft_locks_its_view(api):
    def save(content):
        return api.post("drafts/write", content=content, headers={"Content-Type": "application/json"}).status_code

    assert save('{"value": NaN}') == 422
    for content in '{"value": "\\ud800"}', '{"a":' * 400 + "1" + "}" * 400:
        assert (save(content), api.get("drafts/write").json()) == (200, json.loads(content))


@pytest.mark.parametrize(
    "refused",
    [
        lambda: penbot.write("W", page=penbot.PageSetup("a6", size_mm=200)),
        lambda: penbot.write("W", page=penbot.PageSetup("900x900", align="right")).require_motion(),
        lambda: penbot.bundle(penbot.write("W"), "hpgl"),
        lambda: penbot.parse_table(b"name\nAnn\n", "list.csv", sheet="Two"),
        lambda: penbot.Drive().discard(7),
    ],
)
def test_refusals_name_no_option(refused):
    with pytest.raises(penbot.BadInput, match=" --") as error:
        refused()
    told = for_the_page(str(error.value))
    assert ("--" in told, told[:20], told[-1]) == (False, str(error.value)[:20], ".")
