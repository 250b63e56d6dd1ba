import numpy as np
import pytest

import cohpipe
from cohpipe.runs.norms import Norms


def texts(generator, topics, counts):
    """Each text's sentences: its own mixture of a few topics, and noise."""
    centres = generator.normal(size=(len(counts), len(topics))) @ topics
    return [each + generator.normal(size=(n, 64)) for each, n in zip(centres, counts, strict=True)]


def whole(sentences):
    return np.array([each.mean(0) for each in sentences]), np.log([*map(len, sentences)])


@pytest.mark.parametrize("count", [80, 600])
def test_other_subjects_and_mixed_texts_are_told_from_held_out_ones_of_any_length(count):
    generator = np.random.default_rng(0)
    ours, others = generator.normal(size=(2, 12, 64)) / 2
    training = texts(generator, ours, generator.integers(5, 40, count))
    norms = Norms.from_bytes(Norms.of(*whole(training), training.__getitem__).to_bytes())
    for length in (8, 30):
        usual, other = (texts(generator, each, [length] * 300) for each in (ours, others))
        mixed = np.stack(usual)[:, 0].reshape(-1, 20, 64)
        assert norms.other_subject(*whole(usual)).mean() < 0.02
        assert norms.other_subject(*whole(other)).mean() > 0.9
        assert np.mean([*map(norms.disjointed, usual)]) < 0.02
        assert all(map(norms.disjointed, mixed))


def test_closeness_by_hand():
    norms = Norms(np.ones(2), np.ones(2), np.zeros((1, 2)), np.zeros(2), np.zeros(1))
    # From the mean, three sentences point one way and one across: three of six pairs agree.
    assert norms.closeness(np.array([[2, 1], [3, 1], [1, 5], [9, 1]])) == pytest.approx(0.5)
    assert not norms.disjointed(np.array([[2, 1], [0, 1]]))


def test_copies_of_a_few_texts_give_no_norms():
    assert Norms.of(np.tile(np.eye(10), (5, 1)), np.ones(50), None) is None


def test_predict_raises_both_flags(trained, rows, monkeypatch):
    scorer = cohpipe.load(trained / "run", cache=trained / "cache")
    strange = "Quux zyx 404 & 7 # 9. " * 3 + "Zyx quux 31 % 8 + 2. " * 3
    *usual, other = scorer.predict([*(row["text"] for row in rows), strange])
    assert "unlike the training texts in subject" in other.flags
    assert sum(any("training texts" in flag for flag in each.flags) for each in usual) <= 1
    # A random encoder cannot tell which sentences belong together.
    monkeypatch.setattr(Norms, "closeness", lambda *_: -1)
    assert scorer.predict(rows[0]["text"])[0].flags == (
        "far less coherent than the training texts",
        "a training text",
    )
