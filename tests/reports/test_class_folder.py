"""A class's folder never loses a page, and its index misses nobody."""

import re
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe import CohpipeError, limits
from cohpipe.corpora.corpus import CorpusSpec, Document
from cohpipe.corpora.folders import CLASS_RECORD
from cohpipe.evaluation.explanation import Explanation
from cohpipe.files import write_sealed
from cohpipe.reports.class_pages import ClassFolder, class_index
from cohpipe.reports.explain_page import TextView
from tests.reports.explanations import checked, garden, laid_out
from tests.support.browser import assert_fits_a_phone, open_page
from tests.support.commands import cli, refusal
from tests.support.documents import zipped

FIXTURES = Path(__file__).parents[1] / "fixtures"
BEES = "Bees came to our roof in June. They stayed all summer. We sold their honey."
BEES_AGAIN = "Bees came to our roof in June. They stayed until autumn. We sold their honey."
RAIN = "Rain fell for nine days. The river rose over its banks."
CATS = "Cats sleep most of the day. At night they hunt."


def write(source, texts, only=None, folder=Path("class")):
    """`texts` are pairs of an id and a text."""
    documents = [Document(*pair) for pair in texts]
    explained = {}
    for at, each in enumerate(documents):
        spans = tuple(found.span() for found in re.finditer(r"\S[^.]*\.?", each.text))
        if only in (None, at):
            explained[at] = Explanation(each.id, each.text, 0.5, "M.", **laid_out(each.text, spans))
    ClassFolder(folder, CorpusSpec(source), documents).write(explained, [])


def pages(folder=Path("class")):
    """Each page's text. The index must list exactly these."""
    found = {
        path.stem: " ".join(
            re.findall(r'data-n="\d+">(?:<mark.*?>)?(.*?)<', path.read_text("utf-8"))
        )
        for path in folder.glob("*.html")
        if path.stem != "index"
    }
    listed = re.findall('<a href="(.*?).html"', (folder / "index.html").read_text("utf-8"))
    assert sorted(listed) == sorted(found)
    return found


def index(folder="class"):
    page = Path(folder, "index.html").read_text("utf-8").partition("<main")[2]
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


@pytest.mark.parametrize("source", ["a.csv", "b.csv"])
@pytest.mark.parametrize(
    ("first", "second"), [("1", "1"), ("Ana Ruiz", "ana/ruiz"), ("x" * 50 + "a", "x" * 50 + "b")]
)
def test_another_students_page_is_kept_and_ones_own_is_renewed(first, second, source):
    write("a.csv", [(first, BEES)])
    write(source, [(second, RAIN)])
    before = pages()
    assert sorted(before.values()) == [BEES, RAIN]
    write(source, [(second, RAIN)])
    write("a.csv", [(first, BEES_AGAIN)])
    assert pages() == {name: text.replace(BEES, BEES_AGAIN) for name, text in before.items()}


def test_namesakes_and_row_numbers_keep_their_pages_when_rows_move():
    write("a.csv", [("1", BEES), ("2", RAIN), ("Ana", CATS), ("Ana", BEES)])
    write("a.csv", [("1", CATS), ("2", BEES), ("3", RAIN), ("Ana", BEES_AGAIN), ("Ana", CATS)])
    assert pages() == {"1": BEES, "2": RAIN, "1-2": CATS, "Ana": CATS, "Ana-2": BEES_AGAIN}


def test_a_name_is_followed_to_another_folder_only_with_its_text():
    write("drafts", [("Ana_4_assignsubmission_file/draft", BEES), ("Bo", RAIN)])
    write("finals", [("Ana_4_assignsubmission_file/final", BEES_AGAIN), ("Bo", CATS)])
    assert pages() == {"Ana": BEES_AGAIN, "Bo": RAIN, "Bo-2": CATS}


def test_a_page_whose_file_holds_quite_another_text_is_set_aside():
    for text in ("", BEES, RAIN, CATS):
        write("essay.docx", [("essay", text)])
    assert pages() == {"essay": CATS}
    assert sorted(p.name for p in Path("class/replaced").iterdir()) == [
        "essay-2.html",
        "essay.html",
    ]


@given(
    st.lists(st.lists(st.sampled_from(["1", "2", "a", "A", "a!"]), max_size=3), max_size=4),
    st.data(),
)
def test_no_order_of_commands_loses_a_text(tmp_path_factory, commands, data):
    folder, written = tmp_path_factory.mktemp("class"), []
    for ids in commands:
        texts = [f"Word{n} and{n}." for n in range(len(written), len(written) + len(ids))]
        write(data.draw(st.sampled_from("ab")), zip(ids, texts, strict=True), folder=folder)
        written += texts
        assert set(texts) <= set(pages(folder).values())
    kept = "".join(path.read_text() for path in folder.rglob("*.html") if path.stem != "index")
    assert all(text in kept for text in written)


