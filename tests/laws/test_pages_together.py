"""Pages are planned together for speed, and that must change none of them."""

import pytest

import penbot
from penbot.job.commission import plan_pages


@pytest.mark.parametrize("machine", ["grbl", "grbl-servo"])
def test_a_page_gets_the_same_program_alone(machine):
    job = penbot.write("Dear Zoë,\fwith 12 thanks\f你好", page=penbot.PageSetup("a6"), machine=machine, seed=3)
    assert len(job.pages) == 3
    for page, program in zip(job.pages, job.programs(), strict=True):
        assert plan_pages([page], job.profile, None, None).programs[0].lines == program.lines
