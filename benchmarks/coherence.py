"""Does the score measure coherence? The ready scorer beside flow and length, with 95% intervals.

    python -m benchmarks.coherence DATA [--recipe R] [--only PART ...] [--methods M ...]

DATA holds `summeval/`, `cohesentia/`, `gum/`, `ellipse/`, `prose/` and `inputs/`. Designs were
compared on the development half of the ratings: every other SummEval article, and every other story
of CoheSentia's training file. The held-out figures come from the rest.
"""

import argparse
import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from cohpipe.api.sound_texts import divide, sound_texts
from scipy.stats import spearmanr

from cohpipe.api.options import to_request
from cohpipe.api.score import untrained_scorer
from cohpipe.corpora.corpus import Document
from cohpipe.pipeline.runner import Pipeline
from cohpipe.ready.fit.trials import FIGURES, draw_trials, outcomes
from cohpipe.reports.tables import Table
from cohpipe.scoring.reading import read_chunks

METHODS = ("ready", "flow", "length")
RESAMPLES = 1000
SPOKEN = (
    "conversation",
    "court",
    "interview",
    "podcast",
    "reddit",
    "vlog",
)  # GUM's unedited genres


def documents_of(texts):
    return [Document(str(at), text) for at, text in enumerate(texts)]


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


class Bench:
    def __init__(self, given):
        self.data, self.methods, self.trials = given.data, given.methods, given.trials
        options = {"recipe": given.recipe, "cache": given.cache, "scorer": given.scorer}
        self.request = to_request([], None, options).with_settings(
            rules="2", precision=given.precision
        )
        self.pipeline = Pipeline(self.request.ready_plan(), "cpu", write=False)

    def scores(self, method, texts):
        if method == "length":  # shorter texts are rated higher in both sets of ratings
            return np.array([-len(text.split()) for text in texts])
        scorer = untrained_scorer(replace(self.request, method=method))
        # A text with too little to judge ranks last.
        return np.array(
            [
                -1 if each.score is None else each.score
                for each in scorer.predict(documents_of(texts))
            ]
        )

    def judged(self, method, passages):
        """Each passage's score and faulty sentences. A passage goes in as plain running text."""
        texts = [" ".join(each) for each in passages]
        if method == "length":
            return [(score, ()) for score in self.scores(method, texts)]
        if method == "flow":
            found = untrained_scorer(replace(self.request, method=method)).explain(
                documents_of(texts)
            )
            marked = [
                (e.prediction, [e.sentences[x.sentence] for x in e.links if x.weak]) for e in found
            ]
        else:
            chunks = read_chunks(self.pipeline, documents_of(texts), ["parts"])
            marked = [
                (r.verdict.score, [r.prose.split.sentences[at] for at, _ in r.verdict.faults()])
                for chunk in chunks
                for r in chunk
            ]
        starts = [np.cumsum([0, *(len(s) + 1 for s in each)]) for each in passages]
        return [
            (score, {int(np.searchsorted(own, (a + b) // 2, "right")) - 1 for a, b in spans})
            for own, (score, spans) in zip(starts, marked, strict=True)
        ]


def with_interval(statistic, units, form="{:.2f}"):
    """A statistic of some rows, with its bootstrap interval over the rows' units."""
    groups = [np.flatnonzero(np.asarray(units) == unit) for unit in dict.fromkeys(units)]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    values = [statistic(np.concatenate([groups[at] for at in draw])) for draw in draws]
    found = statistic(np.concatenate(groups)), *np.nanpercentile(values, [2.5, 97.5])
    return f"{form} [{form}, {form}]".format(*found)


def mean_of(values, units, form="{:.2f}"):
    return with_interval(lambda rows: np.mean(values[rows]), units, form)


def rho_of(labels, scores):
    return with_interval(lambda rows: spearmanr(labels[rows], scores[rows])[0], range(len(labels)))


def ratings(bench):
    summaries = lines_of(bench.data / "summeval/summeval-800.jsonl")
    articles, rated = (np.array([each[name] for each in summaries]) for name in ("source", "label"))
    corpus = to_request("cohesentia", None, {"data": bench.data / "cohesentia"}).read()
    labels = np.array([float(each.label) for each in corpus.documents])
    trained_on = np.array([each.part != "test" for each in corpus.documents])
    held = ~trained_on | (trained_on.cumsum() % 2 == 0)
    columns = []
    for method in bench.methods:
        scores = bench.scores(method, [each["text"] for each in summaries])
        rhos = [
            spearmanr(rated[articles == a], scores[articles == a])[0] for a in np.unique(articles)
        ]
        stories = bench.scores(method, [each.text for each in corpus.documents])
        halves = np.array(rhos), np.array(rhos[1::2])
        within = [mean_of(each, range(len(each))) for each in halves]
        columns.append([*within, rho_of(labels, stories), rho_of(labels[held], stories[held])])
    names = ("SummEval, within an article", "its held-out half", "CoheSentia", "its held-out part")
    return [Table(["Spearman's ρ", *bench.methods], [*zip(names, *columns, strict=True)])]


def sound_sets(bench):
    gum = lines_of(bench.data / "gum/gum-dev.jsonl")
    edited = [each["text"] for each in gum if each["id"].split("_")[1] not in SPOKEN]
    essays = to_request("ellipse", None, {"data": bench.data / "ellipse"}).read().documents
    prose = to_request(bench.data / "prose/prose.jsonl", None, {"fold_by": "source"})
    passages = prose.read(for_scoring=True).documents
    read = partial(sound_texts, bench.pipeline)
    return {
        "prose, held-out sources": divide(read(passages))["test"],
        "GUM, edited genres": read(documents_of(edited)),
        "ELLIPSE, rated 4 or more": read([each for each in essays if each.label >= 4]),
    }


def breaks(bench):
    tables = []
    for name, texts in sound_sets(bench).items():
        trials = draw_trials(texts, bench.trials, seed=1)
        found = [outcomes(trials, partial(bench.judged, method)) for method in bench.methods]
        sources = [trial.source for trial in trials]
        rows = [
            [words, *(mean_of(100 * each[figure], sources, "{:.0f}") for each in found)]
            for figure, words in FIGURES.items()
        ]
        tables.append(Table([f"{name}: % of {len(trials)} passages", *bench.methods], rows))
    return tables


def lengths(bench):
    """The same sound texts, cut short at several lengths."""
    texts = sound_sets(bench)["prose, held-out sources"]
    long = [each.sentences for each in texts if len(each.sentences) >= 24][:30]
    rows = [
        [str(count), *(mean_of(bench.scores(m, cut), range(len(cut))) for m in bench.methods)]
        for count in (3, 6, 12, 24)
        for cut in [[" ".join(each[:count]) for each in long]]
    ]
    return [Table(["mean score of the first N sentences", *bench.methods], rows)]


def examples(bench):
    texts = lines_of(bench.data / "inputs/short-texts.jsonl")
    columns = [bench.scores(method, [each["text"] for each in texts]) for method in bench.methods]
    rows = [[each["id"], *(f"{c[at]:.2f}" for c in columns)] for at, each in enumerate(texts)]
    return [Table(["text", *bench.methods], rows)]


def speed(bench):
    essays = to_request("ellipse", None, {"data": bench.data / "ellipse"}).read().documents
    sets = {
        "essays": [each.text for each in essays[:8]],
        "summaries": [
            e["text"] for e in lines_of(bench.data / "summeval/summeval-800.jsonl")[::16]
        ],
    }
    seconds = {}
    for method in ("ready", "flow"):
        bench.scores(method, ["The models are loaded. They are not timed."])
        for name, texts in sets.items():
            started = time.perf_counter()
            bench.scores(method, texts)
            seconds[name, method] = time.perf_counter() - started
    rows = [[name, f"{seconds[name, 'ready'] / seconds[name, 'flow']:.2f}×"] for name in sets]
    return [Table(["time of ready against flow", ""], rows)]


PARTS = {part.__name__: part for part in (ratings, breaks, lengths, examples, speed)}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="lite")
    parser.add_argument("--scorer")
    parser.add_argument("--cache")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--trials", type=int, default=100, help="passages of each set")
    given = parser.parse_args(arguments)
    bench = Bench(given)
    for part in given.only:
        for table in PARTS[part](bench):
            print(table.render("markdown"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
