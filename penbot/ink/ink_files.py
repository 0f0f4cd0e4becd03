"""Ink files by suffix: JSON Lines and InkML, each perhaps gzipped."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import read_bytes
from penbot.ink.inkml import format_inkml, parse_inkml
from penbot.ink.jsonl import format_jsonl, parse_jsonl
from penbot.ink.labelled import LabelledInk

MAX_INK_BYTES = 200_000_000  # Packed or unpacked.


def read_ink(path: Path) -> list[LabelledInk]:
    packed, suffix = _kind(path)
    content = read_bytes(path, MAX_INK_BYTES)
    if packed:
        content = _unpack(content, path)
    return (parse_jsonl if suffix == ".jsonl" else parse_inkml)(content, str(path))


def format_ink(samples: Sequence[LabelledInk], path: Path) -> bytes:
    """What a file of that name holds."""
    packed, suffix = _kind(path)
    content = format_jsonl(samples) if suffix == ".jsonl" else format_inkml(samples)
    return gzip.compress(content, compresslevel=6, mtime=0) if packed else content


def _kind(path: Path) -> tuple[bool, str]:
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in (".jsonl", ".inkml"):
        raise BadInput(f"{path} is not named as an ink file. Give a .jsonl or .inkml file, which may be gzipped.")
    return name.endswith(".gz"), suffix


def _unpack(packed: bytes, path: Path) -> bytes:
    try:
        # An empty file would pass for gzip.
        content = gzip.GzipFile(fileobj=io.BytesIO(packed or b"\0")).read(MAX_INK_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not a whole gzip file. Copy or pack it again.") from error
    if len(content) > MAX_INK_BYTES:
        raise BadInput(f"{path} unpacks to more than the limit of {MAX_INK_BYTES / 1e6:g} MB. Split it up.")
    return content
