"""The text of a CSV file. Spreadsheet programs still save in code pages, which a file does not name."""

import codecs
import io
import re
from itertools import islice
from typing import NamedTuple

from penbot.errors import BadInput

_WESTERN = "cp1252"
_SAVED_BY_SPREADSHEETS = (
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 932, 949)),
    *("mac_roman", "gb18030", "big5", "utf-16-le", "utf-16-be"),
)
# Shares of the best reading's confidence. Windows-1252 is by far the commonest, so it need only come close.
_WESTERN_SHARE = 0.85
_RIVAL_SHARE = 0.67
# What other code pages look like in Windows-1252: capitals or signs inside words, as in JosŽ and £ukasz.
_GIBBERISH = re.compile(
    r"[a-z][ŠŽŸŒÀ-ÖØ-Þ]|[a-z][‚†‡ˆ‰‹˜¡-¬¯±³µ¶¸¹¼-¿](?![0-9])|[Ÿƒ‚†‡ˆ‰˜¢-¨¬¯±³¶¸¹¼-¾][a-z]"
    r"|[a-zA-Z][„”›º¿][a-z]|[a-z]‘(?![a-z])|OÕ|ã[b-df-hj-np-rtv-z]"
)
# The accents of a Western word come from one language: Dvoøák is Czech in the wrong code page.
# Icelandic is left out, because Turkish in the wrong code page looks just like it.
_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "áéíóúüñïàèòç", "áàâãçéêíóôõúü", "àèéìòóù", "äöüßé", "æøåéü", "åäöéüšžõ", "áéíóúšžäô")
_ACCENT = re.compile(r"[^\0-\x7f]")
_TELLING_LETTERS = 3  # Fewer odd letters than this can't rule out Windows-1252.


class _Reading(NamedTuple):
    text: str
    encoding: str
    confidence: float


def decode(content: bytes, name: str, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be judged from the letters."""
    if content.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    elif content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError as error:
        raise BadInput(f"There is no encoding {encoding!r}. Try --encoding utf-8, cp1252 or cp1250.") from error
    except UnicodeError as error:
        if encoding:
            raise BadInput(f"{name} is not {encoding} text throughout. Save it as CSV UTF-8.") from error
        return _judge(content, name)
    unmarked_utf16 = not encoding and text.count("\0") > len(text) / 10
    return _judge(content, name) if unmarked_utf16 else (text, [])


def _judge(content: bytes, name: str) -> tuple[str, list[str]]:
    readings = _readings(content)
    if not readings:
        raise BadInput(f"{name} is not text in a known encoding. Save it as CSV UTF-8 or .xlsx, or give --encoding.")
    best, *others = readings
    rivals = [other for other in others if other.confidence >= _RIVAL_SHARE * best.confidence]
    text = _decoded(content, _WESTERN)
    if text and _looks_western(text):
        confidence = next((reading.confidence for reading in readings if reading.text == text), 0.0)
        western = _Reading(text, _WESTERN, confidence)
        if confidence >= _WESTERN_SHARE * best.confidence:
            best, rivals = western, []
        elif rivals or len(set(_ACCENT.findall(text))) < _TELLING_LETTERS:
            rivals = [western]
    elif best.text == text:
        rivals = others  # The likeliest reading looks wrong.
    elif len(_GIBBERISH.findall(text)) >= _TELLING_LETTERS:
        rivals = [rival for rival in rivals if rival.text != text]
    if rivals:
        rival = rivals[0]
        at = next((index for index, (a, b) in enumerate(zip(best.text, rival.text, strict=False)) if a != b), 0)
        raise BadInput(
            f"{name} is not UTF-8, and its encoding is unclear: it says {_word(best.text, at)!r} with --encoding "
            f"{best.encoding}, and {_word(rival.text, at)!r} with --encoding {rival.encoding}. "
            "Name the right one, or save the file as CSV UTF-8."
        )
    example = f", as in {_word(best.text, accent.start())!r}" if (accent := _ACCENT.search(best.text)) else ""
    return best.text, [f"{name} was read as {best.encoding}{example}. If that is wrong, give --encoding."]


def _looks_western(text: str) -> bool:
    words = set(re.findall(r"[a-zß-öø-ÿœšž]+", text.lower()))
    accents = [set(_ACCENT.findall(word)) for word in words]
    return not _GIBBERISH.search(text) and all(any(map(used.issubset, _ALPHABETS)) for used in accents)


def _readings(content: bytes) -> list[_Reading]:
    """The different texts that these bytes could be, the likeliest first."""
    import chardet

    # In a long file the first accent may lie past the part that chardet reads.
    accented = (line for line in io.BytesIO(content) if not line.isascii())
    sample = content if b"\0" in content else b"".join(islice(accented, 2000))
    readings: dict[str, _Reading] = {}
    for guess in chardet.detect_all(sample, ignore_threshold=True, include_encodings=_SAVED_BY_SPREADSHEETS):
        if guess["encoding"] and (text := _decoded(content, guess["encoding"])):
            readings.setdefault(text, _Reading(text, codecs.lookup(guess["encoding"]).name, guess["confidence"]))
    return list(readings.values())


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return ""


def _word(text: str, at: int) -> str:
    before, after = text[max(0, at - 20) : at], text[at : at + 20]
    return re.split(r'[\s,;"]', before)[-1] + after[:1] + re.split(r'[\s,;"]', after[1:])[0]
