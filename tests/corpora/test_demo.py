from collections import Counter
from itertools import pairwise

import pytest

from cohpipe.corpora.demo import demo_rows, demo_texts
from cohpipe.text.tools import load_splitter


@pytest.fixture(scope="module")
def rows():
    rows = demo_rows()
    splits = load_splitter("sentencex", "", 100, "cpu")([row["text"] for row in rows])
    return [
        {**row, "sentences": [row["text"][start:end] for start, end in split.sentences]}
        for row, split in zip(rows, splits, strict=True)
    ]


def test_there_are_fifty_distinct_texts_for_each_label(rows):
    assert Counter(row["label"] for row in rows) == {"1": 50, "2": 50, "3": 50}
    assert len({row["id"] for row in rows}) == len({row["text"] for row in rows}) == 150
    assert [row["text"] for row in rows if row["label"] == "3"] == demo_texts()
    assert set(demo_rows()[0]) == {"id", "text", "label", "source"}


def test_labels_hold_by_construction_and_length_tells_nothing(rows):
    origin = {sentence: row["id"] for row in rows[::3] for sentence in row["sentences"]}
    for variants in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
        intact, shuffled, spliced = (row["sentences"] for row in variants)
        assert 6 <= len(intact) == len(shuffled) == len(set(spliced)) == len(spliced) <= 8
        assert len({row["text"].count("\n\n") for row in variants}) == 1
        assert sorted(shuffled) == sorted(intact)
        assert shuffled[0] == intact[0]
        assert not set(pairwise(shuffled)) & set(pairwise(intact))
        assert all(origin[first] != origin[second] for first, second in pairwise(spliced))


def test_no_sentence_is_in_two_sources(rows):
    placed = {(sentence, row["source"]) for row in rows for sentence in row["sentences"]}
    assert len(placed) == len({sentence for sentence, _ in placed})
    assert list(Counter(row["source"] for row in rows).values()) == [15] * 10
