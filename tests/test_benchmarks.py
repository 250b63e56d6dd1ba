"""The speed benchmarks run, at a small size. Their figures are not judged here."""

import json
import math
from importlib.util import find_spec

import torch

from benchmarks import speed, waits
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
