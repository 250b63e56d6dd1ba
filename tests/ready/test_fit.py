"""Fitting a ready scorer to a small random encoder, and training `links` on it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModel

import cohpipe
from cohpipe.encoding.context import in_context
from cohpipe.encoding.encoder import Encoder
from cohpipe.heads.base import Batch
from cohpipe.heads.links import Links
from cohpipe.settings.loading import load_protocol, load_recipe
from tests.support.commands import cli, computed, refusal, write_csv
from tests.support.features import WIDTH, random_table


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, rows, small):
    """The report of `fit`, on 20 texts of three intact ones each."""
    folder, intact = tmp_path_factory.mktemp("fitted"), [row["text"] for row in rows[::3]]
    texts = [
        {"text": "\n\n".join([intact[at - 2], intact[at - 1], intact[at]])} for at in range(20)
    ]
    flags = ["--corpus", write_csv(folder / "prose.csv", texts), "--recipe", small, "--fresh"]
    return cli(
        "fit", *flags, "--examples", 40, "--cache", folder, "--out", folder / "own.safetensors"
    )


@pytest.mark.parametrize("trainable", [False, True])  # the packed forward pass, and the model's own
def test_attention_to_each_region_matches_a_plain_loop(small, bert, trainable):
    encoder = Encoder(load_recipe(small, None, {}), "cpu", trainable=trainable)
    window = [(40, 41), (42, 43, 44), (45,), (46, 47), (48, 49)]
    found = dict(in_context(encoder, [window[:2], window]))[1]
    ids = [*encoder.tokenizer.prefix, *range(40, 50), *encoder.tokenizer.suffix]
    model = AutoModel.from_pretrained(bert, attn_implementation="eager").eval()
    with torch.no_grad():
        output = model(torch.tensor([ids]), output_attentions=True, output_hidden_states=True)
    regions = [[1, 2], [3, 4, 5], [7, 8], [9, 10], [0], [11]]  # seen from the third sentence
    heads = [head for layer in output.attentions[:2] for head in layer[0]]
    gaze = [float(head[6, region].sum()) ** 0.5 for head in heads for region in regions]
    assert found[5] == pytest.approx([*output.hidden_states[2][0, 6].tolist(), *gaze], abs=5e-3)


def test_a_fitted_scorer_brings_its_encoder_and_finds_repeats(fitted, rows):
    assert fitted["documents"] == {"train": 16, "test": 2, "validation": 2}
    assert fitted["test"]["finds repeat"] == 1
    assert [path.name for path in Path(fitted["scorer"]).parent.iterdir() if path.is_dir()] == []
    first = rows[0]["text"].split(". ")[0]
    found = cohpipe.explain(f"{rows[0]['text']} {first}.", scorer=fitted["scorer"])
    assert (found.faults[-1].kind, found.faults[-1].other) == ("repeat", 0)
    assert found.model == "The ready scorer own."


def test_bad_scorers_and_corpora_are_refused_with_the_fix(fitted, essays, rows, small, xlnet):
    content = Path(fitted["scorer"]).read_bytes()
    Path("cut.safetensors").write_bytes(content[:-9])
    Path("flipped.safetensors").write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    Path("newer.safetensors").write_bytes(content.replace(b'format\\": 1', b'format\\": 2'))
    causes = {"cut": "damaged", "flipped": "damaged", "newer": "Upgrade", "absent": "no scorer at"}
    for name, cause in causes.items():
        assert cause in refusal("score", "--corpus", essays, "--scorer", f"{name}.safetensors")
    other = ["--scorer", fitted["scorer"], "--encoder", xlnet]
    assert "is not that encoder" in refusal("score", "--corpus", essays, *other)
    few = ["--corpus", write_csv(Path("few.csv"), rows[:4]), "--recipe", small]
    assert "fitting needs 10" in refusal("fit", *few, "--out", "a.safetensors")
    assert "must end in .safetensors" in refusal("fit", *few, "--out", "few.csv")


def test_links_trains_from_the_cache_and_scores_with_the_same_scorer_only(fitted, essays, small):
    scorer = shutil.copy(fitted["scorer"], "own.safetensors")
    flags = ["--corpus", essays, "--recipe", small, "--scorer", scorer, "--head", "links"]
    quick = ["--folds", 2, "--seeds", 1, "--epochs", 1]
    assert computed(cli("train", *flags, *quick, "--out", "run"))["parts"] == 60
    assert set(computed(cli("train", *flags, *quick, "--epochs", 2)).values()) == {0}
    cached = [row["prediction"] for row in cli("predict", "run", "--corpus", essays)["rows"]]
    Path(scorer).rename("moved.safetensors")
    assert "no scorer at" in refusal("predict", "run", "--corpus", essays)
    moved = ["run", "--corpus", essays, "--scorer", "moved.safetensors", "--cache", "empty"]
    assert [row["prediction"] for row in cli("predict", *moved)["rows"]] == pytest.approx(
        cached, abs=1e-4
    )
    explained = cli("explain", *moved)["documents"][0]
    assert explained["checked"]
    assert sum(link["attention"] for link in explained["links"]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("outputs", "ranks"), [(1, [1]), (3, [-1, 0, 1])])
def test_links_charges_for_a_broken_thread_whatever_it_has_learnt(outputs, ranks):
    protocol = load_protocol("compact", {"break_cost": 0.3}, head="links", own=Links.Settings)
    head = Links(WIDTH, outputs, protocol).eval()
    inputs = random_table([4]).gather(torch.tensor([0]), 4)
    broken = {**inputs, "coherence": inputs["coherence"] - torch.tensor([2.0, 1, 0, 0, 4])}
    fall = (head(Batch(inputs)) - head(Batch(broken)))[0].detach().numpy() * protocol.head_weight
    assert fall == pytest.approx(0.3 * 7 * 4 / 14 * np.array(ranks), abs=1e-5)
