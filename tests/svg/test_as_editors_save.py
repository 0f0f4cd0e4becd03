"""What editors and style sheets do beyond plain shapes. The expected ink is what Chromium shows."""

import numpy as np
import pytest

import penbot
from tests.svg.test_document import measured, read, svg

ROUND = '<circle cx="50" cy="50" r="20" {}/>'


@pytest.mark.parametrize("kind", ["mask", "clip-path"])
def test_an_inside_stroke_lies_on_its_own_clip_and_is_whole(kind):
    tag, shape = {"mask": "mask", "clip-path": "clipPath"}[kind], ROUND.format('fill="white"')
    artwork = read(f'<{tag} id="m">{shape}</{tag}>' + ROUND.format(f'{kind}="url(#m)"'))
    assert len(artwork.curves) == 1
    assert measured(artwork) == pytest.approx([40 * np.pi, 30, 30, 70, 70], abs=0.02)


@pytest.mark.parametrize("region", ['maskUnits="userSpaceOnUse" x="20" width="30"', 'x="0.2" width="30%"'])
def test_a_mask_hides_all_beyond_its_rectangle(region):
    mask = f'<mask id="m" {region}><rect width="100" height="100" fill="white"/></mask>'
    ink = measured(read(f'{mask}<path d="M0 0L100 100" mask="url(#m)"/>'))
    assert ink[1:] == pytest.approx([20, 20, 50, 50], abs=0.01)


def test_a_sliced_symbol_is_cut_at_its_viewport():
    symbol = '<symbol id="s" viewBox="0 0 10 10" preserveAspectRatio="xMidYMid slice"><path d="M0 0L10 10"/></symbol>'
    ink = measured(read(f'{symbol}<use href="#s" x="5" y="15" width="50" height="20"/>'))
    assert ink[1:] == pytest.approx([20, 15, 40, 35], abs=0.01)


@pytest.mark.parametrize(
    ("style", "left", "right"),
    [
        ("x: calc(50% - 2 * (3px + 2px)); width: clamp(1px, 90px, max(5px, 60px / 3))", 41, 61),
        ("transform: translate(calc(10% + 1px), 0)", 11, 21),
        ("transform: translate(9, 9)", 1, 11),  # CSS needs units, so the attribute stands.
    ],
)
def test_css_lengths(style, left, right):
    ink = measured(read(f'<rect width="10" height="10" transform="translate(1)" style="{style}"/>'))
    assert ink[1::2] == pytest.approx([left, right])


@pytest.mark.parametrize(
    "css", ["path{rotate:9deg}", "@media (min-width:1px){path{stroke:red}}", "svg{path{fill:red}}"]
)
def test_css_that_is_not_followed_is_named(css):
    assert "1 CSS rule" in read(f'<style>{css}</style><path d="M1 1H9"/>').skipped[0]


def test_kerning_stays_in_its_line_and_far_letters_keep_their_places():
    kerned = '<tspan x="2">Hi </tspan><tspan x="12.5">W</tspan><tspan x="19.5">ave</tspan>'
    artwork = read(f'<g font-size="8"><text y="9">{kerned}</text><text x="2 7 11 50" y="30">far12</text></g>')
    assert [(run.text, run.anchor) for run in artwork.texts] == [
        ("Hi Wave", 2 + 9j),
        ("far", 2 + 30j),
        ("12", 50 + 30j),
    ]
    assert "single letters in 1 text" in artwork.skipped[0]


def test_a_span_keeps_its_colour_and_level_also_when_plotted_alone(tmp_path):
    path = tmp_path / "power.svg"
    power = '<tspan fill="red" baseline-shift="super" font-size="50%">3</tspan>'
    path.write_bytes(svg(f'<text x="9" y="50" font-size="20" fill="black">1 0{power} 7</text>'))
    whole, alone = (penbot.plot(path, seed=1, keep_order=True, layers=layers).pages[0] for layers in (None, ["red"]))
    red = whole.taking(np.flatnonzero(whole.pen == 1))
    assert {whole.lettering.characters[row] for row in red.character} == {"3"}
    assert whole.lettering.origin_mm.imag == pytest.approx([50, 50, 43, 50], abs=1.5)
    assert whole.lettering.x_height_mm == pytest.approx([8, 8, 4, 8], rel=0.2)
    assert alone.controls_mm == pytest.approx(red.controls_mm)


def test_text_follows_its_direction_and_letter_case():
    styles = "writing-mode:vertical-rl", "direction:rtl;text-transform:uppercase"
    down, back = read("".join(f'<text x="50" y="9" style="{style}">ab</text>' for style in styles)).texts
    assert down.matrix @ [60, 9, 1] == pytest.approx([50 - 0.35 * 16, 19])
    assert (back.text, back.side) == ("AB", "end")
