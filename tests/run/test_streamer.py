import signal

import pytest

import penbot
from benchmarks.interruptions import Bench
from penbot.run.serial_port import open_port
from penbot.run.streamer import stream


def run(job, bench, progress):
    return stream(job.motion.programs[0], job.profile, bench, progress, bench.clock)


@pytest.mark.parametrize("machine", penbot.profile_names())
def test_progress_only_rises_and_ends_at_the_last_line(machine, hi):
    job, counts = hi(machine), []
    run(job, Bench(job.profile), lambda *count: counts.append(count))
    assert counts == sorted(set(counts)) and counts[-1] == (len(job.motion.programs[0].lines),) * 2


@pytest.mark.parametrize("name", [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)])
def test_a_signal_lifts_the_pen_however_often_it_comes(name, hi):
    job, number = hi("grbl"), getattr(signal, name)
    handler = signal.signal(number, signal.default_int_handler)

    class Impatient(Bench):
        pressing = False

        def read(self):
            self.pressing = self.pressing or (self.pose.board_mm != 0 and self.pose.level == 0)
            if self.pressing:
                signal.raise_signal(number)
            return super().read()

    bench = Impatient(job.profile)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(job, bench, None)
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, handler)
    assert bench.pose.level == 3 and 0 < bench.paper().stroke_count < job.pen_lifts


def test_a_lost_link_says_that_the_pen_may_be_down(hi):
    job = hi("grbl")
    bench = Bench(job.profile)
    with pytest.raises(penbot.MachineFault, match=r"was lost.*may still be down"):
        run(job, bench, lambda *_: bench.unplug())


def test_a_missing_or_mistaken_port_is_named(tmp_path):
    with pytest.raises(penbot.MachineFault, match="nowhere doesn't exist"), open_port(str(tmp_path / "nowhere"), 9600):
        pass
    with pytest.raises(penbot.BadInput, match="pyserial URL"), open_port("nonsense://", 9600):
        pass
