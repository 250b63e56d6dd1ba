"""Does `score --by` rank systems as SummEval's experts do, and what time does it add?

For example:

    python -m benchmarks.systems DATA/summeval/summeval-800.jsonl [--cache FOLDER]
    python -m benchmarks.speed DATA/ellipse --parts systems
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import fmean
from time import perf_counter
from unittest.mock import patch

from scipy.stats import spearmanr

import cohpipe
from benchmarks.judging import lines_of
from benchmarks.timing import Figure, Setup, ratio
from cohpipe.reports.tables import Table
from cohpipe.scoring import untrained

ANSWERS, WORDS, SYSTEMS = 10_000, 50, 16


def against_scoring(setup: Setup) -> Iterator[Figure]:
    """Two runs would differ more by chance than by the comparison, so one run is taken apart.
    All but the scorer's own time counts as added, even reading the rows."""
    spent = Counter()

    @contextmanager
    def timed(owner, name):
        def clocked(*arguments, inner=getattr(owner, name)):  # noqa: B008
            started = perf_counter()
            found = inner(*arguments)
            spent[name] += perf_counter() - started
            return found

        with patch.object(owner, name, clocked):
            yield

    essays = (each.text.split() for each in setup.essays)
    pieces = (own[at : at + WORDS] for own in essays for at in range(0, len(own) - WORDS, WORDS))
    rows = [
        {"system": f"system {at % SYSTEMS}", "prompt": at // SYSTEMS, "text": " ".join(words)}
        for at, words in enumerate(islice(pieces, round(ANSWERS * setup.size)))
    ]
    options = {"recipe": setup.recipe, "device": "cpu", "cache": setup.folder / "empty"}
    cohpipe.explain("The models are loaded. They are not timed.", **options)
    with timed(untrained.UntrainedScorer, "tally"), timed(untrained, "_tallied"):
        started, page = perf_counter(), setup.folder / "systems.html"
        cohpipe.compare_systems(rows, by="system", paired_by="prompt", page=page, **options)
        whole = perf_counter() - started
    scoring = spent["tally"] - spent["_tallied"]
    what = f"comparing {SYSTEMS} systems, with the page, against scoring {len(rows):,} answers"
    yield ratio(what, whole - scoring, scoring)


def against_experts(summaries, **options):
    """Spearman's rho with the experts' means: of the systems' means, and of their ranking."""
    found = cohpipe.compare_systems(summaries, by="system", paired_by="source", **options).systems
    rated = [fmean(e["label"] for e in summaries if e["system"] == own.name) for own in found]
    ours = [each.mean for each in found], range(len(found), 0, -1)
    return [f"{spearmanr(rated, each)[0]:.2f}" for each in ours]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summaries", type=Path)
    parser.add_argument("--cache")
    given = parser.parse_args(arguments)
    summaries = lines_of(given.summaries)
    articles = sorted({each["source"] for each in summaries})
    rows = [
        [name, *against_experts([e for e in summaries if e["source"] in own], cache=given.cache)]
        for name, own in (("all", articles), ("held out", articles[1::2]))
    ]
    print(Table(["articles", "means", "ranking"], rows).render("markdown"))


if __name__ == "__main__":
    main()
