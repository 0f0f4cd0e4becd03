"""Invents a writer: a shipped grammar, with habits and favourite forms drawn from a seed."""

import math
from dataclasses import asdict, replace

from penbot.grammar import keyed
from penbot.grammar.handfile import Hand
from penbot.grammar.style import Style


def base_for(seed: int) -> str:
    return "print" if keyed.uniform(keyed.root(seed), "script", 1).item() < 0.3 else "cursive"


def invent(base: Hand, seed: int) -> Hand:
    key, usual = keyed.root(seed), Style(**base.settings)

    def between(trait: str, lowest: float, highest: float) -> float:
        return lowest + (highest - lowest) * keyed.uniform(key, trait, 1).item()

    # Habits go together: a hurried hand is looser, flatter and more spread out, and a tall one needs deeper lines.
    haste, reach = between("haste", -1, 1), between("reach", 0.75, 1.3)
    style = replace(
        usual,
        slant_deg=between("slant", -7, usual.slant_deg + 13),
        width=between("width", 0.92, 1.24),
        ascenders=reach,
        descenders=reach * between("descenders", 0.85, 1.1),
        capitals=usual.capitals * (0.55 + 0.45 * reach),
        roundness=1 - 0.07 * haste,
        fluency=usual.fluency - 0.06 + 0.1 * haste,
        joining=usual.joining * min(1, between("joining", 0.5, 1.6)),
        hooks=0.25 + 0.2 * haste,
        letter_gap=usual.letter_gap * between("gap", 0.95, 1.2),
        join_gap=usual.join_gap * (between("gap", 0.75, 1.05) + 0.1 * haste),
        word_gap=usual.word_gap * between("space", 0.9, 1.15),
        line_pitch=1.9 + 2.2 * reach,
        dwindle=0.1 + 0.08 * haste,
        drift=1 + 0.35 * haste,
        climb_deg=between("climb", -0.4, 0.7),
        quirks=0.6,
        identity=seed % 2**32,
    )
    # A liking for loops, say, shows in every letter that has a looped form.
    forms = {(rule.symbol, rule.form) for rules in base.rules.values() for rule in rules if rule.form}
    preferences = {
        f"{symbol} {form}": math.exp(between(f"form {form}", -1.2, 1.2) + between(f"{symbol} {form}", -1.2, 1.2))
        for symbol, form in forms
    }
    # The base hand saves lifts by crossing its t on the way. About half of all writers go back to cross it.
    preferences["t crossed"] = math.exp(between("t crossed", 0, 5.5))
    return Hand("A writer invented from the seed", base.rules, asdict(style), preferences)
