import gzip
import logging
import shlex
import zipfile
import zlib

import pytest

from cohpipe import limits
from cohpipe.errors import CohpipeError
from tests.support.documents import SCAN, docx, pdf, printed, zipped

MIXED = {
    "ana.docx": docx("By Ana."),
    "~$ana.docx": b"\x03Ana",
    "ben.PDF": pdf(printed("By Ben.")),
    "cem.md": b"By *Cem*.",
    "dua.html": b"<p>By Dua.</p>",
    "eli.txt.gz": gzip.compress(b"By Eli."),
    "fay.pdf": pdf(SCAN),
    "README.md": b"These are essays.",
}
TEXTS = {"ana.txt": "By Ana.", "Ben Ito.txt": "By Ben.", "007.md": "By Bond."}


@pytest.fixture(params=["folder", "zip"])
def handed_in(request, tmp_path):
    """Writes files as a folder or as a zip, and gives its name."""

    def write(files):
        if request.param == "zip":
            (tmp_path / "class.zip").write_bytes(zipped(files))
            return "class.zip"
        for name, content in files.items():
            (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return "class"

    return write


@pytest.fixture
def joined(read, tmp_path):
    def join(sheet, files=TEXTS, **flags):
        (tmp_path / "marks.csv").write_text(sheet, "utf-8")
        return read(zipped(files), "class.zip", scores=str(tmp_path / "marks.csv"), **flags)

    return join


def test_formats_mix_and_an_unreadable_file_keeps_its_row(read, handed_in, caplog):
    corpus = read(None, handed_in(MIXED))
    assert [(d.id, d.text, d.unread) for d in corpus.documents] == [
        ("ana", "By Ana.", ""),
        ("ben", "By Ben.", ""),
        ("cem", "By *Cem*.", ""),
        ("dua", "<p>By Dua.</p>", ""),
        ("eli", "By Eli.", ""),
        ("fay", "", "a scan, with no text"),
    ]
    assert [s.reason for s in corpus.skipped] == ["a scan, with no text", "describes the folder"]
    assert "fay.pdf: a scan, with no text. Recognise" in caplog.text


def test_a_document_alone_is_one_row_or_an_error(read):
    assert [(d.id, d.text) for d in read(MIXED["ana.docx"], "a.docx").documents] == [
        ("a", "By Ana.")
    ]
    with pytest.raises(CohpipeError, match=r"fay\.pdf: a scan"):
        read(MIXED["fay.pdf"], "fay.pdf", for_scoring=True)


def test_subfolders_are_labels_and_clutter_is_ignored(read, handed_in):
    names = ("low/10.txt", "low/2.txt", "high/a.TXT", ".DS_Store", "__MACOSX/b.txt", "low/c.doc")
    corpus = read(None, handed_in({f"inner/{name}": "A text." for name in names}))
    labelled = [(d.id, d.label) for d in corpus.documents]
    assert labelled == [("high/a", "high"), ("low/2", "low"), ("low/10", "low")]
    assert [skipped.where[-5:] for skipped in corpus.skipped] == ["c.doc"]


def test_files_of_one_name_keep_their_extensions(read, handed_in):
    corpus = read(None, handed_in({"a.txt": "One.", "a.md": "Two.", "b.txt": "Three."}))
    assert [d.id for d in corpus.documents] == ["a.md", "a.txt", "b"]


def test_the_encoding_of_files_in_a_folder_is_printed_and_can_be_set(read, handed_in, caplog):
    caplog.set_level(logging.INFO, "cohpipe")
    text = "The café’s owner opens early and closes late."
    name = handed_in({"mac.txt": text.encode("mac-roman")})
    assert read(None, name).documents[0].text == text
    assert "mac.txt: not UTF-8, so read as mac-roman" in caplog.text
    assert "cafŽÕs" in read(None, name, encoding="cp1252").documents[0].text
    with pytest.raises(CohpipeError, match="is not an encoding"):
        read(None, name, encoding="roman-ish")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("DOCUMENT_MEMORY", 100 * 2**20, "of memory"), ("DOCUMENT_SECONDS", 0.3, "0.3 seconds")],
)
def test_a_pdf_that_swells_costs_only_its_own_row(read, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    swollen = pdf(zlib.compress(b"0 0 1 1 re f\n" * 2_000_000, 1))
    files = {"a.pdf": swollen, "b.pdf": MIXED["ben.PDF"]}
    first, second = read(zipped(files, zipfile.ZIP_STORED), "class.zip").documents
    assert cause in first.unread
    assert second.text == "By Ben."


def test_a_zip_is_held_to_the_limits(read):
    with pytest.raises(CohpipeError, match="200 times its size"):
        read(zipped({f"{n}.txt": "a" * 10**6 for n in range(20)}), "a.zip")
    with pytest.raises(CohpipeError, match="200 times its size"):
        read(zipped({f"{n}.txt.gz": gzip.compress(b"a b " * 400_000) for n in range(12)}), "a.zip")
    with pytest.raises(CohpipeError, match="nested deeper"):
        read(zipped({"a/" * 70 + "b.txt": "Deep."}), "a.zip")


def test_a_damaged_member_of_a_zip_costs_only_its_own_row(read):
    content = zipped({"a.txt": "First.", "b.txt": "Second."}, zipfile.ZIP_STORED)
    first, second = read(content.replace(b"First", b"Worst"), "a.zip").documents
    assert (first.unread[:7], second.text) == ("damaged", "Second.")


@pytest.mark.parametrize(
    "names",
    [
        ("007.md", "ana.txt", "Ben Ito.txt"),
        ("007", "ana", "Ben Ito"),
        ("7", " ANA.docx", "ben_ito"),
        ("C:\\class\\007.md", "class/ana.txt", "class/Ben Ito.txt"),
    ],
)
def test_a_mark_sheet_is_joined_by_file_name(joined, names):
    rows = [f"{name},{mark} / 5,9B" for name, mark in zip(names, (2, 3, 4), strict=True)]
    corpus = joined("\n".join(["Pupil,Mark,Form", *reversed(rows)]), need_labels=True)
    assert [(d.id, d.label) for d in corpus.documents] == [("007", 2), ("Ben Ito", 4), ("ana", 3)]
    assert {d.columns["Form"] for d in corpus.documents} == {"9B"}


def test_unmatched_names_on_either_side_are_reported(joined, caplog):
    corpus = joined("file,score\nana,3\nBen Ito,4\nZoe,5\n")
    assert [d.label for d in corpus.documents] == [None, 4, 3]
    assert [s.reason for s in corpus.skipped] == ["no label", 'no file is named "Zoe"']
    assert "no row for 1 file: 007.md" in caplog.text
    assert "1 name: Zoe" in caplog.text


def test_the_columns_that_a_run_stores_read_the_same_corpus_again(joined):
    sheet = "id,file,text,score\n1,ana,Good work here.,3\n2,Ben Ito,Try again soon.,4\n"
    first = joined(sheet)
    flags = {f"{role}_column": first.columns[role] for role in ("text", "label", "id")}
    assert joined(sheet, **flags).documents == first.documents
    assert first.documents[-1].text == "By Ana."


def test_moodles_folders_name_students_and_are_no_labels(read, joined):
    files = {f"{name}_assignsubmission_file/essay.txt": "A text." for name in ("Ana D_41", "Bo_42")}
    assert read(zipped(files), "a.zip").task is None
    corpus = joined("Full name,Grade\nBo,2\nAna D,5\n", files)
    assert [d.label for d in corpus.documents] == [5, 2]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("file,score\nZoe,3\n", "names no file"),
        ("file,score\nana,3\nana.txt,4\n", "row 2 and .*row 3 both name"),
        ("ana,3\nBen Ito,4\n", "no header"),
        ("writer,reviewer,score\nana,007,3\n007,ana,4\n", "--id-column"),
    ],
)
def test_a_mark_sheet_that_could_be_misread_is_refused(joined, sheet, cause):
    with pytest.raises(CohpipeError, match=cause):
        joined(sheet)


def test_the_advice_for_a_mark_sheet_among_the_documents_works(read, handed_in, caplog):
    caplog.set_level(logging.INFO, "cohpipe")
    name = handed_in({**TEXTS, "the marks.csv": "name,mark\n007,1\nana,2\nBen Ito,3\n"})
    read(None, name)
    (advice,) = (message for message in caplog.messages if "--scores" in message)
    corpus = read(None, name, scores=shlex.split(advice.partition("--scores")[2])[0])
    assert ([d.label for d in corpus.documents], corpus.skipped) == ([1, 3, 2], ())


def test_scores_are_not_ignored_beside_a_table(read):
    with pytest.raises(CohpipeError, match="Drop --scores"):
        read("text\nOne.\n", scores="marks.csv")


@pytest.mark.parametrize("ending", [" 🎉\u200b", "\u200b“é”", "😀😀 ™", "王…"])
@pytest.mark.parametrize("start", ["We won", "The café by the old harbour wall opens early."])
def test_sound_utf_8_is_never_taken_for_another_encoding(read, start, ending):
    assert read(f"{start}{ending}".encode(), "a.txt").documents[0].text == f"{start}{ending}"
