import numpy as np
import pytest

import cohpipe
from cohpipe.runs.subject import Subject


def texts(generator, count, topics, words):
    """Mixtures of a few topics, with noise that falls as a text grows."""
    noise = generator.normal(size=(count, topics.shape[1])) * 3 / np.sqrt(words)[:, None]
    return generator.normal(size=(count, len(topics))) @ topics + noise, np.log(words)


@pytest.mark.parametrize("count", [40, 600])
def test_other_subjects_are_told_from_held_out_texts_of_any_length(count):
    generator = np.random.default_rng(0)
    ours, others = generator.normal(size=(2, 5, 64)) / 2
    fitted = Subject.of(*texts(generator, count, ours, generator.integers(50, 500, count)))
    subject = Subject.from_bytes(fitted.to_bytes())
    for words in (60, 400):
        assert subject.unlike(*texts(generator, 1000, ours, np.full(1000, words))).mean() < 0.02
        assert subject.unlike(*texts(generator, 1000, others, np.full(1000, words))).mean() > 0.9


def test_copies_of_a_few_texts_give_no_summary():
    assert Subject.of(np.tile(np.eye(10), (5, 1)), np.ones(50)) is None


def test_predict_flags_a_text_on_another_subject(trained, rows):
    scorer = cohpipe.load(trained / "run", cache=trained / "cache")
    strange = "Quux zyx 404 & 7 # 9. " * 3 + "Zyx quux 31 % 8 + 2. " * 3
    *usual, other = scorer.predict([*(row["text"] for row in rows), strange])
    flag = "unlike the training texts in subject"
    assert flag in other.flags
    assert not any(flag in each.flags for each in usual)
