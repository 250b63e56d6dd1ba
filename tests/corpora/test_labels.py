import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.corpora.scales import infer_scale
from cohpipe.errors import CohpipeError
from cohpipe.scale import Scale


def scored(labels):
    return "text;score\n" + "".join(f"Text {n}.;{x}\n" for n, x in enumerate(labels.split()))


def test_a_missing_label_is_reported_and_the_row_kept(read):
    corpus = read(scored("3 4 NA 2"))
    assert (corpus.task, corpus.scales) == ("regression", {"all": Scale(2, 4, 1)})
    assert [d.label for d in corpus.documents] == [3, 4, None, 2]
    assert [s.where[-5:] for s in corpus.skipped] == ["row 4"]


def test_a_code_of_99_is_refused_until_it_is_explained(read):
    content = scored("1 2 5 99 3")
    with pytest.raises(CohpipeError, match=r"row 5.*--missing-labels"):
        read(content, scale=(1, 5, 1))
    with pytest.raises(CohpipeError, match=r"row 5: the label 99 .* 1 to 5.*--scale"):
        read(content)
    assert read(content, missing_labels=("99.0",)).scales["all"] == Scale(1, 5, 1)
    assert read(content, scale=(0, 100, 1)).documents[3].label == 99


MARKS = "1 2 2.5 3 3 3 3.5 4 4 5 " * 4
PERCENT = " ".join(map(str, range(55, 96))) + " "


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *((MARKS, odd) for odd in ("35", "45", "-1", "9", "-35", "99 999", "-99 99", "99 " * 15)),
        *((PERCENT, odd) for odd in ("850", "999", "-1")),
        ("0 1 " * 20, "9"),
    ],
)
def test_a_slip_or_a_code_is_refused_with_its_row(read, usual, odd):
    row, first = len(usual.split()) + 2, odd.split()[0]
    with pytest.raises(CohpipeError, match=f"row {row}: the label {first} is far"):
        read(scored(usual + odd))


@pytest.mark.parametrize(
    "labels",
    [
        PERCENT + "0 12",
        "1 " * 60 + "2 2 2 5",
        "1 2 " * 20 + "9 10 " * 5,
        "1 2 3 5 8 13 " * 6 + "20 40 100",
        "-1 0 1 " * 12,
        "-3 -1 0 1 2 3 " * 6,
        "1/20 2/20 3/20 " * 12 + "19/20",
        " ".join(f"{1 / n:.3f}" for n in range(1, 99, 2)),
    ],
    ids=["zero", "skewed", "two-humps", "growing", "signs", "centred", "out-of", "long-tail"],
)
def test_honest_labels_are_taken_however_uneven(read, labels):
    assert None not in [each.label for each in read(scored(labels)).documents]


def test_a_raters_code_is_refused_beside_a_sound_label(read):
    content = "text,score,a\nOne.,1,1\nTwo.,2,2\nThree.,3,3\nFour.,3,99\n"
    with pytest.raises(CohpipeError, match="row 5: the label 99"):
        read(content, label_column="score", rater_columns=("a",))


@pytest.mark.parametrize(
    ("labels", "flags", "cause"),
    [
        ("1 2 OT", {}, "row 4.*not a number"),
        ("1 2 inf", {}, "row 4.*not a number"),
        ("1,250 2", {}, "two numbers"),
        ("low odd", {"label_order": ("low", "high")}, "row 3.*--label-order"),
        ("1 2", {"scale": (5, 1, 1)}, "not a scale"),
        ("1 2", {"label_column": "scor"}, "--label-column score"),
        ("1 2", {"split_column": "score"}, "row 2.*train, validation or test"),
        ("NA NA", {"need_labels": True}, "no row has both"),
    ],
)
def test_unreadable_labels_are_refused(read, labels, flags, cause):
    with pytest.raises(CohpipeError, match=f"(?s){cause}"):
        read(scored(labels), **flags)


@pytest.mark.parametrize(
    ("labels", "flags", "classes", "ordered"),
    [
        ("high low medium High high", {}, ("low", "medium", "high"), True),
        ("dog cat none", {}, ("cat", "dog", "none"), False),
        ("10 9.0 9", {"task": "classification"}, ("9", "10"), True),
        ("a b", {"label_order": ("b", "c", "a")}, ("b", "c", "a"), True),
    ],
)
def test_classes_and_their_order(read, labels, flags, classes, ordered):
    corpus = read(scored(labels), **flags)
    assert (corpus.task, corpus.classes, corpus.ordered) == ("classification", classes, ordered)


def test_the_label_defaults_to_the_raters_mean_on_the_raters_scale(read):
    corpus = read("text,a,b\nOne.,1,2\nTwo.,,4\nThree.,,\n", rater_columns=("a", "b"))
    found = [(d.label, d.ratings) for d in corpus.documents]
    assert found == [(1.5, (1, 2)), (4, (None, 4)), (None, (None, None))]
    assert corpus.scales["all"] == Scale(1, 4, 1)


def test_groups_have_their_own_scales(read):
    content = "text,score,g,part\nA.,1,x,Train\nB.,3,x,dev\nC.,0.5,y,test\nD.,2,y,train\n"
    corpus = read(content, group_column="g", split_column="part", fold_by="G")
    assert corpus.scales == {"x": Scale(1, 3, 1), "y": Scale(0.5, 2, 0.5)}
    assert [d.part for d in corpus.documents] == ["train", "validation", "test", "train"]
    assert [d.fold_by for d in corpus.documents] == list("xxyy")


def test_two_candidates_for_the_label_are_not_guessed_between(read):
    content = "id,essay,Cohesion,Syntax\n1,One is here.,1,2\n2,Two is here.,3,4\n"
    assert (read(content).task, read(content).skipped) == (None, ())
    with pytest.raises(CohpipeError, match="--label-column Cohesion"):
        read(content, need_labels=True)


def test_scoring_takes_empty_texts_and_unreadable_labels(read):
    assert read(scored("1 2 OT"), for_scoring=True).task is None
    blank = read("id,text\n1,\n2,\u200b\n", for_scoring=True)
    assert [d.text for d in blank.documents] == [""] * 2
    with pytest.raises(CohpipeError, match="empty"):
        read("id,text\n1,\n")


def test_rows_of_units_and_totals_leave_the_scale_alone(read):
    corpus = read("id,text,score\n,,points\na,One.,1\nb,Two.,3\nTotal,,4\n")
    assert [d.label for d in corpus.documents] == [None, 1, 3, None]
    assert corpus.scales["all"] == Scale(1, 3, 1)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([1.33, 3.33, 2.67, 4.67], Scale(1, 5, 1)),
        ([0.013, 0.5, 0.987], Scale(0, 1, 0.1)),
        ([10, 20, 40, 60], Scale(10, 60, 10)),
    ],
)
def test_inferred_scales(values, scale):
    assert infer_scale(values) == scale


@given(st.lists(st.floats(-1e6, 1e6), min_size=1))
def test_an_inferred_scale_is_small_and_covers_the_labels(values):
    scale = infer_scale(values)
    assert 1 <= scale.points <= 101
    assert scale.low - 1e-3 <= min(values) <= max(values) <= scale.high + 1e-3
