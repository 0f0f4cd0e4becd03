"""What holds for every kind of file that users bring. benchmarks/fuzz_files.py is the long run."""

from contextlib import suppress
from random import Random

import pytest

import penbot
from benchmarks.file_kinds import KINDS
from benchmarks.fuzz_files import damaged

# The other readers' models are in the same container, and take long to unpack.
QUICK = [kind for kind in KINDS if kind.name not in ("template.npz", "line.npz", "fuzzy.npz")]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", QUICK, ids=lambda kind: kind.name)
def test_a_damaged_file_opens_or_is_refused(tmp_path, kind):
    path, sound, random = tmp_path / kind.name, kind.content(), Random(1)
    path.write_bytes(sound)
    kind.open(path)
    for _ in range(6):
        path.write_bytes(damaged(sound, random))
        with suppress(penbot.BadInput):
            kind.open(path)
    if kind.sealed:
        for share in 0, 0.3, 0.5, 0.7:  # Past that, a small PNG has all its pixels.
            cut = sound[: int(share * len(sound))]
            for content in cut, cut[: cut.rfind(b"\n") + 1]:
                path.write_bytes(content)
                with pytest.raises(penbot.BadInput):
                    kind.open(path)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_folder_or_a_missing_file_is_refused_by_name(tmp_path, kind):
    path = tmp_path / kind.name
    for _ in range(2):
        with pytest.raises(penbot.BadInput, match=kind.name):
            kind.open(path)
        path.mkdir(exist_ok=True)