def test_one_student_leaves_the_others_in_the_index_and_a_deleted_page_leaves_it():
    texts = [("Ana", BEES), ("Bo", RAIN), ("Cy", CATS)]
    write("a.csv", texts)
    before = index()
    write("a.csv", texts, only=1)
    assert index() == before
    Path("class/Cy.html").unlink()
    Path("class", CLASS_RECORD).write_text("damaged")
    write("a.csv", texts, only=1)
    assert pages() == {"Ana": BEES, "Bo": RAIN}


@pytest.mark.parametrize("stored", ["class-format-0", "class-format-1"])
def test_a_folder_of_an_earlier_release_keeps_its_pages(stored):
    shutil.copytree(FIXTURES / stored, "class")
    write("new.csv", [("1", CATS)])
    assert pages() == {"1": BEES, "Bo": RAIN, "1-2": CATS}
    assert re.search(r"Bo [A-Za-z. ]*0\.\d\d 0\.\d\d", index())
    write("old.csv", [("1", BEES), ("Bo", f"{RAIN} It fell.")])
    assert pages() == {"1": BEES, "Bo": f"{RAIN} It fell.", "1-2": CATS}


def test_a_folder_of_a_later_release_is_refused():
    write_sealed(Path("class", CLASS_RECORD), {"format": 2})
    with pytest.raises(CohpipeError, match="Upgrade cohpipe"):
        write("a.csv", [("1", CATS)])


def test_every_file_of_a_moodle_download_has_a_row(small, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 500)
    files = {
        "Jose\u0301 Nu\u0301n\u0303ez_1_assignsubmission_file/essay.txt": BEES,
        "JoXo_2_assignsubmission_file_rain.txt": RAIN,
        "Bo Li_3_assignsubmission_file/essay.doc": "old",
        "Cy Oz_4_assignsubmission_file/IMG_1.jpg": "photo",
        "Di Fox_5_assignsubmission_file/long.txt": CATS * 20,
    }
    Path("a.zip").write_bytes(zipped(files).replace(b"JoXo", "João".encode("cp850")))
    command = ["explain", "--corpus", "a.zip", "--recipe", small, "--method", "flow", "--out"]
    cli(*command, "class")
    assert {p.stem for p in Path("class").glob("*.html")} == {
        "José-Núñez",
        "João",
        "Di-Fox",
        "index",
    }
    before = index()
    for row in ("Bo Li no. 3, essay.doc", "Cy Oz no. 4, IMG_1.jpg"):
        assert re.search(f"{row} not scored [– ]*not read: its kind is none of .txt", before)
    assert "over the limit of 500 characters" in before
    assert "assignsubmission" not in before
    assert len(cli(*command, "class", "--id", "José Núñez")["documents"]) == 1
    assert index() == before
    cli(*command, "all.html")
    assert "IMG_1.jpg" in Path("all.html").read_text("utf-8")


def test_pages_among_the_essays_are_no_essays_and_other_files_are_spared(small):
    Path("essays/class").mkdir(parents=True)
    Path("essays/Ana.txt").write_text(BEES)
    command = ["explain", "--corpus", "essays", "--recipe", small, "--method", "flow", "--out"]
    for _ in range(2):
        assert len(cli(*command, "essays/class")["documents"]) == 1
    assert "is the corpus" in refusal(*command, "essays")
    Path("essays/class/Ana.html").write_text("mine")
    assert cli(*command, "essays/class")["page"] == "essays/class/index.html"
    assert Path("essays/class/Ana.html").read_text() == "mine"
    Path("essays/class/index.html").write_text("mine")
    assert "cohpipe did not make" in refusal(*command, "essays/class")
    assert "not the name of a page or a folder" in refusal(*command, "why.txt")


def test_the_index_prints_whole():
    traits = (
        "Overall",
        "Cohesion",
        "Syntax",
        "Vocabulary",
        "Phraseology",
        "Grammar",
        "Conventions",
    )
    flag = "far shorter than the training texts (12 words, against 140 to 1020)"
    text = replace(checked(garden()), traits=dict.fromkeys(traits, 3.5), flags=(flag,))
    rows = [TextView(replace(text, id=f"Pupil{n}")).row("a.html") for n in range(40)]
    Path("index.html").write_text(class_index(rows), "utf-8")
    with open_page("index.html") as page:
        printed = pypdfium2.PdfDocument(page.pdf(format="A4"))
        assert_fits_a_phone(page)
    words = " ".join(sheet.get_textpage().get_text_bounded() for sheet in printed)
    assert [words.count(each) for each in ("Pupil", flag, "3.50", "0.42")] == [40, 40, 280, 40]
    assert all(title in words for title in (*traits, "Fluency", "Faults"))
