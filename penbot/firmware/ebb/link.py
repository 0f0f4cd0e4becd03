"""The EBB's wire protocol, in both reply syntaxes. The board is left in the one in which it was found."""

import re
from collections import deque
from collections.abc import Sequence

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue

SILENCE_S = 5.0
WINDOW = 4  # Unanswered commands. USB holds them back while the FIFO is full, and a stop waits behind them.
SPOIL = "!"  # Makes an error of any half line that the board holds. A bare line end would run it.
_VERSION = re.compile(r"(V,)?EBB\S* EB Firmware Version (\d{1,4})\.(\d{1,4})\.(\d{1,4}).*")
_ANSWERS = {
    "QG": re.compile(r"[0-9A-F]{2}"),
    "QC": re.compile(r"\d{4},\d{4}"),
    "QS": re.compile(r"-?\d{1,10},-?\d{1,10}"),
    "QL": re.compile(r"\d{1,3}"),
    "QN": re.compile(r"\d{1,10}"),
    "QU": re.compile(r"\d{1,3}"),
}
Answer = tuple[int, ...] | None  # A query's numbers. None for a command, and for an answer that came garbled.


class Refused(MachineFault):
    def __init__(self, command: str, words: str) -> None:
        self.words = ascii(words[:60])
        super().__init__(f"The board answered {command!r} with {self.words}. Check the cable for noise.")


class EbbLink:
    def __init__(self) -> None:
        self.now_s = 0.0
        self.version = (0, 0, 0)
        self.waiting: deque[str] = deque()  # Commands that are not yet answered in full.
        self._names_replies = False  # The newer syntax.
        self._partial = ""
        self._heard: deque[str] = deque()
        self._answer: str | None = None  # Heard, with its OK still to come.
        self._quiet_s = 0.0

    def greet(self, urgent: Sequence[str] = ()) -> Dialogue[None]:
        """Get in step with the board, whatever is on its way. The replies to `urgent` go unread."""
        last_words, found, asked_s = "", None, -SILENCE_S
        self._quiet_s = 0
        yield from self._listen([SPOIL, *urgent] if urgent else [])
        while self._quiet_s < SILENCE_S:
            due = not found and self._quiet_s - asked_s >= 1
            asked_s = self._quiet_s if due else asked_s
            self._heard.clear()
            yield from self._listen([SPOIL, "CU,1,1", "V"] * due)  # Another program may have switched OK off.
            if found and not self._heard and not self._partial:
                self._names_replies, self.version = bool(found[1]), (int(found[2]), int(found[3]), int(found[4]))
                self.waiting.clear()
                self._answer = None
                return
            for last_words in self._heard:
                found = _VERSION.fullmatch(last_words) or found
            self._partial = "" if found and not self._heard else self._partial
        heard = f"it said {last_words[:40]!a}" if last_words else "it is silent"
        raise MachineFault(f"No EiBotBoard answers: {heard}. Check the port and the cable.")

    def exchange(self, commands: Sequence[str], patience_s: float = 0.0) -> Dialogue[None]:
        """Send these, and listen once. `answer` then gives the replies."""
        if not self.waiting:
            self._quiet_s = 0
        self.waiting.extend(commands)
        yield from self._listen(commands)
        if self._quiet_s > SILENCE_S + patience_s:
            raise MachineFault("The board stopped answering. Check its cable.")

    def answer(self) -> tuple[str, Answer] | None:
        """The oldest command that waits, if it has been answered. A reply that is merely garbled still counts."""
        while self._heard and self.waiting:
            words, command = self._heard.popleft(), self.waiting[0]
            name = command[:2]
            form = _ANSWERS.get(name)
            if "Err" in words:
                raise Refused(command, words)
            if self._names_replies:
                slipped = words == "OK" or (
                    words[:2] != name and (words[:2] in _ANSWERS or words in ("T3", "SM", "SP"))
                )
            elif form and self._answer is None:
                slipped = words == "OK"
                if not slipped and name != "QG":
                    self._answer = words
                    continue
            else:
                slipped = words != "OK" and any(each.fullmatch(words) for each in _ANSWERS.values())
            if slipped:
                raise MachineFault("The board's replies fell out of step: it restarted, or the cable is noisy.")
            words, self._answer, self._quiet_s = self._answer or words, None, 0
            self.waiting.popleft()
            if form and form.fullmatch(words := words.removeprefix(f"{name},")):
                return command, tuple(int(field, 16 if name == "QG" else 10) for field in words.split(","))
            return command, None
        return None

    def tell(self, *commands: str, patience_s: float = 0.0) -> Dialogue[list[Answer]]:
        answers: list[Answer] = []
        self._heard.clear()
        while len(answers) < len(commands):
            sent = len(answers) + len(self.waiting)
            yield from self.exchange(commands[sent : len(answers) + WINDOW], patience_s)
            answers += [answer for _, answer in iter(self.answer, None)]
        return answers

    def ask(self, query: str, times: int = 2) -> Dialogue[tuple[int, ...]]:
        """Replies carry no checksum, so an answer is believed when it has come so many times running."""
        for _ in range(5):
            first, *others = yield from self.tell(*[query] * times)
            if first and all(other == first for other in others):
                return first
        raise MachineFault(f"The board's answers to {query} are garbled. Check the cable for noise.")

    def rest(self) -> Dialogue[None]:
        yield from self._listen([])

    def _listen(self, commands: Sequence[str]) -> Dialogue[None]:
        heard, now_s = yield "\r".join([*commands, ""]).encode("ascii")
        # A host that was suspended must not blame the board, and one that babbles must not hold the host for ever.
        passed_s = now_s - self.now_s
        self._quiet_s += 0.001 if passed_s < 0.001 else 0.2 if passed_s > 0.2 else passed_s
        self.now_s = now_s
        lines = (self._partial + heard.decode("latin-1")).replace("\r", "\n").split("\n")
        self._partial = lines.pop()[-256:]
        self._heard.extend(filter(None, lines))
