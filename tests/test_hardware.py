"""Threads that share a machine."""

import threading

import pytest
import torch

from cohpipe import hardware


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def threads_of_a_new_thread():
    found = []
    thread = threading.Thread(target=lambda: found.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    return found[0]


def test_batches_run_at_once_on_one_thread_each_and_keep_their_order(three_threads):
    meeting = threading.Barrier(3)

    def work(batch):
        meeting.wait(60)
        return batch, torch.get_num_threads()

    assert list(hardware.side_by_side(work, range(6))) == [(batch, 1) for batch in range(6)]
    assert torch.get_num_threads() == threads_of_a_new_thread() == 3


def test_a_failed_batch_is_raised_and_the_threads_come_back(three_threads):
    with pytest.raises(ZeroDivisionError):
        list(hardware.side_by_side(lambda batch: 1 / batch, range(9)))
    assert threads_of_a_new_thread() == 3


@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, "3000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, None)],
)
def test_idle_threads_spin_briefly_unless_the_user_says_otherwise(given, spins, monkeypatch):
    monkeypatch.setattr("os.environ", dict(given))
    hardware.tune_libraries()
    assert hardware.os.environ.get("GOMP_SPINCOUNT") == spins
