"""The plain arrays of an `.npz` file. Reading one runs nothing."""

import io
import sys
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile

import numpy as np
from numpy.typing import NDArray

from penbot.errors import BadInput
from penbot.files import read_bytes

_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_HEADER_DAMAGE = (TokenError, SyntaxError, MemoryError, OverflowError, TypeError, ValueError)  # It is a Python literal.


def read_arrays(path: Path, limit_bytes: int, if_damaged: BadInput) -> dict[str, NDArray[Any]]:
    """The limit holds packed and unpacked."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(read_bytes(path, limit_bytes))) as archive:
            members = archive.zip.infolist() if archive.zip else []
            if sum(member.file_size for member in members) > limit_bytes:
                raise BadInput(f"{path} unpacks to more than the limit of {limit_bytes / 1e6:g} MB for such a file.")
            # NumPy writes no others, and zipfile would unpack them past the size that they state.
            if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
                raise if_damaged
            arrays = {name: np.asarray(archive[name]) for name in archive}
    except (*_ZIP_DAMAGE, *_HEADER_DAMAGE) as error:
        raise if_damaged from error
    if not all(_is_unicode(array) for array in arrays.values() if array.dtype.kind == "U"):
        raise if_damaged
    return arrays


def _is_unicode(text: NDArray[Any]) -> bool:
    """NumPy takes any 32 bits for a character."""
    points = np.frombuffer(text.tobytes(), f"{text.dtype.byteorder}u4")
    return not ((points > sys.maxunicode) | ((points >= 0xD800) & (points <= 0xDFFF))).any()
