"""Each recurrent head learns, with no linear start, what no bag of words can tell.

A task gives two documents of the very same words, of class 0 and of class 1.
"""

import random

import pytest
import torch

from cohpipe.heads import Objective, Protocol
from cohpipe.heads.shipped import HEADS
from tests.support.words import WORD_WIDTH, word_batch


def filler(rng):
    return rng.choices(range(10, 16), k=rng.randint(1, 2))


def word_and_sentence_order(rng):
    """Whether the sentence with "1 2" comes before the one with "2 1"."""
    one, other, before = [*filler(rng), 1, 2], [2, 1, *filler(rng)], filler(rng)
    return ([before, one, other], None), ([before, other, one], None)


def continuity(rng):
    """Whether two subjects take turns, or each is kept for three sentences."""
    a, b = ([[subject, *filler(rng)] for _ in range(3)] for subject in rng.sample([1, 2], 2))
    return ([each for pair in zip(a, b, strict=True) for each in pair], None), (a + b, None)


def attachment(rng):
    """Whether 1 goes with 3 and 2 with 4, or the other way, across other words."""
    gaps, step = [filler(rng), filler(rng)], rng.choice([1, -1])
    return [
        ([[1, *gaps[0], one], [2, *gaps[1], other]][::step], None)
        for one, other in ((3, 4), (4, 3))
    ]


def adjacency(rng):
    """Whether the sentences with 1 and with 2 are neighbours."""
    one, other, between = [1, *filler(rng)], [2, *filler(rng)], [filler(rng), filler(rng)]
    return ([one, *between, other], None), ([between[0], one, other, between[1]], None)


def paragraph_break(rng):
    """The same sentences in the same order: whether a paragraph ends at the change of subject."""
    document = [[subject, *filler(rng)] for subject in (1, 1, 2, 2)]
    return (document, rng.choice([[0, 1, 1, 1], [0, 0, 0, 1]])), (document, [0, 0, 1, 1])


def examples(task, rng, pairs):
    documents, paragraphs = zip(*(each for _ in range(pairs) for each in task(rng)), strict=True)
    return word_batch(documents, paragraphs[0] and paragraphs), torch.arange(2 * pairs) % 2


def accuracy(name, task, **own):
    rng = random.Random(0)
    torch.manual_seed(0)
    more = {"word_width": WORD_WIDTH} if "words" in HEADS[name].inputs else {}
    head = HEADS[name](WORD_WIDTH, 2, Protocol(width=16, dropout=0, head_settings=own), **more)
    batch, labels = examples(task, rng, 24)
    head.see_training([batch])
    objective = Objective("classification", labels, torch.zeros(len(labels), 2), 1.0)
    optimizer = torch.optim.Adam(head.parameters(), lr=0.02)
    for _ in range(60):
        optimizer.zero_grad()
        head.training_loss(batch, objective).mean().backward()
        optimizer.step()
    unseen, labels = examples(task, rng, 50)
    return float((head.eval()(unseen).argmax(1) == labels).float().mean())


PLAIN = {"inner_dropout": 0, "vocabulary": 20}


@pytest.mark.parametrize(
    ("name", "task", "own"),
    [
        ("conv-lstm", word_and_sentence_order, PLAIN),
        ("salient-states", continuity, PLAIN),
        ("structured", attachment, PLAIN),
        ("clique", adjacency, {}),
        ("parseq", paragraph_break, {}),
        ("context-attention", adjacency, {"inner_dropout": 0}),
    ],
)
def test_a_head_learns_its_task(name, task, own):
    assert accuracy(name, task, **own) >= 0.9


def test_cliques_of_one_sentence_cannot_see_adjacency():
    assert accuracy("clique", adjacency, clique_size=1) < 0.6
