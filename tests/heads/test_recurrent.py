"""The recurrent heads and their layers, each against a plain loop over one document."""

import itertools
import math
from functools import reduce

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from cohpipe.errors import CohpipeError
from cohpipe.heads import Objective, Protocol, structured
from cohpipe.heads.context_attention import ordinal
from cohpipe.heads.recurrent import LSTM, TrainedWords
from cohpipe.heads.segments import Segments
from cohpipe.heads.shipped import HEADS
from cohpipe.heads.structured import tree_marginals
from tests.support.words import VECTORS, WORD_WIDTH, word_batch

# Sentences and documents of unlike lengths, so that they fall into several buckets.
DOCUMENTS = [
    [[1]],
    [[2, 3, 1], [4]],
    [[5, 6], list(range(20)), [7, 7, 2], [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]],
    [[at, 2 * at] for at in range(11)],
]
PARAGRAPHS = [[0], [0, 1], [0, 0, 1, 1], [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3]]


def build(name, outputs=3, **own):
    torch.manual_seed(0)
    more = {"word_width": WORD_WIDTH} if "words" in HEADS[name].inputs else {}
    head = HEADS[name](WORD_WIDTH, outputs, Protocol(width=8, head_settings=own), **more).eval()
    head.see_training([word_batch(DOCUMENTS[1:3])])
    for parameter in head.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return head


def vectors(head, sentence):
    if isinstance(head.words, TrainedWords):
        known, changes = head.words.vocabulary.tolist(), head.words.changes
        rows = [
            VECTORS[w] + changes[known.index(w)] if w in known else changes[-1] for w in sentence
        ]
        return torch.stack(rows)
    return VECTORS[sentence]


def read(lstm, x):
    forth = lstm.forth(x)[0]
    return forth if lstm.back is None else torch.cat([forth, lstm.back(x.flip(0))[0].flip(0)], 1)


def attend(pool, x):
    return (
        torch.stack([pool.v.weight[0] @ (pool.w.weight @ row).tanh() for row in x]).softmax(0) @ x
    )


def conv_lstm(head, document, _):
    sentences = [attend(head.over_words, head.conv(vectors(head, s).T).T) for s in document]
    return head.scorer(attend(head.over_sentences, read(head.lstm, torch.stack(sentences))))


def salient_states(head, document, _):
    states = read(head.lstm, torch.cat([vectors(head, each) for each in document]))
    f = [
        sum(max(itertools.product(one, other), key=lambda pair: abs(pair[0] @ pair[1]))) / 2
        for one, other in itertools.pairwise(states.split([*map(len, document)]))
    ]
    d = [abs(one @ other) / 8 for one, other in itertools.pairwise(f)]
    return head.scorer(head.conv(torch.tensor([d or [0.0]])).tanh().amax(1))


def structured_block(block, x):
    forth, back = read(block.lstm, x).chunk(2, dim=1)
    e, d = torch.cat([forth[:, :4], back[:, :4]], 1), torch.cat([forth[:, 4:], back[:, 4:]], 1)
    edges = [
        [block.as_parent(i).tanh() @ block.bilinear.weight @ block.as_child(j).tanh() for j in d]
        for i in d
    ]
    [parents], [roots] = tree_marginals(
        torch.tensor([edges]), block.as_root(d).T, torch.ones(1, len(x), dtype=torch.bool)
    )
    rows = [
        torch.cat([e[j], parents[:, j] @ e + roots[j] * block.root, parents[j] @ e])
        for j in range(len(x))
    ]
    return F.leaky_relu(block.mix(torch.stack(rows)[:, : block.mix.in_features])).amax(0)


def structured_head(head, document, _):
    sentences = [structured_block(head.over_words, vectors(head, each)) for each in document]
    return head.scorer(structured_block(head.over_sentences, torch.stack(sentences)))


def clique_outputs(head, document, middles=None):
    def last(sentences):
        return [read(head.lstm, vectors(head, each))[-1] for each in sentences]

    framed = [head.boundaries[0]] * 2 + last(document) + [head.boundaries[1]] * 2
    windows = [
        torch.cat([*framed[at : at + 2], middle, *framed[at + 3 : at + 5]])
        for at, middle in enumerate(last(middles or document))
    ]
    return head.scorer(head.join(torch.stack(windows)).tanh())


