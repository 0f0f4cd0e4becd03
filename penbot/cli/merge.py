from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import penbot
from penbot.cli import making, options
from penbot.cli.messages import Results, clock_time, tell
from penbot.cli.resume import go_on
from penbot.cli.running import find_port, operator_for, refuse_blind_capture, report_rows, report_run
from penbot.cli.terminal import Terminal, open_terminal
from penbot.files import write_all
from penbot.page.units import parse_counts
from penbot.phrases import counted

if TYPE_CHECKING:
    from penbot.job.commission import Choices


def _bed(
    bed: Annotated[str | None, Option(metavar="ACROSSxDOWN", help="How many cards lie on the machine at once.")] = None,
    gap: Annotated[str | None, Option(metavar="LENGTH", help="Between those cards. Unless given, they touch.")] = None,
) -> "penbot.Bed | None":
    if bed is None:
        if gap is not None:
            raise penbot.BadInput("--gap lies between the cards of a bed. Add --bed, such as --bed 2x2.")
        return None
    try:
        counts = parse_counts(bed)
    except penbot.BadInput:
        raise penbot.BadInput(f"{bed!r} is not a number of cards. Write it as ACROSSxDOWN, such as 2x3.") from None
    return penbot.Bed(*counts, options.length_mm(gap) or 0.0)


def merge(
    *,
    template: Annotated[Path, Argument(metavar="TEMPLATE", help="A text with {{fields}}, or a .toml layout.")],
    data: Annotated[Path, Argument(metavar="DATA", help="A .csv, .tsv or .xlsx file with a header.")],
    folder: Annotated[Path | None, Option("--output", "-o", metavar="FOLDER", help="For the pieces' files.")] = None,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="NAME", help="Such as gcode, svg or png. Repeatable. Unless given, the machine's."),
    ] = None,
    rows: Annotated[str | None, Option(metavar="1-10,15,20-", help="Counted from 1 under the header.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The worksheet, if several have the fields.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of a CSV file, such as cp1250.")] = None,
    bed: Annotated["penbot.Bed | None", options.Group(_bed)],
    record: Annotated[
        Path | None, Option(metavar="FILE", help="What is written and checked: FOLDER/record.csv or DATA-record.csv.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Also write the rows that the record has as written.")] = False,
    page: Annotated["penbot.PageSetup", options.Group(options.page_setup)],
    choices: Annotated["Choices", options.Group(making.choices)],
    to: Annotated[making.Delivery, options.Group(making.delivery)],
    as_json: options.Json = False,
) -> None:
    """Write a piece for each row of a spreadsheet: to files, on a machine, or both."""
    if formats and folder is None:
        raise penbot.BadInput("--format needs a folder for the files: add -o FOLDER.")
    if (record or again) and to.port is None:
        raise penbot.BadInput("A record is kept of what a machine writes: add --port, or drop --record and --again.")
    results = Results(as_json)

    def make(seed: int | None) -> "penbot.Merge":
        from penbot.job.merge.files import suffixes_of
        from penbot.machine.calibration import load_machine

        load_machine(choices["machine"])  # An added firmware brings its format with it.
        suffixes_of(formats or ())
        seeded: Choices = {**choices, "seed": seed}
        return penbot.merge(template, data, rows=rows, bed=bed, sheet=sheet, encoding=encoding, page=page, **seeded)

    if to.port is None:
        merged = make(choices["seed"])
        saved = merged.save(folder, formats) if folder else None
        _summarise(merged, results)
        if saved:
            _report_saved(saved, results)
        elif not as_json:
            results.say("Nothing was saved or sent: add -o FOLDER or --port PORT.")
        results.finish()
        return

    from penbot.job.merge.files import PROOF_FILE
    from penbot.job.merge.sending import latest_seed, reworded, still_to_write, stopped_job
    from penbot.job.operate.resuming import job_of

    record = record or (folder / "record.csv" if folder else Path(f"{data.stem}-record.csv"))
    with open_terminal() as terminal:
        port = find_port(to.port, penbot.load_machine(choices["machine"]), terminal)
        merged = make(latest_seed(port, record) if choices["seed"] is None else choices["seed"])
        if (number := stopped_job(merged, port)) is not None:
            if folder:  # The files must show what the machine writes.
                _report_saved(make(job_of(number).seed).save(folder, formats), results)
            go_on(number, port, to.given, to.rig, to.captures, to.check, terminal, results)
        else:
            left = merged if again else still_to_write(merged, port, record)
            _vet(left, port, to, [template, data, record], folder)
            saved = merged.save(folder, formats) if folder else None
            _report_left_out(merged, left, record, results)
            if not again and (rows_again := reworded(left, port, record)):
                tell(f"{record} has {rows_again} as written with other words. They will be written again.")
            _summarise(left, results)
            if saved:
                _report_saved(saved, results)
            else:
                write_all({(proof := Path(f"{data.stem}-{PROOF_FILE}")): left.proof()})
                _report_proof(proof, results)
            _send(left, port, record, to, terminal, results)
    results.finish()


