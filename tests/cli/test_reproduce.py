"""Every table, end to end, on small trees in the licensed layouts with the paper recipe."""

import csv
import io
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import read_corpus
from cohpipe.experiments.catalogue import tables
from cohpipe.runs.run import Run
from tests.support import layouts
from tests.support.commands import cli, computed, invoke, refusal, write_csv
from tests.support.small_models import make_coreference

QUICK = ["--seeds", 1, "--epochs", 1, "--folds", 1, "--set", "depth=1", "--set", "width=8"]
TWO_SEEDS = [*QUICK, "--seeds", 2]
# Each group of each row trains a model of its own, so the corpora have as few as a check needs.
GROUPS = {"gcdc": ["Yahoo", "Clinton"], "toefl": ["P1"], "nyt": ["all"]}


@pytest.fixture(scope="module")
def project(tmp_path_factory, xlnet, bert, stanza_folder, benepar_folder):
    """A folder with the three corpora under ./data, each preprocessed once, nyt last.

    ./whole has gcdc and toefl with every group. All share their texts, which are encoded once.
    """
    folder, texts = tmp_path_factory.mktemp("project"), layouts.distinct_texts(18)
    layouts.write_gcdc(folder / "data" / "gcdc", texts * 2, (12, 6), domains=GROUPS["gcdc"])
    layouts.write_gcdc(folder / "whole" / "gcdc", texts * 4, (12, 6))
    layouts.write_toefl(folder / "data" / "toefl", texts, 9, prompts=GROUPS["toefl"])
    layouts.write_toefl(folder / "whole" / "toefl", texts * 4, 9)
    layouts.write_nyt(folder / "data" / "nyt", texts)
    for part, first in (("train", 1000), ("valid", 1003), ("test", 1006)):
        ids = [[first + at, 1] for at in range(3)]
        path = folder / "folds" / f"ids_{part}_fold_0.csv"
        layouts.write_csv(path, [["essay_id", "prompt"], *ids])
    settings = {
        "precision": "float32",
        "splitter_model": stanza_folder,
        "parser_model": benepar_folder,
        "coreference_model": make_coreference(tmp_path_factory.mktemp("coreference"), bert),
    }
    models = [f"--set={name}={value}" for name, value in settings.items()]
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.delenv("COHPIPE_CACHE", raising=False)
        for corpus in GROUPS:
            cli("preprocess", "--corpus", corpus, "--encoder", xlnet, *models)
    return folder


@pytest.fixture
def inside(project, workdir, monkeypatch):
    monkeypatch.chdir(project)


@pytest.fixture
def only(monkeypatch):
    """Cuts a table down to the named rows."""

    def cut(name, *kept):
        rows = tuple(row for row in tables()[name].rows if row.name in kept)
        monkeypatch.setitem(tables(), name, replace(tables()[name], rows=rows))

    return cut


def flags(table):
    return [*QUICK, "--folds-from", "folds"] if tables()[table].corpus == "toefl" else QUICK


def named(report):
    return {row["name"]: row for row in report["rows"]}


def test_the_list_needs_no_corpus():
    names = [table["name"] for table in cli("reproduce")["tables"]]
    assert names == [
        *(f"2022-{number}" for number in (2, 3, 4, 5, 7, 12, 13)),
        *("2020-1", "2020-2", "ablations", "heads"),
    ]
    assert "2022-5: Discourse coherence on GCDC" in invoke("reproduce").stdout


def test_mistakes_name_their_fix():
    assert 'Did you mean "ablations"' in refusal("reproduce", "ablation")
    assert "Name one with --corpus" in refusal("reproduce", "heads")
    assert "data/gcdc" in refusal("reproduce", "2022-5")


def test_bare_train_follows_preprocess(inside):
    entity, centroid = (cli("train", "--head", head, *QUICK) for head in ("entity", "centroid"))
    assert not any(computed(entity).values())
    assert computed(centroid)["split"] == computed(centroid)["parse"] == 0
    for report, window in ((entity, "pair"), (centroid, "sentence")):
        assert (report["recipe"], report["protocol"], report["window"]) == (
            "paper",
            "paper",
            window,
        )
        assert Run(report["run"]).record.corpus == "nyt"


@pytest.mark.parametrize(("name", "corpus"), [("2022-5", "gcdc"), ("2022-3", "toefl")])
def test_the_catalogue_names_the_groups_as_they_are_read(inside, name, corpus):
    read = read_corpus(CorpusSpec(corpus, data=f"whole/{corpus}"))
    assert {each.group for each in read.documents} == set(tables()[name].groups)


@pytest.mark.parametrize("name", list(tables()))
def test_every_table_runs(inside, name):
    table = tables()[name]
    report = cli("reproduce", name, *flags(name))
    assert report["corpus"] == (table.corpus or "nyt")
    assert report["same_task"] == (table.corpus is not None)
    assert report["setup"]["groups"] == GROUPS[report["corpus"]]
    assert (report["setup"]["folds_source"] == "the authors' folds") == (table.corpus == "toefl")
    rows = [row for row in table.rows if row.head != "links"]  # no ready scorer reads this encoder
    for row, spec in zip(report["rows"], rows, strict=True):
        assert row["status"] == "trained"
        record = Run(row["run"]).record
        used = {**vars(record.recipe), **vars(record.protocol)}
        assert (record.head, record.kind) == (spec.head, table.kind)
        assert (record.recipe.splitter, record.recipe.parser) == ("stanza", "benepar")
        assert {setting: used[setting] for setting in spec.settings} == spec.settings
        assert row["mean"] == pytest.approx(np.mean([g["mean"] for g in row["groups"].values()]))
        part = row["metrics" if table.part == "test" else "validation"]
        assert row["mean"] == part["accuracy"]["mean"]
    baselines = {row["name"].split(",")[0] for row in report["baselines"]}
    assert baselines == {"baseline: constant", "baseline: length", "baseline: ridge"}


