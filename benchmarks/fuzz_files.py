"""Damages a sample of each kind of file, and uses it. All that may come of it is a result or a PenbotError.

    python -m benchmarks.fuzz_files [--seconds 10] [--seed 0] [--keep FOLDER] [NAME ...]

It needs POSIX, for its caps on memory and time. Machines are simulated, and the user's folders are left alone.
"""

import argparse
import gzip
import io
import os
import re
import signal
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import penbot
from benchmarks.file_kinds import KINDS, Kind

_CAP_BYTES, _CAP_S = 3_000_000_000, 15
_NUMBER, _WORD = re.compile(rb"-?\d*\.?\d+"), re.compile(rb'"[^"\n]*"|[A-Za-z_]+')
_NUMBERS = b"0 -1 0.0 1e-9 1e-320 0.000000001 99999 999999999 1e30 1e308 -1e308 1e999 nan inf 1.5 1,5 . -".split()
_NUMBERS += [b"9" * 30, b"9" * 400, b"9" * 5000, "²".encode(), "٣".encode(), b""]
_WORDS = [b"", b'""', b"[]", b"{}", b"true", b"null", b"\0", b"\xff", b'"\\u0000"', b'"\\ud800"', b"[" * 2000]
_WORDS += [b"a" * 5000, b'"' + b"a" * 5000 + b'"', "ß你".encode()]


def damaged(content: bytes, random: Random) -> bytes:
    """A checksum would stop nearly all damage to a packed file, so most is done to what it holds."""
    if content.startswith(b"\x1f\x8b") and random.random() < 0.5:
        return gzip.compress(damaged(gzip.decompress(content), random), mtime=0)
    if content.startswith(b"PK\x03\x04") and random.random() < 0.7:
        return _damaged_member(content, random)
    if content.startswith(b"\x93NUMPY") and random.random() < 0.8:
        return _damaged_array(content, random)
    is_text = b"\0" not in content
    at, choice = random.randrange(len(content) + 1), random.random() if is_text else 1
    if choice < 0.7 and (spots := list((_NUMBER if choice < 0.5 else _WORD).finditer(content))):
        spot = random.choice(spots)
        new = random.choice(_NUMBERS if choice < 0.5 else [*_WORDS, *(one[0] for one in random.choices(spots, k=9))])
        return content[: spot.start()] + new + content[spot.end() :]
    if choice < 0.85 and (lines := content.splitlines(keepends=True)):
        line = lines.pop(random.randrange(len(lines)))
        lines.insert(random.randrange(len(lines) + 1), line * random.choice((0, 1, 2, 50)))
        return b"".join(lines)
    if not is_text and random.random() < 0.5:
        at = random.choice((at % 200, max(0, len(content) - at % 200)))  # Headers and directories lie at the ends.
    new = random.choice((random.randbytes(1), random.randbytes(4), b"\xff\xff\xff\x7f", b"\0", b"\x0c", b"\x0e"))
    return content[:at] + new + content[at + len(new) :] if random.random() < 0.85 else content[:at]


def _damaged_member(content: bytes, random: Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        names = old.namelist()
        chosen = random.choices(names, [8 if re.search(r"\.json|sheet1|styles", name) else 1 for name in names])[0]
        for name in names:
            if name != chosen or random.random() < 0.95:
                new.writestr(
                    zipfile.ZipInfo(name), damaged(old.read(name), random) if name == chosen else old.read(name)
                )
    return file.getvalue()


def _damaged_array(content: bytes, random: Random) -> bytes:
    array = np.load(io.BytesIO(content))
    if array.dtype.kind == "U" and not array.ndim:
        array = np.array(damaged(str(array).encode(), random).decode(errors="replace"))
    else:
        with np.errstate(all="ignore"):
            extreme = np.full(array.shape, random.choice((np.nan, np.inf, 0, -1, 1e9))).astype(array.dtype)
        rows = np.atleast_1d(array)
        array = random.choice((rows[:0], rows[1:], rows[..., 1:], rows.ravel(), rows[None], extreme, extreme))
        array = array.astype(random.choice((array.dtype, array.dtype, array.dtype, "U3")))
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


class _TooSlow(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _TooSlow(f"over {_CAP_S} s of CPU")


def _fuzz(kind: Kind, folder: Path, seed: int, seconds: float, keep: Path | None) -> Counter[str]:
    path, sound, tally, seen = folder / kind.name, kind.content(), Counter[str](), set()
    path.write_bytes(sound)
    kind.use(path)
    random, end_s = Random(seed), time.process_time() + seconds
    while time.process_time() < end_s:
        path.write_bytes(content := damaged(sound, random))
        signal.setitimer(signal.ITIMER_PROF, _CAP_S)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                kind.use(path)
            tally["used"] += 1
        except penbot.PenbotError:
            tally["refused"] += 1
        except (Exception, _TooSlow) as error:
            tally["faults"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if Path(penbot.__file__).parent in Path(frame.filename).parents][-1]
            if (place := f"{last.filename}:{last.lineno}") not in seen:
                seen.add(place)
                at = next(
                    (at for at, (old, new) in enumerate(zip(sound, content, strict=False)) if old != new), len(content)
                )
                print(f"  {place} {error!r:.100} near {content[max(0, at - 25) : at + 25]!r}", flush=True)
                if keep:
                    (keep / f"{len(seen)}-{kind.name}").write_bytes(content)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return tally


def main() -> int:
    import resource

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the samples whose names hold one of these")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU for each sample")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the files that show a fault")
    arguments, total = parser.parse_args(), Counter[str]()
    resource.setrlimit(resource.RLIMIT_AS, (_CAP_BYTES, _CAP_BYTES))
    signal.signal(signal.SIGPROF, _give_up)
    for kind in KINDS:
        if any(name in kind.name for name in arguments.names or [""]):
            with TemporaryDirectory() as folder:
                os.environ.update(dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), folder))
                total += (tally := _fuzz(kind, Path(folder), arguments.seed, arguments.seconds, arguments.keep))
            print(kind.name, dict(tally), flush=True)
    print("In all:", dict(total))
    return int(total["faults"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
