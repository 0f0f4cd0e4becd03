"""Every command, with the Python call that does the same. They run in the folder of their inputs."""

from dataclasses import dataclass

SIZES = ("word", "page", "10", "100")
PLOTTER, ARM = "grbl", "ur5e"
_BOTH, _LATIN = ("latin", "chinese"), ("latin",)


@dataclass(frozen=True)
class Row:
    """In `command` and `call`, {machine}, {suffix} of its programs, {seed}, {chars} and {count} are filled in."""

    name: str
    command: str | None
    call: str | None
    inputs: str = ""
    scripts: tuple[str, ...] = _BOTH
    machines: tuple[str, ...] = (PLOTTER,)
    sizes: tuple[str, ...] = SIZES
    serves: bool = False  # It runs until Ctrl-C, which it gets once it has printed its address.


def _writing(name: str, suffix: str, *machines: str) -> Row:
    return Row(
        name,
        f"write -f text.txt --seed {{seed}} --machine {{machine}} -o out/page{suffix}",
        f"penbot.save(penbot.write(text(), seed={{seed}}, machine='{{machine}}'), 'out/page{suffix}')",
        "text.txt",
        machines=machines,
    )


def _sizeless(name: str, command: str, call: str | None, inputs: str = "", *machines: str, serves: bool = False) -> Row:
    return Row(name, command, call, inputs, _LATIN, machines or (PLOTTER,), ("word",), serves)


ROWS = (
    _writing("write", "{suffix}", PLOTTER, ARM),
    _writing("write-ebb", ".ebb", "axidraw-a3"),
    _writing("write-svg", ".svg", PLOTTER),
    _writing("write-png", ".png", PLOTTER),
    Row(
        "write-check",
        "write -f text.txt --seed {seed} --machine {machine} --port sim --check",
        "penbot.send(penbot.write(text(), seed={seed}, machine='{machine}'), 'sim', check=penbot.LiveCheck('finish'))",
        "text.txt",
        machines=(PLOTTER, ARM),
    ),
    Row(
        "send",
        "send job.penbot --port sim",
        "penbot.send(penbot.load_job('job.penbot'), 'sim')",
        "job.penbot",
        machines=(PLOTTER, ARM),
    ),
    Row("resume", "resume --port sim --yes", "penbot.resume('sim', yes=True)", "journal", _LATIN),
    Row(
        "check-job",
        "check paper.jsonl --job job.penbot",
        "penbot.check_job(penbot.load_capture('paper.jsonl'), penbot.load_job('job.penbot'))",
        "paper.jsonl",
    ),
    Row(
        "check-text",
        "check paper.jsonl --expect-file text.txt",
        "penbot.check_expected(penbot.load_capture('paper.jsonl'), text())",
        "paper.jsonl text.txt",
    ),
    Row(
        "check-photo",
        "check PHOTOS --job job.penbot",
        "penbot.check_job(penbot.load_capture(*photos()), penbot.load_job('job.penbot'))",
        "photos",
    ),
    Row("read-ink", "read words.jsonl", "penbot.read_ink('words.jsonl')", "words.jsonl", _LATIN),
    Row("read-photo", "read PHOTOS", "penbot.read_ink(*photos())", "photos", _LATIN),
    Row(
        "plot",
        "plot drawing.svg --machine {machine} -o out/drawing{suffix}",
        "penbot.save(penbot.plot('drawing.svg', machine='{machine}'), 'out/drawing{suffix}')",
        "drawing.svg",
        _LATIN,
        (PLOTTER, ARM),
    ),
    Row(
        "merge",
        "merge card.txt rows.csv --paper dl --seed {seed} --machine {machine} -o out",
        "penbot.merge('card.txt', 'rows.csv', page=penbot.PageSetup('dl'), seed={seed}, machine='{machine}')"
        ".save('out')",
        "card.txt rows.csv",
        machines=(PLOTTER, ARM),
    ),
    Row(
        "teach",
        "teach letters.jsonl -o out/mine.hand",
        "penbot.teach_hand('letters.jsonl', output='out/mine.hand')",
        "letters.jsonl",
        _LATIN,
    ),
    Row(
        "train",
        "train template letters.jsonl -o out/model.npz",
        "penbot.train_reader('template', 'letters.jsonl', output='out/model.npz')",
        "letters.jsonl",
        _LATIN,
    ),
    Row(
        "dataset",
        "dataset --chars {chars} --count {count} --seed {seed} --workers 1 -o out/set.npz",
        "penbot.make_dataset('out/set.npz', {count}, chars='{chars}', seed={seed}, workers=1)",
    ),
    Row("preview", None, "preview(text(), {seed})", "text.txt", sizes=SIZES[:3]),  # The studio takes no more.
    _sizeless("studio", "studio --no-browser --http-port 0", None, serves=True),
    _sizeless("emulate", "emulate --link out/link", "penbot.emulate('out/link', stop=stopped())", serves=True),
    _sizeless(
        "jog",
        "jog --machine {machine} --port sim --to 10,10",
        "with penbot.jog('sim', machine='{machine}') as pen: pen.move_to(10, 10)",
    ),
    _sizeless(
        "calibrate",
        "calibrate --machine {machine} --touches touches.csv",
        "penbot.calibrate_arm_from('touches.csv', machine='{machine}')",
        "touches.csv",
        "planar-arm",
    ),
    _sizeless("hands", "hands -o out/hands.png", "penbot.save(penbot.specimen(None), 'out/hands.png')"),
    _sizeless("machines", "machines", "[*map(penbot.load_machine, [*penbot.profile_names(), *penbot.arm_names()])]"),
    _sizeless("help", "--help", None),
)
