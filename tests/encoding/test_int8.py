"""int8 stays near float32, and a text's states depend on nothing but the text."""

from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cohpipe import hardware
from cohpipe.corpora.demo import demo_texts
from cohpipe.encoding.encoder import Encoder
from cohpipe.encoding.int8 import Int8Linear
from cohpipe.pretrained import Pretrained
from cohpipe.settings.recipe import Recipe

pytestmark = pytest.mark.skipif(not hardware.has_int8(), reason="this processor has no int8")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def random(*shape, seed):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def error(layer, weight, bias, rows):
    """Of each row, as a share of how far the true results lie from their mean."""
    exact = rows.double() @ weight.double().T + bias
    return (layer(rows) - exact).norm(dim=1) / (exact - exact.mean(0)).norm(dim=1)


@given(seed=st.integers(0, 10**6), width=st.integers(32, 100), offset=st.floats(0, 500))
def test_a_layer_is_accurate_beside_a_large_channel(seed, width, offset):
    weight, bias, rows = random(40, width, seed=seed), random(40, seed=1), random(80, width, seed=2)
    rows[:, 3] += offset
    layer = Int8Linear(weight, bias)
    layer(rows[:40])
    assert error(layer, weight, bias, rows[40:]).max() < 0.04


def test_a_rare_huge_value_spoils_no_row():
    weight, bias, rows = random(300, 64, seed=0), torch.zeros(300), random(40, 64, seed=1)
    rows[0, 5] = 3000
    layer = Int8Linear(weight, bias)
    layer(rows)
    assert (layer(rows) - rows @ weight.T).abs().max() < 0.7  # an ordinary result is about 8


def test_the_largest_products_do_not_overflow():
    layer = Int8Linear(torch.ones(8, 64), torch.zeros(8))
    layer(torch.tensor([[1.0], [-1.0]]).expand(2, 64))
    rows = torch.ones(2, 64)
    rows[0, 0] = -1  # all its other levels are 255; the second row has no range at all
    torch.testing.assert_close(layer(rows)[:, 0], torch.tensor([62.0, 64.0]), atol=1e-3, rtol=0)


def test_every_processor_gets_the_same_bits(monkeypatch):
    weight, bias, rows = random(96, 64, seed=0), random(96, seed=1), random(40, 64, seed=2)
    results = []
    for feature in ("avx2", "avx_vnni", "avx512_bw"):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda feature=feature: {feature: True})
        results.append(Int8Linear(weight, bias)(rows))
    assert all(torch.equal(each, results[0]) for each in results[1:])


def test_weights_are_laid_out_once_for_batches_of_any_size(capfd):
    layer = Int8Linear(random(768, 768, seed=0), torch.zeros(768))
    rows = random(500, 768, seed=1)
    layer(rows)
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        for count in (1, 9, 40, 183, 500):
            layer(rows[:count])
    kernels = [line for line in capfd.readouterr().out.splitlines() if ",exec,cpu," in line]
    assert kernels
    assert not any(",reorder," in line for line in kernels)


def minilm(precision, **settings):
    revision = Pretrained(MINILM).commit()
    recipe = Recipe(encoder=MINILM, revision=revision, layers=(4,), precision=precision, **settings)
    return Encoder(recipe, "cpu")


@pytest.fixture(scope="module")
def int8():
    return minilm("int8")


@pytest.fixture(scope="module")
def documents(int8):
    return [[int8.tokenizer.sentence(s) for s in text.split(". ")] for text in demo_texts()[:6]]


def test_sentence_vectors_stay_near_float32s(int8, documents):
    def vectors(encoder):
        pairs = zip(encoder(documents), documents, strict=True)
        parts = (states.values.split([*map(len, sentences)]) for states, sentences in pairs)
        return torch.stack([part.mean(0) for some in parts for part in some])

    ours, exact = vectors(int8), vectors(minilm("float32"))
    cosines = torch.cosine_similarity(ours - exact.mean(0), exact - exact.mean(0))
    assert 0.99 < cosines.min() < 1 - 1e-6


def test_no_bit_depends_on_the_batch_or_the_threads(int8, documents):
    twins = [[first, second[::-1]] for first, second in pairwise(documents[0])]  # equally long
    some = [*documents[:2], *twins]
    together = list(int8(some))
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        alone = list(minilm("int8", batch_subwords=1)(some[::-1]))[::-1]
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    for ours, theirs in zip(together, alone, strict=True):
        assert torch.equal(ours.values, theirs.values)
        assert (ours.attention == theirs.attention).all()
