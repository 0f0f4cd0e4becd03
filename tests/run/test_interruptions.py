import errno
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import penbot
from benchmarks.interruptions import CAUSES, Bench, job_for, measure, trial
from penbot.firmware.family import family_of
from penbot.motion.plan import plan_motion
from penbot.run import journal
from penbot.run.journal import Header, Journal, Mark
from penbot.run.state import state_folder

MACHINES = penbot.profile_names()


def midway_s(machine, share=0.5):
    _, start_s, end_s = job_for(machine)
    return start_s + share * (end_s - start_s)


def interrupted(machine, cause, kind=Bench, share=0.5):
    job = job_for(machine)[0]
    bench = kind(job.profile, cause, midway_s(machine, share))
    with pytest.raises((penbot.MachineFault, KeyboardInterrupt)) as caught:
        penbot.send(job, bench)
    assert "penbot resume" in " ".join([str(caught.value), *getattr(caught.value, "__notes__", [])])
    bench.come_back()
    return job, bench


def finish(job, bench, resume=None):
    mark, resumed_s = penbot.unfinished_jobs()[-1].mark, bench.clock()
    (resume or bench.resume)()
    return measure(job, bench, mark, resumed_s)


@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize("machine", MACHINES)
def test_resume_finishes_the_same_ink(machine, cause):
    outcome = trial(machine, cause, seed=1000)
    assert outcome.sound, outcome
    assert not penbot.unfinished_jobs()


def test_the_measure_sees_missing_stray_and_redrawn_ink():
    job, bench = interrupted("grbl-servo", "ctrl-c")
    assert finish(job, bench, lambda: None).missing_mm > 5
    assert finish(job, bench, lambda: penbot.send(job, bench)).redrawn_undoubted > 2
    bench.move_by_hand(bench.pose.board_mm + 1)
    assert finish(job, bench, lambda: penbot.send(job, bench)).stray_mm > 5


@pytest.mark.parametrize("machine", MACHINES)
def test_a_pause_lifts_the_pen_and_going_on_redraws_nothing(machine, person):
    job = job_for(machine)[0]
    bench = person(job.profile, pause_at_s=midway_s(machine, 0.0))
    penbot.send(job, bench, operator=bench)
    ((request, _, depth, strokes),) = bench.requests
    assert "Paused" in request and depth < 0.01 and strokes < job.pen_lifts
    outcome = measure(job, bench, Mark(), bench.requests[0][1])
    assert outcome.sound and not outcome.redrawn


def test_a_board_that_restarts_during_a_pause_draws_no_more(person):
    job = job_for("grbl-servo")[0]
    bench = person(job.profile, pause_at_s=midway_s("grbl-servo"))
    bench.meanwhile = bench.power_cycle
    with pytest.raises(penbot.MachineFault, match="penbot resume"):
        penbot.send(job, bench, operator=bench)
    assert finish(job, bench).sound


def test_a_job_survives_one_interruption_after_another():
    job, bench = interrupted("grbl-servo", "reset", share=0.2)
    for cause in "ctrl-c", "kill":
        bench.cause, bench.at_s = cause, bench.clock() + 4
        with pytest.raises((penbot.MachineFault, KeyboardInterrupt)):
            bench.resume()
        bench.come_back()
    outcome = finish(job, bench)
    assert (outcome.missing_mm, outcome.stray_mm) == (0, 0)


@pytest.mark.parametrize("answers", [{}, {"yes": True}, {"carriage": "stayed"}])
def test_an_unknown_position_is_refused_before_any_motion(answers):
    job, bench = interrupted("grbl-servo", "reset")
    before = bench.pose
    with pytest.raises(penbot.BadInput, match="--carriage zero"):
        penbot.resume(bench, **answers)
    assert bench.pose == before
    bench.power_cycle()
    assert finish(job, bench).sound


def test_a_clean_stop_can_be_left_for_the_night():
    job, bench = interrupted("grbl", "ctrl-c")
    bench.power_cycle()
    with pytest.raises(penbot.BadInput, match="--carriage stayed"):
        penbot.resume(bench)
    assert finish(job, bench, lambda: penbot.resume(bench, carriage="stayed")).sound


def test_a_board_that_another_program_has_moved_is_not_believed():
    _, bench = interrupted("grbl-servo", "kill")
    bench.power_cycle()
    bench.wait(5)
    bench.write(b"M3S100\nG0X70Y5\n")
    bench.wait(5)
    with pytest.raises(penbot.BadInput, match="not known"):
        penbot.resume(bench)


