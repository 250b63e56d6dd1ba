from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.scoring.explaining import segments
from cohpipe.scoring.flow import flows, link_strengths, mean_flow, topic_ties
from tests.support.browser import check_page
from tests.support.commands import cli, invoke, refusal, write_csv


def test_flow_strength_and_score_by_hand():
    text = "word " * 45  # three sentences of the usual length, so no cosine is rescaled
    pooled = {
        "sentences": np.array([[1, 0], [0, 1], [1, 0]]),
        "sentence_spans": np.array([[0, 74], [75, 149], [150, 224]]),
        "focus_cosines": np.array([0.6, 1.0]),
        "carried": np.array([False, True]),
    }
    expected = np.array([0.1 * 0.6, 0.5 * 0.5**0.5 + 0.1 * 0.6])
    sentences = [text[start:end] for start, end in pooled["sentence_spans"]]
    assert flows(sentences, pooled) == pytest.approx(expected)
    assert mean_flow(sentences, pooled) == pytest.approx(expected.mean())
    assert link_strengths(sentences, pooled) == pytest.approx(0.75 * expected + 0.25 * 2 / 3)


def test_topic_ties_by_hand():
    ties = topic_ties(["The gardens need rain.", "A gardener waits.", "It is so."])
    assert ties == pytest.approx([2 / 5, 2 / 4, 1 / 2])


def test_segments_end_at_dips():
    assert segments(np.array([0.9, 0.2, 0.8, 0.7, 0.9])) == [0, 0, 1, 1, 2, 2]
    assert segments(np.array([])) == [0]


def test_an_explanation_has_the_runs_links_and_attention(trained, essays, rows, browser):
    found = cli(
        "explain", trained / "run", "--corpus", essays, "--id", rows[4]["id"], "--out", "page.html"
    )
    [document] = found["documents"]
    assert document["model"] == "The mean of 3 entity models of the run run."
    links = document["links"]
    assert [link["sentence"] for link in links] == list(range(1, len(document["sentences"])))
    assert sum(link["attention"] for link in links) == pytest.approx(1)
    assert min(links, key=lambda link: link["strength"])["weak"]
    assert all(half in rows[4]["text"] for link in links for half in link["focus"])
    assert "no document with the id" in refusal(
        "explain", trained / "run", "--corpus", essays, "--id", "x"
    )
    check_page("page.html", browser=browser)


def test_theta_is_the_mean_similarity_in_texts_of_the_same_score(trained, essays, rows):
    documents = cli("explain", trained / "run", "--corpus", essays)["documents"]
    same = [value for each in documents if each["label"] == 3 for value in each["similarities"]]
    first = documents[0]
    assert (first["label"], first["theta"]) == (3, pytest.approx(np.mean(same), abs=1e-4))
    under = sum(value < first["theta"] for value in first["similarities"])
    assert first["consistency"] == pytest.approx(1 - under / len(first["links"]))


def test_without_a_run_odd_texts_stay_text(small, browser):
    texts = ["<script>alert(1)</script> came. {{ 7*7 }} left \x1b[31mred.", "", "Alone."]
    corpus = write_csv(Path("odd.csv"), [{"id": n, "text": text} for n, text in enumerate(texts)])
    flags = ["--corpus", corpus, "--recipe", small, "--method", "flow"]
    documents = cli("explain", *flags, "--out", "page.html")["documents"]
    assert [len(each["links"]) for each in documents][1:] == [0, 0]
    assert "<script>alert" not in Path("page.html").read_text()
    assert "\x1b" not in invoke("explain", *flags).stdout
    assert [row["prediction"] for row in cli("score", *flags)["rows"]] == [
        each["prediction"] for each in documents
    ]
    check_page("page.html", browser=browser)


def test_a_real_encoder_scores_spliced_texts_lower_and_finds_a_foreign_sentence(rows):
    intact, spliced = ([row["text"] for row in rows[start:30:3]] for start in (0, 2))
    scores = np.reshape(cohpipe.score(intact + spliced, recipe="tiny", method="flow"), (2, 10))
    assert (scores[0] > scores[1]).mean() >= 0.9
    text = (
        "The garden needs rain. Without rain the garden soil dries. Dry soil starves the garden "
        "plants. Quarterly mortgage rates alarmed the central bank. The plants then need water."
    )
    links = cohpipe.explain(text, recipe="tiny").links
    assert [link.sentence for link in links if link.weak] == [3]
