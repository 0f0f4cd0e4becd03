"""What every reader does, through the commands and the API."""

import importlib.util
import json
import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import penbot
from penbot.cli import main
from penbot.dataset.crowd import write_characters
from penbot.dataset.images import character_look, draw
from penbot.ink.trace import Trace
from penbot.read.drawn import drawn_character
from penbot.read.models import SHIPPED, format_model, load_model, shipped_kinds, shipped_reader
from penbot.read.reader import reads_images

KINDS = shipped_kinds()
pytestmark = pytest.mark.parametrize("kind", KINDS)
DIGITS = list("0123456789" * 20)


def strokes_of(batch):
    return [np.split(batch.points[a:b], np.flatnonzero(batch.opens[a:b])[1:]) for a, b in pairwise(batch.starts)]


def scores_of(kind, batch):
    if reads_images(kind):
        images = [drawn_character(Trace.from_strokes(strokes)) for strokes in strokes_of(batch)]
        return shipped_reader(kind).scores_of_images(images)
    return shipped_reader(kind).scores(batch)


def save_images(path, labels, seed=77):
    np.savez(path, images=draw(write_characters(labels, seed), character_look(40)), labels=labels)
    return path


def save(path, labels, seed=77):
    with path.open("w", encoding="utf-8") as file:
        for label, strokes in zip(labels, strokes_of(write_characters(labels, seed)), strict=True):
            rows = [np.column_stack([one.real, one.imag]).tolist() for one in strokes]
            print(json.dumps({"label": label, "strokes": rows}), file=file)
    return path


def share_right(found):
    return np.mean([one.text == one.label for one in found])


def need_trainer(kind):
    if kind == "neural" and not importlib.util.find_spec("torch") and os.environ.get("CI") != "true":
        pytest.skip("needs PyTorch")


