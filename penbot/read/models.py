"""Model files: an `.npz` of plain arrays, one of which holds a header as JSON. Loading one runs nothing."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.files import DATA
from penbot.read.archives import read_arrays
from penbot.read.reader import ImageReader, Model, Reader, method_named

FORMAT = 1
SHIPPED = DATA / "models"
CONTEXT = "words"  # The one shipped model that is no reader's: it holds how letters lie in words.
MAX_MODEL_BYTES = 500_000_000  # Packed or unpacked.
_HEADER = "penbot"


def format_model(model: Model) -> bytes:
    header = {"format": FORMAT, "reader": model.kind, "alphabet": model.alphabet, "settings": dict(model.settings)}
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **model.arrays, **{_HEADER: np.array(json.dumps(header))})
    return file.getvalue()


def load_model(path: Path) -> Model:
    arrays = read_arrays(path, MAX_MODEL_BYTES, _damaged(path))
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise _damaged(path)
    try:
        header = json.loads(str(arrays.pop(_HEADER)))
        if header["format"] != FORMAT:
            raise BadInput(f"{path} is a model of format {header['format']}, and this penbot reads {FORMAT}.")
        return Model(str(header["reader"]), tuple(map(str, header["alphabet"])), dict(header["settings"]), arrays)
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path) from error


def load_reader(path: Path, kind: str | None = None) -> Reader | ImageReader:
    model = load_model(path)
    if kind is not None and kind.lower() != model.kind:
        raise BadInput(f"{path} is a model for the {model.kind} reader, not for {kind}. Drop --reader.")
    try:
        with np.errstate(over="raise", invalid="raise"):
            return method_named(model.kind).load(model)
    except (ArithmeticError, IndexError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path) from error


def shipped_kinds() -> list[str]:
    """The readers that need no training."""
    return sorted({path.stem for path in SHIPPED.glob("*.npz")} - {CONTEXT})


@cache
def shipped_reader(kind: str) -> Reader | ImageReader:
    method_named(kind)
    if kind.lower() not in shipped_kinds():
        raise BadInput(f"No model ships for the {kind} reader. Make one with penbot train, and give it as --model.")
    return load_reader(SHIPPED / f"{kind.lower()}.npz")


def _damaged(path: Path) -> BadInput:
    return BadInput(f"{path} is damaged or is not a penbot model. Make it again with penbot train.")
