from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.corpora.corpus import Corpus, CorpusSpec, Document
from cohpipe.errors import CohpipeError
from cohpipe.settings.protocol import Protocol
from cohpipe.training.folds import FoldMaker
from cohpipe.training.groups import draw_orders


def folds_of(documents, *, known=None, stratify=False, **settings):
    corpus = Corpus("essays.csv", tuple(documents), CorpusSpec(fold_by="student"), known=known)
    maker = FoldMaker(corpus, range(len(documents)), Protocol(**settings), stratify=stratify)
    return maker.folds(None)


def texts(count, **fields):
    return [Document(str(at), f"text {at}", **fields) for at in range(count)]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=25))
def test_folds_partition_and_keep_equal_texts_and_students_together(extra):
    documents = texts(70) + [Document("x", f"text {a}", fold_by=str(b)) for a, b in extra]
    folds = folds_of(documents)
    assert sorted(at for fold in folds for at in fold.test) == list(range(len(documents)))
    for fold in folds:
        assert sorted(fold.train + fold.validation + fold.test) == list(range(len(documents)))
        places = {}
        for part, positions in fold.parts.items():
            for each in (documents[at] for at in positions):
                assert places.setdefault(each.text, part) == part
                assert places.setdefault(each.fold_by or each.text, part) == part


def test_folds_follow_the_fold_seed_and_not_the_order_or_the_training_seed():
    def tested(documents, **settings):
        return [{documents[at].text for at in f.test} for f in folds_of(documents, **settings)]

    documents = texts(30)
    assert (
        tested(documents) == tested(documents[::-1], first_seed=7) != tested(documents, fold_seed=1)
    )


def test_classes_are_spread_evenly_in_parts_of_60_20_20():
    documents = [Document(str(at), f"t{at}", "rare" if at < 20 else "usual") for at in range(100)]
    for fold in folds_of(documents, stratify=True, validation_share=0.25):
        rare = [Counter(documents[at].label for at in part)["rare"] for part in fold.parts.values()]
        assert ([*map(len, fold.parts.values())], rare) == ([60, 20, 20], [12, 4, 4])


def test_gcdcs_seeded_folds_have_the_authors_shape():
    documents = [
        Document(str(at), f"t{at}", part="train" if at < 100 else "test") for at in range(120)
    ]
    folds = folds_of(documents, known="gcdc", folds=10)
    assert {(len(f.train), len(f.validation), len(f.test)) for f in folds} == {(81, 9, 18)}
    assert Counter(at for fold in folds for at in fold.test) == dict.fromkeys(range(100, 120), 9)


def test_too_few_distinct_texts_are_counted():
    with pytest.raises(CohpipeError, match=r"20 usable documents with 4 distinct texts.*--folds"):
        folds_of(texts(4) * 5)


def test_a_class_missing_from_a_fold_is_named():
    with pytest.raises(CohpipeError, match='class "odd" is missing from the training part of fold'):
        folds_of([*texts(20, label="usual"), Document("x", "other", "odd")], stratify=True)


def test_a_small_group_and_an_empty_part_are_named():
    with pytest.raises(CohpipeError, match='group "B" has 2 usable'):
        folds_of(texts(2, group="B"))
    with pytest.raises(CohpipeError, match="marks no usable row as test"):
        folds_of(texts(9, part="train"))


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [("a", 0), ("aa", 0), ("ab", 1), ("aab", 2), ("abc", 5), ("abcdefghi", 20)],
)
def test_permutations_are_distinct_and_never_the_original(sentences, expected):
    orders = draw_orders(sentences, 20, "5eed")
    read = {"".join(sentences[at] for at in order) for order in orders} - {sentences}
    assert len(orders) == len(read) == expected


def test_validation_stays_near_its_share_when_one_unit_is_large():
    sizes = [60, 50, *[5] * 18]
    students = [str(student) for student, size in enumerate(sizes) for _ in range(size)]
    documents = [Document(str(at), f"t{at}", fold_by=name) for at, name in enumerate(students)]
    assert all(10 <= len(fold.validation) <= 25 for fold in folds_of(documents))


def test_validation_leaves_a_rare_class_its_last_training_document():
    documents = [Document(str(at), f"t{at}", "a rare" if at < 2 else "usual") for at in range(40)]
    assert all({0, 1} & set(fold.train) for fold in folds_of(documents, stratify=True))


def test_a_given_split_that_parts_a_students_texts_is_pointed_out(caplog):
    parts = ["train"] * 10 + ["test"] * 2
    folds_of([Document(str(n), f"t{n}", fold_by=str(n % 11), part=p) for n, p in enumerate(parts)])
    assert "puts 1 test documents apart" in caplog.text
