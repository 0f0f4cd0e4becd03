import csv
import gzip
from pathlib import Path

import numpy as np
import pytest

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.svg.artwork import Hatch
from penbot.svg.reading import parse_svg, read_svg

CASES = Path(__file__).parents[3] / "shared" / "svg" / "cases"
LINE = '<path d="M10 10H20"/>'
OTHER = '<path id="b" class="c" d="M10 50H90" {}/>'
SQUARE = '<rect x="10" y="10" width="20" height="20" {}/>'
ARROW = '<marker id="m" overflow="visible" {}><path d="M0 0H2"/></marker>'


def svg(body, root='width="100mm" height="100mm" viewBox="0 0 100 100"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:i="http://www.inkscape.org/namespaces/inkscape"'
    return f'<svg {spaces} {root} fill="none" stroke="black">{body}</svg>'.encode()


def read(body, **options):
    return parse_svg(svg(body), "a.svg", **options)


def measured(artwork):
    """The length of the ink, and its left, top, right and bottom."""
    curves = artwork.curves
    bounds = curves.bounds(curves.owner.max() + 1)
    return [bezier.lengths(curves.controls).sum(), *np.nanmin(bounds[:, :2], 0), *np.nanmax(bounds[:, 2:], 0)]


def layer(label, body=LINE):
    return f'<g i:groupmode="layer" i:label="{label}">{body}</g>'


@pytest.mark.skipif(not CASES.is_dir(), reason="The public SVG cases are not beside the project.")
def test_public_cases():
    rows = list(csv.reader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"))[1:]
    assert rows
    for name, *expected in rows:
        assert measured(read_svg(CASES / name)) == pytest.approx(list(map(float, expected)), abs=0.011), name


@pytest.mark.parametrize(
    "hidden",
    [
        OTHER.format('opacity="0"'),
        OTHER.format('stroke-width="0"'),
        OTHER.format('stroke="rgba(0,0,0,0)"'),
        OTHER.format('transform="scale(0)"'),
        OTHER.format('stroke="url(#gone)"'),
        OTHER.format('style="--p: none; stroke: var(--p, red)"'),
        OTHER.format('style="stroke:red"') + "<style>.c{stroke:none!important}</style>",
        OTHER.format("") + "<style>#b{display:none} path.c{display:inline}</style>",
        OTHER.format("") + "<style>@media screen{path ~ path{display:none}} @media print{*{display:none}}</style>",
        OTHER.format('clip-path="url(#e)"') + '<clipPath id="e"/>',
        "<switch>" + OTHER.format('systemLanguage="xx"') + "<g/>" + OTHER.format("") + "</switch>",
        "<symbol>" + OTHER.format("") + "</symbol>",
        layer("% notes", OTHER.format("")),
        '<rect width="100%" height="100%" fill="navy" stroke="none"/>',
        SQUARE.format('fill="white" stroke="none"'),
    ],
)
def test_what_leaves_no_ink(hidden):
    assert measured(read(LINE + hidden)) == pytest.approx([10, 10, 10, 20, 10])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<g visibility="hidden"><path visibility="visible" d="M10 10H20"/></g>', [10, 10, 10, 20, 10]),
        ('<path d="M10 10H20" style="stroke:nonsense;transform:translate(5px,10%)"/>', [10, 15, 20, 25, 20]),
        (
            '<path d="M10 10H20" style="transform:rotate(.25turn);transform-box:fill-box;transform-origin:center"/>',
            [10, 15, 5, 15, 15],
        ),
        ('<path d="M10 10H20" style="--a:var(--a) var(--a);stroke:var(--a)"/>', [10, 10, 10, 20, 10]),
        ('<path d="M-50 10H150"/>', [100, 0, 10, 100, 10]),
        ('<path d="M10 10H40V50" fill="red" stroke="none"/>', [120, 10, 10, 40, 50]),
        ('<svg x="10" width="10" height="50"><path d="M-5 10H50"/></svg>', [10, 10, 10, 20, 10]),
        ('<path d="M10 10H50" pathLength="4" stroke-dasharray="1"/>', [20, 10, 10, 40, 10]),
        ('<path d="M5 5H25" transform="scale(2)" stroke-dasharray="5"/>', [20, 10, 10, 40, 10]),
        (
            ARROW.format('orient="auto-start-reverse"')
            + '<path d="M10 10V20" stroke-width="2" style="marker:url(#m)"/>',
            [18, 10, 6, 10, 24],
        ),
        (
            ARROW.format('orient="auto"') + '<path d="M10 10H20V20" marker-mid="url(#m)"/>',
            [22, 10, 10, 20 + 2**0.5, 20],
        ),
        (
            '<clipPath id="c" clipPathUnits="objectBoundingBox"><rect width=".5" height="1"/></clipPath>'
            + SQUARE.format('clip-path="url(#c)"'),
            [40, 10, 10, 20, 30],
        ),
        (
            f'<clipPath id="c">{SQUARE.format("")}</clipPath>'
            '<rect width="100" height="100" fill="red" stroke="none" clip-path="url(#c)"/>',
            [80, 10, 10, 30, 30],
        ),
        (
            '<mask id="k"><rect width="50" height="50" fill="white"/>' + SQUARE.format('fill="black"') + "</mask>"
            '<path d="M0 20H90" mask="url(#k)"/>',
            [30, 0, 20, 50, 20],
        ),
    ],
)
def test_where_the_ink_goes(body, expected):
    assert measured(read(body)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("root", "size_mm"),
    [
        ('width="2in" viewBox="0 0 100 50"', (50.8, 25.4)),
        ('width="100%" height="100%" viewBox="0 0 96 192"', (25.4, 50.8)),
        ("", (30.4, 30.4)),
    ],
)
def test_the_page(root, size_mm):
    artwork = parse_svg(svg('<path d="M0 0L96 96"/>', root), "a.svg")
    assert (artwork.width_mm, artwork.height_mm) == pytest.approx(size_mm)


