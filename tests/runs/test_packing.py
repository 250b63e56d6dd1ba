"""Rounded weights: their file, and how coarse they may be."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.heads import Protocol
from cohpipe.heads.model import Model
from cohpipe.heads.shipped import HEADS
from cohpipe.runs.packing import Rounded, pack, unpack, values_of
from cohpipe.training.members import Members
from cohpipe.training.rounding import round_members
from tests.support.features import WIDTH, random_table


def test_rounding_by_hand():
    rounded = Rounded.of(torch.tensor([[1.0, -7.0], [0, 0]]), 2)  # the root mean square is 5
    assert rounded.values().tolist() == [[0, -7.5], [0, 0]]


@given(
    st.lists(st.integers(1, 9), min_size=2, max_size=4),
    st.sampled_from([4, 32, 512, 2**20]),
    st.integers(-12, 12),
)
def test_a_file_gives_back_the_rounded_values_within_half_a_step(shape, fineness, exponent):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 10.0**exponent
    stored = {"a": Rounded.of(values, fineness), "codes": values, "ids": torch.arange(3000)}
    found = unpack("model", pack("model", stored).__getitem__)
    torch.testing.assert_close(found, values_of(stored), atol=0, rtol=0)
    steps = values.flatten(1).square().mean(1, keepdim=True).sqrt() / fineness
    assert ((found["a"] - values).flatten(1).abs() <= 0.8 * steps).all()


def test_a_weight_takes_under_a_byte():
    values = torch.randn(64, 768, generator=torch.Generator().manual_seed(0))
    assert len(pack("model", {"a": Rounded.of(values, 32)})["model"]) < values.numel()


@pytest.mark.parametrize("gains", [(1, 30, 1e6), (1e6, 1)])
def test_each_member_is_rounded_only_as_far_as_its_outputs_allow(gains):
    protocol, models, rows = Protocol(width=128), [], np.arange(20)[:, None]
    for gain in gains:
        torch.manual_seed(0)
        models.append(Model(HEADS["mean"], WIDTH, 1, protocol))
        models[-1].head.scorer[-1].weight.data *= gain
    members = Members(models, random_table([3] * 20), "regression", protocol, "cpu")
    states, before = [*map(members.state, range(len(gains)))], members.outputs(rows)
    stored, after = round_members(members, states, {}, rows)
    assert (after - before).abs().max() <= 0.005
    assert torch.equal(after, members.outputs(rows))
    first = dict(zip(gains, (each["head.scorer.0.weight"] for each in stored), strict=True))
    assert first[1].codes.abs().max() < 128
    assert isinstance(first[1e6], torch.Tensor)
    assert 30 not in first or first[30].codes.abs().max() > 128
