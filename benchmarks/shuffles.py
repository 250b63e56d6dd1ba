"""How often does a run score a text above a copy with its sentences shuffled?

    python -m benchmarks.shuffles RUN [RUN ...] [--texts N] [--cache DIR]

The texts are drawn from the first run's corpus. Each is scored, with its copy, by the model that
was tested on it. The runs must share their corpus and folds.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.coherence import mean_of
from cohpipe.api.options import to_request
from cohpipe.api.predict import run_scorer
from cohpipe.reports.tables import Table
from cohpipe.scoring.reading import read_chunks
from cohpipe.store.keys import document_key


def shuffled(reading, random):
    """The sentences move, and the space between them stays."""
    text, spans = reading.document.text, reading.prose.split.sentences.tolist()
    order = list(range(len(spans)))
    while order == sorted(order):
        random.shuffle(order)
    following = [*(start for start, _ in spans[1:]), len(text)]
    gaps = [text[end:start] or " " for (_, end), start in zip(spans, following, strict=True)]
    moved = "".join(text[slice(*spans[at])] + gap for at, gap in zip(order, gaps, strict=True))
    return replace(reading.document, text=moved)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--texts", type=int, default=100)
    parser.add_argument("--cache")
    given, random, rows = parser.parse_args(arguments), Random(0), []
    request = to_request([], None, {"cache": given.cache})
    scorers = [run_scorer(run, request, None) for run in given.runs]
    run = scorers[0].run
    corpus = replace(request, spec=run.record.spec, data=None).read()
    chunks = read_chunks(scorers[0].pipeline, random.sample(corpus.documents, given.texts), [])
    read = [each for chunk in chunks for each in chunk if len(each.prose.sentences) > 2]
    tested = run.folds["part"] == "test"
    keys = run.documents["key"][run.folds["document"][tested]]
    fold_of = dict(zip(keys, run.folds["fold"][tested].tolist(), strict=True))
    by_fold = {}
    for each in read:
        pair = each.document, shuffled(each, random)
        by_fold.setdefault(fold_of[document_key(each.document.text)], []).extend(pair)
    for scorer in scorers:
        found = [p.score for fold, texts in by_fold.items() for p in scorer.predict(texts, fold)]
        falls = np.array(found[::2]) - found[1::2]
        cells = mean_of(100 * (falls > 0), range(len(falls)), "{:.0f}"), f"{falls.mean():.2f}"
        rows.append([scorer.run.record.head, *cells])
    columns = ["head", f"shuffles that score lower, % of {len(read)}", "mean fall"]
    print(Table(columns, rows).render("markdown"))


if __name__ == "__main__":
    main()
