import numpy as np
import pytest
import torch

from cohpipe.evaluation.metrics import Target
from cohpipe.features.sources import Loaded, Streamed
from cohpipe.heads import Protocol
from cohpipe.heads.model import Model
from cohpipe.heads.shipped import HEADS
from cohpipe.training import cuda_graphs, members
from cohpipe.training.examples import Examples, Readout
from cohpipe.training.loop import History, Loop, epoch_batches
from cohpipe.training.members import cut_padding
from tests.support.features import WIDTH, random_table

COUNTS = np.random.default_rng(0).integers(1, 9, size=40).tolist()
EVERY = np.arange(40)
EXAMPLES = Examples(EVERY, EVERY, EVERY[:, None], EVERY[:, None] % 3.0)
TRAIN, VALIDATION = EXAMPLES.of(tuple(range(30))), EXAMPLES.of(tuple(range(30, 40)))
# The clip is low enough to act at every step.
SETTINGS = {"width": 8, "depth": 1, "dropout": 0, "batch_size": 8, "clip": 0.05, "epochs": 5}


def model_of(head, seed, protocol):
    torch.manual_seed(seed)
    return Model(HEADS[head], WIDTH, 3, protocol)


def fit(seeds, head="entity", source=None, device="cpu", **settings):
    protocol = Protocol(**{**SETTINGS, "learning_rate": 0.01, **settings})
    models = [model_of(head, seed, protocol) for seed in seeds]
    stack = members.Members(
        models, source or random_table(COUNTS), "classification", protocol, device
    )
    readout = Readout(0, Target("classification", classes=3), slice(3))
    loop = Loop(stack, seeds, 0, [readout], protocol, "here")
    histories = [History() for _ in seeds]
    loop.fit(TRAIN, VALIDATION, None, [histories], lambda: None)
    for member, history in enumerate(histories):
        stack.load(member, history.state)
    return histories, stack.outputs(VALIDATION.rows)


@pytest.mark.parametrize("head", [name for name in HEADS if HEADS[name].stackable])
def test_a_stacked_member_equals_the_same_member_alone(head):
    histories, together = fit((0, 1, 2), head, patience=1)
    assert not torch.allclose(together[0], together[1], atol=1e-4)
    for seed in (0, 2):
        [history], alone = fit((seed,), head, patience=1)
        assert (history.best, len(history.epochs)) == (
            histories[seed].best,
            len(histories[seed].epochs),
        )
        torch.testing.assert_close(together[seed], alone[0], atol=1e-4, rtol=1e-3)


def test_an_epoch_equals_a_plain_pytorch_loop():
    protocol, table = Protocol(**SETTINGS), random_table(COUNTS)
    model = model_of("entity", 4, protocol)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, eps=1e-4)
    for batch in epoch_batches(np.array(COUNTS[:30]), protocol, 0, 4, 0):
        optimizer.zero_grad()
        outputs = model(table.gather(torch.from_numpy(batch), 8))
        torch.nn.functional.cross_entropy(outputs, torch.from_numpy(batch % 3)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.05)
        optimizer.step()
    expected = model(table.gather(torch.arange(30, 40), 8))
    torch.testing.assert_close(fit((4,), epochs=1)[1][0, :, 0], expected, atol=1e-4, rtol=1e-3)


def test_the_best_validation_epoch_is_the_one_kept():
    [history], outputs = fit((0,), epochs=12)
    accuracies = [epoch.validation for epoch in history.epochs]
    assert len(set(accuracies)) > 1
    assert accuracies[history.best] == max(accuracies)
    loss = torch.nn.functional.cross_entropy(
        outputs[0, :, 0], torch.tensor(VALIDATION.labels[:, 0]).long()
    )
    assert loss.item() == pytest.approx(history.epochs[history.best].validation_loss, rel=1e-5)


def test_accumulating_after_running_out_of_memory_changes_nothing():
    table = random_table(COUNTS)

    class Cramped:
        sentences, positions = table.sentences, table.positions

        def gather(self, rows, longest):
            if rows.dim() == 2 and rows.shape[1] > 2:
                raise torch.OutOfMemoryError
            return table.gather(rows, longest)

    torch.testing.assert_close(
        fit((0, 1), source=Cramped())[1], fit((0, 1))[1], atol=1e-4, rtol=1e-3
    )


def test_streamed_features_give_the_same_result():
    table = random_table(COUNTS)

    def document(row):
        batch = table.gather(torch.tensor([row]), COUNTS[row])
        return {"document": batch["document"], "foci": batch["foci"][0]}

    streamed = Streamed(lambda rows: [document(row) for row in rows], table.sentences)
    assert torch.equal(fit((0, 1), source=streamed)[1], fit((0, 1))[1])


def test_each_seed_meets_every_example_once_in_batches_of_its_own():
    lengths = np.random.default_rng(0).integers(1, 50, size=300)
    one, other = (epoch_batches(lengths, Protocol(), 0, seed, 0) for seed in (0, 1))
    assert sorted(np.concatenate(one)) == list(range(300))
    assert [*map(len, one)] == [*map(len, other)]
    assert not {frozenset(batch) for batch in one} & {frozenset(batch) for batch in other}


@pytest.mark.parametrize(
    ("worth", "expected"),
    [(120, [(1, 6)]), (119, [(1, 5), (5, 6)]), (15, [(1, 3), (3, 5), (5, 6)])],
)
def test_a_batch_is_cut_where_that_saves_enough_padding(worth, expected):
    # A cut before the 40 saves 4 * 30 positions, and one before the first 10 then 2 * 8.
    pieces = cut_padding([1, 2, 2, 10, 10, 40, 99], slice(1, 6), worth)
    assert [(piece.start, piece.stop) for piece in pieces] == expected


def test_cutting_off_a_long_document_saves_padding_and_changes_nothing(monkeypatch):
    table, positions = random_table([300, *COUNTS[1:]]), []

    class Counted:
        sentences, positions = table.sentences, table.positions

        def gather(self, rows, longest):
            positions[-1] += rows.numel() * longest
            return table.gather(rows, longest)

    def outputs():
        positions.append(0)
        return fit((0,), source=Counted(), width=128, epochs=1, learning_rate=0.001)[1]

    cut = outputs()
    monkeypatch.setattr(members, "cut_padding", lambda lengths, some, worth: [some])
    torch.testing.assert_close(cut, outputs(), atol=1e-4, rtol=1e-3)
    assert positions[0] < positions[1] / 2


def test_graphs_need_only_a_few_lengths():
    assert [cuda_graphs.padded_length(n) for n in (1, 8, 9, 13, 17, 25, 33)] == [
        8,
        8,
        12,
        16,
        24,
        32,
        48,
    ]


def test_a_failed_capture_falls_back_to_plain_steps(monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("no capture")

    monkeypatch.setattr(cuda_graphs.Graphs, "_capture", fail)
    graphs = cuda_graphs.Graphs(lambda rows, targets, longest: rows + longest)
    assert [graphs(torch.tensor([n]), torch.zeros(1), 8).item() for n in range(6)] == [
        *range(8, 14)
    ]
    assert caplog.text.count("taking plain steps") == 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_with_graphs_equals_the_cpu():
    table = random_table(COUNTS)
    on_gpu = Loaded({name: value.cuda() for name, value in table.values.items()}, table.sentences)
    found = fit((0, 1), source=on_gpu, device="cuda")[1]
    torch.testing.assert_close(found, fit((0, 1))[1], atol=1e-3, rtol=1e-2)
