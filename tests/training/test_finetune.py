import numpy as np
import pytest

import cohpipe
from cohpipe.runs.run import Run
from tests.support.commands import cli, computed, refusal

FAST = ("--epochs", 1, "--set", "encoder_learning_rate=0.001", "--set", "weight_decay=0")


@pytest.fixture
def flags(reference, monkeypatch):
    """On a copy of the shared cache, with the splitter and the parser out of reach."""
    reference.copy_cache()
    monkeypatch.delattr("cohpipe.pipeline.steps.split.load_splitter")
    monkeypatch.delattr("cohpipe.pipeline.steps.parse.load_parser")
    return [*reference.few, "--folds", 2, "--set", "batch_size=4"]


def predictions(result):
    return Run(result["run"]).predictions["prediction"]


def test_with_every_layer_frozen_it_equals_the_cached_head(flags):
    same = ["--epochs", 2, "--seeds", 1, "--set", "dropout=0"]
    tuned, cached = cli("finetune", *flags, *same, "--unfreeze", 0), cli("train", *flags, *same)
    assert set(computed(tuned).values()) == {0}
    np.testing.assert_allclose(predictions(tuned), predictions(cached), atol=1e-4)


@pytest.mark.parametrize(("unfreeze", "layers"), [(1, {"1"}), (2, {"0", "1"})])
def test_every_unfrozen_layer_changes_counted_down_from_the_one_read(flags, unfreeze, layers):
    result = cli("finetune", *flags, *FAST, "--unfreeze", unfreeze)
    weights = Run(result["run"]).weights("all", 0, 0)
    changes = {name: value for name, value in weights.items() if name.startswith("change.encoder.")}
    assert {name.split(".")[2] for name in changes} == layers
    for name in (name for name in changes if name.endswith("weight")):
        assert 0 < changes[name].abs().max() < 0.01, name  # a few steps of at most 0.001


def test_accumulation_and_checkpointing_change_nothing(flags):
    plain = [*flags, *FAST, "--set", "dropout=0"]
    one = cli("finetune", *plain, "--set", "accumulate=1")
    many = cli("finetune", *plain, "--set", "accumulate=4", "--set", "checkpointing=true")
    np.testing.assert_allclose(predictions(one), predictions(many), atol=2e-3)


def test_each_fold_starts_from_its_own_model(flags):
    run = cli("train", *flags, "--seeds", 2, "--epochs", 2)["run"]
    still = ["--epochs", 1, "--set", "learning_rate=0", "--set", "encoder_learning_rate=0"]
    result = cli("finetune", *flags, *still, "--from", run)
    earlier = Run(run).predictions
    np.testing.assert_allclose(
        predictions(result), earlier["prediction"][earlier["seed"] == 0], atol=2e-3
    )
    assert "other documents, labels or folds" in refusal(
        "finetune", *flags, "--folds", 3, "--from", run
    )
    assert "differs in its head" in refusal("finetune", *flags, "--head", "mean", "--from", run)
    assert "--unfreeze 3 is too many" in refusal("finetune", *flags, "--unfreeze", 3)


@pytest.mark.parametrize(("model", "precision"), [("bert", "float32"), ("xlnet", "bfloat16")])
def test_a_tuned_run_scores_with_its_own_encoder(reference, rows, model, precision, request):
    encoder = ["--encoder", request.getfixturevalue(model), "--set", f"train_precision={precision}"]
    result = cli("finetune", *reference.few, *encoder, "--folds", 2, *FAST)
    table, scorer = Run(result["run"]).predictions, cohpipe.load(result["run"])
    for fold, asked in ((1, 1), (0, None)):
        own = (table["fold"] == fold) & (table["part"] == "test")
        scores = scorer.score([rows[at]["text"] for at in table["document"][own]], fold=asked)
        tolerance = 1e-3 if precision == "float32" else 5e-2
        np.testing.assert_allclose(scores, table["prediction"][own], atol=tolerance)
