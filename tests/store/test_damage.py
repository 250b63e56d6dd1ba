import json
import shutil
from pathlib import Path

import pytest

from cohpipe.files import write_sealed
from tests.support.caches import (
    DOCUMENTS,
    NOTHING,
    PER_SHARD,
    STEPS,
    TRAINING,
    contents,
    flip,
    flip_unseen,
    listing,
    manifests,
    outcome,
    truncate,
)
from tests.support.commands import cli, computed, invoke, refusal

FILES = [
    ("split", ".parquet"),
    ("parse", ".parquet"),
    ("encode", ".h5"),
    ("pool", ".h5"),
    ("pool", ".parquet"),
]
HARMS = [truncate, flip, flip_unseen, Path.unlink]
CASES = [
    *((step, suffix, harm) for step, suffix in FILES for harm in HARMS),
    *((step, ".json", harm) for step in STEPS for harm in (truncate, flip_unseen)),
]


@pytest.fixture
def cache(reference):
    return reference.copy_cache()


def harmed(cache, step, suffix, harm):
    path = manifests(cache, step)[1].with_suffix(suffix)
    harm(path)
    return path


@pytest.mark.parametrize(("step", "suffix", "harm"), CASES)
def test_verify_names_the_file_and_only_its_documents_are_redone(
    reference, cache, step, suffix, harm
):
    path = harmed(cache, step, suffix, harm)
    result = invoke("cache", "verify", "--json")
    assert result.exit_code == 1
    assert [each["path"] for each in json.loads(result.stdout)["damaged"]] == [str(path)]
    assert computed(cli("preprocess", *reference.flags)) == {**NOTHING, step: PER_SHARD}
    assert cli("cache", "verify") == {"shards": 16, "damaged": []}
    assert contents(cache) == contents(reference.cache)
    assert len(listing(cache)) == len(listing(reference.cache))


@pytest.mark.parametrize(
    ("suffix", "harm"), [(".h5", truncate), (".h5", flip_unseen), (".json", flip_unseen)]
)
def test_damaged_features_are_never_trained_on(reference, cache, suffix, harm):
    path = harmed(cache, "pool", suffix, harm)
    result = invoke("train", *reference.flags, *TRAINING, "--out", "run", "--json")
    assert f"{path} is damaged" in result.stderr
    assert computed(json.loads(result.stdout)) == {**NOTHING, "pool": PER_SHARD}
    assert outcome("run") == outcome(reference.run())


def test_cached_only_refuses_damaged_features(reference, cache):
    harmed(cache, "pool", ".h5", flip_unseen)
    message = refusal("train", *reference.flags, *TRAINING, "--cached-only")
    assert f"lacks {PER_SHARD} documents" in message


@pytest.mark.parametrize(("step", "suffix"), FILES[:3])
def test_unseen_damage_never_reaches_a_later_step(reference, cache, step, suffix):
    harmed(cache, step, suffix, flip_unseen)
    shutil.rmtree(cache / "pool")
    report = cli("preprocess", *reference.flags)
    assert computed(report) == {**NOTHING, step: PER_SHARD, "pool": DOCUMENTS}
    assert contents(cache) == contents(reference.cache)


@pytest.mark.parametrize("name", ["0" * 16, "f" * 16])
def test_a_damaged_second_copy_is_removed_and_costs_nothing(reference, cache, name):
    original = manifests(cache, "encode")[0]
    for suffix in (".json", ".h5"):
        shutil.copy2(original.with_suffix(suffix), original.with_name(f"shard-{name}{suffix}"))
    truncate(original.with_name(f"shard-{name}.h5"))
    assert invoke("cache", "verify").exit_code == 1
    assert computed(cli("preprocess", *reference.flags)) == NOTHING
    assert cli("cache", "verify") == {"shards": 16, "damaged": []}


def test_a_copy_with_new_dates_is_sound(reference):
    shutil.copytree(reference.cache, "cache", copy_function=shutil.copyfile)
    assert computed(cli("preprocess", *reference.flags)) == NOTHING


def test_verify_says_how_to_repair(cache):
    path = harmed(cache, "encode", ".h5", Path.unlink)
    said = invoke("cache", "verify").stdout
    assert f"{path}: it is missing" in said
    assert "1 of 16 shards" in said
    assert "cohpipe preprocess" in said


def test_verify_does_not_pass_a_mistyped_cache(workdir):
    assert f"{workdir / 'cahce'} does not exist" in refusal("cache", "verify", "--cache", "cahce")


@pytest.mark.parametrize("pattern", ["shard-*.json", "step.json"])
def test_a_newer_format_is_refused_and_left_alone(reference, cache, pattern):
    path = next(cache.glob(f"pool/*/{pattern}"))
    write_sealed(path, {"format": 2, "something": "new"})
    before = listing(cache)
    for command in (["preprocess", *reference.flags], ["cache", "ls"]):
        message = refusal(*command)
        assert f"{path} has format 2" in message
        assert "Upgrade cohpipe" in message
    assert listing(cache) == before
