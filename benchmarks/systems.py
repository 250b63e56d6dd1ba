"""What `score --by` adds to the time of scoring."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from time import perf_counter
from unittest.mock import patch

import cohpipe
from benchmarks.timing import Figure, Setup, ratio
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
