"""Does the ready scorer measure coherence? Its figures, with 95% intervals.

    python -m benchmarks.coherence DATA [--recipe R] [--only PART ...] [--methods M ...]

DATA holds `booookscore/`, `pairs/`, `summeval/`, `cohesentia/`, `gum/`, `ellipse/`, `prose/` and
`inputs/`. Designs were compared on the validation books, and on every other SummEval article, GUM
document and story of CoheSentia's training file. The held-out figures come from the rest.
"""

import argparse
import re
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
from scipy.stats import spearmanr

from benchmarks.judging import NO_SCORE, Bench, documents_of, lines_of, mean_of, rho_of
from benchmarks.marks import documents, marks, pairs
from cohpipe.api.options import to_request
from cohpipe.api.score import untrained_scorer
from cohpipe.ready.fit.trials import FIGURES, draw_trials, outcomes
from cohpipe.reports.tables import Table
from weights.build import prose

METHODS = ("ready", "flow", "length")


def ratings(bench):
    """Summaries of one sentence have no score, and are left out."""
    summaries = lines_of(bench.data / "summeval/summeval-800.jsonl")
    articles, rated = (np.array([each[name] for each in summaries]) for name in ("source", "label"))
    corpus = to_request("cohesentia", None, {"data": bench.data / "cohesentia"}).read()
    labels = np.array([float(each.label) for each in corpus.documents])
    trained_on = np.array([each.part != "test" for each in corpus.documents])
    held = ~trained_on | (trained_on.cumsum() % 2 == 0)
    columns = []
    for method in bench.methods:
        scores = bench.scores(method, [each["text"] for each in summaries])
        own = [(articles == article) & (scores != NO_SCORE) for article in np.unique(articles)]
        rhos = [spearmanr(rated[rows], scores[rows])[0] for rows in own]
        stories = bench.scores(method, [each.text for each in corpus.documents])
        halves = np.array(rhos), np.array(rhos[1::2])
        within = [mean_of(each, range(len(each))) for each in halves]
        columns.append([*within, rho_of(labels, stories), rho_of(labels[held], stories[held])])
    names = ("SummEval, within an article", "its held-out half", "CoheSentia", "its held-out part")
    return [Table(["Spearman's ρ", *bench.methods], [*zip(names, *columns, strict=True)])]


def sound_sets(bench):
    held = [row["text"] for row in prose(bench.data) if row["part"] == "test"]
    return {
        "prose, held-out sources": bench.split(held),
        "GUM, edited genres": bench.split(bench.edited_gum()),
        "ELLIPSE, rated 4 or more": bench.split([e.text for e in bench.essays() if e.label >= 4]),
    }


def judged(bench, method, passages):
    """Each passage's score and faulty sentences. A passage goes in as plain running text."""
    texts = [" ".join(each) for each in passages]
    if method == "length":
        return [(score, ()) for score in bench.scores(method, texts)]
    found = []
    for passage, each in zip(passages, bench.explain(texts, method), strict=True):
        weak = [each.sentences[link.sentence] for link in each.links if link.weak]
        spans = weak if method == "flow" else [fault.span for fault in each.faults]
        ends = np.cumsum([len(sentence) + 1 for sentence in passage])
        places = np.searchsorted(ends, [sum(span) // 2 for span in spans], "right")
        found.append((each.prediction or 0, set(places.tolist())))
    return found


def breaks(bench):
    tables = []
    for name, texts in sound_sets(bench).items():
        trials = draw_trials(texts, bench.trials, seed=1)
        found = [outcomes(trials, partial(judged, bench, method)) for method in bench.methods]
        sources = [trial.source for trial in trials]
        rows = [
            [words, *(mean_of(100 * each[figure], sources, "{:.0f}") for each in found)]
            for figure, words in FIGURES.items()
            if figure in found[0]
        ]
        tables.append(Table([f"{name}: % of {len(trials)} passages", *bench.methods], rows))
    return tables


def lengths(bench):
    """The same sound texts, cut short at several lengths."""
    texts = sound_sets(bench)["prose, held-out sources"]
    long = [[line.text for line in each.lines] for each in texts if len(each.lines) >= 24][:30]
    rows = [
        [str(count), *(mean_of(bench.scores(m, cut), range(len(cut))) for m in bench.methods)]
        for count in (3, 6, 12, 24)
        for cut in [[" ".join(each[:count]) for each in long]]
    ]
    return [Table(["mean score of the first N sentences", *bench.methods], rows)]


def short(bench):
    """Twenty sound texts of four sentences, model-written, in several genres."""
    lines = Path(__file__).with_name("short_texts.txt").read_text("utf-8").splitlines()
    texts = [re.split(r"(?<=\.) ", line) for line in lines]
    unrelated = [[texts[(at + 7 * n) % 20][(n + at) % 2 * n] for n in range(4)] for at in range(20)]
    rows = []
    for method in bench.methods:
        sound, backwards, mixed = (
            bench.scores(method, [" ".join(each) for each in some])
            for some in (texts, [each[::-1] for each in texts], unrelated)
        )
        beaten = (sound > backwards).sum(), (sound > mixed.max()).sum()
        rows.append([method, *map(str, beaten), f"{sound.min():.2f}", f"{mixed.max():.2f}"])
    names = ["beat their reversal", "beat all unrelated", "worst sound", "best unrelated"]
    return [Table(["of 20 short texts", *names], rows)]


def examples(bench):
    texts = lines_of(bench.data / "inputs/short-texts.jsonl")
    columns = [bench.scores(method, [each["text"] for each in texts]) for method in bench.methods]
    rows = [[each["id"], *(f"{c[at]:.2f}" for c in columns)] for at, each in enumerate(texts)]
    return [Table(["text", *bench.methods], rows)]


def speed(bench):
    """Against `score` with the recipe's first scorer, which has no further models."""
    summaries = lines_of(bench.data / "summeval/summeval-800.jsonl")[::8]
    sets = {
        "essays": documents_of(each.text for each in bench.essays()[:24]),
        "summaries": documents_of(each["text"] for each in summaries),
    }
    first = untrained_scorer(bench.request.with_settings(scorer=f"{bench.recipe}-1"))
    ways = (first.predict, bench.scorer("ready").predict, bench.scorer("ready").explain)
    rows = []
    for name, texts in sets.items():
        # The best of three rounds, so that loading the models is not timed.
        rounds = [[timeit(partial(way, texts), number=1) for way in ways] for _ in range(3)]
        then, *now = np.min(rounds, 0)
        rows.append([name, *(f"{seconds / then:.2f}×" for seconds in now)])
    return [Table(["time", "score", "explain"], rows)]


PARTS = {
    part.__name__: part
    for part in (marks, documents, pairs, ratings, breaks, lengths, short, examples, speed)
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="lite")
    parser.add_argument("--scorer")
    parser.add_argument("--cache")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["ready"])
    parser.add_argument("--manuals", nargs="+", type=Path, default=[], help="folders of documents")
    parser.add_argument("--trials", type=int, default=100, help="passages of each set")
    given = parser.parse_args(arguments)
    bench = Bench(given)
    for part in given.only:
        for table in PARTS[part](bench):
            print(table.render("markdown"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