def test_hatching_stays_off_what_covers_a_fill():
    hole = '<rect x="15" y="15" width="10" height="10" fill="white" stroke="none"/>'
    artwork = read(SQUARE.format('fill="red" stroke="none"') + hole, hatch=Hatch(1, 0))
    assert measured(artwork)[0] == pytest.approx(80 + 40 + 300)
    assert [pen.name for pen in artwork.pens] == ["red"]


def test_layers_become_pens():
    body = layer("1 ink") + layer("Red 0.5mm") + layer("1 more") + layer("!1 again")
    artwork = read(body)
    assert artwork.pen.tolist() == [0, 1, 0, 2]
    assert [(pen.number, pen.pause) for pen in artwork.pens] == [(1, False), (None, False), (1, True)]
    assert len(read(body, pens="colours").pens) == 1


def test_many_colours_share_few_pens():
    artwork = read("".join(f'<path stroke="hsl({hue},100%,50%)" d="M1 1H9"/>' for hue in range(0, 360, 6)))
    assert 4 <= len(artwork.pens) <= 12
    assert len(artwork.pen) == 60
    assert "nearest" in artwork.skipped[0]


def test_text_comes_in_lines_and_moves_with_the_artwork():
    spans = ' Dear\n <tspan>Zoë</tspan>,<tspan x="50" dy="2em">hello</tspan><tspan display="none">no</tspan>'
    runs = read(f'<text x="50" y="20" text-anchor="middle" style="font: 5px serif">{spans}</text>').placed(2, 1j).texts
    assert [(run.text, run.anchor, run.font_size) for run in runs] == [
        ("Dear Zoë,", 50 + 20j, 5),
        ("hello", 50 + 30j, 5),
    ]
    assert runs[0].side == "middle"
    assert runs[0].matrix @ [50, 20, 1] == pytest.approx([100, 41])


def test_what_cannot_be_drawn_is_named_and_never_loaded(tmp_path):
    other = tmp_path / "other.svg"
    other.write_bytes(svg(OTHER.format("")))
    artwork = read(f'{LINE}<image/><image/><use href="{other.as_uri()}#b"/>')
    assert measured(artwork)[0] == pytest.approx(10)
    assert "2 bitmap" in artwork.skipped[0]
    assert "other files" in artwork.skipped[1]


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(svg(LINE)),
        svg(LINE).decode().encode("utf-16"),
        b'\xef\xbb\xbf<!DOCTYPE svg [<!ENTITY d "M10 10H20">]>\r\n' + svg('<path d="&d;"/>'),
    ],
    ids=["gzip", "utf-16", "entities"],
)
def test_ways_to_save_one_drawing(content):
    assert measured(parse_svg(content, "a.svg")) == pytest.approx([10, 10, 10, 20, 10])


TENFOLD = "".join(f'<g id="a{level + 1}">' + f'<use href="#a{level}"/>' * 10 + "</g>" for level in range(12))
REFUSED = {
    "not well-formed": b"",
    "outermost": b"<html/>",
    "damaged": gzip.compress(svg(LINE))[:-20],
    "external": b'<!DOCTYPE svg [<!ENTITY a SYSTEM "other.txt">]>' + svg("&a;"),
    "nests markup": b'<!DOCTYPE svg [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>' + svg("&b;"),
    "expand too far": b'<!DOCTYPE svg [<!ENTITY a "' + b"x" * 10_000 + b'">]>' + svg("&a;" * 10_000),
    "levels of nesting": svg("<g>" * 5000 + "</g>" * 5000),
    "1,000,000 elements": svg('<path id="a0" d="M1 1H2"/>' + TENFOLD),
    "back to itself": svg('<g id="a"><use href="#a"/></g>'),
    "km from its page": svg('<path d="M0 0H1e30"/>'),
    "real width": svg(LINE, 'width="0" height="5"'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause):
    with pytest.raises(BadInput, match=cause):
        parse_svg(REFUSED[cause], "a.svg")
