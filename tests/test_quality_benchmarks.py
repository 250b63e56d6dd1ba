"""The benchmarks of quality, at a size that only shows that they run."""

import json
from pathlib import Path

from benchmarks import coherence, flags, judging, shuffles, traits
from cohpipe.corpora.corpus import Document
from tests.support.commands import write_csv


def write_lines(path, records):
    path.parent.mkdir()
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_the_traits_benchmark_gives_a_row_for_each_trait(trained, rows, small, workdir):
    table = [{**row, "words": len(row["text"].split())} for row in rows]
    options = {"recipe": small, "cache": trained / "cache", "head": "mean", "folds": 2}
    lines = traits.measure(table, ["label", "words"], workdir, options, seeds=1, epochs=1)
    assert [line.split()[0] for line in lines[1:]] == ["label", "words", "Together:"]


def test_the_flags_benchmark_counts_each_kind_of_text(trained, rows, small, workdir, monkeypatch):
    monkeypatch.setattr(flags, "MIXED_TEXTS", 2)
    essays = [Document(row["id"], row["text"], float(row["label"])) for row in rows]
    lines = flags.measure(essays, workdir, {"recipe": small, "cache": trained / "cache"})
    assert [line.split()[-3] for line in lines[1:]] == ["15", "2", "1"]


def test_the_shuffles_benchmark_gives_a_row_for_each_run(trained, capsys):
    shuffles.main([str(trained / "run"), "--texts", "4", "--cache", str(trained / "cache")])
    header, _, row = capsys.readouterr().out.splitlines()
    assert "% of 4" in header
    assert "entity" in row


def test_the_coherence_benchmark_prints_each_table(rows, monkeypatch, capsys):
    intact = [row["text"] for row in rows[::3]]
    long = [{"id": f"GUM_news_{n}", "text": " ".join(intact[n : n + 2])} for n in range(18)]
    rated = [{**row, "label": float(row["label"])} for row in rows[:12]]
    write_lines(Path("gum/gum-dev.jsonl"), long[:3])
    write_lines(Path("prose/prose.jsonl"), [{**long[n % 18], "source": str(n)} for n in range(54)])
    write_lines(Path("inputs/short-texts.jsonl"), rows[:1])
    summaries = [{**row, "source": at // 3} for at, row in enumerate(rated)]
    write_lines(Path("summeval/summeval-800.jsonl"), summaries)
    stories = {
        r["id"]: {"Text": r["text"], "IncrementalData": {"consensus_score": r["label"]}}
        for r in rated
    }
    write_lines(Path("cohesentia/TrainData.json"), [stories])
    Path("ellipse").mkdir()
    essays = [{"text_id_kaggle": e["id"], "full_text": e["text"], "Cohesion": 4} for e in long[:3]]
    write_csv(Path("ellipse/ellipse.csv"), essays)
    marks = [{"start": 0, "end": 4, "kind": "entity omission"}]
    books = [{"text": each, "source": str(n), "marks": marks} for n, each in enumerate(intact[:5])]
    write_lines(Path("booookscore/marks.jsonl"), books)
    sound = [f"{each}." for each in intact[0].removesuffix(".").split(". ")]
    pair = {"id": "a", "base": "a", "kind": "sound", "sentences": sound, "at": []}
    copy = {"id": "b", "kind": "repeat", "sentences": [*sound, sound[0]], "at": [len(sound)]}
    write_lines(Path("pairs/pairs.jsonl"), [pair, pair | copy])
    monkeypatch.setattr(judging, "RESAMPLES", 5)
    parts = ["marks", "documents", "pairs", "ratings", "breaks", "examples", "speed"]
    coherence.main([".", "--recipe", "tiny", "--trials", "2", "--only", *parts])
    tables = capsys.readouterr().out.strip().split("\n\n")
    assert [len(table.splitlines()) - 2 for table in tables] == [9, 2, 4, 4, 8, 8, 8, 1, 2]
    assert "| with a fault | 1 | 100 | 100 |" in tables[2]
    assert tables[4].splitlines()[-1].split(" | ")[1].startswith("100 ")  # the repeats are found
