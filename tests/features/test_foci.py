import numpy as np
import pytest
import torch

from cohpipe.features import foci
from cohpipe.features.pooling import as_stored, means, overlapping


def cosine(a, b):
    return float(a @ b / a.norm() / b.norm())


def foci_by_double_loop(phrases, sentences):
    """`phrases` holds a list of vectors for each sentence."""
    found, left = [], phrases[0] or [sentences[0]]
    kept = max(left, key=lambda vector: cosine(vector, sentences[1]))
    for right in phrases[1:]:
        right = right or [kept]
        first, kept = max(((a, b) for a in left for b in right), key=lambda pair: cosine(*pair))
        found.append((first + kept) / 2)
        left = right
    return torch.stack(found)


@pytest.mark.parametrize("seed", range(20))
def test_foci_equal_a_plain_double_loop(seed, monkeypatch):
    monkeypatch.setattr(foci, "COMPARED_AT_ONCE", 4 if seed % 2 else 1000)
    torch.manual_seed(seed)
    counts = np.random.default_rng(seed).integers(0, 4, size=7)
    candidates, sentences = torch.randn(counts.sum(), 5), torch.randn(7, 5)
    winners = foci.choose_foci(candidates, np.repeat(np.arange(7), counts), sentences)
    expected = foci_by_double_loop([list(p) for p in candidates.split(counts.tolist())], sentences)
    torch.testing.assert_close(foci.focus_vectors(candidates, sentences, winners)[0], expected)


def test_one_sentence_is_its_own_focus():
    candidates, sentences = torch.ones(2, 3), torch.tensor([[1.0, 2, 3]])
    winners = foci.choose_foci(candidates, np.array([0, 0]), sentences)
    assert foci.focus_vectors(candidates, sentences, winners)[0].tolist() == [[1, 2, 3]]


def test_a_phrase_is_the_mean_of_the_subwords_that_overlap_it():
    # A bare marker that overlaps the next piece, a spare space, and a word with no piece at all.
    offsets = np.array([[0, 1], [0, 3], [4, 4], [5, 8], [12, 15]])
    ranges = overlapping(offsets, np.array([[0, 3], [2, 6], [9, 11], [5, 15]]))
    assert ranges.tolist() == [[0, 2], [1, 4], [0, 0], [3, 5]]
    states = torch.tensor([[1.0], [3], [5], [7], [11]])
    assert means(states, ranges[[0, 1, 3]]).tolist() == [[2], [5], [9]]


def test_rounding_to_float16_lets_tiny_gradients_through():
    value = torch.tensor([1.0001], requires_grad=True)
    rounded = as_stored(value)
    (rounded * 1e-12).backward()
    assert (rounded.item(), value.grad.item()) == (1.0, pytest.approx(1e-12, rel=1e-6, abs=0))
