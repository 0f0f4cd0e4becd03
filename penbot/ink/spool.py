"""Sequences whose memory does not grow with their length, so that a hundred pages take no more than ten."""

import math
import mmap
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, Generic, NamedTuple, TypeVar, overload

from penbot.errors import BadInput

Item = TypeVar("Item")
HELD_BYTES = 4_000_000  # A letter of a page or two never touches the disk.
MOST_FILES = 64  # macOS lets a process open 256. A program that keeps more long jobs than this has them in memory.
_open_files: set[IO[bytes]] = set()


class _Extent(NamedTuple):
    start: int
    end: int


class _Paged(Sequence[Item], Generic[Item]):
    """Each item is fetched when it is asked for. A slice fetches nothing."""

    def _fetch(self, index: int) -> Item:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        chosen = range(len(self))[index]
        return OnDemand(self._fetch, chosen) if isinstance(chosen, range) else self._fetch(chosen)

    def __iter__(self) -> Iterator[Item]:
        return map(self._fetch, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)  # Another process can't reach this one's file.


class OnDemand(_Paged[Item]):
    """`make(source)` for each source, made afresh at every use."""

    def __init__(self, make: Callable[[Any], Item], sources: Sequence[Any]) -> None:
        self._make, self._sources = make, sources

    def __len__(self) -> int:
        return len(self._sources)

    def _fetch(self, index: int) -> Item:
        return self._make(self._sources[index])


class Spool(_Paged[Item]):
    """The first few megabytes stay in memory, and the rest go to a temporary file. Items must not be changed.

    The file has no name and goes with the process, however that ends. So only what was pickled here is unpickled.
    If the file fails, a `vital` spool holds the rest in memory, and any other raises NoRoom.
    """

    def __init__(self, size_bytes: Callable[[Item], int], items: Iterable[Item] = (), *, vital: bool = False) -> None:
        self._size_bytes, self._vital = size_bytes, vital
        self._room_bytes: float = HELD_BYTES
        self._entries: list[Item | _Extent] = []
        self._file: IO[bytes] | None = None
        self._latest: tuple[int, Item] | None = None
        self.extend(items)

    def __len__(self) -> int:
        return len(self._entries)

    def since(self, first: int) -> Sequence[Item]:
        """The items from this one on: a tuple, if none is on the disk."""
        return tuple(self[first:]) if self._file is None else self[first:]

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        if self._room_bytes > 0 or (self._file is None and len(_open_files) >= MOST_FILES):
            self._room_bytes -= self._size_bytes(item)
            self._entries.append(item)
            return
        try:
            self._entries.append(self._stored(item))
        except OSError as error:
            if not self._vital:
                raise NoRoom(
                    f"Can't keep this long job in the temporary folder: {error.strerror}. "
                    "Make room there, or name another in the environment variable TMPDIR."
                ) from error
            self._room_bytes = math.inf
            self._entries.append(item)

    def _stored(self, item: Item) -> _Extent:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="penbot-")  # noqa: SIM115
            _open_files.add(self._file)
            weakref.finalize(self, _discard, self._file)
        start = self._file.tell()
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        return _Extent(start, self._file.tell())

    def _fetch(self, index: int) -> Item:
        if not isinstance(entry := self._entries[index], _Extent):
            return entry
        assert self._file
        if (latest := self._latest) is None or latest[0] != index:
            # Mapped, because threads and forked processes all share the file's one position.
            skip = entry.start % mmap.ALLOCATIONGRANULARITY
            offset = entry.start - skip
            with mmap.mmap(self._file.fileno(), entry.end - offset, access=mmap.ACCESS_READ, offset=offset) as view:
                view.seek(skip)
                latest = self._latest = index, pickle.load(view)
        return latest[1]


class NoRoom(BadInput):
    """The temporary folder failed, which is no fault of the job."""


def _discard(file: IO[bytes]) -> None:
    _open_files.discard(file)
    with suppress(OSError):  # On a full disk, closing tries the failed write again.
        file.close()


def spooled(items: Iterable[Item], size_bytes: Callable[[Item], int]) -> Sequence[Item]:
    """A tuple, if they are small."""
    return Spool(size_bytes, items).since(0)


def batched(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Runs whose sizes add up to less than the limit, or that are one item."""
    batch: list[Item] = []
    total = 0
    for item in items:
        own = size(item)
        if batch and total + own >= limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += own
    if batch:
        yield batch