@pytest.mark.parametrize("machine", sorted({penbot.load_profile(n).firmware.kind: n for n in MACHINES}.values()))
def test_another_programs_file_is_resumed_too(machine, tmp_path):
    job = job_for(machine)[0]
    (path,) = penbot.save(job, tmp_path / f"a{family_of(job.profile).suffix}")
    bench = Bench(job.profile, "kill", midway_s(machine))
    with pytest.raises(penbot.MachineFault):
        penbot.send_file(path, bench, machine=machine)
    path.unlink()
    bench.come_back()
    assert finish(job, bench).sound


def test_later_pages_follow_and_each_keeps_its_own_ink(person):
    job = penbot.write("One\fTwo\fSix", seed=1, machine="grbl-servo", page=penbot.PageSetup(paper="a6"))
    bench = person(job.profile)

    def pull(page, done, total):
        if page == 2 and done > total / 2:
            bench.unplug()

    with pytest.raises(penbot.MachineFault):
        penbot.send(job, bench, operator=bench, progress=pull)
    bench.come_back()
    assert penbot.check_job(bench.resume().capture, job).passed
    assert [request[-7:] for request, *_ in bench.requests] == ["page 2.", "page 3."]


@pytest.mark.parametrize(("machine", "changes"), [("grbl", [0, 3, 7]), ("hp7475a", [])])
def test_pens_change_at_a_prompt_unless_a_carousel_does_it(machine, changes, person, cable):
    job = job_for(machine)[0]
    page = replace(job.pages[0], pen=np.isin(np.arange(job.pen_lifts), [3, 4, 5, 6]).astype(int))
    program = family_of(job.profile).encode(plan_motion(page, job.profile, job.motion.placement), job.profile)
    job, bench = replace(job, pages=(page,), motion=replace(job.motion, programs=(program,))), person(job.profile)
    if changes:
        with pytest.raises(penbot.BadInput, match="several pens"):
            penbot.send(job, cable(bench), yes=True)
    penbot.send(job, bench, operator=bench)
    assert [(request[:9], depth < 0.01, strokes) for request, _, depth, strokes in bench.requests] == [
        (f"Put pen {page.pen[stroke] + 1}", True, stroke) for stroke in changes
    ]
    assert measure(job, bench, Mark(), 0).sound


def test_every_torn_tail_leaves_an_earlier_mark_and_can_be_appended_to():
    header = Header(title="", machine="m", port="", port_key="", simulated=False, pages=1, started_s=0)
    kept, marks = Journal.begin(header, {}), [Mark(0, 9, 12), Mark(0, 11, 120), Mark(1, 0, 0)]
    for mark in marks[:2]:
        kept.note(mark)
    kept.close()
    log = kept.folder / "log"
    whole = log.read_bytes()
    for length in range(whole.rindex(b"\n"), len(whole)):
        log.write_bytes(whole[:length])
        again = Journal.reopen(kept.number)
        assert again.mark == marks[0]
        again.note(marks[2])
        again.close()
        assert penbot.unfinished_jobs()[0].mark == marks[2]


def test_a_full_disk_stops_the_job_with_the_pen_up_and_loses_nothing(monkeypatch):
    job = job_for("grbl-servo")[0]
    bench, append = Bench(job.profile), Journal._append

    def filling(self, line):
        if bench.clock() > midway_s("grbl-servo") and (self.folder / "spare").exists():
            return append(self, line[:5]) and False
        return append(self, line)

    with monkeypatch.context() as patch, pytest.raises(penbot.MachineFault, match=r"Make room.*penbot resume"):
        patch.setattr(Journal, "_append", filling)
        penbot.send(job, bench)
    assert job.profile.pen_depth(bench.pose.level) < 0.01
    outcome = finish(job, bench)
    assert outcome.sound and outcome.redrawn <= 1


def test_no_job_starts_without_room_for_its_journal(monkeypatch, hi):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    job = hi("grbl")
    bench = Bench(job.profile)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(penbot.BadInput, match="Make room"):
        penbot.send(job, bench)
    assert bench.clock() == 0 and not list(state_folder("jobs").iterdir())


def test_two_machines_run_at_once_and_neither_touches_the_others_journal(hi):
    job, first = interrupted("grbl-servo", "ctrl-c")
    second, third, seen = Bench(job.profile), Bench(job.profile), []

    def meanwhile(*_):
        if not seen:
            seen.extend((one.number, one.running) for one in penbot.unfinished_jobs())
            penbot.send(hi("grbl-servo"), third)
            with pytest.raises(penbot.BadInput, match="still running"):
                penbot.discard(2)

    penbot.send(hi("grbl-servo"), second, progress=meanwhile)
    assert seen == [(1, False), (2, True)]
    assert second.paper().stroke_count == third.paper().stroke_count > 0
    assert finish(job, first).sound


