"""Ink files by suffix: JSON Lines and InkML, each perhaps gzipped."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import reading
from penbot.ink.inkml import format_inkml, parse_inkml
from penbot.ink.jsonl import format_jsonl, parse_jsonl_parts
from penbot.ink.labelled import LabelledInk
from penbot.ink.spool import spooled

MAX_INK_BYTES = 200_000_000  # Packed or unpacked.
_PART_BYTES = 1_000_000


def read_ink(path: Path) -> list[LabelledInk]:
    return list(each_sample(path))


def each_sample(path: Path) -> Iterator[LabelledInk]:
    """Of JSON Lines, only a few are in memory at once."""
    packed, suffix = _kind(path)
    parts = spooled(_parts(path, packed), len)
    if suffix == ".jsonl":
        return parse_jsonl_parts(parts, str(path))
    return iter(parse_inkml(b"".join(parts), str(path)))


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


def _parts(path: Path, packed: bool) -> Iterator[bytes]:
    """The content, in runs of whole lines."""
    with reading(path, MAX_INK_BYTES) as file:
        content, room_bytes = gzip.GzipFile(fileobj=file) if packed else file, MAX_INK_BYTES
        try:
            while part := content.read(_PART_BYTES) + content.readline(room_bytes):
                if (room_bytes := room_bytes - len(part)) < 0:
                    raise BadInput(f"{path} unpacks to more than the limit of {MAX_INK_BYTES / 1e6:g} MB. Split it up.")
                yield part
            if packed and not file.tell():
                raise EOFError  # An empty file would pass for gzip.
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise BadInput(f"{path} is not a whole gzip file. Copy or pack it again.") from error
