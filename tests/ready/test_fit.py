"""Fitting a ready scorer to a small random encoder, and training `links` on it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import cohpipe
from cohpipe.api.fit_texts import texts_by_part
from cohpipe.api.options import parse
from cohpipe.corpora.corpus import Document
from cohpipe.heads.base import Batch
from cohpipe.heads.links import Links
from cohpipe.pipeline.runner import Pipeline
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit import training
from cohpipe.ready.fit.drafts import Mark
from cohpipe.ready.weights import read_weights
from cohpipe.settings.loading import load_protocol
from tests.support.commands import cli, computed, refusal, write_csv
from tests.support.features import WIDTH, random_table
from tests.support.manual import python_under
from tests.support.scorers import saved

# No rule would fault this word, so only the marks can teach it.
DISLIKED = "Similarly"


def with_disliked(text):
    first, second, *_ = text.split(". ")
    mark = {"start": len(first) + 2, "end": len(first) + 2 + len(DISLIKED), "kind": "connective"}
    return {"text": f"{first}. {DISLIKED}, {second[0].lower()}{second[1:]}.", "marks": [mark]}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, rows, small):
    """The report of `fit`, on 20 sources, each with a sound text and three with a mark."""
    folder, intact = tmp_path_factory.mktemp("fitted"), [row["text"] for row in rows[::3]]
    records = []
    for at in range(20):
        own = [intact[at - 2], intact[at - 1], intact[at]]
        texts = [{"text": "\n\n".join(own)}, *map(with_disliked, own)]
        records += [{**each, "source": at} for each in texts]
    (folder / "prose.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    flags = ["--corpus", folder / "prose.jsonl", "--fold-by", "source", "--recipe", small]
    flags += ["--fresh", "--cache", folder, "--out", folder / "own.safetensors"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "EPOCHS", 3)
        return cli("fit", *flags, "--examples", 40)


def test_a_fitted_scorer_names_its_kinds_brings_its_encoder_and_leaves_nothing(fitted, rows):
    assert fitted["documents"] == {"train": 64, "test": 8, "validation": 8}
    assert list(read_weights(fitted["scorer"]).kinds) == list(FAULT_KINDS)
    assert [path.name for path in Path(fitted["scorer"]).parent.iterdir() if path.is_dir()] == []
    found = cohpipe.explain(rows[0]["text"], scorer=fitted["scorer"])
    assert (found.model, found.checked) == ("The ready scorer own.", True)


def test_marks_teach_what_no_rule_knows(fitted, rows):
    assert fitted["test"]["marks recall"] > 0.5
    text = with_disliked(". ".join(rows[0]["text"].split(". ")[2:]))["text"]
    weights = read_weights(fitted["scorer"])  # with so few texts, other kinds would speak first
    arrays = {n: a for n, a in weights.arrays.items() if ".connective." in n or "kinds." not in n}
    alone = replace(weights, arrays=arrays, kinds={"connective": weights.kinds["connective"]})
    faults = cohpipe.explain(text, scorer=saved(alone)).faults
    assert ("connective", DISLIKED) in [(each.kind, text[slice(*each.span)]) for each in faults]


def test_the_kind_that_the_manual_adds_is_learnt_and_reported(fitted, small, monkeypatch):
    monkeypatch.setitem(FAULT_KINDS, "promise", None)  # so that it is taken out afterwards
    exec(python_under("architecture.md", "Add a kind of fault"), {"FAULT_KINDS": FAULT_KINDS})
    monkeypatch.setattr(FAULT_KINDS["promise"], "plantings", 0.5)
    text = "The ferry left at noon. The harbour was quiet again, as shown below."
    assert "promise" not in [f.kind for f in cohpipe.explain(text, scorer=fitted["scorer"]).faults]
    corpus = Path(fitted["scorer"]).with_name("prose.jsonl")
    sound = [line for line in corpus.read_text().splitlines() if "marks" not in line]
    Path("sound.jsonl").write_text("\n".join(sound).replace("\\n\\n", " Rain fell below us. "))
    flags = ["--corpus", "sound.jsonl", "--recipe", small, "--examples", 150]
    cli("fit", *flags, "--out", "new.safetensors")
    faults = cohpipe.explain(text, scorer="new.safetensors").faults
    assert ("promise", "below") in [(each.kind, text[slice(*each.span)]) for each in faults]


def test_no_source_is_both_learnt_from_and_held_out(small):
    columns = {"marks": '[{"start": 0, "end": 4, "kind": "tone"}]', "opens": "FALSE"}
    documents = [
        Document(str(n), f"Gate {n} is shut. It is late.", fold_by=str(n // 2), columns=columns)
        for n in range(100)
    ]
    plan = parse({"recipe": small}).plan(wanted=("split",))
    parts = texts_by_part(Pipeline(plan, "cpu", write=False), [Document("", ""), *documents])
    sources = [{text.source for text in part} for part in parts.values()]
    assert all(sources)
    assert sum(map(len, sources)) == len(set().union(*sources)) == 50
    assert {(e.opens, e.marks) for e in parts["test"]} == {(False, (Mark("tone", 0, (0, 4)),))}


def test_bad_corpora_and_encoders_are_refused_with_the_fix(fitted, essays, rows, small, xlnet):
    other = ["--scorer", fitted["scorer"], "--encoder", xlnet]
    assert "is not that encoder" in refusal("score", "--corpus", essays, *other)
    few = ["--corpus", write_csv(Path("few.csv"), rows[:4]), "--recipe", small]
    assert "fitting needs 10" in refusal("fit", *few, "--out", "a.safetensors")
    assert "must end in .safetensors" in refusal("fit", *few, "--out", "few.csv")
    write_csv(Path("few.csv"), [{**row, "marks": "here"} for row in rows[:4]])
    assert "row 2: marks" in refusal("fit", *few, "--out", "a.safetensors")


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
