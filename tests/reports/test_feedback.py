"""Faults on the page and in the terminal, and the pages for a class."""

import re
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cohpipe.reports.class_pages import class_index, class_page, page_names
from cohpipe.reports.explain_page import TextView, explain_page
from cohpipe.reports.explain_terminal import explain_terminal
from cohpipe.reports.feedback import places, strengths
from tests.reports.explanations import EMPTY, HOSTILE, ONE_SENTENCE, checked, garden, hostile
from tests.support.commands import cli, invoke

PHONE = (5, "off-topic", 0.93, "topic")


def index_of(*explanations):
    return class_index([TextView(each).row("a.html") for each in explanations])


def every_page(explanation):
    return explain_page([explanation]), class_page(explanation), index_of(explanation)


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
    for page in every_page(traits):
        assert ">Syntax<" in page
        assert ">2.50<" in page


def test_a_writer_gets_three_sentences_with_the_surest_of_each_kind_first():
    faults = [(1, "order", 0.7), (2, "repeat", 0.6), (4, "order", 0.8), (8, "order", 0.9)]
    faulty = checked(garden(), *((*f, "order") for f in faults), (8, "off-topic", 0.95, "topic"))
    chosen = [(place.sentence, place.kind) for place in places(faulty, 3)]
    assert chosen == [(2, "repeat"), (4, "order"), (8, "off-topic")]


def test_praise_is_only_for_what_was_found_sound():
    assert strengths(checked(garden(), (1, "order", 0.9, "order"), PHONE)) == [
        "No sentence was found to repeat another.",  # topic is low, and fluency was not judged
        "No fault was found in sentences 7 to 11.",
        "Sentences 10 and 11 are tied together: both speak of “The council”.",
    ]
    for order, praised in ((0.91, False), (0.96, True)):
        said = strengths(replace(checked(garden()), parts={"order": order}))
        assert ("No gap was found" in said[0]) == praised
    assert strengths(EMPTY) == []


def test_a_writers_page_leads_to_no_other_and_runs_nothing():
    assert not re.search('href="[^#d]', class_page(checked(garden(), PHONE)))
    faulty = checked(hostile(), (0, "off-topic", 0.9, "topic"))
    for page in every_page(replace(faulty, faults=(replace(faulty.faults[0], message=HOSTILE),))):
        assert not re.search("<script|1337|\x1b", page)


def test_every_page_shows_the_grade_first_and_its_caution():
    graded = replace(checked(garden()), trained=True, grade=4.5, caution="It is no better than 3.")
    for page in every_page(graded):
        shown = re.sub("<[^>]*>", " ", page.partition("<main")[2])
        assert ">Grade<" in page
        assert shown.index("4.5") < shown.index("0.91")
        assert "3.42" not in shown
        assert "It is no better than 3." in shown


def test_a_text_with_no_score_keeps_its_fluency_and_gets_no_praise():
    parts = {"order": None, "topic": None, "repetition": None, "fluency": 0.97}
    flag = "a flag that is long enough to have been cut short on a page, once"
    short = replace(checked(ONE_SENTENCE), prediction=None, parts=parts, flags=(flag,))
    for page in every_page(short):
        assert all(words in page.lower() for words in ("not scored", "0.97", flag))
        assert not re.search("What holds|No faults|No sentence stood|None found", page)


def test_the_index_says_which_model_scored_which_text():
    texts = [replace(garden(), id=name, model=f"Fold {fold}.") for name, fold in ("a0", "b1", "c0")]
    index = re.sub("<[^>]*>", "", index_of(*texts))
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


def test_markup_is_shown_as_it_reads_and_what_is_no_prose_is_counted(small):
    Path("a.html").write_text(
        "<h1>Tea</h1><p>The <b>kettle</b> boiled &amp; sang. Its whistle woke the cat.</p>"
        "<table><tr><td>cups</td><td>2</td></tr></table><p>The cat left.</p>"
    )
    flags = ["--corpus", "a.html", "--recipe", small, "--method", "flow"]
    assert "Kept, but not scored: 1 table." in invoke("explain", *flags).stdout
    cli("explain", *flags, "--out", "one.html")
    cli("explain", *flags, "--out", "class")
    for page in ("one.html", "class/a.html"):
        shown = re.sub("<[^>]*>", "", Path(page).read_text().partition("<main")[2])
        assert "The kettle boiled &amp; sang." in shown
        assert "cups | 2" in shown
        assert "&lt;" not in shown
