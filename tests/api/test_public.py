import math
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch

import cohpipe
from cohpipe.settings import loading
from tests.support.commands import cli, write_csv

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DOCS = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_scores_come_in_positional_order_from_any_container(trained, essays, rows):
    scorer, frame = cohpipe.load(trained / "run"), pd.read_csv(essays)[:4]
    expected = [
        row["prediction"] for row in cli("predict", trained / "run", "--corpus", essays)["rows"]
    ]
    assert scorer.score(frame.drop(index=1).text) == pytest.approx(
        [expected[at] for at in (0, 2, 3)], abs=1e-4
    )
    assert scorer.score(frame) == pytest.approx(expected[:4], abs=1e-4)
    assert scorer.score(essays) == pytest.approx(expected, abs=1e-4)
    assert scorer.score(rows[0]["text"]) == pytest.approx(expected[:1], abs=1e-4)
    assert scorer.score([]) == []


def test_flags_are_warnings_and_an_empty_text_is_nan(trained, rows):
    with pytest.warns(cohpipe.CohpipeWarning) as caught:
        scores = cohpipe.load(trained / "run").score([rows[0]["text"], "", "Too short.", ""])
    assert [math.isnan(score) for score in scores] == [False, True, False, True]
    assert [str(each.message)[:18] for each in caught] == [
        "Text 0: a training",
        "Texts 1, 3: empty ",
        "Text 2: far shorte",
    ]


@pytest.mark.filterwarnings("ignore:.*a training text")
def test_lists_train_as_the_file_does(trained, rows, small):
    shutil.copytree(trained / "cache", "cache")
    texts, labels = [row["text"] for row in rows], [int(row["label"]) for row in rows]
    assert cohpipe.preprocess(texts, recipe=small).steps["encode"].reused == 60
    state = torch.get_rng_state()
    result = cohpipe.train(texts, labels, recipe=small, folds=3, seeds=2, epochs=2)
    assert torch.equal(state, torch.get_rng_state())
    assert cohpipe.load(result).score(texts[:2]) == cohpipe.load(trained / "run").score(texts[:2])


def test_the_dataset_leaves_out_empty_texts_and_collates(rows, small):
    data = cohpipe.dataset([rows[0]["text"], "", "One. Two."], [3, 1, None], recipe=small)
    batch = cohpipe.collate([data[0], data[1]])
    assert batch["row"].tolist() == [0, 2]
    assert (batch["label"][0], batch["label"][1].isnan()) == (3, True)
    assert (batch["sentence_mask"].sum(1) - 1).tolist() == batch["focus_mask"].sum(1).tolist()
    torch.testing.assert_close(
        batch["document"][1], batch["sentences"][1, :2].mean(0), atol=1e-3, rtol=0
    )


def test_a_misspelt_argument_is_refused():
    with pytest.raises(TypeError, match='Did you mean "recipe"'):
        cohpipe.score("A text.", recipes="tiny")


@pytest.mark.filterwarnings("ignore::cohpipe.CohpipeWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page, rows, monkeypatch, capsys):
    """With a small encoder in place of the default recipe's."""
    stages = Path(shutil.copytree(loading.STAGES, "stages")).resolve()
    (stages / "preprocess/lite.toml").write_text(f"encoder = '{MINILM}'\nlayers = [4]")
    monkeypatch.setattr(loading, "STAGES", stages)
    write_csv(
        Path("essays.csv"), [{"id": r["id"], "essay": r["text"], "score": r["label"]} for r in rows]
    )
    examples, names = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL), {}
    for example in examples:
        exec(example, names)
    printed = capsys.readouterr().out
    assert examples
    assert re.search(r"\d\.\d", printed)
    assert "nan" not in printed


@pytest.mark.parametrize("option", [{"task": "regresion"}, {"scale": (1, 3)}])
def test_a_wrong_value_is_refused(rows, option):
    with pytest.raises(cohpipe.CohpipeError, match="cannot be"):
        cohpipe.train(rows, **option)