def clique(head, document, _):
    return clique_outputs(head, document).softmax(1).mean(0).log()


def parseq(head, document, numbers):
    paragraphs = {}
    for sentence, number in zip(document, numbers, strict=True):
        paragraphs.setdefault(number, []).append(read(head.over_words, vectors(head, sentence))[-1])
    states = [read(head.over_sentences, torch.stack(each))[-1] for each in paragraphs.values()]
    return head.scorer(head.top(read(head.over_paragraphs, torch.stack(states))[-1]))


def context_attention(head, document, _):
    states = [read(head.subword_lstm, head.project(VECTORS[each])) for each in document]

    def context(h, at):
        if not 0 <= at < len(states):
            return torch.zeros_like(h)
        return (states[at] @ head.bilinear.weight @ h).softmax(0) @ states[at]

    sentences = [
        attend(
            head.over_subwords,
            torch.stack([torch.cat([h, context(h, at - 1), context(h, at + 1)]) for h in own]),
        )
        for at, own in enumerate(states)
    ]
    x = attend(head.over_sentences, read(head.sentence_lstm, torch.stack(sentences)))
    return ordinal(head.scorer(x).mean().view(1, 1), head.shifts[1:])[0]


@pytest.mark.parametrize(
    ("name", "own", "loop"),
    [
        ("conv-lstm", {"vocabulary": 5}, conv_lstm),
        ("salient-states", {"vocabulary": 30}, salient_states),
        ("structured", {"vocabulary": 30}, structured_head),
        ("structured", {"vocabulary": 5, "children": True}, structured_head),
        ("clique", {"clique_size": 5}, clique),
        ("parseq", {}, parseq),
        ("context-attention", {}, context_attention),
    ],
)
@torch.no_grad()
def test_a_padded_batch_equals_a_plain_loop_over_each_document(name, own, loop):
    head = build(name, **own)
    expected = torch.stack([loop(head, *each) for each in zip(DOCUMENTS, PARAGRAPHS, strict=True)])
    assert expected.std(0).max() > 1e-3
    torch.testing.assert_close(head(word_batch(DOCUMENTS, PARAGRAPHS)), expected)


def test_every_clique_is_trained_on_its_documents_label():
    head, labels = build("clique", clique_size=5), torch.tensor([0, 2, 1, 2])
    objective = Objective("classification", labels, torch.zeros(4, 3), 1.0)
    expected = [
        F.cross_entropy(clique_outputs(head, each), label.expand(len(each)))
        for each, label in zip(DOCUMENTS, labels, strict=True)
    ]
    found = head.training_loss(word_batch(DOCUMENTS), objective)
    torch.testing.assert_close(found, torch.stack(expected))


def test_a_negative_clique_has_another_sentence_in_its_middle():
    head, original = build("clique", 1, clique_size=5), DOCUMENTS[2]
    objective = Objective("ranking", torch.ones(1), torch.zeros(2, 1), 1.0)
    lead = clique_outputs(head, original) - clique_outputs(head, original, original[::-1])
    found = head.training_loss(word_batch([original, original[::-1]]), objective)
    torch.testing.assert_close(found, F.softplus(-lead).mean().expand(2))


def test_the_vocabulary_is_the_commonest_words_and_never_padding():
    words = TrainedWords(WORD_WIDTH, WORD_WIDTH, vocabulary=2)
    words.choose([word_batch([[[9]], [[9, 4, 4, 4, 2, 1]]]), word_batch([[[7, 9, 7]]])])
    assert words.vocabulary.tolist() == [4, 9]


def test_both_ways_equals_torchs_lstm_on_packed_sequences():
    ours, theirs = LSTM(3, 4, both_ways=True), nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    back = {f"{name}_reverse": value for name, value in ours.back.state_dict().items()}
    theirs.load_state_dict(ours.forth.state_dict() | back)
    x, lengths = torch.randn(3, 5, 3), torch.tensor([5, 2, 1])
    mask = torch.arange(5) < lengths[:, None]
    packed = theirs(nn.utils.rnn.pack_padded_sequence(x, lengths, batch_first=True))[0]
    expected = nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0]
    torch.testing.assert_close(ours(x, mask)[mask], expected[mask])


