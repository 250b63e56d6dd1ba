import csv
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import cohpipe
from cohpipe.analysis.matching import pair_up
from cohpipe.runs.run import Run
from tests.support.browser import assert_fits_a_phone, open_page
from tests.support.commands import cli, invoke, refusal, write_csv
from tests.support.layouts import write_gcdc

HOSTILE = "=1+1 <script>alert(1)</script> {{ 7*7 }} \x1b[31m"
SHOWN = HOSTILE.replace("\x1b", "␛")


def analyze(run, cache, *flags, out="report.html", sample=0):
    """Without a `sample`, texts that the cache has need no encoder."""
    return cli("analyze", run, "--out", out, "--cache", cache, "--sample", sample, *flags)


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def fit(trained, small, workdir):
    """Trains a quick run, with a copy of the shared cache."""
    shutil.copytree(trained / "cache", workdir / "cache")

    def fit(corpus, *flags, command="train", head="mean"):
        quick = ["--recipe", small, "--folds", 2, "--seeds", 1, "--epochs", 1, "--head", head]
        return cli(command, "--corpus", corpus, *quick, *flags)["run"]

    return fit


@pytest.fixture(scope="module")
def report(trained, rows, tmp_path_factory):
    """The report on the shared run, from a reversed copy of its corpus with more columns."""
    folder = tmp_path_factory.mktemp("report")
    wider = [
        row | {"style": n % 7 or "", "side": "ab"[n < 5], "r1": row["label"], "r2": n % 3 + 1}
        for n, row in enumerate(rows)
    ]
    flags = ["--corpus", write_csv(folder / "moved.csv", wider[::-1]), "--rater-columns", "r1,r2"]
    flags += ["--traits", "Style", "--subgroup", "side", "--subgroup", "r2,style"]
    return analyze(trained / "run", trained / "cache", *flags, out=folder / "report.html", sample=4)


@pytest.fixture(scope="module")
def tested(trained):
    """Each document's label and mean test prediction, by a plain loop."""
    run, found = Run(trained / "run"), defaultdict(list)
    for part, at, value in zip(
        *map(run.predictions.get, ("part", "document", "prediction")), strict=True
    ):
        if part == "test":
            found[at].append(value)
    return run.documents["label"], np.array([np.mean(found[at]) for at in range(60)])


def test_errors_come_from_the_mean_test_prediction(report, tested, rows):
    labels, predictions = tested
    expected = confusion_matrix(labels, np.clip(np.rint(predictions), 1, 3))
    assert [row["documents"] for row in report["confusion"]] == expected.ravel().tolist()
    errors = predictions - labels
    assert report["worst_errors"][0]["id"] == rows[np.abs(errors).argmax()]["id"]
    assert report["middle_bias"][0]["mean_error"] == pytest.approx(errors[labels == 1].mean())


def test_columns_follow_their_texts_whatever_the_order_of_the_rows(report, tested):
    labels, predictions = tested
    found = {(row["column"], row["value"]): row for row in report["subgroups"]}
    assert [found["side", value]["small"] for value in "ab"] == [False, True]
    smd = (predictions - labels)[:5].mean() / labels.std(ddof=1)
    assert found["side", "b"]["smd"] == pytest.approx(smd)
    assert found["style", "(blank)"]["documents"] == 9
    style = np.arange(60) % 7
    r = np.corrcoef(style[style > 0], predictions[style > 0])[0, 1]
    assert report["correlations"][1]["with_prediction"] == pytest.approx(r)
    assert [row["documents"] for row in report["partial_correlations"]] == [60, 60, 51, 51]
    assert report["raters"][0]["exact"] == pytest.approx(1 / 3)


def test_the_report_counts_the_cards_grades(report):
    given = Counter()
    for row in report["confusion"]:
        given[row["prediction"]] += row["by_grade"]
    assert given == {row["label"]: row["grade"] for row in report["card"]["grading"]["levels"]}


def test_following_its_own_label_is_not_held_against_a_run(trained, rows):
    again = [row | {"percent": 30 * int(row["label"])} for row in rows]
    flags = ["--corpus", write_csv(Path("again.csv"), again), "--traits", "Label,percent"]
    found = analyze(trained / "run", trained / "cache", *flags)
    assert [row["with_label"] for row in found["correlations"][1:]] == pytest.approx([1, 1])
    low, high = (found["correlations"][1][f"with_prediction_{end}"] for end in ("low", "high"))
    assert low * high > 0  # so a finding was within reach
    assert not re.search("follows (label|percent)", " ".join(found["findings"]))
    assert [row["given"] for row in found["partial_correlations"]][1:] == ["length (log words)"]


def test_foci_and_consistency_agree_with_explain(report, trained, rows):
    best = write_csv(Path("best.csv"), [row for row in rows if int(row["label"]) == 3])
    flags = ["--corpus", best, "--cache", trained / "cache"]
    explained = cli("explain", trained / "run", *flags)["documents"]
    row = report["consistency"][2]
    assert row["theta"] == pytest.approx(explained[0]["theta"], abs=1e-4)
    assert row["mean"] == pytest.approx(np.mean([each["consistency"] for each in explained]))
    halves = Counter(h.lower() for d in explained for link in d["links"] for h in link["focus"])
    top = next(row for row in report["foci"] if (row["score"], row["kind"]) == ("3", "pair"))
    assert halves[top["focus"]] == top["count"] == max(halves.values())


