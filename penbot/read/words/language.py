"""The context of language: how likely a character is after the text before it. Nothing is ever ruled out.

Three models run side by side. The *form* of a word says which kind of character comes next, so it knows about
capitals and punctuation. Within a run of letters, a mixture of listed and unlisted words says which letter. And the
whole word may instead follow a pattern. A state holds the belief in each mixture's first part, by Bayes' rule.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from penbot.ink.arrays import Floats, Ints
from penbot.read.words import patterns
from penbot.read.words.dictionary import END, english

_LISTED = 0.9
WEIGHT = 0.8
USUAL_COST = 3.8  # Of a character. It is given back, or readings with few characters would win.
_LONGEST_RUN = 30
_ANYTHING = 4e-4  # No character is less likely than this.

_KINDS = ("small", "capital", "digit", "space", "opening", "closing", "link", "apostrophe", "sign")
_MARKS: dict[str, dict[str, float]] = {
    "opening": {'"': 5, "(": 4, "'": 2, "$": 2, "#": 1, "[": 0.5, "{": 0.3, "<": 0.3, "`": 0.2},
    "closing": {
        ".": 10,
        ",": 10,
        "!": 2,
        "?": 2,
        ":": 1.5,
        ";": 1,
        '"': 2,
        ")": 2,
        "'": 1,
        "%": 0.5,
        "]": 0.3,
        "}": 0.2,
    },
    "link": {"-": 10, "/": 3, ".": 3, "@": 1, "_": 1, ":": 1, ",": 1, "&": 0.5, "=": 0.5, "+": 0.5},
    "apostrophe": {"'": 1},
}
_SIGNS = 32
# The odds of each kind of character after each form. In a run of letters the dictionary says when the run ends, so
# there the first two columns are a choice of their own. The first five forms come before a word, and recall the last.
_FORMS = {
    "start": (50, 30, 10, 0, 4, 0, 0, 0, 6),
    "after small": (80, 12, 3, 0, 3, 0, 0, 0, 3),
    "after capitals": (10, 75, 6, 0, 3, 0, 0, 0, 6),
    "after digits": (20, 25, 40, 0, 5, 0, 0, 0, 10),
    "after signs": (18, 18, 14, 0, 10, 0, 0, 0, 40),
    "initial": (75, 25, 5, 70, 0.5, 15, 5, 4, 2),
    "initial among capitals": (15, 85, 5, 70, 0.5, 15, 5, 4, 2),
    "small": (99.7, 0.3, 0.3, 78, 0.2, 16, 3, 2.5, 0.5),
    "capitals": (0.7, 99.3, 1.5, 78, 0.3, 15, 3, 2, 1),
    "digit": (1, 2, 50, 25, 0.5, 9, 9, 0.2, 4),
    "opening": (35, 30, 22, 3, 3, 0, 0, 0, 7),
    "closing": (0.5, 0.5, 0.5, 82, 0.5, 12, 0, 0, 4),
    "link": (45, 20, 30, 2, 0.5, 0, 1, 0, 2),
    "apostrophe": (80, 20, 0, 0, 0, 0, 0, 0, 0),
    "sign": (5, 5, 10, 35, 2, 3, 0, 0, 40),
}
_PATTERNED = {"start": 0.1, "after small": 0.04, "after capitals": 0.06, "after digits": 0.35, "after signs": 0.1}
_AFTER = {"small": "after small", "capitals": "after capitals", "digit": "after digits", "sign": "after signs"}
_AFTER |= {"initial among capitals": "after capitals"}


class _State(NamedTuple):
    forms: tuple[tuple[str, float], ...]  # With their shares: a full stop may close a word or link two.
    run: str = ""  # The letters so far; only the last two, once no listed word starts so.
    listed: float = 0.0
    ending: bool = False  # The run follows an apostrophe.
    fits: patterns.Fits | None = ()  # None before a word, where every pattern fits.
    patterned: float = 0.0


def _before_word(form: str) -> _State:
    return _State(((form, 1.0),), fits=None, patterned=_PATTERNED[form])


def _kinds(character: str) -> dict[str, float]:
    """The kinds that a character may be, and its share of each."""
    if character.isalpha():
        return {"capital" if character.isupper() else "small": 1}
    if character.isdigit():
        return {"digit": 0.1}
    if character == " ":
        return {"space": 1}
    shares = {kind: marks[character] / sum(marks.values()) for kind, marks in _MARKS.items() if character in marks}
    return shares | {"sign": 1 / _SIGNS}


@lru_cache(maxsize=4096)
def _next_forms(forms: tuple[tuple[str, float], ...], character: str) -> tuple[tuple[tuple[str, float], ...], float]:
    found: dict[str, float] = {}
    for form, belief in forms:
        odds, in_run = _FORMS[form], form.startswith(("initial", "small", "capitals"))
        total = sum(odds) if not in_run else sum(odds[:2] if character.isalpha() else odds[2:])
        for kind, share in _kinds(character).items():
            after = kind
            if kind == "capital":
                after = "capitals" if in_run else "initial among capitals" if form == "after capitals" else "initial"
            elif kind == "space":
                after = _AFTER.get(form, "start")
            found[after] = found.get(after, 0) + belief * share * (odds[_KINDS.index(kind)] + 1e-3) / total
    chance = sum(found.values())
    return tuple((form, round(own / chance, 1)) for form, own in found.items() if own > 0.05 * chance), chance


def _spell(state: _State, letter: str) -> tuple[str, float, float]:
    """The run after a letter or END, the belief that it is listed, and how likely the letter was."""
    dictionary = english()[state.ending]
    belief = state.listed if state.run else _LISTED
    listed = belief and belief * dictionary.listed(state.run + letter) / dictionary.listed(state.run)
    chance = listed + (1 - belief) * dictionary.unlisted(state.run, letter)
    run = state.run + letter
    return (run if listed and len(run) < _LONGEST_RUN else run[-2:]), min(listed / chance, 1 - 1e-9), chance


@lru_cache(maxsize=100_000)
def _follow(state: _State, character: str) -> tuple[_State, float]:
    forms, chance = _next_forms(state.forms, character)
    run, listed, ending = "", 0.0, False
    if character.isalpha():
        run, listed, spelt = _spell(state, character.lower()[0])
        chance, ending = chance * spelt, state.ending
    elif state.run:
        chance, ending = chance * _spell(state, END)[2], character == "'"

    fits, fitting = _follow_patterns(state.fits, character)
    if state.fits and not character.isalnum():
        fitting += patterns.complete(state.fits) * _next_forms((("closing", 1.0),), character)[1]
    chance = state.patterned * fitting + (1 - state.patterned) * chance
    chance += _ANYTHING * (character != " ")
    if character == " ":
        return _before_word(max(forms, key=lambda form: form[1])[0]), -math.log(chance)
    patterned = min(round(state.patterned * fitting / chance, 2), 0.99) if fits else 0.0
    return _State(forms, run, listed, ending, fits, patterned), -math.log(chance)


@lru_cache(maxsize=4096)
def _follow_patterns(fits: patterns.Fits | None, character: str) -> tuple[patterns.Fits, float]:
    return patterns.follow(patterns.EVERY if fits is None else fits, character)


class Language:
    """A context for one search. Its states are numbered as they are met."""

    def __init__(self, symbols: Sequence[str]) -> None:
        """`symbols` is what each label spells."""
        self._symbols = symbols
        self._states = [_before_word("start")]
        self._numbers = {self._states[0]: 0}
        self._moves: dict[int, tuple[int, float]] = {}

    def start(self) -> Ints:
        return np.zeros(1, np.int64)

    def advance(self, states: Ints, edges: Ints, labels: Ints) -> tuple[Ints, Floats]:
        moves = (states * len(self._symbols) + labels).tolist()
        after, costs = zip(*[self._moves.get(move) or self._move(move) for move in moves], strict=True)
        return np.array(after), np.array(costs)

    def keys(self, states: Ints) -> Ints:
        return states

    def finish(self, states: Ints) -> Floats:
        return WEIGHT * np.array([_follow(self._states[state], " ")[1] for state in states.tolist()])

    def _move(self, move: int) -> tuple[int, float]:
        number, label = divmod(move, len(self._symbols))
        state, total = self._states[number], 0.0
        for character in self._symbols[label]:
            state, cost = _follow(state, character)
            total += cost - USUAL_COST * (character != " ")
        if self._numbers.setdefault(state, len(self._states)) == len(self._states):
            self._states.append(state)
        self._moves[move] = self._numbers[state], WEIGHT * total
        return self._moves[move]
