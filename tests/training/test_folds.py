from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.corpora.corpus import Corpus, CorpusSpec, Document
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.errors import CohpipeError
from cohpipe.settings.protocol import Protocol
from cohpipe.training.folds import FoldMaker
from cohpipe.training.groups import draw_orders


def folds_of(documents, *, known=None, stratify=False, lists=None, **settings):
    corpus = Corpus("essays.csv", tuple(documents), CorpusSpec(fold_by="student"), known=known)
    maker = FoldMaker(corpus, range(len(documents)), Protocol(**settings), stratify=stratify)
    return maker.folds(lists)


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


def test_a_given_split_trains_on_no_text_of_a_student_who_is_tested():
    parts = ["train"] * 10 + ["test"] * 2
    [fold] = folds_of(
        [Document(str(n), f"t{n}", fold_by=str(n % 11), part=p) for n, p in enumerate(parts)]
    )
    assert sorted(fold.train + fold.validation) == list(range(1, 10))
    assert (fold.left_out, sorted(fold.test)) == ((0,), [10, 11])


SPELLINGS = ["Café no. {}", " CAFÉ  NO. {}", "cafe\u0301\u00a0no.\n{}", "Café no {}!"]
PARTS = ("train", "validation", "test")


@pytest.mark.parametrize("way", ["seeded", "split column", "lists", "gcdc"])
@given(st.lists(st.tuples(st.integers(40, 59), st.sampled_from(SPELLINGS), st.sampled_from(PARTS))))
def test_copies_never_stand_in_two_parts_however_the_folds_are_given(way, copies):
    rows = [(n, SPELLINGS[0], "train" if n < 45 else PARTS[1 + (n >= 50)]) for n in range(60)]
    rows += copies
    marked = way in ("split column", "gcdc")
    documents = [Document(str(n), s.format(n), part=p if marked else None) for n, s, p in rows]
    given_parts = [tuple(at for at, row in enumerate(rows) if row[2] == part) for part in PARTS]
    lists = [FoldList(*given_parts)] if way == "lists" else None
    for fold in folds_of(documents, lists=lists, known="gcdc" if way == "gcdc" else None):
        numbers = [{rows[at][0] for at in part} for part in fold.parts.values()]
        assert sum(map(len, numbers)) == len(set().union(*numbers))
        if way in ("split column", "lists"):
            assert tuple(sorted(fold.test)) == given_parts[2]
            assert set().union(*numbers) == set(range(60))
            assert sum(map(len, [*fold.parts.values(), fold.left_out])) == len(rows)


def test_a_split_that_leaves_too_little_to_train_on_is_refused():
    tested = [Document("x", f"TEXT {at}", part="test") for at in range(25)]
    with pytest.raises(CohpipeError, match=r"25 of the 30 training texts also stand in.* 5 remain"):
        folds_of(texts(30, part="train") + tested)
