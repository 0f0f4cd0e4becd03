import penbot

DROP = """async (input) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(input.files[0]);
    document.querySelector(".drive .desk").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_dropped_photo_has_its_missing_word_marked(tabs, tmp_path):
    card = {"page": penbot.PageSetup("100x60mm", size_mm=3), "hand": "print", "seed": 1}
    job, part = penbot.write("Thank you, Ann", **card), penbot.write("Thank you,", **card)
    penbot.save(job, tmp_path / "card.penbot")
    penbot.save(penbot.photograph(penbot.send(part, "sim").capture, megapixels=1.2), tmp_path / "card.jpg")

    page = tabs("drive")
    page.get_by_text("Ready").wait_for()
    page.evaluate("document.body.append(Object.assign(document.createElement('input'), {type: 'file', id: 'held'}))")
    for name, shown in ("card.penbot", "Thank you, Ann"), ("card.jpg", "From your photo"):
        page.locator("#held").set_input_files(tmp_path / name)
        page.locator("#held").evaluate(DROP)
        page.get_by_text(shown).wait_for()
    faults = page.get_by_role("list", name="Faults").get_by_role("listitem").all_inner_texts()
    assert len(faults) == page.locator(".fault-mark").count() == 3
    assert all("“Ann”" in fault and "Missing" in fault for fault in faults)
