"""The speed benchmarks run, at a small size. Their figures are not judged here."""

import json
import math
from importlib.util import find_spec

import torch

from benchmarks import epochs, speed, waits
from benchmarks.timing import median_ratio
from tests.support.commands import invoke, write_csv


def in_this_process(folder, *arguments):
    if arguments[0] == "-c":
        return ""
    result = invoke(*arguments[2:], *["--method=flow"] * ("score" in arguments))
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_part_gives_its_figures(rows, small, workdir, monkeypatch, capsys):
    essays = [
        {"text_id_kaggle": row["id"], "full_text": row["text"], "Cohesion": 1 + at % 7 / 2}
        for at, row in enumerate(rows[:20])
    ]
    data = write_csv(workdir / "ellipse.csv", essays)
    monkeypatch.setattr(waits, "python", in_this_process)
    monkeypatch.setattr(waits, "REPEATS", 1)
    monkeypatch.setattr(waits, "TRAIN_FLAGS", ("--folds", 2, "--seeds", 1, "--epochs", 1))
    monkeypatch.setattr(epochs, "ROUNDS", 2)
    parts = ["encode", "shared", "score", "train", "epochs"]
    threads = torch.get_num_threads()
    speed.main([str(data), "--recipe", small, "--size", "0.2", "--json", "--parts", *parts])
    assert torch.get_num_threads() == threads  # no peer took cohpipe's threads away
    printed = capsys.readouterr()
    found = json.loads(printed.out)["figures"]
    peers = 2 if find_spec("ctranslate2") else 1
    assert [len(found[part]) for part in parts] == [3 + 2 * peers, 2, 4, 3, 4]
    for figure in (figure for part in parts for figure in found[part]):
        assert 0 < figure["value"] < math.inf
        assert f"| {figure['what']} | " in printed.err
        if "cosine to float32: transformers" in figure["what"]:  # so it ran the same layers
            assert figure["value"] > 0.999


def test_the_papers_epoch_pads_a_batch_to_its_longest_text_and_window():
    documents = [[(1, 2), (1, 2, 3, 4, 5), (1,)], [(1, 2, 3)]]
    passes = epochs.papers_passes(documents, 2)
    assert [*map(epochs.padded_size, passes)] == [2 * 3, 2 * 5, 2 * 1] * 2


def test_a_ratio_of_rounds_is_their_median_with_their_range():
    figure = median_ratio("it", [(8, 2), (90, 3), (5, 1)])
    assert (figure.value, figure.detail) == (5, "4 to 30 in 3 rounds; 8 s / 2 s")
