"""What a reader of pen trajectories or of images is. Each is the module or package here that its kind names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from penbot.dataset.batch import Batch
from penbot.errors import BadInput
from penbot.kinds import Kinds

DEFAULT_FOR_INK, DEFAULT_FOR_IMAGES = "neural", "line"

InkImage = NDArray[np.uint8]  # (height, width) of any size, with bright ink on 0.


@dataclass(frozen=True, eq=False)
class Model:
    """All that a reader has learnt, as it is stored."""

    kind: str
    alphabet: tuple[str, ...]
    settings: Mapping[str, Any]  # Whatever JSON can hold.
    arrays: Mapping[str, NDArray[Any]]


class Reader(Protocol):
    @property
    def alphabet(self) -> Sequence[str]: ...

    def scores(self, batch: Batch) -> NDArray[np.float32]:
        """(samples, alphabet): how likely each sample is to be each character, from 0 to 1.

        It goes by shape alone, so the ink may have any size and place. Ink that is no character scores low on all.
        """


@runtime_checkable
class ImageReader(Protocol):
    @property
    def alphabet(self) -> Sequence[str]: ...

    def scores_of_images(self, images: Sequence[InkImage]) -> NDArray[np.float32]:
        """(images, alphabet): as `Reader.scores`, for images of one character each."""


@runtime_checkable
class Explaining(Protocol):
    def explain(self, image: InkImage, chosen: str, meant: str | None = None) -> str:
        """Why the image is more like `chosen` than like `meant`, in a sentence."""


class Method(Protocol):
    """The functions of every reader's module."""

    def train_shipped(self) -> Model:
        """From generated ink alone. Only a reader whose model ships with penbot needs it."""

    def load(self, model: Model) -> Reader | ImageReader:
        """Raises KeyError or ValueError if the arrays don't fit together."""


class TrajectoryMethod(Method, Protocol):
    def train(self, batch: Batch, seed: int) -> Model:
        """From single characters."""


class ImageMethod(Method, Protocol):
    def train_on_images(self, images: Sequence[InkImage], labels: Sequence[str], seed: int) -> Model:
        """From single characters."""


def _method_in(module: ModuleType, _kind: str) -> Method | None:
    trains = hasattr(module, "train") or hasattr(module, "train_on_images")
    return cast(Method, module) if trains and hasattr(module, "load") else None


_METHODS = Kinds("penbot.read.{}", _method_in)


def method_named(kind: str) -> Method:
    if method := _METHODS.find(kind.lower()):
        return method
    *others, last = _METHODS.names()
    raise BadInput(f"There is no reader {kind[:40]!r}. Choose {', '.join(others)} or {last}.")


def reads_images(kind: str) -> bool:
    return hasattr(method_named(kind), "train_on_images")
