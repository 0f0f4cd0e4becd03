"""Ink as W3C InkML: one trace group a sample."""

import re
from collections.abc import Sequence
from typing import cast, get_args
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats
from penbot.ink.labelled import LabelledInk, from_rows, to_rows
from penbot.ink.trace import Sight
from penbot.ink.xml_input import parse_xml

# Millimetres or seconds in one of each unit. Any other unit, such as a device's own, is left as it is.
_UNITS = {"m": 1000.0, "cm": 10.0, "himetric": 0.01, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6, "ms": 0.001}
_VALUE = re.compile(r"""\s*+([!'"]?)\s*+([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?])""")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
Notes = dict[str | None, str]
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def format_inkml(samples: Sequence[LabelledInk]) -> bytes:
    ink = Element("ink", xmlns="http://www.w3.org/2003/InkML")
    channels = [("X", "mm"), ("Y", "mm")]
    if samples and all(sample.trace.time_s is not None for sample in samples):
        channels.append(("T", "s"))
    trace_format = SubElement(ink, "traceFormat")
    for channel, units in channels:
        SubElement(trace_format, "channel", name=channel, type="decimal", units=units)
    for sample in samples:
        group = SubElement(ink, "traceGroup")
        notes = {"truth": NOT_XML.sub(" ", sample.label), "page": sample.page, "sees": sample.trace.sees}
        for kind, note in notes.items():
            if note is not None:
                SubElement(group, "annotation", type=kind).text = str(note)
        for stroke in to_rows(sample.trace):
            points = (" ".join(f"{value:.3f}" for value in point[: len(channels)]) for point in stroke)
            SubElement(group, "trace").text = ",".join(points)
    indent(ink)
    return tostring(ink, encoding="utf-8", xml_declaration=True) + b"\n"


def parse_inkml(content: bytes, name: str) -> list[LabelledInk]:
    """Traces outside any group make one more sample, under the label of the whole file."""
    ink = parse_xml(content, name, "InkML")
    if ink.tag.rpartition("}")[2] != "ink":
        raise BadInput(f"{name} is XML but has no <ink> at its root. Export it again as InkML.")
    try:
        channels = _channels(ink)
        return [_sample(notes, traces, channels) for notes, traces in _groups(ink)]
    except ValueError as error:
        raise BadInput(f"{name} is InkML that can't be read: {error}. Export it again.") from error


def _groups(ink: Element) -> list[tuple[Notes, list[Element]]]:
    """Each trace goes to the innermost labelled group that holds it or refers to the whole of it."""
    named = {name: trace for trace in ink.iterfind(".//{*}trace") if (name := trace.get(_XML_ID, trace.get("id")))}
    notes, owners = {ink: _notes(ink)}, {}
    waiting = [(child, ink) for child in reversed(ink)]
    referred: dict[Element, Element] = {}
    while waiting:
        element, owner = waiting.pop()
        match element.tag.rpartition("}")[2]:
            case "trace":
                owners[element] = owner
            case "traceView" if "truth" in notes[owner] and not {"from", "to"} & set(element.attrib):
                if (trace := named.get(element.get("traceDataRef", "").removeprefix("#"))) is not None:
                    referred[trace] = owner
            case "traceGroup":
                if owner is ink or "truth" in _notes(element):
                    notes[element], owner = ({} if owner is ink else notes[owner]) | _notes(element), element
                waiting += [(child, owner) for child in reversed(element)]
    traces: dict[Element, list[Element]] = {group: [] for group in [*list(notes)[1:], ink]}
    for trace, owner in (owners | referred).items():
        traces[owner].append(trace)
    # A group that is empty in the file is a blank sheet. One whose traces went to other groups is nothing.
    blank = {group for group in ink.iterfind("{*}traceGroup") if all("trace" not in child.tag for child in group)}
    return [(notes[group], own) for group, own in traces.items() if own or group in blank]


def _notes(group: Element) -> Notes:
    return {note.get("type"): (note.text or "").strip() for note in group.findall("{*}annotation")}


def _channels(ink: Element) -> dict[int, float]:
    """Where X, Y and perhaps T stand in a point, each with its scale to millimetres or seconds."""
    formats = {
        tuple((channel.get("name"), channel.get("units"), channel.get("orientation")) for channel in channels)
        for trace_format in ink.iterfind(".//{*}traceFormat")
        if (channels := trace_format.findall("{*}channel"))
    }
    if len(formats) > 1:
        raise ValueError("its traces have several formats")
    found = {
        channel: (column, _UNITS.get(units or "", 1.0) * (-1 if orientation == "-ve" else 1))
        for column, (channel, units, orientation) in enumerate(next(iter(formats), ()))
    } or {"X": (0, 1.0), "Y": (1, 1.0)}
    if "X" not in found or "Y" not in found:
        raise ValueError("its trace format has no X or no Y channel")
    return dict(found[channel] for channel in "XYT" if channel in found)


def _sample(notes: Notes, traces: list[Element], channels: dict[int, float]) -> LabelledInk:
    sees, page = notes.get("sees", "ink"), notes.get("page", "")
    if sees not in get_args(Sight):
        raise ValueError(f"a capture can't see {sees[:20]!r}")
    strokes = [_points(trace.text or "", channels) for trace in traces if trace.get("type") != "penUp"]
    trace = from_rows(strokes, cast(Sight, sees))
    return LabelledInk(notes.get("truth", ""), trace, int(page) or None if page.isdecimal() else None)


def _points(text: str, channels: dict[int, float]) -> Floats:
    points = [_values(point) for point in text.split(",") if point.strip()]
    if any(len(point) <= max(channels) for point in points):
        raise ValueError("a point has fewer values than there are channels")
    return np.column_stack(
        [scale * np.array(_undo_differences([point[column] for point in points])) for column, scale in channels.items()]
    )


def _values(point: str) -> list[tuple[str, str]]:
    values, position, end = [], 0, len(point.rstrip())
    while position < end:
        if not (value := _VALUE.match(point, position)):
            raise ValueError(f"{point.strip()[:30]!r} is not a point")
        values.append((value[1], value[2]))
        position = value.end()
    return values


def _undo_differences(values: list[tuple[str, str]]) -> list[float]:
    """A prefix says what a channel holds from there on: ! values, ' their differences, " second differences."""
    decoded: list[float] = []
    order, number, position, step = "!", 0.0, 0.0, 0.0
    for prefix, text in values:
        order = prefix or order
        number = number if text == "*" else float(text)
        step = {"!": number - position, "'": number, '"': step + number}[order]
        position = number if order == "!" else position + step
        decoded.append(position)
    return decoded