def _vet(merged: "penbot.Merge", port: str, to: making.Delivery, inputs: list[Path], folder: Path | None) -> None:
    """Refuse what can be refused before any file is saved."""
    from penbot.job.operate.ports import Port
    from penbot.job.outputs import vet_outputs
    from penbot.run.state import make_folder

    merged.job.require_motion()
    Port(port, to.rig)
    refuse_blind_capture(port, to.captures, to.check)
    if folder and any(folder == path.parent for path in (*to.captures, *to.check.reports)):
        make_folder(folder)
    vet_outputs([], to.captures, len(merged.loads), [*inputs, *to.check.watched], to.check.reports)


def _report_left_out(merged: "penbot.Merge", left: "penbot.Merge", record: Path, results: Results) -> None:
    from penbot.run.roster import name_rows

    if done := set(merged.pieces) - set(left.pieces):
        results.say(f"Leaving out {name_rows(piece.row for piece in done)}: written already, as {record} shows.")


def _send(
    merged: "penbot.Merge", port: str, record: Path, to: making.Delivery, terminal: Terminal, results: Results
) -> None:
    from penbot.job.merge.sending import roster_for

    roster, operator = roster_for(merged, port, record), operator_for(port, terminal, to.check)
    terminal.sheet_name = roster.name
    if operator and not to.given["yes"]:
        operator.wait(f"Look over the proof. {roster.request(0)}")
    run = penbot.send_merge(
        merged,
        port,
        record,
        again=True,  # What is written has been left out.
        rig=to.rig,
        progress=terminal.progress,
        operator=operator,
        frame=to.frame,
        check=to.check.live,
        **to.given,
    )
    terminal.settle()
    report_run(run, port, to.captures, to.check, results)
    if run.written:
        report_rows(roster, results)


def _summarise(merged: "penbot.Merge", results: Results) -> None:
    from penbot.run.roster import name_rows

    job, pieces, loads = merged.job, len(merged.pieces), len(merged.loads)
    results.figures |= merged.to_json()
    for note in filter(None, (*merged.notes, job.warning)):
        tell(note)
    noun = "bed" if merged.bed.places > 1 else "sheet"
    paper = f" on {counted(loads, noun)}" * (noun == "bed" or loads != pieces)
    time = "" if job.duration_s is None else f", {clock_time(job.duration_s)} on {job.profile.name}"
    results.say(f"Seed {job.seed}: {counted(pieces, 'piece')}{paper}, {counted(job.pen_lifts, 'pen lift')}{time}.")
    if shrunk := [piece.row for piece in merged.pieces if piece.shrunk]:
        results.say(f"Shrunk to fit: {name_rows(shrunk)}.")
    results.setting_up(job, " The cards of a bed count as one sheet." * (noun == "bed"))


def _report_saved(saved: "penbot.Saved", results: Results) -> None:
    files = [str(path) for path in saved.files]
    results.figures["files"] = files
    results.say(f"Saved {files[0]}{f' and {len(files) - 1} more' * (len(files) > 1)}.")
    if saved.set_aside:
        count = len(saved.set_aside)
        results.say(f"Moved {counted(count, 'file')} of an earlier merge to {saved.set_aside[0].parent}.")
    _report_proof(saved.proof, results)


def _report_proof(proof: Path, results: Results) -> None:
    results.figures["proof"] = str(proof)
    results.say(f"The proof sheet is {proof}.")
