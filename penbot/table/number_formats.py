"""A number as a spreadsheet shows it under a format code (ECMA-376 part 1, 18.8.31).

A code has up to four sections, for positive numbers, negative ones, zero and text. Each is a row of tokens:
placeholders, which take digits or parts of a date, and literals. Colours, padding and fill are left out.
"""

import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest

from babel import Locale
from babel.numbers import get_decimal_symbol, get_group_symbol

from penbot.table.date_formats import DATE_PART, shown_date

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_TAG = re.compile(r"\[\$([^]-]*)-?([^]]*)]")  # [$€-407]: a currency, a language, or both
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)  # Room for any double under any code
_LIMIT_CODE = 255  # Excel's own


@dataclass(frozen=True)
class _Section:
    tokens: tuple[str, ...]  # Placeholders are in lower case; a literal begins with a quotation mark.
    condition: tuple[str, float] | None
    language: str


@lru_cache(maxsize=256)
def _sections(code: str) -> list[_Section]:
    if len(code) > _LIMIT_CODE or re.search(r"\[(DBNum|NatNum)", code, re.IGNORECASE):
        raise ValueError(code)
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_section(group) for group in groups]


def _section(raw: list[str]) -> _Section:
    tokens, condition, language = [], None, ""
    for token in raw:
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
        elif found := _TAG.fullmatch(token):
            tokens.append('"' + found[1])
            language = found[2]
        elif token[0] in '"\\':
            tokens.append('"' + (token[1:-1] if token[0] == '"' else token[1:]))
        elif token[0] not in "[_*" or DATE_PART.fullmatch(token.lower()):
            known = token.lower() in ("general", "e+", "e-") or DATE_PART.fullmatch(token.lower())
            tokens.append(token.lower() if known else token)
    if not {"e", "g", "G", "b", "B", "a"}.isdisjoint(tokens) and any(map(DATE_PART.fullmatch, tokens)):
        raise ValueError(raw)  # Eras and weekdays of other calendars
    return _Section(tuple(tokens), condition, language)


@lru_cache(maxsize=256)
def is_date(code: str) -> bool:
    return any(DATE_PART.fullmatch(token) for section in _sections(code) for token in section.tokens)


def shown_text(text: str, code: str) -> str:
    last = _sections(code)[-1].tokens
    return "".join(text if token == "@" else _literal(token) for token in last) if "@" in last else text


def shown_number(value: float, code: str, region: Locale, *, from_1904: bool = False) -> str:
    """Raises ValueError or ArithmeticError if the code is not understood, or the value is no date under it."""
    section, signed = _choose([part for part in _sections(code)[:3] if "@" not in part.tokens], value)
    tokens = list(section.tokens)
    if any(map(DATE_PART.fullmatch, tokens)):
        return shown_date(value, tokens, section.language, region, from_1904=from_1904)
    number = Decimal(f"{abs(value):.15g}")  # A spreadsheet keeps 15 digits, so 2.675 rounds up.
    if not number.is_finite():
        raise ValueError(value)
    if "general" in tokens:
        text = "".join(_general(number, region) if token == "general" else _literal(token) for token in tokens)
    elif fraction := re.search(r"(?:([0#?,]+)[^0#?]+)?([0#?]+)/([0#?]+|[1-9]\d*)", "".join(t[0] for t in tokens)):
        text = _fraction(number, tokens, fraction)
    elif "e+" in tokens or "e-" in tokens:
        text = _scientific(number, tokens, region)
    else:
        text = _fixed(number, tokens, region)
    return "-" * (signed and value < 0 and bool(re.search("[1-9]", text))) + text.strip()


def _choose(sections: list[_Section], value: float) -> tuple[_Section, bool]:
    """The section for this value, and whether it leaves the minus sign to us."""
    if not sections or not (sections[0].tokens or sections[1:]):
        return _Section(("general",), None, ""), True
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition:
                return section, True
            if _TESTS[section.condition[0]](value, section.condition[1]):
                return section, not (section.condition[0] in ("<", "<=") and section.condition[1] <= 0)
        return _Section(("general",), None, ""), True
    if value < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2 if value == 0 and len(sections) > 2 else 0], True


def _literal(token: str) -> str:
    return token.removeprefix('"')


def _general(number: Decimal, region: Locale) -> str:
    """About ten digits, as in a wide column. A long whole number is kept whole: it is a telephone or an account."""
    rounded = number.quantize(Decimal(1).scaleb(min(0, max(0, number.adjusted()) - 9)), context=_EXACT)
    plain = number < 10**15 and (rounded or not number)
    return (f"{rounded.normalize():f}" if plain else f"{float(number):.6G}").replace(".", get_decimal_symbol(region))


def _fixed(number: Decimal, tokens: list[str], region: Locale) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(map(_literal, tokens))
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else len(tokens)
    whole, decimals = [index for index in places if index < point], [index for index in places if index > point]
    out = [_literal(token) for token in tokens]
    # A comma between digits groups them; one after the last digit divides by a thousand.
    grouped, power = False, 2 * tokens.count("%")
    for index, token in enumerate(tokens):
        if token == "," and index and (index - 1 in places or not out[index - 1]):
            out[index] = ""
            if whole and index < whole[-1]:
                grouped = True
            else:
                power -= 3
    rounded = number.scaleb(power).quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    before, _, after = f"{rounded:f}".partition(".")
    for index, digit in zip_longest(decimals, after.rstrip("0")):
        out[index] = digit or "0" * (tokens[index] == "0")

    least = next((len(whole) - rank for rank, index in enumerate(whole) if tokens[index] == "0"), 0)
    digits = list(before.lstrip("0").zfill(least))
    if grouped:
        for index in range(len(digits) - 4, -1, -3):
            digits[index] += get_group_symbol(region).replace("\u202f", "\xa0")
    for index in reversed(whole[1:]):
        out[index] = digits.pop() if digits else ""
    if point < len(tokens):
        out[point] = get_decimal_symbol(region)
    first = whole[0] if whole else point  # takes all the digits that are left
    out[first] = "".join(digits) + ("" if whole else out[point])
    return "".join(out)


def _scientific(number: Decimal, tokens: list[str], region: Locale) -> str:
    at = tokens.index("e+" if "e+" in tokens else "e-")
    whole, _, decimals = "".join(token for token in tokens[:at] if token in (*_DIGITS, ".")).partition(".")
    step = max(1, len(whole))
    power = number.adjusted() // step * step
    if number.scaleb(-power).quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT) >= 10**step:
        power += step
    sign = "-" if power < 0 else "+" * (tokens[at] == "e+")
    exponent = _fixed(Decimal(abs(power)), tokens[at + 1 :], region)
    return f"{_fixed(number.scaleb(-power), tokens[:at], region)}E{sign}{exponent}"


def _fraction(number: Decimal, tokens: list[str], found: re.Match[str]) -> str:
    whole = int(number) if found[1] else 0
    rest = Fraction(number) - whole
    under = int(found[3]) if found[3][0] not in _DIGITS else rest.limit_denominator(10 ** len(found[3]) - 1).denominator
    over = int(rest * under + Fraction(1, 2))
    if found[1] and over == under:
        whole, over = whole + 1, 0
    text = f"{whole or ''} {over}/{under}".strip() if over else str(whole)
    return "".join([*map(_literal, tokens[: found.start()]), text, *map(_literal, tokens[found.end() :])])