def test_a_probe_uses_the_model_that_tested_on_the_original(report, trained):
    table = Run(trained / "run").predictions
    for row in report["probe_texts"]:
        own = (table["id"] == row["id"]) & (table["part"] == "test")
        first = np.flatnonzero(own)[table["seed"][own].argmin()]
        assert row["fold"] == table["fold"][first]
        assert row["original"] == pytest.approx(table["prediction"][first], abs=1e-3)
    moves = [r["copy"] - r["original"] for r in report["probe_texts"] if r["change"] == "shuffled"]
    assert (len(moves), report["probes"][0]["shift"]) == (4, pytest.approx(np.mean(moves)))


def test_length_is_counted_as_the_length_baseline_counts_it(report, trained, small, tested):
    data = cohpipe.dataset(
        trained / "essays.csv", inputs=["length"], recipe=small, cache=trained / "cache"
    )
    lengths = [item["length"].item() for item in sorted(data, key=lambda item: item["row"])]
    r = np.corrcoef(lengths, tested[1])[0, 1]
    assert report["correlations"][0]["with_prediction"] == pytest.approx(r, abs=1e-5)


def test_every_table_is_a_csv_file_or_has_a_reason(report):
    files = {path.stem: read_csv(path) for path in Path(report["tables"]).iterdir()}
    assert {name: len(rows) for name, rows in files.items()} == {
        name: len(rows)
        for name, rows in report.items()
        if rows and isinstance(rows, list) and name != "findings"
    }
    assert report["not_applicable"]["second_run"] in Path(report["page"]).read_text("utf-8")


def test_an_empty_cache_gives_the_same_report_and_stays_empty(report, trained, workdir):
    Path("report-tables").mkdir()
    Path("report-tables/subgroups.csv").write_text("from an earlier report")
    again = analyze(trained / "run", "empty")
    assert (again["foci"], again["confusion"]) == (report["foci"], report["confusion"])
    assert "--sample 0" in again["not_applicable"]["probes"]
    assert not Path("empty").exists()
    assert not Path("report-tables/subgroups.csv").exists()


def test_mistakes_in_the_request_are_named(trained, rows, essays):
    def refused(*flags, out="report.html"):
        return refusal("analyze", trained / "run", "--out", out, *flags)

    edited = write_csv(Path("edited.csv"), [{**rows[0], "text": "Another text."}, *rows[1:]])
    assert "lacks 1 of the run's 60 texts" in refused("--corpus", edited)
    wider = write_csv(Path("wider.csv"), [{**row, "gender": "x"} for row in rows])
    assert 'Did you mean "gender"' in refused("--corpus", wider, "--subgroup", "gendr")
    assert "is not a number" in refused("--corpus", wider, "--traits", "gender")
    assert "ends in .html" in refused(out="report.csv")
    assert "is not a run" in refused("--against", ".")


def test_a_corpus_that_has_moved_must_be_named(fit, essays, trained):
    run = fit(essays)
    essays.rename("moved.csv")
    assert "Say where it is now with --corpus" in refusal("analyze", run, "--out", "report.html")
    found = analyze(run, "cache", "--corpus", "moved.csv", "--against", trained / "run")
    differing = found["disagreements"]
    assert found["second_run"][0]["differ"] == len(differing)
    assert all(round(row["prediction"]) != round(row["second_prediction"]) for row in differing)


def test_a_run_from_python_needs_a_file_with_its_texts(fit, rows, essays, small):
    texts, labels = ([row[name] for row in rows[:12]] for name in ("text", "label"))
    quick = {"recipe": small, "head": "mean", "folds": 2, "seeds": 1, "epochs": 1}
    run = cohpipe.train(texts, labels=labels, **quick).run
    assert "not trained from a file" in refusal("analyze", run, "--out", "report.html")
    assert analyze(run, "cache", "--corpus", essays)["about"]["tested"] == 12


def test_copies_of_a_text_are_matched_by_id_first():
    ours, theirs = {0: ("k", "a"), 1: ("k", "b"), 2: ("j", "c")}, {5: ("k", "b"), 6: ("k", "x")}
    assert pair_up(ours, theirs) == [(0, 6), (1, 5)]


