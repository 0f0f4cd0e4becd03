"""Texts as people save them, and what a program that drives penbot is told of a failure."""

import io
import json
from pathlib import Path

import pytest

import penbot

TEXT = "Zoë’s\ncafé\n"


def words_written(run, *arguments):
    assert run("write", *arguments, "-o", "out.jsonl").status == 0
    return [json.loads(line)["label"] for line in Path("out.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_text_from_windows_is_written_as_it_reads(run, monkeypatch, encoding):
    Path("a.txt").write_bytes(content := f"\ufeff{TEXT}\x1a".replace("\n", "\r\n").encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert words_written(run, "-f", "a.txt") == words_written(run, "-f", "-") == TEXT.split()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "Dear\nZoë,".encode("cp1252"), "not UTF-8 text (in line 2)"),
        ("a.txt", "Dear Ann".encode("utf-16-le"), "Save it as UTF-8"),
        ("a.txt", "你好".encode()[:-1], "cut short"),
        ("a.txt", TEXT.encode("utf-16")[:-1], "cut short"),
        ("a.txt", rb"{\rtf1\ansi Dear Ann}", "Make Plain Text"),
        ("a.DOCX", b"PK\x03\x04", ".txt"),
        ("a.svg", b"<svg/>", "penbot plot"),
    ],
)
def test_what_is_no_plain_text_is_refused_with_its_cause(run, name, content, cause):
    Path(name).write_bytes(content)
    done = run("write", "-f", name)
    assert done.status == 2
    assert cause in done.err


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["write", "-f", "lost.txt"], 2),
        (["write", "--sead", "1"], 2),
        (["write", "i", "--port", "sim", "--rig", "cut.toml"], 3),
    ],
)
def test_json_gives_one_object_with_the_error(run, arguments, status):
    Path("cut.toml").write_text("format = 1\n[disconnection]\nafter_ink_mm = 1\n")
    done = run(*arguments, "--json")
    told = json.loads(done.out)
    assert done.status == told["exit_status"] == status
    assert f"penbot: {told['error']}" in done.err


def test_json_as_the_text_is_no_option(run):
    assert run("write", "--hand", "nobody", "--", "--json").out == ""


def test_a_misspelt_symbol_is_noted(run):
    Path("own.hand").write_text("penbot hand 1\nextends print\nrule :flower:\n  stroke 0,0 1,1\n")
    said = run("write", ":flowr: :flower: a::b::c 1:db8:2 \\:x:", "--hand", "own.hand").out
    assert said.count("Note:") == 1
    assert "no symbol :flowr:, so it is spelt out. Did you mean :flower:?" in said
    (note,) = penbot.compose(penbot.Template(text=":tulip: {{a}}"), {"a": ":b:"}).skipped
    assert ":tulip:" in note