def test_without_a_resolver_the_other_rows_train_and_the_table_says_how(inside, monkeypatch):
    monkeypatch.setattr("cohpipe.api.reproducing.find_spec", lambda name: None)
    text = invoke("reproduce", "2022-12", *flags("2022-12"), "--set", "coreference_model=").stdout
    assert text.count("published only") == 1
    assert "pip install 'cohpipe[coreference]'" in text


def test_a_known_corpus_transfers_between_its_domains_on_its_own_split(inside):
    rows = cli("transfer", "--corpus", "gcdc", "--by", "domain", "--head", "mean", *QUICK)["rows"]
    assert [(row["train"][0], row["test"][0], row["documents"]) for row in rows] == [
        (train, test, 6) for train in "CY" for test in "CY"
    ]


def test_a_row_and_a_plain_train_share_one_run(inside):
    row = named(cli("reproduce", "2022-4", *QUICK))["unified"]
    plain = cli("train", "--corpus", "nyt", "--head", "unified", *QUICK)
    assert (plain["run"], plain["bundles_trained"]) == (row["run"], 0)


def test_the_t_test_agrees_with_scipy(inside):
    tested = 0
    for row in cli("reproduce", "2022-2", "--data", "whole/gcdc", *TWO_SEEDS)["rows"]:
        if row["sd"]:
            seeds = row["mean"] + np.array([-1, 1]) * row["sd"] / np.sqrt(2)
            expected = stats.ttest_1samp(seeds, row["published"]["mean"]).pvalue
            assert row["p_published"] == pytest.approx(expected)
            tested += 1
    assert tested


def test_the_printed_table_sets_ours_beside_the_published(inside):
    text = invoke("reproduce", "2022-5", *QUICK, "--format", "csv").stdout
    lines = {line["model"]: line for line in csv.DictReader(io.StringIO(text))}
    assert lines["entity"]["published"] == "58.9"
    assert lines["entity (published)"]["Clinton"] == "64.2 (0.4)"
    assert lines["parseq"]["published"] == "55.7"
    assert "so it is not tested" in text
    for words in ("1 fold (seeded folds", "Recipe paper", "protocol paper", "Word vectors: the"):
        assert words in text
    assert "optimistic" not in text


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_the_optimistic_column_is_labelled(inside, only, form):
    only("2022-4", "entity")
    text = invoke("reproduce", "2022-4", *QUICK, "--report-test-best", "--format", form).stdout
    assert text.count("best on test (optimistic)") == 1
    assert "77.52 (0.42)" in text


def test_the_2020_tables_train_30_epochs_under_the_paper_protocol(inside, only):
    only("2020-2", "mean, sentence window", "context-attention")
    command = ["reproduce", "2020-2", "--corpus", "nyt", "--seeds", 1, "--set", "width=8"]
    command += ["--set", "patience=1", "--set", "learning_rate=0"]
    assert cli(*command)["setup"]["epochs"] == [30, 40]  # context-attention keeps its own
    assert cli(*command, "--epochs", 2)["setup"]["epochs"] == [2]
    assert cli(*command, "--protocol", "compact")["setup"]["epochs"] == [20]


def test_other_labels_are_not_tested_against_the_paper(inside, only):
    only("2022-2", "unified")
    report = cli("reproduce", "2022-2", "--label-column", "labelM", *QUICK)
    assert not report["same_task"]


def test_a_shard_says_what_is_unfinished(inside, tmp_path):
    command = ["reproduce", "2022-2", *QUICK, "--out", tmp_path]
    assert "This shard left 2 runs unfinished" in invoke(*command, "--shard", "0/2").stdout
    report = cli(*command, "--shard", "1/2")
    assert report["finished"]
    assert all(row["run"].startswith(str(tmp_path)) for row in report["rows"])


def test_another_corpus_marks_the_published_figures_and_rows_keep_their_settings(
    workdir, rows, small, only
):
    only("2022-7", "entity", "entity, no conv")
    corpus = write_csv(workdir / "essays.csv", rows[:12])
    remembered = ["--recipe", small, "--window", "document", "--set", "foci=subword"]
    cli("preprocess", "--corpus", corpus, *remembered)
    command = ["reproduce", "2022-7", "--corpus", corpus, *TWO_SEEDS, "--folds", 2]
    for row in cli(*command)["rows"]:
        recipe = Run(row["run"]).record.recipe
        assert (recipe.window, recipe.foci, row["p_published"]) == ("pair", "noun-phrase", None)
    result = invoke(*command, "--window", "sentence")
    assert "published on toefl (accuracy, %)" in result.stdout
    assert "not comparable" in result.stdout
    assert "linear start alone, pair window" in result.stdout
    assert "set their own window" in result.stderr
    assert "data/toefl" in refusal("reproduce", "2022-7")
