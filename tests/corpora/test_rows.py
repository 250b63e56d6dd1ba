"""Rows and columns that would mislead."""

import pytest

from cohpipe import limits
from cohpipe.corpora.build import SHORT_ROW
from cohpipe.errors import CohpipeError

TASK = "Write an essay in which you argue for or against a longer school day and say why. " * 5
TEXTS = [f"Essay {n} says no." for n in range(8)]


def table(header, *columns):
    return "\n".join([header, *(",".join(row) for row in zip(*columns, strict=True))])


@pytest.mark.parametrize("header", ["instruction,output", "content,work", "text,reply"])
def test_an_instruction_in_every_row_is_not_the_text(read, header):
    assert [d.text for d in read(table(header, [TASK] * 8, TEXTS)).documents] == TEXTS


def test_a_source_that_many_rows_share_is_not_guessed_at(read):
    content = table("article,summary", [f"{TASK}{n % 2}" for n in range(8)], TEXTS)
    with pytest.raises(CohpipeError, match=r'(?s)"article" repeats.*--text-column summary'):
        read(content)


def test_a_text_on_each_raters_row_is_still_the_text(read):
    essays = [f"{TASK}{n % 2}" for n in range(8)]
    assert [d.text for d in read(table("essay,comment", essays, TEXTS)).documents] == essays


def test_a_row_that_was_cut_off_is_flagged_and_not_trained_on(read):
    content = "score,text,class\n1,It is whole.,7b\n2,So is this.,\n3,It was cut o"
    scored = read(content, for_scoring=True).documents
    assert [each.flags for each in scored] == [(), (), (SHORT_ROW,)]
    assert scored[2].text == "It was cut o"
    trained = read(content)
    assert [each.text for each in trained.documents] == ["It is whole.", "So is this.", ""]
    assert [(each.where[-5:], each.reason) for each in trained.skipped] == [("row 4", SHORT_ROW)]


def test_rows_that_leave_out_their_empty_last_cells_are_trained_on(read):
    corpus = read("text,score,notes\nOne.,1\nTwo.,2,late\nThree.,3\n")
    assert [(d.text, d.label) for d in corpus.documents] == [
        ("One.", 1),
        ("Two.", 2),
        ("Three.", 3),
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("a" * (limits.DOCUMENT_CHARACTERS + 1), "limit"), ("\1" * 9, "binary")],
    ids=["long", "binary"],
)
def test_a_cell_that_cannot_be_scored_costs_only_its_row(read, cell, cause):
    documents = read(f"text\n{'Fine. ' * 99}\n{cell}\nGood.\n", for_scoring=True).documents
    assert [bool(each.text) for each in documents] == [True, False, True]
    assert cause in documents[1].unread


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_late_in_a_large_file_is_read(read, encoding):
    last = "The café’s owner said “no”."
    content = "text\n" + f"{TASK}\n" * 1000 + last
    assert read(content.encode(encoding)).documents[-1].text == last
