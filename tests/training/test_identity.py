import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from cohpipe import CohpipeError, files
from cohpipe.runs import writer
from cohpipe.runs.identity import Data, identity
from cohpipe.runs.record import FORMAT
from cohpipe.runs.run import Run, read_record
from cohpipe.settings.loading import load_protocol
from cohpipe.settings.protocol import Protocol
from tests.support.caches import truncate
from tests.support.commands import cli, invoke, refusal, write_csv

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1" / "run"
QUICK = ("--head", "mean", "--folds", 2, "--seeds", 1, "--epochs", 1)


@pytest.fixture
def flags(trained, small):
    return ["--recipe", small, "--cache", trained / "cache", *QUICK]


def resealed(path, **changes):
    """Change a sealed file; a value of None removes the key."""
    stored = {**files.read_sealed(path, FORMAT), **changes}
    files.write_sealed(path, {name: value for name, value in stored.items() if value is not None})


def test_of_two_runs_that_claim_a_folder_at_once_the_second_is_refused(monkeypatch):
    def overtaken(path, record, **options):
        files.write_sealed(path, {"format": 2, "identity": "first"})
        files.write_sealed(path, record, **options)

    monkeypatch.setattr(writer, "write_sealed", overtaken)
    with pytest.raises(CohpipeError, match="holds another run"):
        writer.claim(Path("run"), {"format": 2, "identity": "second"})
    writer.claim(Path("run"), {"format": 2, "identity": "first"})


def test_files_of_another_run_are_refused(flags, essays, trained):
    other = Path(cli("train", "--corpus", essays, *flags)["run"])
    for at, name in enumerate(["run.json", "result.json", "models/group0-fold0-seed0.safetensors"]):
        mixed = shutil.copytree(trained / "run", Path(f"mixed{at}"))
        shutil.copy(other / name, mixed / name)
        said = refusal("predict", mixed, "--corpus", essays)
        assert ("mixes two runs" if name.endswith("json") else "is damaged") in said


def test_a_run_of_format_1_is_held_to_its_record_too():
    run = shutil.copytree(FORMAT_1, Path("run"))
    assert Run(run).clusters is None
    resealed(run / "run.json", identity="0" * 64)
    with pytest.raises(CohpipeError, match="mixes two runs"):
        Run(run)


def test_a_bundle_of_another_run_is_trained_again(flags, essays):
    command = ["train", "--corpus", essays, *flags]
    cli(*command, "--out", "ours", "--shard", "1/2")
    cli(*command, "--out", "theirs", "--shard", "1/2", "--set", "dropout=0")
    for name in ("bundles", "models"):
        shutil.copytree(Path("theirs", name), Path("ours", name), dirs_exist_ok=True)
    assert cli(*command, "--out", "ours")["bundles_trained"] == 2


def test_damaged_figures_are_written_again_and_the_table_names_its_label(flags, essays):
    path = Path(cli("train", "--corpus", essays, *flags)["run"], "metrics.json")
    whole = json.loads(path.read_text())
    truncate(path)
    assert 'Test scores for "label"' in invoke("train", "--corpus", essays, *flags).stdout
    assert json.loads(path.read_text()) == whole


def test_fold_by_is_part_of_the_identity_even_where_the_split_is_given(flags, rows):
    table = [
        {**row, "part": "test" if at < 20 else "train", "writer": f"w{at // 2}"}
        for at, row in enumerate(rows)
    ]
    command = ["train", "--corpus", write_csv(Path("split.csv"), table), "--split-column", "part"]
    first = Run(cli(*command, *flags, "--fold-by", "writer")["run"])
    assert first.documents["fold_by"].tolist() == [row["writer"] for row in table]
    assert (first.clusters[::2] == first.clusters[1::2]).all()
    assert len(set(first.clusters)) == 30
    write_csv(Path("split.csv"), [{**table[0], "writer": "w2"}, *table[1:]])
    second = Run(cli(*command, *flags, "--fold-by", "writer")["run"])
    assert (second.folds["document"] == first.folds["document"]).all()
    assert second.folder != first.folder


def test_paper_follows_the_papers():
    protocol = load_protocol("paper", {})
    assert (protocol.train_precision, protocol.sort_batches) == ("float32", 1)


def test_a_later_setting_counts_only_away_from_its_default():
    @dataclass(frozen=True)
    class Later(Protocol):
        novelty: int = 0

    record, data = read_record(FORMAT_1), Data([], [])
    same, other = (
        identity(replace(record, protocol=Later(**vars(record.protocol), novelty=value)), data)
        for value in (0, 1)
    )
    assert same == identity(record, data) != other
