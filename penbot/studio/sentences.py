"""The API's sentences, for someone who has controls and names in place of options and paths."""

import re

import penbot

_REWORDED = {
    r"Use --size": "Use a size of",
    r"(out|some) with --rows": r"\1 under Rows to write",
    r"Leave out --sheet": "Leave Worksheet empty",
    r"with --sheet": "under Worksheet",
    r"paper, wider margins or another --origin": "paper, or keep the ink closer together",
    r",? or [a-z ]{1,30} --(fit|encoding)\b": "",
    r"with --encoding": "in",
    r"Name the right one, or save": "Save",
    r"If that is wrong, give --encoding": "If that is wrong, save it as CSV UTF-8",
    r"Write it again with that --machine and the same --seed": "Choose its machine, or make the job again under Write",
    r"Write it again, with the same --seed": "Make the job again under Write",
    r"--machine\b": "machine",
    r"It all fits with --origin (\S+),(\S+) --rotate (\S+?)(\.$|, if)": (
        r"It all fits with its corner at X \1, Y \2, turned \3°\4"
    ),
    r"(with|give its) --origin": r"\1 corner set elsewhere",
    r"with penbot calibrate, or confirm these with --yes": "under Set up this machine",
    r", and confirm (at a terminal or )?with --yes": ", and try again",
    r"(with|use) penbot calibrate --forget": r"\1 Forget settings",
    r"with `penbot jog`": "under Move the pen",
    r"Run `penbot jog --home`": "Press Go home",
    r"(Drop it|Finish it) with penbot resume[^.]*": r"\1 under Unfinished",
    r"See them with penbot resume --list, and drop one with[^.]*": "Discard some under Unfinished",
    r": see penbot resume --list": "",
    r"with penbot teach --sheet": "with Get the form",
    r"Make it again with penbot write": "Download it again from Write",
}
# Advice that the page has no control for. It never is the first sentence, and quotes nothing of the user's.
_TERMINAL_ADVICE = re.compile(r"(?<=\.) [A-Z][^.'“\n]{0,200} --[a-z][^.'“\n]{0,200}\.(?= |$)", re.MULTILINE)
_LONGEST = 20_000


def for_the_page(sentence: str) -> str:
    sentence = sentence[:_LONGEST]
    for terminal, page in _REWORDED.items():
        sentence = re.sub(terminal, page, sentence)
    for hand in penbot.own_hands() if ".hand" in sentence else ():
        sentence = sentence.replace(str(hand.path), f"“{hand.title}”")
    return _TERMINAL_ADVICE.sub("", sentence).encode(errors="replace").decode()