def test_journals_are_bounded_and_only_simulated_ones_are_dropped(monkeypatch, hi, cable):
    monkeypatch.setattr(journal, "MOST_UNFINISHED", 2)
    job = hi("grbl-servo")

    def interrupt(port):
        penbot.send(job, port, yes=True, carriage="zero", progress=lambda *_: 1 / 0)

    for port in "sim", "sim", "sim", cable(Bench(job.profile)), cable(Bench(job.profile)):
        with pytest.raises(ZeroDivisionError):
            interrupt(port)
    with pytest.raises(penbot.BadInput, match="--discard"):
        interrupt(cable(Bench(job.profile)))
    assert [one.header.simulated for one in penbot.unfinished_jobs()] == [True, True, False, False]
    with pytest.raises(penbot.BadInput, match="name one"):
        penbot.resume()
    with pytest.raises(penbot.BadInput, match="real sheet"):
        penbot.resume("sim", number=penbot.unfinished_jobs()[-1].number)


def test_a_journal_of_format_1_is_still_finished(request):
    folder = state_folder("jobs") / "7"
    folder.mkdir(parents=True)
    (folder / "job.penbot").write_bytes((request.path.parents[1] / "job" / "format-1.penbot").read_bytes())
    (folder / "log").write_bytes(b"\n0 1 2 0 9a6264e2\n0 2")
    (folder / "journal.json").write_text(
        '{"format": 1, "title": "Hi", "machine": "grbl", "port": "sim", "port_key": "sim", "simulated": true,'
        ' "pages": 1, "started_s": 0}'
    )
    run = penbot.resume()
    assert run.capture.traces[0].stroke_count == run.job.pen_lifts - 1


def test_a_machine_is_followed_to_its_new_port_and_not_mistaken_for_its_twin(monkeypatch, tmp_path, cable):
    job, benches = job_for("grbl-servo")[0], {}
    old, new, twin = (str(tmp_path / name) for name in ("old", "new", "twin"))

    @contextmanager
    def open_port(name, baud):
        monkeypatch.setattr("penbot.job.operate.ports.time", SimpleNamespace(monotonic=benches[name].clock))
        yield cable(benches[name])

    monkeypatch.setattr("penbot.job.operate.ports.open_port", open_port)
    benches[new] = benches[old] = bench = Bench(job.profile)
    with penbot.jog(new, machine="grbl-servo", yes=True):
        pass
    benches[twin] = Bench(job.profile, "ctrl-c", midway_s("grbl-servo", 0.8))
    bench.cause, bench.at_s = "ctrl-c", bench.clock() + midway_s("grbl-servo")
    for port in old, twin:
        with pytest.raises(KeyboardInterrupt):
            penbot.send(job, port, carriage="zero")
    bench.come_back()
    with pytest.raises(penbot.BadInput, match="not known"):
        penbot.send(job, new, yes=True)
    mark, resumed_s = penbot.unfinished_jobs()[0].mark, bench.clock()
    penbot.resume(new, number=1, carriage="stayed")
    assert measure(job, bench, mark, resumed_s).sound


@pytest.mark.parametrize("attended", [True, False])
def test_the_axidraws_button_pauses_or_leaves_a_job_to_resume(attended, person):
    job = job_for("axidraw-v3")[0]
    bench = person(job.profile)

    def press(page, done, total):
        if done > total / 2 and not presses:
            presses.append(bench.board.press_button())

    presses = []
    if attended:
        penbot.send(job, bench, operator=bench, progress=press)
        outcome = measure(job, bench, Mark(), bench.requests[0][1])
    else:
        with pytest.raises(penbot.MachineFault, match=r"button.*penbot resume"):
            penbot.send(job, bench, progress=press)
        outcome = finish(job, bench, lambda: penbot.resume(bench))
    assert outcome.sound and not outcome.redrawn


def test_a_resume_with_no_number_never_starts_a_real_machine_for_a_simulated_job(hi, cable):
    job = hi("grbl-servo")
    real = cable(Bench(job.profile))
    for port in "sim", real, "sim":
        with pytest.raises(ZeroDivisionError) as caught:
            penbot.send(job, port, yes=True, progress=lambda *_: 1 / 0)
        assert caught.value.__notes__ == ["To go on, run penbot resume."]
    penbot.resume()
    assert [one.number for one in penbot.unfinished_jobs()] == [1, 2]
    with pytest.raises(penbot.BadInput, match="Job 2 ran on a transport"):
        penbot.resume()
