"""`score --by` and `compare_systems`, with the real `tiny` scorer."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cohpipe
from tests.support.browser import assert_fits_a_phone, open_page
from tests.support.commands import cli, invoke, refusal, write_csv

pytestmark = pytest.mark.usefixtures("one_cache")

GOOD = (Path(__file__).parents[2] / "benchmarks/short_texts.txt").read_text("utf-8").split("\n")[:8]
LOOPING = [f"{each} {each.partition('. ')[0]}." for each in GOOD]
ANSWERS = {"good": GOOD, "looping": LOOPING}
# Longer than any answer, so it would be guessed to be the text.
PROMPTS = [f"<b>Task {at}</b>. " + "Write a few lines about it. " * 20 + "Go." for at in range(8)]
ROWS = [
    {"model": name, "prompt": prompt, "reply": text, "seed": "007"}
    for name, texts in ANSWERS.items()
    for prompt, text in zip(PROMPTS, texts, strict=True)
]
TINY = ("--recipe", "tiny", "--fresh")
LONG = ("score", "long.csv", *TINY, "--by", "model", "--paired-by", "prompt")


@pytest.fixture(autouse=True)
def files(workdir):
    write_csv(workdir / "long.csv", ROWS)
    for name in ANSWERS:
        own = [{"prompt": e["prompt"], "reply": e["reply"]} for e in ROWS if e["model"] == name]
        write_csv(workdir / f"{name}.csv", own[:: 1 if name == "good" else -1])
    pd.DataFrame({"prompt": PROMPTS, **ANSWERS}).to_csv("wide.csv", index=False)


@pytest.mark.parametrize(
    "command",
    [
        LONG,
        ("score", "good.csv", "looping.csv", *TINY, "--paired-by", "prompt"),
        ("score", "--corpus", "wide.csv", *TINY, "--by", "good,looping"),
    ],
)
def test_each_layout_gives_the_means_of_the_texts_own_scores(command):
    good, looping = (np.mean(cohpipe.score(each, recipe="tiny")) for each in ANSWERS.values())
    found = cli(*command)
    assert [(e["name"], e["texts"], e["unscored"], e["mean"]) for e in found["systems"]] == [
        ("good", 8, 0, pytest.approx(good)),
        ("looping", 8, 0, pytest.approx(looping)),
    ]
    assert found["systems"][1]["faults"]["repeat"] == pytest.approx(20)
    [gap] = found["differences"]
    assert (gap["a"], gap["b"], gap["pairs"], gap["better"]) == ("good", "looping", 8, "good")
    assert gap["interval"][0] < gap["difference"] == pytest.approx(good - looping)


def test_python_gives_what_the_command_gives_and_rows_keep_the_users_columns():
    result = invoke(*LONG, "--keep", "seed", "--out", "rows.csv")
    options = {"by": "model", "paired_by": "prompt", "recipe": "tiny"}
    found = cohpipe.compare_systems(pd.DataFrame(ROWS), **options)
    assert str(found) in result.stdout
    assert found.verdict.startswith("good is more coherent than looping: +0.")
    with Path("rows.csv").open(encoding="utf-8-sig") as file:
        kept = [(each["model"], each["prompt"], each["seed"]) for each in csv.DictReader(file)]
    assert kept == [(each["model"], each["prompt"], "007") for each in ROWS]
    plain = cohpipe.compare_systems(ANSWERS, recipe="tiny")
    assert [each.mean for each in plain.systems] == pytest.approx([e.mean for e in found.systems])


@pytest.mark.parametrize(("baseline", "status"), [("good", 1), ("looping", 0), ("god", 2)])
def test_the_gate_fails_only_a_system_that_is_surely_worse(baseline, status):
    assert invoke(*LONG, "--baseline", baseline).exit_code == status


def test_the_gate_fails_silence_and_does_not_pass_what_it_cannot_check(workdir):
    write_csv(workdir / "long.csv", [*ROWS[:8], *({**each, "reply": ""} for each in ROWS[8:])])
    result = invoke(*LONG, "--baseline", "good", "--json")
    silent = json.loads(result.stdout)["systems"][1]
    assert (result.exit_code, silent["unscored"], silent["mean"]) == (1, 8, None)
    write_csv(workdir / "long.csv", ROWS[:9])
    assert invoke(*LONG, "--baseline", "good").exit_code == 2
    assert invoke("score", "good.csv", "good.csv", "--baseline", "good").exit_code == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--by", "modle"), "model"),
        (("--by", "reply"), "names no systems"),
        (("--by", "model", "--paired-by", "model"), "both name"),
        (("--paired-by", "prompt"), "Give --by"),
        (("--by", "model", "--page", "long.csv"), "ends in .html"),
        (("--by", "model", "--out", "long.csv"), "would overwrite"),
    ],
)
def test_a_wrong_flag_is_told_its_fix(flags, words):
    assert words in refusal("score", "long.csv", *TINY, *flags)


def test_the_page_sets_answers_side_by_side_and_keeps_a_prompt_as_text():
    cli(*LONG, "--page", "page.html")
    with open_page("page.html") as page:
        first = page.locator("article").first
        assert first.locator("h3").inner_text().startswith("<b>Task ")
        assert first.locator("h4 bdi").all_inner_texts() == ["good", "looping"]
        assert first.locator(".sides > div").last.locator("mark").count() >= 1
        assert page.locator(".plot svg[role=img]").count() == 2
        assert_fits_a_phone(page)
