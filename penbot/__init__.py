"""penbot makes a pen plotter write like a person, and checks what it wrote.

    job = penbot.write("Hello, world", seed=1)
    penbot.save(job, "hello.png", "hello.gcode")
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed

Each name is imported when it is first used, so a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from penbot.errors import BadInput, MachineFault, PenbotError

if TYPE_CHECKING:
    from penbot.dataset.recipe import Recipe
    from penbot.dataset.samples import Samples
    from penbot.ink.drawing import NamedPen
    from penbot.job.arm.calibrating import ArmCalibration, calibrate_arm, calibrate_arm_from
    from penbot.job.arm.jogging import ArmJogger, jog_arm
    from penbot.job.bundling import Bundle, bundle
    from penbot.job.capture import Capture, load_capture
    from penbot.job.checking import Findings, check_expected, check_job
    from penbot.job.compose.composing import Piece, compose, compose_piece
    from penbot.job.compose.word_places import WordPlace
    from penbot.job.construct.constructing import Construction, construct
    from penbot.job.datasets import Dataset, make_dataset, samples
    from penbot.job.drive.driving import Drive
    from penbot.job.drive.state import DriveState, Hookup
    from penbot.job.emulating import emulate
    from penbot.job.film.way import Way, pen_motion
    from penbot.job.live.live_check import LiveCheck
    from penbot.job.merge.bed import Bed
    from penbot.job.merge.files import Saved
    from penbot.job.merge.merging import merge
    from penbot.job.merge.model import Merge
    from penbot.job.merge.rows import BadRows
    from penbot.job.merge.sending import send_merge
    from penbot.job.model import Job
    from penbot.job.operate.calibrating import calibrate
    from penbot.job.operate.jogging import Jogger, jog
    from penbot.job.operate.resuming import discard, resume, unfinished_jobs
    from penbot.job.operate.running import Run
    from penbot.job.operate.sending import send, send_file
    from penbot.job.outputs import formats_for, save, save_report
    from penbot.job.own.drafts import load_draft, save_draft
    from penbot.job.own.guided_ink import FilledForm, read_by_all, read_filled_form
    from penbot.job.own.hands import OwnHand, import_own_hand, make_own_hand, own_hands
    from penbot.job.own.kept_files import keep_file, kept_file
    from penbot.job.own.samples import OwnSamples, own_samples, teach_own_hand, teachable_symbol
    from penbot.job.photographing import photograph
    from penbot.job.plot.plotting import plot
    from penbot.job.reading import Recognition, read_ink
    from penbot.job.repairing import repair_job
    from penbot.job.rule_text import rules_for
    from penbot.job.specimen import list_hands, specimen
    from penbot.job.store import load_job
    from penbot.job.teaching import Teaching, teach_hand, teaching_form
    from penbot.job.training import Training, train_reader
    from penbot.job.writing import write
    from penbot.machine.arm.fitting import Touches
    from penbot.machine.arm.loading import arm_names
    from penbot.machine.calibration import forget_calibration, load_machine
    from penbot.machine.profile import load_profile, profile_names
    from penbot.page.paper import list_papers
    from penbot.page.setup import PageSetup
    from penbot.page.template import Box, Template, load_template
    from penbot.run.discovery import list_ports
    from penbot.run.operator import Operator
    from penbot.sim.rig import load_rig, rig_names
    from penbot.svg.artwork import Hatch
    from penbot.table.model import Table
    from penbot.table.reading import parse_table

__version__ = "0.1.0"
__all__ = [
    "ArmCalibration",
    "ArmJogger",
    "BadInput",
    "BadRows",
    "Bed",
    "Box",
    "Bundle",
    "Capture",
    "Construction",
    "Dataset",
    "Drive",
    "DriveState",
    "FilledForm",
    "Findings",
    "Hatch",
    "Hookup",
    "Job",
    "Jogger",
    "LiveCheck",
    "MachineFault",
    "Merge",
    "NamedPen",
    "Operator",
    "OwnHand",
    "OwnSamples",
    "PageSetup",
    "PenbotError",
    "Piece",
    "Recipe",
    "Recognition",
    "Run",
    "Samples",
    "Saved",
    "Table",
    "Teaching",
    "Template",
    "Touches",
    "Training",
    "Way",
    "WordPlace",
    "arm_names",
    "bundle",
    "calibrate",
    "calibrate_arm",
    "calibrate_arm_from",
    "check_expected",
    "check_job",
    "compose",
    "compose_piece",
    "construct",
    "discard",
    "emulate",
    "forget_calibration",
    "formats_for",
    "import_own_hand",
    "jog",
    "jog_arm",
    "keep_file",
    "kept_file",
    "list_hands",
    "list_papers",
    "list_ports",
    "load_capture",
    "load_draft",
    "load_job",
    "load_machine",
    "load_profile",
    "load_rig",
    "load_template",
    "make_dataset",
    "make_own_hand",
    "merge",
    "own_hands",
    "own_samples",
    "parse_table",
    "pen_motion",
    "photograph",
    "plot",
    "profile_names",
    "read_by_all",
    "read_filled_form",
    "read_ink",
    "repair_job",
    "resume",
    "rig_names",
    "rules_for",
    "samples",
    "save",
    "save_draft",
    "save_report",
    "send",
    "send_file",
    "send_merge",
    "specimen",
    "teach_hand",
    "teach_own_hand",
    "teachable_symbol",
    "teaching_form",
    "train_reader",
    "unfinished_jobs",
    "write",
]

_HOMES = {
    "job.construct.constructing": ("Construction", "construct"),
    "job.drive.driving": ("Drive",),
    "job.drive.state": ("DriveState", "Hookup"),
    "sim.rig": ("load_rig", "rig_names"),
    "table.reading": ("parse_table",),
    "table.model": ("Table",),
    "page.paper": ("list_papers",),
    "job.compose.word_places": ("WordPlace",),
    "job.own.kept_files": ("keep_file", "kept_file"),
    "job.film.way": ("Way", "pen_motion"),
    "job.bundling": ("Bundle", "bundle"),
    "job.own.drafts": ("load_draft", "save_draft"),
    "job.own.hands": ("OwnHand", "import_own_hand", "make_own_hand", "own_hands"),
    "job.own.samples": ("OwnSamples", "own_samples", "teach_own_hand", "teachable_symbol"),
    "job.own.guided_ink": ("FilledForm", "read_by_all", "read_filled_form"),
    "job.training": ("Training", "train_reader"),
    "job.reading": ("Recognition", "read_ink"),
    "machine.arm.loading": ("arm_names",),
    "machine.arm.fitting": ("Touches",),
    "job.arm.jogging": ("ArmJogger", "jog_arm"),
    "job.arm.calibrating": ("ArmCalibration", "calibrate_arm", "calibrate_arm_from"),
    "job.capture": ("Capture", "load_capture"),
    "job.checking": ("Findings", "check_expected", "check_job"),
    "job.datasets": ("Dataset", "make_dataset", "samples"),
    "dataset.recipe": ("Recipe",),
    "dataset.samples": ("Samples",),
    "job.merge.merging": ("merge",),
    "job.merge.bed": ("Bed",),
    "job.merge.files": ("Saved",),
    "job.merge.model": ("Merge",),
    "job.merge.rows": ("BadRows",),
    "job.merge.sending": ("send_merge",),
    "job.model": ("Job",),
    "job.outputs": ("formats_for", "save", "save_report"),
    "job.photographing": ("photograph",),
    "job.plot.plotting": ("plot",),
    "ink.drawing": ("NamedPen",),
    "svg.artwork": ("Hatch",),
    "job.live.live_check": ("LiveCheck",),
    "job.repairing": ("repair_job",),
    "job.operate.calibrating": ("calibrate",),
    "job.operate.jogging": ("Jogger", "jog"),
    "job.operate.resuming": ("discard", "resume", "unfinished_jobs"),
    "job.rule_text": ("rules_for",),
    "job.operate.running": ("Run",),
    "job.emulating": ("emulate",),
    "job.operate.sending": ("send", "send_file"),
    "job.specimen": ("list_hands", "specimen"),
    "job.store": ("load_job",),
    "job.teaching": ("Teaching", "teach_hand", "teaching_form"),
    "job.writing": ("write",),
    "machine.calibration": ("forget_calibration", "load_machine"),
    "machine.profile": ("load_profile", "profile_names"),
    "job.compose.composing": ("Piece", "compose_piece", "compose"),
    "page.template": ("Box", "Template", "load_template"),
    "page.setup": ("PageSetup",),
    "run.discovery": ("list_ports",),
    "run.operator": ("Operator",),
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"penbot.{home}"), name)
        raise AttributeError(f"module 'penbot' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
