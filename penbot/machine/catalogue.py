"""Versioned TOML files that describe hardware: shipped ones by name, a user's own by path."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from penbot.errors import BadInput
from penbot.files import read_text

FORMAT = 1
_LIMIT_BYTES = 100_000
MOST_KEY_PARTS = 100  # tomllib takes the square of this in time and memory.
_STRING_OR_COMMENT = re.compile(
    r"""["]{3}(?s:\\.|.)*?(?:"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z)|"(?:\\.|[^"\n])*+"?|'[^'\n]*'?|#.*"""
)


class Table(BaseModel):
    """A TOML table in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


T = TypeVar("T", bound=Table)


@dataclass(frozen=True)
class Catalogue(Generic[T]):
    model: type[T]
    folder: Path
    noun: str

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.toml"))

    def load(self, name_or_path: str | Path) -> T:
        path = Path(name_or_path)
        if path.suffix.lower() != ".toml":
            path = self._shipped(str(name_or_path), "or give the path of a .toml file")
        try:
            return self.model.model_validate({"name": path.stem} | self._read(path))
        except ValidationError as error:
            raise BadInput(f"The {self.noun} file {path} {complaint(error)}.") from error

    def _shipped(self, name: str, otherwise: str) -> Path:
        if name.lower() not in self.names():
            raise BadInput(f"There is no {self.noun} named {name!r}: choose {', '.join(self.names())}, {otherwise}.")
        return self.folder / f"{name.lower()}.toml"

    def _read(self, path: Path) -> dict[str, Any]:
        table = read_table(path, self.noun)
        if "extends" in table:
            base = self._read(self._shipped(str(table.pop("extends")), f"or remove `extends` from {path}"))
            table = _merge(base, table)
        if "format" not in table:
            raise BadInput(f"The {self.noun} file {path} states no version: start it with `format = {FORMAT}`.")
        if table["format"] != FORMAT:
            raise BadInput(
                f"The {self.noun} file {path} has format {table['format']!r}, "
                f"but this penbot reads format {FORMAT}: write `format = {FORMAT}`, or upgrade penbot."
            )
        return table


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError or RecursionError."""
    if any(key.count(".") >= MOST_KEY_PARTS for key in re.split(r"[\n,=]", _STRING_OR_COMMENT.sub("", text))):
        raise ValueError(f"a key has over {MOST_KEY_PARTS} parts")
    # A no-break space comes with lines that were copied from a web page, and can't be seen in an editor.
    text = re.sub(f"({_STRING_OR_COMMENT.pattern})|\xa0", lambda found: found[1] or " ", re.sub("\r\n?", "\n", text))
    return tomllib.loads(text)


def read_table(path: Path, noun: str) -> dict[str, Any]:
    try:
        return parse_toml(read_text(path, _LIMIT_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"The {noun} file {path} is not valid TOML: {error}.") from error
    except (RecursionError, ValueError) as error:
        raise BadInput(f"The {noun} file {path} has a value that is too long or too deeply nested.") from error


def own_keys(name_or_path: str | Path | None) -> set[str]:
    """The keys, such as "pen.up_mm", that a user's file states itself, once it is known to load. A name has none."""
    if name_or_path is None or Path(name_or_path).suffix.lower() != ".toml":
        return set()
    table = read_table(Path(name_or_path), "machine")
    return {*table, *(f"{key}.{inner}" for key, value in table.items() if isinstance(value, dict) for inner in value)}


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    if changes.get("kind", base.get("kind")) != base.get("kind"):
        return changes  # Another kind of pen shares no keys with the one that it replaces.
    return base | {
        key: _merge(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }


def complaint(error: ValidationError) -> str:
    def key(location: tuple[int | str, ...]) -> str:
        # Tables are one level deep. Between a table and its key, pydantic puts the table's kind.
        names = [part for part in location if isinstance(part, str) and part not in ("-one", "-list")]
        return repr(".".join(names[:1] + names[1:][-1:]))

    problems = error.errors()
    unknown = [key(problem["loc"]) for problem in problems if problem["type"] == "extra_forbidden"]
    missing = [key(problem["loc"]) for problem in problems if problem["type"] == "missing"]
    if unknown:
        return f"has the unknown key{'s' * (len(unknown) > 1)} {', '.join(unknown)}: check the spelling"
    if missing:
        return f"lacks {', '.join(missing)}: add what is missing, or use `extends`"
    reason = problems[0]["msg"].removeprefix("Value error, ")
    return f"has a bad value for {key(problems[0]['loc'])}: {reason[0].lower()}{reason[1:]}"
