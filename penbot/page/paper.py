"""Sheets, cards and envelopes by name or by size."""

import re

from penbot.errors import BadInput
from penbot.page.units import parse_size_mm

# Sheets stand upright; envelopes and cards lie as they are addressed.
PAPERS_MM = {
    "a3": (297.0, 420.0),
    "a4": (210.0, 297.0),
    "a5": (148.0, 210.0),
    "a6": (105.0, 148.0),
    "a7": (74.0, 105.0),
    "b5": (176.0, 250.0),
    "letter": (215.9, 279.4),
    "half-letter": (139.7, 215.9),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
    "postcard": (148.0, 105.0),
    "index-card": (127.0, 76.2),
    "business-card": (85.0, 55.0),
    "dl": (220.0, 110.0),
    "c4": (324.0, 229.0),
    "c5": (229.0, 162.0),
    "c6": (162.0, 114.0),
    "envelope-10": (241.3, 104.8),
    "envelope-a2": (146.1, 111.1),
    "envelope-a7": (184.2, 133.4),
    "monarch": (190.5, 98.4),
}
_LEAST_MM, _MOST_MM = 5, 5000


def list_papers() -> dict[str, tuple[float, float]]:
    """Each name, with its width and height in millimetres."""
    return dict(PAPERS_MM)


def paper_size_mm(paper: str) -> tuple[float, float]:
    size_mm = PAPERS_MM.get(re.sub(r"[\s_]+", "-", paper.strip().lower())) or parse_size_mm(paper)
    if size_mm is None:
        raise BadInput(f"There is no paper {paper!r}. Give a size such as 220x110mm, or one of {', '.join(PAPERS_MM)}.")
    if not all(_LEAST_MM <= side_mm <= _MOST_MM for side_mm in size_mm):
        raise BadInput(f"The paper is {paper}, but each side must lie between {_LEAST_MM} and {_MOST_MM} mm.")
    return size_mm
