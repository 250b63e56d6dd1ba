import pytest
import torch
import torch.nn.functional as F

from cohpipe.errors import CohpipeError
from cohpipe.heads import Batch, Protocol
from cohpipe.heads.model import Model
from cohpipe.heads.registry import find_head
from cohpipe.heads.shipped import HEADS
from tests.support.features import WIDTH, WORD_WIDTH, random_table

VARIANTS = [
    *((name, {}) for name in HEADS),
    *((name, {"width": 8, "standardise": True, "linear_start": True}) for name in HEADS),
    ("entity", {"conv": False, "transformer": "plain"}),
    ("entity", {"local": False}),
]


def build(name, **settings):
    torch.manual_seed(1)
    model = Model(HEADS[name], WIDTH, 3, Protocol(depth=2, **settings), WORD_WIDTH).eval()
    model.head.see_training([model.batch(alone(6))])
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


def alone(count):
    return random_table([count]).gather(torch.tensor([0]), count)


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_an_output_depends_on_neither_batch_nor_padding(name, settings):
    counts = [1, 2, 3, 7, 12]
    model, table = build(name, **settings), random_table(counts)
    batch = table.gather(torch.arange(5), 15)
    for key, mask in [
        ("foci", "focus_mask"),
        ("sentences", "sentence_mask"),
        ("last_states", "sentence_mask"),
        ("words", "word_mask"),
        ("subwords", "subword_mask"),
    ]:
        batch[key][~batch[mask]] = 50.0
    together = model(batch)
    single = [model(table.gather(torch.tensor([row]), count)) for row, count in enumerate(counts)]
    torch.testing.assert_close(together, torch.cat(single), atol=1e-5, rtol=1e-4)
    together.sum().backward()
    assert all(each.grad.isfinite().all() for each in model.parameters())


@pytest.mark.parametrize("local", [True, False])
def test_the_foci_reach_the_output_only_through_the_local_module(local):
    model, batch = build("entity", local=local), alone(6)
    changed = {**batch, "foci": batch["foci"].flip(1)}
    assert torch.equal(model(batch), model(changed)) != local


def test_the_paper_size_entity_head_has_twenty_million_parameters():
    with torch.device("meta"):
        model = Model(HEADS["entity"], 768, 3, Protocol())
    assert round(sum(each.numel() for each in model.parameters()) / 1e6) == 20


@pytest.mark.parametrize("count", [1, 2, 9])
def test_centroid_equals_its_description(count):
    head, batch = build("centroid").head, alone(count)
    s = batch["sentences"][0]
    similarities = [float(F.cosine_similarity(s[i], s[:i].mean(0), 0)) for i in range(1, count)]
    pattern = F.adaptive_max_pool1d(head.conv(torch.tensor([similarities or [0.0]])), 5)[0]
    torch.testing.assert_close(head(Batch(batch))[0], head.scorer(torch.cat([s.mean(0), pattern])))


def test_unified_equals_its_description():
    head, batch = build("unified").head, alone(6)
    states = x = batch["last_states"][0]

    def conv(number, x):
        kernels = head.convs[number].weight.softmax(1)[:, None]
        return F.conv1d(x.T, kernels, padding=2, groups=WIDTH).T.relu()

    x = x + conv(1, conv(0, x))
    x = x + conv(3, conv(2, x))
    local = sum(states[i + 1] @ head.bilinear.weight @ states[i] for i in range(5)) / 5
    expected = head.scorer(torch.cat([x.mean(0), local + head.bilinear_bias]))
    torch.testing.assert_close(head(Batch(batch))[0], expected)


def test_an_undeclared_input_is_named():
    with pytest.raises(CohpipeError, match=r"batch\.foci without declaring"):
        _ = Batch({}).foci


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("entiy", 'Did you mean "entity"'),
        ("nowhere:Head", "cannot be imported"),
        ("json:dumps", "no head"),
    ],
)
def test_a_wrong_head_is_explained(name, message):
    with pytest.raises(CohpipeError, match=message):
        find_head(name)
