"""The API's sentences, for someone who has controls and names in place of options and paths."""

import penbot

_CONTROLS = {
    "Use --size": "Use a size of",
    "out with --rows": "out under Rows to write",
    "some with --rows": "some under Rows to write",
    "Leave out --sheet": "Leave Worksheet empty",
    "paper, wider margins or another --origin": "paper, or keep the ink closer together",
}


def for_the_page(sentence: str) -> str:
    for option, control in _CONTROLS.items():
        sentence = sentence.replace(option, control)
    for hand in penbot.own_hands() if ".hand" in sentence else ():
        sentence = sentence.replace(str(hand.path), f"“{hand.title}”")
    return sentence
