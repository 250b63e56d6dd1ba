"""Faults on the page and in the terminal, and the pages for a class."""

import re
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cohpipe.reports.class_pages import class_pages, page_names
from cohpipe.reports.explain_page import explain_page
from cohpipe.reports.explain_terminal import explain_terminal
from cohpipe.reports.feedback import places, strengths
from tests.reports.explanations import EMPTY, HOSTILE, checked, garden, hostile
from tests.support.commands import cli, invoke, refusal, write_csv

PHONE = (5, "off-topic", 0.93, "topic")


def test_the_terminal_leads_with_faults_and_keeps_links_for_those_who_ask():
    faulty = checked(garden(), PHONE)
    short = explain_terminal(faulty, colour=False)
    assert short.splitlines()[1] == "order 0.91   topic 0.42   repetition 1.00   fluency -"
    assert short.endswith(
        "Sentence 6: off topic (93% likely)\n  > My phone needs a new battery.\n  Mend off-topic 5."
    )
    long = explain_terminal(faulty, colour=False, details=True)
    assert long.index("Mend off-topic") < long.index("their homes -> My phone")
    assert explain_terminal(checked(garden()), colour=False).endswith("No faults found.")
    assert "No faults" not in explain_terminal(checked(EMPTY), colour=False)


def test_the_page_marks_the_faults_sentence_and_folds_the_foci():
    page = explain_page([checked(garden(), PHONE)])
    assert re.findall('<mark class="fault"[^>]*>(.*?)<', page) == ["My phone needs a new battery."]
    assert page.index("Mend off-topic") < page.index("<details>") < page.index(">Attention<")
    assert "<details open>" in explain_page([checked(garden())], details=True)
    assert "No faults found" in explain_page([checked(garden())])
    for unchecked in (garden(), checked(EMPTY)):
        assert not re.search("No faults|<details", explain_page([unchecked]))


def test_every_trait_is_shown_everywhere():
    traits = replace(garden(), traits={"Cohesion": 3.4167, "Syntax": 2.5, "Level": None})
    heading = "railway-garden: Cohesion 3.42, Syntax 2.50, Level not scored"
    assert explain_terminal(traits, colour=False).startswith(heading)
    for page in (explain_page([traits]), *dict(class_pages([traits])).values()):
        assert ">Syntax<" in page
        assert ">2.50<" in page


def test_a_writer_gets_three_sentences_with_the_surest_of_each_kind_first():
    faults = [(1, "order", 0.7), (2, "repeat", 0.6), (4, "order", 0.8), (8, "order", 0.9)]
    faulty = checked(garden(), *((*f, "order") for f in faults), (8, "off-topic", 0.95, "topic"))
    chosen = [(place.sentence, place.kind) for place in places(faulty, 3)]
    assert chosen == [(2, "repeat"), (4, "order"), (8, "off-topic")]


def test_praise_is_only_for_what_was_found_sound():
    assert strengths(checked(garden(), (1, "order", 0.9, "order"), PHONE)) == [
        "Your sentences do not repeat one another.",  # topic is low, and fluency was not judged
        "No fault was found in sentences 7 to 11.",
        "Sentence 11 picks up where sentence 10 leaves off: both speak of “the council”.",
    ]
    for order, praised in ((0.91, False), (0.96, True)):
        said = strengths(replace(checked(garden()), parts={"order": order}))
        assert ("an order that a reader can follow" in said[0]) == praised
    assert strengths(EMPTY) == []


def test_a_writers_page_is_the_same_whoever_else_is_in_the_class():
    own, other = checked(garden(), PHONE), checked(hostile(), (0, HOSTILE, 0.9, "topic"))
    pages = dict(class_pages([other, own, checked(EMPTY)]))
    assert pages["railway-garden.html"] == dict(class_pages([own]))["railway-garden.html"]
    assert "index.html" not in pages["railway-garden.html"]
    assert re.findall('<a href="(.*?)"', pages["index.html"]) == list(pages)[:3]
    assert not any(re.search("<script|1337|\x1b", page) for page in pages.values())


def test_the_index_says_which_model_scored_which_text():
    texts = [replace(garden(), id=name, model=f"Fold {fold}.") for name, fold in ("a0", "b1", "c0")]
    index = re.sub("<[^>]*>", "", dict(class_pages(texts))["index.html"])
    assert re.findall(r".*Fold \d", index) == ["a, c: Fold 0", "b: Fold 1"]


def test_file_names_keep_what_they_can_of_an_id():
    ids = ["Ana Ruiz", "ana/ruiz", "../../x", "Index", "NUL", "王1", "", "-rf", "Ana-Ruiz-2"]
    assert [name.removesuffix(".html") for name in page_names(ids)] == [
        *("Ana-Ruiz", "ana-ruiz-2", "x", "Index-2", "text-NUL", "王1", "text", "rf"),
        "Ana-Ruiz-2-2",
    ]


@given(st.lists(st.text(max_size=80) | st.sampled_from(["a", "A", "a-2", "index", "𝒳" * 99])))
def test_any_ids_get_distinct_harmless_names(ids):
    names = page_names(ids)
    assert len({"index.html", *(name.casefold() for name in names)}) == len(ids) + 1
    for name in names:
        assert not re.search(r'^[-.]|[\x00-\x20/\\:*?"<>|#%]', name)
        assert len(name.encode()) <= 255


def test_a_class_folder_is_renewed_and_spares_other_files(rows, small):
    corpus = write_csv(Path("a.csv"), [{**row, "id": "Ana"} for row in rows[:2]])
    command = ["explain", "--corpus", corpus, "--recipe", small, "--out"]
    assert cli(*command, "class")["page"] == "class/index.html"
    assert {path.name for path in Path("class").iterdir()} == {
        "index.html",
        "Ana.html",
        "Ana-2.html",
    }
    write_csv(corpus, rows[:1])
    assert "keeps 2 pages from an earlier time" in invoke(*command, "class").stderr
    Path("class/index.html").write_text("mine")
    assert "cohpipe did not make" in refusal(*command, "class")
    assert "not the name of a page or a folder" in refusal(*command, "why.txt")


def test_markup_is_shown_as_it_reads_and_what_is_no_prose_is_counted(small):
    Path("a.html").write_text(
        "<h1>Tea</h1><p>The <b>kettle</b> boiled &amp; sang. Its whistle woke the cat.</p>"
        "<table><tr><td>cups</td><td>2</td></tr></table><p>The cat left.</p>"
    )
    flags = ["--corpus", "a.html", "--recipe", small]
    assert "Kept, but not scored: 1 table." in invoke("explain", *flags).stdout
    cli("explain", *flags, "--out", "one.html")
    cli("explain", *flags, "--out", "class")
    for page in ("one.html", "class/a.html"):
        shown = re.sub("<[^>]*>", "", Path(page).read_text().partition("<main")[2])
        assert "The kettle boiled &amp; sang." in shown
        assert "cups | 2" in shown
        assert "&lt;" not in shown
