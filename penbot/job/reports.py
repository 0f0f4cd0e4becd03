"""What a check found, with what it compared: all that a report file is made from.

The way from text to G-code imports this, so the check's own modules are imported only when they are needed.
"""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from penbot.ink.labelled import LabelledInk
from penbot.job.capture import Capture
from penbot.job.model import Job

if TYPE_CHECKING:
    from penbot.job.checking import Findings

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Checked:
    findings: "Findings"
    capture: Capture
    meant: Job | str

    @property
    def pages(self) -> Sequence[LabelledInk]:
        return self.capture.pages

    def json(self) -> bytes:
        findings = self.findings
        each = [list(pair) for pair in zip(findings.characters, findings.verdicts, strict=True)]
        return json.dumps({"format": FORMAT} | findings.to_json() | {"verdicts": each}).encode() + b"\n"

    def junit(self) -> bytes:
        from penbot.check.junit import Word, junit_xml

        words, first = [], 0
        for page, line, length in self._words():
            words.append(Word(page, line, range(first, first + length)))
            first += length
        return junit_xml(self.findings, words, self.findings.fault_pages)

    def pictures(self) -> Iterator[bytes]:
        """Faults keep their numbers in the whole report."""
        from penbot.check.picture import annotated_png

        findings = self.findings
        numbered = list(enumerate(zip(findings.fault_pages, findings.faults, strict=True), 1))
        for page, trace in enumerate(self.capture.traces, 1):
            report = findings.sheets[page - 1] if len(findings.sheets) > 1 or self.capture.photos else findings
            drawing = self.meant.pages[page - 1] if isinstance(self.meant, Job) else None
            faults = {number: fault for number, (on, fault) in numbered if on == page}
            title = f"Page {page} of {len(self.pages)}. " * (len(self.pages) > 1)
            yield annotated_png(report, faults, report.registration.trace_to_page(trace), drawing, title)

    def _words(self) -> Iterator[tuple[int, int, int]]:
        """The page and the line of each, and how many characters it has. A text has no pages."""
        if isinstance(self.meant, Job):
            for page, drawing in enumerate(self.meant.pages, 1):
                _, firsts, lengths = np.unique(drawing.lettering.word, return_index=True, return_counts=True)
                for line, length in zip(drawing.lettering.line[firsts].tolist(), lengths.tolist(), strict=True):
                    yield page, line + 1, length
            return
        characters, row = self.findings.characters, 0
        for number, text in enumerate(unicodedata.normalize("NFC", self.meant).splitlines(), 1):
            for word in text.split():
                first, at = row, 0
                while row < len(characters) and (found := word.find(characters[row], at)) >= 0:
                    row, at = row + 1, found + len(characters[row])
                if row > first:
                    yield 1, number, row - first
        if row < len(characters):  # The hand spells something otherwise than the text does.
            yield 1, number, len(characters) - row
