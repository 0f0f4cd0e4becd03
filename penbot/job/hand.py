"""Who wrote a job. The job keeps its own copy of the hand, since files move and shipped hands change."""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import read_text
from penbot.grammar.handfile import LIMIT_BYTES, SHIPPED, find_base, load_hand
from penbot.grammar.invent import base_for
from penbot.grammar.square import is_square
from penbot.grammar.style import RANGES, Style
from penbot.grammar.writer import RANDOM_HAND, Writer, find_writer, hand_names

_EXTENDS = re.compile(r"\s*extends\s+(\S.*)", re.IGNORECASE)


@dataclass(frozen=True)
class HandChoice:
    """A setting that is None was left as the hand has it."""

    name: str  # A hand's name, or the absolute path of its file.
    seed: int
    variety: float | None = None
    joining: float | None = None
    # The hand's file and those that it extends, renamed 1.hand, 2.hand and so on. A job may have none.
    files: tuple[str, ...] = field(default=(), repr=False)
    style: Mapping[str, float] = field(default_factory=dict, repr=False)
    preferences: Mapping[str, float] = field(default_factory=dict, repr=False)

    def keeping(self, writer: Writer, characters: Iterable[str]) -> "HandChoice":
        """With the shipped rules for the square ones among these characters added to its copy of the hand."""
        square = sorted(filter(is_square, set(characters)))
        if not square:
            return self
        from penbot.job.rule_text import borrowed_rules

        return replace(self, files=(f"{self.files[0]}\n{borrowed_rules(writer, square)}", *self.files[1:]))

    def writer(self, stand_in: str | Path | None = None) -> Writer:
        """The writer of the job, or another hand with the job's seed and settings."""
        if stand_in or not self.files:
            return find_writer(stand_in or self.name, seed=self.seed, variety=self.variety, joining=self.joining)
        texts = {f"{number}.hand": text for number, text in enumerate(self.files, 1)}

        def kept(base: str) -> str:
            if base not in texts:
                raise BadInput(f"it extends {base!r}, which the job does not hold.")
            return base

        with tempfile.TemporaryDirectory() as folder:
            try:
                for name, text in texts.items():
                    Path(folder, name).write_text(_rename_bases(text, kept), encoding="utf-8")
                hand = load_hand(Path(folder, "1.hand"))
            except BadInput as error:
                reason = str(error).replace(folder, "hand")
                raise BadInput(f"The job's copy of its hand is damaged: {reason} Name the hand with --hand.") from error
        settings = {
            name: min(max(self.style[name], lowest), highest)
            for name, (lowest, highest) in RANGES.items()
            if name in self.style
        }
        return Writer(self.name, hand.about, hand.rules, Style(**settings), self.preferences, self.seed)


def choose_hand(hand: str | Path, seed: int, variety: float | None, joining: float | None) -> tuple[Writer, HandChoice]:
    writer = find_writer(hand, seed=seed, variety=variety, joining=joining)
    if isinstance(hand, str) and writer.name in (*hand_names(), RANDOM_HAND):
        name, path = writer.name, SHIPPED / f"{base_for(seed) if writer.name == RANDOM_HAND else writer.name}.hand"
    else:
        name, path = str(Path(hand).resolve()), Path(hand)
    return writer, HandChoice(name, seed, variety, joining, copies_of(path), asdict(writer.style), writer.preferences)


def copies_of(first: Path) -> tuple[str, ...]:
    paths, numbers = [first], {first.resolve(): 1}
    texts: list[str] = []

    def numbered(base: str) -> str:
        path = find_base(base, paths[len(texts)])
        if path.resolve() not in numbers:
            paths.append(path)
            numbers[path.resolve()] = len(paths)
        return f"{numbers[path.resolve()]}.hand"

    while len(texts) < len(paths):
        texts.append(_rename_bases(read_text(paths[len(texts)], LIMIT_BYTES), numbered))
    return tuple(texts)


def _rename_bases(text: str, renamed: Callable[[str], str]) -> str:
    lines = [
        f"extends {renamed(' '.join(found[1].split()))}" if (found := _EXTENDS.match(line)) else line
        for line in text.splitlines()
    ]
    return "\n".join(lines) + "\n"
