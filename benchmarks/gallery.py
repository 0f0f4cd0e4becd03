"""Remakes the pictures in docs/images: python -m benchmarks.gallery [FOLDER]"""

import argparse
from pathlib import Path

import penbot
from penbot.ink.raster import drawing_png

MOST_BYTES = 250_000
WIDTH_PX = 1300

LETTER = """Dear Ann,

Thank you for the quince jelly, which came just in time for the weekend. We have already finished two jars, and \
the third is hidden behind the flour.

With love from all of us"""
ADDRESS = "Zoë Dvořák & Nguyễn Thị Hồng\nc/o François Wałęsa-Muñoz\nStrada Ștefan cel Mare № 14\n500170 Brașov, România"
NOTES = """Plum cake, for Saturday

Plums\t750 g\thalved
Butter\t125 g\tsoft
Brown sugar\t150 g\tor honey

Beat the butter with the sugar, then fold in three eggs and the flour. Bake at 180 °C for 45–50 minutes… and don’t \
open the oven! ♥"""
DIARY = (
    "\u3000\u300010月12日，晴。湖边有位老爷爷在写字。他说：“一笔一画都不能急。”"
    "回家以后，我用penbot抄了一首《静夜思》——真像人写的……"
)
CHINESE = "\u3000\u3000小明你好！收到你的来信，我们全家都很高兴。今年春天来得特别早，院子里的桃花已经开了。"


def jobs() -> dict[str, penbot.Job]:
    envelope = penbot.PageSetup("dl", margin_mm=(35, 15, 10, 70), size_mm=3, valign="middle", fit=True)
    ruled = penbot.PageSetup("148x105", margin_mm=(10, 12), ruled_mm=8, first_rule_mm=20, fit=True)
    squared = penbot.PageSetup("150x60", margin_mm=4, squared_mm=8, row_gap_mm=2)
    columns = penbot.PageSetup("80x90", margin_mm=6, vertical=True, valign="middle", fit=True)
    return {
        "letter": penbot.write(LETTER, seed=1, page=penbot.PageSetup("180x85", 9, valign="middle", fit=True)),
        "hands": penbot.specimen(seed=1),
        "envelope": penbot.write(ADDRESS, hand="schoolbook", seed=1, page=envelope),
        "ruled": penbot.write(NOTES, hand="everyday", seed=1, page=ruled),
        "chinese": penbot.write(CHINESE, seed=2, joining=0, page=penbot.PageSetup("180x36", 5, fit=True)),
        "running": penbot.write(CHINESE, seed=2, joining=1, page=penbot.PageSetup("180x36", 5, fit=True)),
        "squared": penbot.write(DIARY, seed=1, page=squared),
        "columns": penbot.write(DIARY, seed=1, page=columns),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parents[1] / "docs" / "images")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, job in jobs().items():
        (page,) = job.pages
        picture = drawing_png(page, job.pen_width_mm, px_per_mm=WIDTH_PX // page.sheet.width_mm)
        if len(picture) >= MOST_BYTES:
            raise SystemExit(f"{name}.png would take {len(picture):,} bytes, over the limit of {MOST_BYTES:,}.")
        (folder / f"{name}.png").write_bytes(picture)
        print(f"{name}.png: {len(picture) // 1000} kB")


if __name__ == "__main__":
    main()
