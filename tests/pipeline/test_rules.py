"""Markup from the command to the score, and the rules that stored things are read on."""

import json
import shutil
from pathlib import Path

import pytest

import cohpipe
from cohpipe.runs.run import Run
from cohpipe.settings.loading import load_recipe
from cohpipe.text.splitting import TextSplitter
from tests.support.commands import cli, computed, refusal, write_csv

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
PLAIN = "Hives\n\nBees hum & dance. Ants don't.\n\nWax melts."
MARKED = [
    "# Hives\n\nBees **hum** &\ndance. [Ants](a.b) don't.\n\n```\nx = 1\n```\n1. Wax melts.",
    "<h2>Hives</h2><p>Bees <i>hum</i> &amp;&nbsp;dance. Ants don&#39;t.<hr><p>Wax melts.</p>",
]
CODE = "```\nx = 1\n```"


@pytest.fixture
def corpus(workdir):
    return write_csv(workdir / "texts.csv", [{"text": text} for text in [PLAIN, *MARKED, CODE]])


def test_markup_changes_no_score_and_no_prose_gets_none(trained):
    scorer = cohpipe.load(trained / "run")
    plain, *marked, code = (scorer.explain(text) for text in [PLAIN, *MARKED, CODE])
    for each in marked:
        assert each.prediction == pytest.approx(plain.prediction, abs=1e-6)
        assert each.sentence_texts == ("Hives", "Bees hum & dance.", "Ants don't.", "Wax melts.")
        assert [link.focus for link in each.links] == [link.focus for link in plain.links]
    assert [kind for each in marked for _, _, kind in each.non_prose] == ["code", "rule"]
    assert (code.prediction, code.non_prose) == (None, ((0, len(CODE), "code"),))
    assert code.flags[0].startswith("no prose")


def test_what_is_no_prose_is_counted_and_offsets_point_into_the_text(corpus, small):
    done = cli("preprocess", "--corpus", corpus, "--recipe", small)
    assert (done["non_prose"], done["without_prose"]) == (3, 1)
    for what in "sentences", "non-prose":
        cli("export", what, "--out", f"{what}.jsonl")
    rows = [json.loads(line) for line in Path("sentences.jsonl").read_text().splitlines()]
    assert len(rows) == 12
    row = rows[5]
    assert MARKED[0][row["start"] : row["end"]] == row["text"] == "Bees **hum** &\ndance."
    assert (row["prose"], row["paragraph"], row["kind"]) == ("Bees hum & dance.", 1, "paragraph")
    assert json.loads(Path("non-prose.jsonl").read_text().splitlines()[0])["text"] == CODE


@pytest.mark.parametrize(("rules", "expected"), [(2, [0, 1, 1, 2, 3]), (1, [0, 0, 1])])
def test_heads_can_read_paragraphs_on_either_rules(small, rules, expected):
    text = "Hives\nBees hum. Ants march.\n\n- wax\n- honey"
    [inputs] = cohpipe.dataset(
        [text], inputs=["paragraphs"], recipe=small, settings={"rules": rules}
    )
    assert inputs["paragraphs"][:, 0].tolist() == expected


def test_training_leaves_out_a_text_with_no_prose(rows, small, workdir):
    corpus = write_csv(workdir / "some.csv", [*rows[:20], {"id": "x", "text": CODE, "label": 1}])
    flags = ["--corpus", corpus, "--recipe", small, "--head", "mean", "--folds", 2, "--seeds", 1]
    done = cli("train", *flags)
    assert [each["reason"] for each in done["skipped"]] == ["no prose"]
    assert Run(done["run"]).predictions["document"].max() == 19


