"""The tentative segmentation of a page."""

import tracemalloc

from penbot.grammar.writer import find_writer
from penbot.read.segment import segment
from penbot.read.specimens import cut_out, pieces_of, write_pages


def test_a_pages_glyphs_are_in_memory_only_once():
    [page] = write_pages("\n".join(["the harbour"] * 20), find_writer(seed=1))
    trace, templates = pieces_of(page)[0], cut_out([page]).glyphs
    tracemalloc.start()
    found = segment(trace, 2.5, 0.5, templates)
    kept_bytes, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.line.max() == 19
    assert peak_bytes < 1.7 * kept_bytes
