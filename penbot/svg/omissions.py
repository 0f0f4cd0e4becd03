"""Counts what a browser would show otherwise than a pen can, and says so."""

from collections import Counter

from penbot.phrases import counted

# The noun, and what became of it.
_KINDS = {
    "image": ("bitmap <image>", "Left out {}: a pen draws only lines."),
    "foreignObject": ("<foreignObject>", "Left out {}: HTML is not drawn."),
    "flowRoot": ("flowed text", "Left out {}, as browsers do. Convert it to plain text."),
    "textPath": ("<textPath>", "Left out {}: text on a path is not written. Convert it to a path."),
    "letters": ("text", "Ignored the spacing and turns of single letters in {}: the hand sets its own."),
    "vertical": ("vertical text", "Wrote {} with every letter on its side."),
    "css": ("CSS rule", "Ignored {}: size queries, nested rules, translate, rotate, scale and offset."),
    "script": ("<script>", "Did not run {}."),
    "animation": ("animation", "Ignored {}: the drawing is as it stands before it moves."),
    "import": ("imported style sheet", "Ignored {}: nothing outside the file is loaded."),
    "external": ("link", "Ignored {} to other files: nothing outside the file is loaded."),
    "missing": ("<use> element", "Left out {} whose target is not in the file."),
    "path": ("path", "Drew {} only as far as an error in the data, as a browser does."),
    "filter": ("filter", "Ignored {}: the shapes are drawn plain."),
    "mask": ("mask", "Took {} as hard-edged, from filled shapes alone."),
    "clip": ("clip", "Ignored {} made of text, bitmaps or CSS shapes: what lies under is drawn whole."),
    "pattern": ("pattern", "Drew {} as plain paint."),
    "background": ("background", "Left out {} covering the whole page."),
    "white": ("white shape", "Left out {} on bare paper."),
    "invisible": (
        "shape",
        "Left out {} that a browser shows nothing of: lines with no stroke, dots with no round cap.",
    ),
    "outside": (
        "element",
        "Cut {} at the edge of the drawing's page, as a browser does. Enlarge the page to keep all.",
    ),
    "codes": ("layer", "Ignored the speed, height or delay codes of {}."),
    "colours": ("colour", "Gave {} the nearest of fewer pens."),
}


class Omissions:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def note(self, kind: str, count: int = 1) -> None:
        self._counts[kind] += count

    def sentences(self) -> tuple[str, ...]:
        return tuple(
            sentence.format(counted(count, noun))
            for kind, (noun, sentence) in _KINDS.items()
            if (count := self._counts[kind])
        )
