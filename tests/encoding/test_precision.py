"""What `auto` chooses, and what becomes of int8 where it cannot run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import cohpipe
from cohpipe import hardware
from cohpipe.api.request import Request
from cohpipe.encoding.blocks import Linear
from cohpipe.encoding.precision import precision_here
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.offline import fill_cache
from cohpipe.pipeline.plan import make_plan
from cohpipe.runs.run import Run
from cohpipe.settings.recipe import Recipe
from tests.support.commands import cli, refusal

pytestmark = pytest.mark.skipif(not hardware.has_int8(), reason="this processor has no int8")


def processor(monkeypatch, *features):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))


def plan_of(encoder, device="cpu", **settings):
    return make_plan(Recipe(encoder=encoder, **settings), Path("cache"), device)


@pytest.mark.parametrize(
    ("features", "model", "name", "device", "expected"),
    [
        (["avx2"], "bert", "lite", "cpu", "int8"),
        (["avx2", "avx512_bf16"], "bert", "lite", "cpu", "int8"),
        (["avx2", "amx_bf16"], "bert", "lite", "cpu", "bfloat16"),
        ([], "bert", "lite", "cpu", "float32"),
        (["avx2"], "xlnet", "lite", "cpu", "int8"),
        (["avx2"], "xlnet", "paper", "cpu", "float32"),
        (["avx2"], "bert", "paper", "cpu", "float32"),
        (["avx2"], "bert", "lite", "cuda", "bfloat16"),
    ],
)
def test_auto_takes_the_fastest(features, model, name, device, expected, monkeypatch, request):
    encoder = request.getfixturevalue(model)
    processor(monkeypatch, *features)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert plan_of(encoder, device, name=name).recipe.precision == expected


def test_a_cache_in_int8_serves_every_recipe_but_paper(bert, monkeypatch):
    plan = plan_of(bert, precision="int8")
    exact = make_plan(replace(plan.recipe, precision="float32"), None)
    assert plan.keys["encode"] != exact.keys["encode"]
    fill_cache(plan, [Item("The mill stood still. Nobody came.")], Execution("cpu"))
    processor(monkeypatch)
    assert plan_of(bert).keys == plan.keys
    assert plan_of(bert, name="paper").recipe.precision == "float32"


def test_int8_is_refused_where_it_cannot_run(bert, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"model_type": "deberta"}')
    with pytest.raises(CohpipeError, match=r"BERT, RoBERTa and XLNet.*precision=auto"):
        plan_of(str(tmp_path), precision="int8")
    processor(monkeypatch)
    with pytest.raises(CohpipeError, match=r"AVX2.*precision=float32"):
        plan_of(bert, precision="int8")


@pytest.mark.parametrize(
    ("slurm", "expected"),
    [
        ({"gres": "gpu:1"}, "bfloat16"),
        ({"gpus_per_node": "1"}, "bfloat16"),
        ({"mem": "8G"}, "int8"),
    ],
)
def test_jobs_that_ask_for_a_gpu_get_its_precision(bert, monkeypatch, slurm, expected):
    processor(monkeypatch, "avx2")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    jobs = Execution(executor="slurm", slurm=slurm)
    assert Request(settings={"encoder": bert}, execution=jobs).plan().recipe.precision == expected


def fail(*_):
    raise RuntimeError("could not create a primitive")


@pytest.mark.parametrize("kernel", [fail, lambda _, rows: rows], ids=["fails", "is-wrong"])
def test_a_precision_whose_kernel_does_not_work_is_not_taken(bert, monkeypatch, kernel):
    monkeypatch.setattr(Linear, "__call__", kernel)
    processor(monkeypatch, "avx2", "avx512_bf16")
    assert plan_of(bert).recipe.precision == "float32"
    assert {precision_here(each, "cpu") for each in ("int8", "bfloat16")} == {"float32"}
    with pytest.raises(CohpipeError, match="precision=float32"):
        plan_of(bert, precision="int8")
    monkeypatch.setattr(torch.nn.functional, "linear", fail)
    assert hardware.fastest_precision("cpu") == "float32"


def test_a_few_cached_texts_do_not_decide_for_a_corpus(bert):
    texts = ["The mill stood still.", "Nobody came.", "It rained."]
    fill_cache(plan_of(bert, precision="bfloat16"), [Item(texts[0])], Execution("cpu"))

    def taken(texts, cache):
        return make_plan(Recipe(encoder=bert), Path(cache), "cpu", texts=texts).recipe.precision

    assert taken(texts[:1], "cache") == "bfloat16"
    assert taken(texts, "cache") == taken(texts, "empty")


@pytest.fixture
def flags(essays, small):
    quick = ["--folds", 2, "--seeds", 1, "--epochs", 1]
    return ["--corpus", essays, "--recipe", small, "--set", "precision=int8", *quick]


def test_fine_tuning_starts_from_an_int8_recipe_in_floats(flags):
    assert "bfloat16" in refusal("finetune", *flags, "--set", "train_precision=int8")
    record = Run(cli("finetune", *flags)["run"]).record
    assert record.protocol.train_precision == hardware.fastest_precision("cpu")


def test_a_run_in_int8_scores_on_a_machine_without_it(flags, rows, monkeypatch, caplog):
    run, texts = cli("train", *flags)["run"], [row["text"] for row in rows[:12]]
    here = cohpipe.load(run).score(texts)
    processor(monkeypatch)
    with caplog.at_level("INFO", "cohpipe"):
        there = cohpipe.load(run).score(texts)
    assert "has no int8" in caplog.text
    assert 0 < np.abs(np.subtract(here, there)).max() < 0.05
