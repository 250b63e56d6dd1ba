import math

import pytest
import torch
import torch.nn.functional as F

from cohpipe.heads import Protocol, tree_transformer
from cohpipe.heads.centroid import adaptive_max_pool, centroid_similarities
from cohpipe.heads.layers import DocumentAttention, Dropout, LightweightConv, scorer
from cohpipe.heads.tree_transformer import (
    TreeTransformer,
    chain_joins,
    constituent_prior,
    edge_joins,
    sinusoids,
)

ALL = torch.ones(1, 5, dtype=torch.bool)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def joins_by_loop(query, key, neighbours):
    def p(i, j):
        scores = {n: math.exp(query[i] @ key[n] / (len(key[0]) / 2)) for n in neighbours[i]}
        return scores.get(j, 0) / (sum(scores.values()) or 1)

    return torch.tensor([math.sqrt(p(i, i + 1) * p(i + 1, i)) for i in range(len(key) - 1)])


CHAIN = [[1], [0, 2], [1, 3], [2, 4], [3]]


def test_the_scorer_halves_twice():
    shapes = [tuple(each.weight.shape) for each in scorer(16, 3, 0.1) if hasattr(each, "weight")]
    assert shapes == [(8, 16), (4, 8), (3, 4)]


@pytest.mark.parametrize(("kernel", "causal"), [(3, True), (5, False)])
def test_the_convolution_runs_over_time_with_one_kernel_for_each_head(kernel, causal):
    conv = LightweightConv(8, kernel, 4, 0, causal=causal, softmax=not causal)
    x, expected = torch.randn(1, 5, 8), torch.zeros(5, 8)
    weight = conv.weight if causal else conv.weight.softmax(1)
    for t in range(5):
        for channel in range(8):
            for k in range(kernel):
                if 0 <= t + k - 2 < 5:
                    expected[t, channel] += weight[channel // 2, k] * x[0, t + k - 2, channel]
    torch.testing.assert_close(conv(x, ALL)[0], expected)


def test_document_attention_by_hand():
    attention = DocumentAttention(1)
    attention.score.weight.data.fill_(1)
    summary, weights = attention(
        torch.tensor([[[0.0], [1], [9]]]), torch.tensor([[True, True, False]])
    )
    second = 1 / (1 + math.exp(-math.tanh(1)))
    assert weights[0].tolist() == pytest.approx([1 - second, second, 0])
    assert summary.item() == pytest.approx(second)


def test_sinusoids_by_hand():
    expected = [math.sin(1), math.cos(1), math.sin(0.01), math.cos(0.01)]
    assert sinusoids(2, 4, "cpu")[1].tolist() == pytest.approx(expected)


def test_the_prior_is_the_product_of_the_joins_between():
    expected = torch.tensor([[1, 0.5, 0.1], [0.5, 1, 0.2], [0.1, 0.2, 1]])
    torch.testing.assert_close(constituent_prior(torch.tensor([[0.5, 0.2]]))[0], expected)


def test_joins_along_a_chain():
    query, key = torch.randn(2, 1, 5, 4)
    expected = joins_by_loop(query[0], key[0], CHAIN)
    torch.testing.assert_close(chain_joins(query, key, ALL)[0], expected)


def test_joins_along_a_segment_tree_break_where_there_is_no_edge():
    query, key = torch.randn(2, 1, 5, 4)
    edges = torch.tensor([[[-1, -1], [0, -1], [-1, 0], [2, 0], [0, -1]]])
    expected = joins_by_loop(query[0], key[0], [[1, 2, 3, 4], [0], [0, 3], [2, 0], [0]])
    assert expected[1] == expected[3] == 0
    torch.testing.assert_close(edge_joins(query, key, ALL, edges)[0], expected)


@pytest.mark.parametrize("kind", ["tree", "plain"])
@pytest.mark.parametrize("block", [2, 512])
@torch.no_grad()
def test_the_transformer_equals_a_plain_loop(kind, block, monkeypatch):
    monkeypatch.setattr(tree_transformer, "QUERY_BLOCK", block)
    model = TreeTransformer(8, Protocol(depth=2, attention_heads=2, transformer=kind)).eval()
    given = torch.randn(1, 5, 8)
    x, joins = given[0] + sinusoids(5, 8, "cpu"), torch.zeros(4)
    for layer in model.layers:
        normed, prior = layer.norm(x), torch.ones(5, 5)
        if kind == "tree":
            joins = joins + (1 - joins) * joins_by_loop(
                *layer.neighbours(normed).chunk(2, 1), CHAIN
            )
            prior = torch.tensor(
                [[joins[min(i, j) : max(i, j)].prod() for j in range(5)] for i in range(5)]
            )
        query, key, value = layer.qkv(normed).chunk(3, 1)
        heads = [
            (prior * (query[:, own] @ key[:, own].T / 2).softmax(1)) @ value[:, own]
            for own in (slice(0, 4), slice(4, 8))
        ]
        x = x + layer.mix(torch.cat(heads, 1))
        x = x + layer.feed_forward(x)
    torch.testing.assert_close(model(given, ALL)[0][0], model.norm(x), atol=1e-5, rtol=1e-4)


def test_the_centroid_is_incremental():
    sentences = torch.randn(1, 5, 4)
    expected = [
        F.cosine_similarity(sentences[0, i], sentences[0, :i].mean(0), 0) for i in range(1, 5)
    ]
    torch.testing.assert_close(centroid_similarities(sentences, ALL)[0], torch.stack(expected))


def test_the_pool_runs_over_each_rows_own_length():
    x, lengths = torch.randn(12, 12), torch.arange(1, 13)
    expected = [F.adaptive_max_pool1d(row[None, :n], 5) for row, n in zip(x, lengths, strict=True)]
    torch.testing.assert_close(adaptive_max_pool(x, lengths, 5), torch.cat(expected))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout = Dropout(rate)
    # A transposed input, whose size is no multiple of the four values that share a draw.
    members = torch.vmap(dropout, randomness="different")(torch.ones(2, 301, 333).transpose(1, 2))
    assert members.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    one, other = (members == 0).flatten(1).float()
    for place in range(4):
        assert one[place::4].mean() == pytest.approx(rate, abs=0.015)
    assert (one * other).mean() == pytest.approx(rate**2, abs=0.01)
    assert (one[1:] * one[:-1]).mean() == pytest.approx(rate**2, abs=0.01)
    assert dropout.eval()(torch.ones(50)).tolist() == [1] * 50
