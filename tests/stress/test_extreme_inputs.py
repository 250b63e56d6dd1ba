"""Each command runs in a process of its own, whose peak memory `-rP` or `-s` shows."""

import math
from itertools import cycle, islice
from pathlib import Path

import pytest

from cohpipe import limits
from cohpipe.corpora.demo import demo_texts
from cohpipe.encoding.encoder import Encoder
from tests.support.caches import DOCUMENTS
from tests.support.commands import invoke, write_csv
from tests.support.processes import Job

pytestmark = pytest.mark.stress

MOST_BYTES = 2 * 2**30


def words(count):
    return " ".join(islice(cycle(" ".join(demo_texts()).split()), count))


def sentences(count):
    return " ".join(f"The keeper lit lamp {number} at dusk." for number in range(count))


TEXTS = {
    "ordinary": lambda: words(200),
    "200,000 words": lambda: words(200_000),
    "no punctuation": lambda: "".join(c for c in words(200_000).lower() if c.isalpha() or c == " "),
    "5,000 sentences": lambda: sentences(5000),
    "a word of 10,000 characters": lambda: f"It began well. {'ab' * 5000} came next. So it ended.",
}


def corpus_with(text, rows):
    extreme = {"id": "extreme", "text": text, "label": 2}
    return write_csv(Path("extreme.csv"), [*rows[:10], extreme, *rows[10:DOCUMENTS]])


@pytest.mark.parametrize("name", TEXTS)
def test_results_are_finite_and_memory_is_bounded(rows, small, name):
    def run(*arguments):
        with Job(*arguments, "--corpus", corpus) as job:
            job.wait(patience=3600)  # attention over a whole book takes minutes
            result = job.result()
            peaks[arguments[0]] = job.peak_bytes
        return result

    text, peaks = TEXTS[name](), {}
    corpus = corpus_with(text, rows)
    report = run("preprocess", "--recipe", small)
    assert report["documents"] == DOCUMENTS + 1
    assert report["subwords"] > len(text.split())
    trained = run("train", "--folds", 2, "--seeds", 1, "--epochs", 1, "--out", "run")
    assert math.isfinite(trained["metrics"]["rmse"]["mean"])
    scored = run("predict", "run", "--cache", "empty")["rows"]
    assert [math.isfinite(row["prediction"]) for row in scored] == [True] * (DOCUMENTS + 1)
    [explained] = run("explain", "run", "--id", "extreme", "--out", "page.html")["documents"]
    assert math.isfinite(explained["prediction"])
    assert {math.isfinite(link["strength"]) for link in explained["links"]} == {True}
    print(f"{name}:", *(f"{command} {peak / 1e6:.0f} MB" for command, peak in peaks.items()))  # noqa: T201
    assert max(peaks.values()) < MOST_BYTES, peaks


@pytest.mark.parametrize("command", ["preprocess", "train", "predict", "explain"])
@pytest.mark.parametrize(
    ("limit", "piece"), [(limits.DOCUMENT_CHARACTERS, "a"), (limits.DOCUMENT_SENTENCES, "Go on. ")]
)
def test_past_a_limit_the_row_is_refused_before_it_is_encoded(
    reference, rows, small, monkeypatch, command, limit, piece
):
    given = [reference.run()] if command in ("predict", "explain") else ["--recipe", small]
    corpus = corpus_with(piece * (limit + 1), rows)

    def encode(encoder, documents, call=Encoder.__call__):
        assert max(sum(map(len, each)) for each in documents) < 10_000
        return call(encoder, documents)

    monkeypatch.setattr(Encoder, "__call__", encode)
    done = invoke(command, *given, "--corpus", corpus)
    assert (done.exit_code == 0) == (command in ("predict", "explain"))  # those score the rest
    message = done.stderr
    assert "extreme.csv, row 12" in message
    assert f"{limit:,}" in message