def test_a_first_release_cache_serves_only_those_who_ask_for_rules_1():
    shutil.copytree(FORMAT_1 / "cache", "cache")
    texts = json.loads((FORMAT_1 / "expected.json").read_text())["texts"]
    old = write_csv(Path("old.csv"), [{"text": text} for text in texts])
    mixed = write_csv(Path("mixed.csv"), [{"text": text} for text in [*texts, MARKED[1]]])
    flags = ["--corpus", old, "--recipe", "tiny", "--layers", 1, "--set", "rules=1"]
    assert not any(computed(cli("preprocess", *flags)).values())
    for cache in "cache", "empty":
        cli("export", "sentences", "--out", f"{cache}.csv", "--corpus", mixed, "--cache", cache)
    assert Path("cache.csv").read_text() == Path("empty.csv").read_text()
    assert "Bees hum & dance." in Path("cache.csv").read_text()


def test_inspect_counts_words_without_their_markup(workdir):
    corpus = write_csv(workdir / "texts.csv", [{"text": text} for text in [PLAIN, *MARKED]])
    assert set(cli("inspect", "--corpus", corpus)["words"].values()) == {9}


@pytest.mark.parametrize("unit", ["Go on. ", "- go\n", "<li>go</li>"])
def test_a_text_far_over_the_sentence_limit_is_refused_unsplit(workdir, small, monkeypatch, unit):
    monkeypatch.delattr(TextSplitter, "__call__")
    (path := workdir / "long.txt").write_text(unit * 70_000)
    message = refusal("preprocess", "--corpus", path, "--recipe", small)
    assert "long.txt: the text has about 70,000 sentences, and the limit is 50,000" in message


@pytest.mark.parametrize("command", ["score", "predict", "explain"])
@pytest.mark.parametrize("sentences", [24, 99])  # found by splitting, and at a glance
def test_too_many_sentences_cost_only_their_own_text(
    trained, small, monkeypatch, command, sentences
):
    monkeypatch.setattr("cohpipe.limits.DOCUMENT_SENTENCES", 20)
    corpus = write_csv(Path("a.csv"), [{"text": t} for t in (PLAIN, "Go on. " * sentences, PLAIN)])
    given = ["--recipe", small, "--method", "flow"] if command == "score" else [trained / "run"]
    found = cli(command, *given, "--corpus", corpus)
    first, long, last = found["documents" if command == "explain" else "rows"]
    assert float(first["prediction"]) == pytest.approx(last["prediction"])
    assert long["prediction"] is None
    assert "the limit is 20" in str(long["flags"])


def test_rules_1_cannot_read_markup(corpus):
    flags = ["--corpus", corpus, "--set", "rules=1", "--set", "markup=html"]
    assert "rules=3" in refusal("export", "sentences", "--out", "out.csv", *flags)


def test_the_papers_corpora_are_read_as_the_papers_did():
    assert {load_recipe(None, name, {}).rules for name in ("gcdc", "toefl", "nyt")} == {"1"}
    assert load_recipe("paper", None, {}).verbatim


def test_stand_ins_for_names_are_no_other_language(trained):
    text = "Dear @CAPS1 @CAPS2, @PERSON1 met @PERSON2 in @LOCATION1 on @DATE1. @CAPS3 @CAPS4 won."
    assert "probably not English" not in cohpipe.load(trained / "run").explain(text).flags


def test_a_run_on_rules_1_is_continued_only_on_them(rows, small):
    corpus = write_csv(Path("a.csv"), rows[:20])
    flags = ["--corpus", corpus, "--recipe", small, "--head", "mean", "--folds", 2, "--seeds", 1]
    cli("train", *flags, "--out", "run", "--set", "rules=1", "--epochs", 1)
    assert "its rules: 1 there, 3 here" in refusal("finetune", *flags, "--from", "run")


def test_a_run_flags_a_row_with_too_few_cells(trained):
    Path("a.csv").write_text("text,label\nBees hum. Ants march.,1\nWax melts. Honey dr")
    rows = cli("predict", trained / "run", "--corpus", "a.csv")["rows"]
    assert ["too few cells" in row["flags"] for row in rows] == [False, True]
