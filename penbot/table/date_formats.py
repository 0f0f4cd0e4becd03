"""Dates and times as a spreadsheet shows them, and the regional settings that it takes from the computer."""

import locale
import os
import re
import sys
from datetime import datetime, timedelta

from babel import Locale, UnknownLocaleError

DATE_PART = re.compile(r"y+|m+|d+|h+|s+|am/pm|a/p|\[(h+|m+|s+)]")

_SYSTEM_DATE = ("f800", "x-sysdate")
_UNIT_S = {"h": 3600, "m": 60, "s": 1}


def computer_region(category: str) -> Locale:
    """A workbook stores neither the decimal sign nor the order of its default dates: the computer supplies them."""
    name = (os.environ.get("LC_ALL") or os.environ.get(category) or os.environ.get("LANG", "")).split(".")[0]
    if sys.platform == "win32" and not name:
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultLCID(), "")
    try:
        return Locale.parse(name)
    except (ValueError, UnknownLocaleError):
        return Locale("en", "US")


def regional_code(region: Locale, length: str) -> str:
    """The region's `short` or `full` date as a format code. Spreadsheets show all four digits of the year."""

    def translate(found: re.Match[str]) -> str:
        part = found[0]
        return {"y": "yyyy", "E": "dddd", "M": part.lower(), "d": part}.get(part[0], '"' + part.strip("'") + '"')

    return re.sub(r"'[^']*'|y+|E+|M+|d+|.", translate, region.date_formats[length].pattern.replace("\u202f", " "))


def is_system_date(code: str) -> bool:
    return code.lower().startswith(tuple(f"[$-{tag}]" for tag in _SYSTEM_DATE))


def _language(tag: str, region: Locale) -> Locale:
    """The language of a tag such as `407` or `de-DE`."""
    name = tag.split(",")[0]
    if re.fullmatch(r"[0-9a-fA-F]{3,8}", tag):
        if int(tag, 16) >> 16 & 0xFF > 2:
            raise ValueError(tag)  # Not the Gregorian calendar
        name = locale.windows_locale.get(int(tag, 16) & 0xFFFF, "")
    if not name or name.startswith("x-"):
        return region
    try:
        return Locale.parse(re.split("[-_]", name)[0])
    except UnknownLocaleError as error:
        raise ValueError(tag) from error


def shown_date(serial: float, tokens: list[str], tag: str, region: Locale, *, from_1904: bool) -> str:
    if serial < 0 and not any(token[0] in "yd" for token in tokens):
        raise ValueError(serial)
    language = _language(tag, region)
    decimals = min(3, tokens.count("0"))
    seconds, part_s = divmod(round(serial * 86400 * 10**decimals), 10**decimals)
    # Serial numbers count a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 <= serial < 60 else 30)
    moment = epoch + timedelta(seconds=seconds)
    parts = [token.strip("[]")[0] for token in tokens if DATE_PART.fullmatch(token)]
    digits = list(f"{part_s:0{decimals}}")
    out, rank = [], 0
    for token in tokens:
        if not DATE_PART.fullmatch(token):
            out.append(digits.pop(0) if token == "0" and digits else token.removeprefix('"'))
            continue
        if token[0] == "[":
            out.append(str(seconds // _UNIT_S[token[1]]).zfill(len(token) - 2))
        elif token[0] == "a":
            out.append(token.upper().split("/")[moment.hour >= 12])
        elif token[0] == "y":
            out.append(str(moment.year)[0 if len(token) > 2 else 2 :])
        elif token[0] in "md" and len(token) > 2:
            out.append(_name(moment, token, language, with_day="d" in tokens or "dd" in tokens))
        else:
            minutes = parts[rank - 1 : rank] == ["h"] or parts[rank + 1 : rank + 2] == ["s"]
            hour = (moment.hour - 1) % 12 + 1 if "a" in parts else moment.hour
            values = {"d": moment.day, "h": hour, "m": moment.minute if minutes else moment.month, "s": moment.second}
            out.append(str(values[token[0]]).zfill(min(2, len(token))))
        rank += 1
    return "".join(out)


def _name(moment: datetime, token: str, language: Locale, *, with_day: bool) -> str:
    width = "abbreviated" if len(token) == 3 else "wide"
    if token[0] == "d":
        return language.days["format"][width][moment.weekday()]
    # Slavic languages decline the month after a day.
    return language.months["format" if with_day else "stand-alone"]["narrow" if len(token) == 5 else width][
        moment.month
    ]
