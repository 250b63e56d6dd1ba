import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import cli, computed, invoke, refusal, write_csv


def test_help_and_inspect_import_no_torch(essays):
    script = (
        "import sys\nfrom cohpipe.cli.main import cohpipe\n"
        "for name in cohpipe.commands:\n    cohpipe([name, '--help'], standalone_mode=False)\n"
        "cohpipe(['inspect', '--corpus', 'essays.csv'], standalone_mode=False)\n"
        "sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "60 documents" in done.stdout


def test_inspect_counts_and_reports(rows):
    found = cli(
        "inspect", "--corpus", write_csv(Path("a.csv"), [*rows[:6], {**rows[6], "text": ""}])
    )
    assert (found["documents"], found["labels"], found["groups"]) == (
        6,
        {"1": 2, "2": 2, "3": 2},
        {"all": 6},
    )
    assert found["skipped"] == [{"where": "a.csv, row 8", "reason": "empty text"}]


@pytest.mark.parametrize(
    ("what", "steps"),
    [
        ("sentences", ["split"]),
        ("noun-phrases", ["parse", "split"]),
        ("foci", ["encode", "parse", "pool", "split"]),
    ],
)
def test_an_export_points_into_the_text_and_runs_only_its_steps(essays, rows, small, what, steps):
    cli("export", what, "--corpus", essays, "--recipe", small, "--out", "out.jsonl")
    found = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    texts = {row["id"]: row["text"] for row in rows}
    assert {row["id"] for row in found} == set(texts)
    assert all(texts[row["id"]][row["start"] : row["end"]] == row["text"] != "" for row in found)
    assert sorted(path.name for path in Path("cache").iterdir()) == steps


def test_flags_are_remembered_beside_the_user_and_not_in_the_cache(rows, small):
    assert "--corpus" in refusal("train")
    corpus = write_csv(Path("two.csv"), [{**row, "other": n % 2} for n, row in enumerate(rows)])
    cli(
        "preprocess",
        "--corpus",
        corpus,
        "--label-column",
        "other",
        "--recipe",
        small,
        "--set",
        "np_words=2",
    )
    result = invoke("train", "--folds", 2, "--seeds", 1, "--epochs", 1, "--json")
    assert "two.csv --label-column other" in result.stderr
    assert set(computed(json.loads(result.stdout)).values()) == {0}
    assert cli("inspect", "--corpus", corpus)["columns"]["label"] == "other"
    assert cli("inspect", "--corpus", corpus, "--fresh")["columns"]["label"] == "label"
    assert computed(cli("preprocess", "--recipe", small))["pool"] == 60  # np_words is 3 again
    assert not any(b"two.csv" in path.read_bytes() for path in Path("cache").rglob("*.json"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--label-column", "score"], 'essays.csv has no column "score"'),
        (["--set", "epoch=1"], 'Did you mean "epochs"'),
        (["--set", "epochs"], "NAME=VALUE"),
        (["--set", "width=30"], "attention heads"),
        (["--device", "cuda:99"], "--device cpu"),
        (["--encoder", "./gone"], "config.json"),
        (["--shard", "9/4"], "I/N"),
        (["--folds", "100"], "too few for 100 folds"),
    ],
)
def test_a_mistake_names_its_fix(essays, small, flags, message):
    assert message in refusal("train", "--corpus", essays, "--recipe", small, *flags)


def test_doctor_covers_every_part_of_every_recipe():
    recipes = cli("doctor", "--offline")["recipes"]
    assert set(recipes) == {"lite", "paper", "tiny"}
    assert [part["name"] for part in recipes["paper"]["parts"]] == [
        "stanza",
        "benepar",
        "xlnet/xlnet-base-cased",
    ]
    assert all(part["ready"] for part in recipes["lite"]["parts"][:2])


def test_damaged_flags_are_an_error_until_they_are_given_afresh(rows, small):
    flags = ["--corpus", write_csv(Path("a.csv"), rows[:3]), "--recipe", small]
    Path(".cohpipe").mkdir()
    Path(".cohpipe/flags.json").write_text('{"format": 1, "last"')
    assert "flags.json is damaged" in refusal("train", *flags)
    assert "was damaged" in invoke("preprocess", *flags, "--fresh").stderr
    assert cli("inspect")["documents"] == 3


def test_a_repeated_flag_is_never_dropped_in_silence(essays):
    flags = ["inspect", "--corpus", essays, "--download", "--label-column", "label"]
    assert 'given "label" and "id"' in refusal(*flags, "--label-column=id")
    assert 'Taking the last, "b"' in invoke("cache", "ls", "--cache", "a", "--cache", "b").stderr
    assert cli(*flags, "--label-column", "label", "--set", "a=1", "--set", "b=2")["documents"] == 60