def test_pages_fit_a_phone_and_users_text_stays_text(fit, rows, report):
    kinds = [HOSTILE, "-x", "@" + "y" * 200]
    hostile = [
        {"id": f"{HOSTILE}{n}", "text": f"{HOSTILE} {row['text']}", "label": kinds[n % 3]}
        | {HOSTILE: kinds[n % 2]}
        for n, row in enumerate(rows[:12])
    ]
    run = fit(write_csv(Path("odd.csv"), [*hostile, {**hostile[0], "id": "none", "text": ""}]))
    found = analyze(run, "cache", "--subgroup", HOSTILE, "--against", run, sample=1)
    assert "no order" in found["not_applicable"]["middle_bias"]
    for path in Path("report-tables").iterdir():
        for cell in (cell for row in read_csv(path) for cell in row.values()):
            assert not cell.startswith(tuple("=+-@")) or float(cell) <= 0
    assert "\x1b" not in Path("report.html").read_text("utf-8")
    with open_page("report.html") as page:
        assert page.locator("script").count() == 0
        assert SHOWN in page.locator("#worst_errors .begins").first.text_content()
        assert_fits_a_phone(page)
        assert SHOWN in page.locator("#subgroups thead").text_content()
        page.set_content(Path(report["page"]).read_text("utf-8"))  # saves starting a second browser
        assert page.locator(".part").count() == 16
        assert page.locator(".absent").count() == len(report["not_applicable"]) - 1
        assert_fits_a_phone(page)


def test_groups_with_their_own_scales_stand_alone(fit, rows):
    scaled = [
        row | {"label": int(row["label"]) * (1 if n < 30 else -7), "prompt": "ab"[n >= 30]}
        for n, row in enumerate(rows)
    ]
    run = fit(write_csv(Path("scaled.csv"), scaled), "--group-column", "prompt")
    found = analyze(run, "cache")
    for group in "ab":
        assert sum(row["documents"] for row in found["confusion"] if row["group"] == group) == 30
    assert {row["group"] for row in found["foci"] if row["by"] == "group"} == {"a", "b"}


def test_overlapping_folds_count_a_document_once(fit, rows, workdir):
    write_gcdc(workdir / "data", [row["text"] for row in rows], 15, domains=("Yelp", "Enron"))
    found = analyze(fit("gcdc", "--data", "data", "--folds", 3, "--protocol", "compact"), "cache")
    assert sum(row["documents"] for row in found["confusion"]) == 30
    assert sum(row["documents"] for row in found["consistency"]) == 60
    assert [row["pair"] for row in found["raters"]] == ["rater to rater", "model to rater"]


@pytest.mark.parametrize(("column", "scores"), [("label", ["a", "b"]), ("author", ["all"])])
def test_a_shuffle_test_has_no_labels_to_confuse(fit, rows, trained, column, scores):
    bare = [
        {"text": row["text"], column: "ab"[n % 2], "year": n % 3} for n, row in enumerate(rows[:8])
    ]
    corpus = write_csv(Path("bare.csv"), bare)
    run = fit(corpus, "--permutations", 2, command="shuffle-test")
    found = analyze(run, "cache", "--subgroup", column, "--against", run, sample=1)
    assert "predicts no label" in found["not_applicable"]["confusion"]
    accuracy = np.mean([row["accuracy"] for row in found["subgroups"]])
    assert accuracy == pytest.approx(found["results"][0]["accuracy"])
    assert [row["score"] for row in found["consistency"]] == scores
    flags = ["--out", "report.html", "--against", trained / "run"]
    assert "cannot be compared" in refusal("analyze", run, *flags)


def test_a_fine_tuned_run_is_probed_with_its_own_encoders(fit, rows):
    run = fit(write_csv(Path("few.csv"), rows[:12]), "--unfreeze", 1, command="finetune")
    table = Run(run).predictions
    for row in analyze(run, "cache", sample=2)["probe_texts"]:
        [stored] = table["prediction"][(table["id"] == row["id"]) & (table["part"] == "test")]
        assert row["original"] == pytest.approx(stored, abs=1e-2)


def test_a_users_head_is_imported_only_when_named(fit, essays, workdir, monkeypatch):
    Path("analysed_head.py").write_text("from cohpipe.heads.mean import Mean\nclass Own(Mean): ...")
    monkeypatch.syspath_prepend(workdir)
    run = fit(essays, head="analysed_head:Own")
    assert "--head analysed_head:Own" in analyze(run, "cache", sample=1)["not_applicable"]["probes"]
    assert analyze(run, "cache", "--head", "analysed_head:Own", sample=1)["probes"]


def test_minute_labels_keep_their_digits_on_every_page(rows, trained, small):
    corpus = write_csv(Path("a.csv"), [{**row, "label": f"{row['label']}e-9"} for row in rows])
    cached = ["--cache", trained / "cache"]
    quick = ["--recipe", small, "--head", "mean", "--folds", 2, "--seeds", 1, "--epochs", 1]
    rmse = cli("train", "--corpus", corpus, *cached, *quick, "--out", "run")["metrics"]["rmse"]
    report = cli("analyze", "run", "--out", "a.html", "--sample", 4, *cached)
    assert max(row["drops"] for row in report["probes"]) > 0
    assert f">{rmse['mean']:.11f}<" in Path("a.html").read_text()
    assert f">{report['card']['results'][0]['rmse']:.11f}<" in Path("run/card.html").read_text()
    shown = invoke("explain", "run", "--corpus", corpus, *cached, "--id", rows[0]["id"]).stdout
    assert re.search(r"grade [123]e-09", shown)
