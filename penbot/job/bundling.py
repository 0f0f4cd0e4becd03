"""A job or a merge as one file in memory, for handing over."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from penbot.job.merge.files import suffixes_of
from penbot.job.merge.model import Merge
from penbot.job.model import Job
from penbot.job.outputs import contents_of


class Bundle(NamedTuple):
    suffix: str  # The format's, or .zip.
    content: bytes


def bundle(source: Job | Merge, format: str) -> Bundle:
    """What would be several files, as pages, pens and a merge's pieces may, is a ZIP archive of them."""
    suffix = suffixes_of([format])[0]
    if isinstance(source, Job):
        files = contents_of(source, [Path(f"sheet{suffix}")])
        if len(files) == 1:
            return Bundle(suffix, *files.values())
    else:
        with tempfile.TemporaryDirectory() as folder:
            saved = source.save(folder, [suffix])
            files = {path: path.read_bytes() for path in (*saved.files, saved.proof)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path.name, content)
    return Bundle(".zip", packed.getvalue())
