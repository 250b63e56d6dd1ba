"""Scorer files of format 2."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cohpipe
from cohpipe.errors import CohpipeError
from cohpipe.ready.calibration import Calibration
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.weights import FORMAT, read_weights
from tests.support.scorers import ALWAYS, random_weights, saved

TEXT = "The mill stood still. However, she told Okafor. Rain fell on the roof of the"


@pytest.fixture(scope="module")
def weights(bert):
    return random_weights(bert)


def test_a_file_gives_back_its_arrays_kinds_and_further_models(weights):
    asking = Calibration([1.5, -2], 0.7, asked_from=-1.25, asked_line=[1, 2, 3, 4, 5])
    written = replace(weights, kinds={**weights.kinds, "repeat": asking})
    read = read_weights(saved(written))
    assert (read.format, read.fitted, read.kinds["repeat"]) == (FORMAT, weights.fitted, asking)
    assert list(read.kinds) == list(FAULT_KINDS)
    np.testing.assert_equal(read.arrays, weights.arrays)
    assert (read.further_models, weights.further_models) == (["entailment"], [])
    assert read.checksum == written.checksum != weights.checksum  # so the cache tells them apart


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
        lambda content: content.replace(b'threshold\\": 0.05', b'threshold\\": 0.95'),
        lambda content: content.replace(b"threshold", b"thresh0ld"),
        lambda content: content.replace(b'"cohpipe"', b'"another"'),
    ],
)
def test_a_damaged_file_is_refused(weights, damage):
    Path("own.safetensors").write_bytes(damage(weights.to_bytes()))
    with pytest.raises(CohpipeError, match=r"own\.safetensors is no ready scorer, or is damaged"):
        read_weights("own.safetensors")


def test_an_absent_or_newer_file_and_an_unknown_kind_are_refused_with_the_fix(weights):
    with pytest.raises(CohpipeError, match=r"no scorer at absent.*cohpipe fit"):
        read_weights("absent.safetensors")
    with pytest.raises(CohpipeError, match=f"has format {FORMAT + 1}.*Upgrade"):
        read_weights(saved(replace(weights, format=FORMAT + 1)))
    with pytest.raises(CohpipeError, match=r'kind of fault "irony".*Upgrade'):
        read_weights(saved(replace(weights, kinds={**weights.kinds, "irony": ALWAYS})))


def test_a_file_whose_kind_reads_other_signs_is_refused_with_the_fix(weights, monkeypatch):
    monkeypatch.setattr(FAULT_KINDS["order"], "sign_count", FAULT_KINDS["order"].sign_count + 1)
    with pytest.raises(CohpipeError, match="fit the scorer again"):
        cohpipe.score(TEXT, scorer=saved(weights))


def test_a_file_from_before_a_kind_lacks_only_that_kind(weights):
    kinds = {name: each for name, each in weights.kinds.items() if name != "repeat"}
    arrays = {name: each for name, each in weights.arrays.items() if ".repeat." not in name}
    whole = cohpipe.explain(TEXT, scorer=saved(weights))
    older = saved(replace(weights, kinds=kinds, arrays=arrays), "older.safetensors")
    assert whole.parts["repetition"] < 1
    assert cohpipe.explain(TEXT, scorer=older).parts == {**whole.parts, "repetition": None}