@given(st.lists(st.integers(1, 40), min_size=1, max_size=12))
def test_segments_keep_every_row_in_its_place(counts):
    segments, x = Segments(torch.tensor(counts)), torch.arange(float(sum(counts)))[:, None]
    sums = segments.pool(lambda some, mask: (some * mask[..., None]).sum(1), x)
    assert sums.tolist() == [each.sum(0).tolist() for each in x.split(counts)]
    running = segments.transform(lambda some, _: some.cumsum(1), x)
    assert torch.equal(running, torch.cat([each.cumsum(0) for each in x.split(counts)]))


def enumerated_marginals(edges, roots):
    """Over every choice of parents that has one root and no cycle. Parent n is the root's."""
    n = len(roots)
    scores, found = torch.cat([edges, roots[None]]).tolist(), torch.zeros(n + 1, n).double()
    for parents in itertools.product(range(n + 1), repeat=n):
        tops = {reduce(lambda at, _, up=(*parents, n): up[at], range(n), j) for j in range(n)}
        if parents.count(n) == 1 and tops == {n}:
            weight = math.exp(sum(scores[i][j] for j, i in enumerate(parents)))
            found[list(parents), range(n)] += weight
    return (found / found[:, 0].sum()).float()


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_tree_marginals_equal_those_of_all_trees_enumerated(n):
    torch.manual_seed(n)
    edges, roots = 2 * torch.randn(1, 6, 6), 2 * torch.randn(1, 6)
    [parents], [tops] = tree_marginals(edges, roots, torch.arange(6)[None] < n)
    expected = F.pad(enumerated_marginals(edges[0, :n, :n], roots[0, :n]), (0, 6 - n))
    torch.testing.assert_close(parents, F.pad(expected[:n], (0, 0, 0, 6 - n)))
    torch.testing.assert_close(tops, expected[n])


def test_tree_marginals_stay_probabilities_under_extreme_scores():
    torch.manual_seed(0)
    edges, roots = (300 * torch.randn(8, 30, 30)).requires_grad_(), 300 * torch.randn(8, 30)
    parents, tops = tree_marginals(edges, roots, torch.ones(8, 30, dtype=torch.bool))
    torch.testing.assert_close(parents.sum(1) + tops, torch.ones(8, 30), atol=1e-3, rtol=0)
    assert min(parents.min(), tops.min()) > -1e-3
    parents.square().sum().backward()
    assert edges.grad.isfinite().all()


def test_large_trees_are_found_on_several_threads():
    threads, mask = torch.get_num_threads(), torch.ones(3, 300, dtype=torch.bool)
    torch.set_num_threads(2)
    try:
        _, tops = tree_marginals(torch.zeros(3, 300, 300), torch.zeros(3, 300), mask)
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(tops, torch.full((3, 300), 1 / 300))


def test_a_tree_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(structured, "MOST_NODES", 10)
    with pytest.raises(CohpipeError, match=r"has 11 sentences.*at most 10"):
        build("structured", vocabulary=5)(word_batch(DOCUMENTS[3:]))


@pytest.mark.parametrize(
    ("score", "shifts", "expected"),
    [
        (math.log(3), [0.0], [1 / 4, 3 / 4]),
        (0.0, [0.0, 0.0], [1 / 3, 1 / 3, 1 / 3]),
        (math.log(2), [0.0, 0.0], [1 / 5, 3 / 10, 1 / 2]),  # the odds of y <= k are 1/4 and 1
        (0.0, [math.log(2), math.log(2)], [1 / 2, 15 / 34, 1 / 17]),  # they are 1 and 16
    ],
)
def test_ordinal_probabilities_by_hand(score, shifts, expected):
    found = ordinal(torch.tensor([[score]]), torch.tensor(shifts))
    assert found.exp()[0].tolist() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["clique", "context-attention"])
def test_each_trait_has_a_distribution_or_a_score_of_its_own(name):
    head = build(name, outputs=6)
    head.traits = (1, 3, 2)
    head.scorer[-1].bias.data[0] = 50
    score, three, two = head(word_batch(DOCUMENTS)).split(head.traits, -1)
    assert score.min() > 40
    torch.testing.assert_close(torch.cat([three.exp().sum(1), two.exp().sum(1)]), torch.ones(8))