def test_a_file_of_characters_gives_one_a_line(kind, tmp_path, capsys):
    assert main(["read", str(save(tmp_path / "a.jsonl", DIGITS)), "--reader", kind, "--alphabet", "digits"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert all(len(line) == 1 for line in lines)
    assert np.mean(np.array(lines) == DIGITS) > 0.95


def test_labels_are_not_looked_at(kind, tmp_path):
    path = save(tmp_path / "a.jsonl", DIGITS[:20])
    texts = [one.text for one in penbot.read_ink(path, reader=kind)]
    path.write_text(path.read_text().replace('"label": "', '"label": "x'))
    assert [one.text for one in penbot.read_ink(path, reader=kind)] == texts


def test_scores_ignore_size_place_and_company(kind):
    batch, alphabet = write_characters(DIGITS, 5), shipped_reader(kind).alphabet
    scores = scores_of(kind, batch)
    assert scores.shape == (len(DIGITS), len(alphabet))
    assert sum(map(str.isascii, alphabet)) == 94
    assert ((scores >= 0) & (scores <= 1)).all()
    for scale, shift in (1e-3, 0), (250.0, 9000 - 4000j):
        assert np.mean(scores_of(kind, batch.moved(batch.points * scale + shift)).argmax(1) == scores.argmax(1)) > 0.98
    assert np.allclose(scores_of(kind, write_characters(DIGITS[:1], 5))[0], scores[0], atol=0.02)


def test_alternatives_are_ranked_and_confidence_means_something(kind, tmp_path):
    found = penbot.read_ink(save(tmp_path / "a.jsonl", list("acegnrsuvy" * 40)), reader=kind, alphabet="lower")
    confidences = np.array([[confidence for _, confidence in one.alternatives] for one in found])
    right = np.array([one.text == one.label for one in found])
    assert (np.diff(confidences) <= 0).all()
    assert (confidences.sum(axis=1) <= 1.001).all()
    assert confidences[right, 0].mean() > confidences[~right, 0].mean() + 0.1


def test_penbots_own_words_are_read(kind, tmp_path):
    text = "thank you for the lovely flowers and your kind letter from last week"
    # The readers of images are made for print: they have no dictionary to settle joined letters.
    for hand in ["print"] if reads_images(kind) else ["print", "cursive"]:
        (path,) = penbot.save(penbot.write(text, hand=hand, seed=4), tmp_path / f"{hand}.jsonl")
        assert share_right(penbot.read_ink(path, reader=kind)) > 0.75, hand


def test_degenerate_ink_gets_its_line(kind, tmp_path):
    inks = [
        [],
        [[[3, 3]]],
        [[[1, 1], [1, 1]]],
        [[[0, 0], [1e9, 0]]],
        [[[0, 0]], [[0, 1e-9]]],
        [[[k, k % 2]] for k in range(300)],
    ]
    (path := tmp_path / "odd.jsonl").write_text("\n".join(json.dumps({"strokes": ink}) for ink in inks))
    for unit in "character", "text":
        found = penbot.read_ink(path, reader=kind, unit=unit)
        assert [bool(one.text) for one in found] == [False, *[True] * 5]
        assert all(0 <= confidence <= 1 for one in found for _, confidence in one.alternatives)


def test_reading_imports_no_trainer(kind, tmp_path):
    code = "import sys, penbot; penbot.read_ink(sys.argv[1], reader=sys.argv[2]); sys.exit('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code, save(tmp_path / "a.jsonl", ["2"]), kind], check=False).returncode
        == 0
    )


def test_a_trained_model_reads_new_samples_of_any_script(kind, tmp_path):
    need_trainer(kind)
    labels, model = list("山水é7" * 25), tmp_path / "mine.model"
    path = save(tmp_path / "train.jsonl", labels)
    path.write_text(path.read_text() + '{"label": "word", "strokes": [[[0, 0], [1, 1]]]}\n')
    training = penbot.train_reader(kind, path, output=model)
    assert (training.samples, set(training.alphabet), len(training.skipped)) == (100, set(labels), 1)
    assert share_right(penbot.read_ink(save(tmp_path / "new.jsonl", labels, seed=3), model=model)) > 0.9
    with pytest.raises(penbot.BadInput, match="Drop --reader"):
        penbot.read_ink(path, model=model, reader=next(other for other in KINDS if other != kind))
    with pytest.raises(penbot.BadInput, match="overwritten"):
        penbot.train_reader(kind, path, output=path)


def test_images_are_read_and_learnt_from_or_else_refused(kind, tmp_path):
    path, model = save_images(tmp_path / "a.npz", DIGITS[:100]), tmp_path / "mine.model"
    if not reads_images(kind):
        with pytest.raises(penbot.BadInput, match="line or fuzzy"):
            penbot.read_ink(path, reader=kind)
        with pytest.raises(penbot.BadInput, match="line or fuzzy"):
            penbot.train_reader(kind, path, output=model)
        return
    assert share_right(penbot.read_ink(path, reader=kind, alphabet="digits")) > 0.9
    assert penbot.train_reader(kind, path, output=model).alphabet == tuple(DIGITS[:10])
    assert share_right(penbot.read_ink(path, model=model, unit="character")) > 0.9


def test_a_damaged_model_is_refused(kind, tmp_path):
    path, whole = save(tmp_path / "a.jsonl", ["2"]), (SHIPPED / f"{kind}.npz").read_bytes()
    model = load_model(SHIPPED / f"{kind}.npz")
    largest = max(model.arrays, key=lambda name: model.arrays[name].size)
    for content in (
        whole[: len(whole) // 2],
        b"not a model",
        format_model(replace(model, arrays={})),
        format_model(replace(model, alphabet=("a",))),
        format_model(replace(model, arrays={**model.arrays, largest: model.arrays[largest][:3]})),
    ):
        (tmp_path / "bad.model").write_bytes(content)
        with pytest.raises(penbot.BadInput, match="damaged"):
            penbot.read_ink(path, model=tmp_path / "bad.model")
