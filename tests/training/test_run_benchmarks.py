"""The benchmarks of traits and flags, at a size that only shows that they run."""

from benchmarks import flags, traits
from cohpipe.corpora.corpus import Document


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
