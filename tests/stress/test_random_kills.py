import random
import signal

import pytest

from tests.support.processes import Job, Kill, Tally
from tests.support.recovery import recover

pytestmark = pytest.mark.stress

POINTS = 20


@pytest.fixture(scope="module", params=["preprocess", "train", "finetune"])
def job(request, reference, tmp_path_factory):
    """A command, and the number of events in the writing of its files."""
    folder = tmp_path_factory.mktemp("tally")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        arguments = reference.arguments(request.param, "target")
        with Job(*arguments, watch=Tally(folder / "events")) as counted:
            counted.result()
    return request.param, len((folder / "events").read_text().splitlines())


@pytest.mark.parametrize("point", range(POINTS))
def test_the_next_run_ends_as_an_undisturbed_one(reference, workdir, job, point):
    command, events = job
    target, chance = workdir / "target", random.Random(f"{command} {point}")
    # One point in each twentieth of the work. A delay needs a later event to bound it.
    event = int((point + chance.random()) / POINTS * (events - 1))
    delay = 10 ** chance.uniform(-4, -1) if point % 2 else 0
    with Job(*reference.arguments(command, target), watch=Kill(event, delay=delay)) as killed:
        assert killed.wait() == -signal.SIGKILL, killed.stderr
    recover(reference, command, target)


def test_a_run_that_is_killed_again_and_again(reference, workdir, job):
    command, events = job
    target, chance = workdir / "target", random.Random(command)
    for _ in range(4):
        kill = Kill(chance.randrange(events // 8, events // 5), delay=chance.uniform(0, 0.05))
        with Job(*reference.arguments(command, target), watch=kill) as killed:
            assert killed.wait() == -signal.SIGKILL, killed.stderr
    assert any(recover(reference, command, target).values())
