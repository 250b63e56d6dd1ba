"""Are the explanations true? Measures link strength and the training-free score on real data.

    python -m benchmarks.faithfulness DATA [--recipe R] [--part P] [--shuffle-run RUN]

DATA holds `ellipse/` and `cohesentia/`. The definitions were chosen on the `development` part:
ELLIPSE's second thousand essays and every third CoheSentia story. `report` is the rest.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import cohpipe
from cohpipe.api.options import to_request
from cohpipe.corpora.corpus import Document
from cohpipe.preprocessing.items import Item
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.scoring.links import free_score, link_strengths
from cohpipe.scoring.reading import pooled_chunks
from cohpipe.store.formats import Record

PLANTED = 200
RESAMPLES = 1000


def pooled(pipeline: Pipeline, documents: list[Document]) -> list[Record]:
    """Each document's pooled record, with the words of its sentences as `texts`."""
    readings = (each for chunk in pooled_chunks(pipeline, documents) for each in chunk)
    return [{**each.pooled, "texts": each.prose.sentences} for each in readings if each.pooled]


def adjacent_cosines(record: Record) -> np.ndarray:
    vectors = record["sentences"].astype(np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors[:-1] * vectors[1:]).sum(1)


def strengths(records: list[Record]) -> list[np.ndarray]:
    return [link_strengths(record["texts"], record) for record in records]


def plant(pipeline: Pipeline, essays: list[Document]) -> list[tuple[Document, int]]:
    """Essays with a sentence from an essay on another prompt, and where that sentence starts."""
    generator = np.random.default_rng(0)
    spans = [each["sentences"] for each in pipeline.get("split", [Item(e.text) for e in essays])]
    planted = []
    for host in [at for at in generator.permutation(len(essays)) if len(spans[at]) >= 4][:PLANTED]:
        essay = essays[host]
        others = [
            at for at, e in enumerate(essays) if e.columns["prompt"] != essay.columns["prompt"]
        ]
        while True:  # until the splitter leaves the foreign sentence standing alone
            donor = generator.choice(others)
            start, end = generator.choice(spans[donor])
            at = spans[host][generator.integers(1, len(spans[host]))][0]
            text = f"{essay.text[:at]}{essays[donor].text[start:end]} {essay.text[at:]}"
            if [at, at + end - start] in pipeline.get("split", [Item(text)])[0][
                "sentences"
            ].tolist():
                break
        planted.append((replace(essay, text=text), at))
    return planted


def marked(story: Document, record: Record) -> np.ndarray:
    """For each link, whether any rater marked its second sentence as incoherent."""
    spans = [(a, b) for a, b, raters in json.loads(story.columns["marked_spans"]) if raters]
    middles = record["sentence_spans"][1:].mean(1)
    return np.array([any(a <= middle < b for a, b in spans) for middle in middles], dtype=bool)


def with_interval(statistic, count: int) -> str:
    """A statistic of some documents, with its 95% bootstrap interval over them."""
    draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    low, high = np.percentile([statistic(draw) for draw in draws], [2.5, 97.5])
    return f"{statistic(np.arange(count)):.3f} [{low:.3f}, {high:.3f}]"


def report_planted(pipeline: Pipeline, essays: list[Document]) -> None:
    planted = plant(pipeline, essays)
    records = pooled(pipeline, [essay for essay, _ in planted])
    places = [
        r["sentence_spans"][:, 0].tolist().index(at)
        for r, (_, at) in zip(records, planted, strict=True)
    ]
    print(f"(a) the weakest link touches the planted sentence, in {len(records)} essays")
    for name, values in {
        "strength": strengths([essay for essay, _ in planted], records),
        "adjacent cosine": [adjacent_cosines(record) for record in records],
    }.items():
        hits = np.array([v.argmin() in (p - 1, p) for v, p in zip(values, places, strict=True)])
        print(f"  {name}: {with_interval(lambda some, hits=hits: hits[some].mean(), len(hits))}")
    print(f"  chance: {np.mean([2 / len(r['foci']) for r in records]):.3f}")


def report_marked(stories: list[Document], records: list[Record]) -> None:
    truth = [marked(story, record) for story, record in zip(stories, records, strict=True)]
    print(f"(b) AUC against the sentences that raters marked, in {len(stories)} stories")
    for name, weakness in {
        "weakness": [-each for each in strengths(records)],
        "sentence position": [np.arange(len(each)) for each in truth],
        "adjacent cosine": [-adjacent_cosines(record) for record in records],
    }.items():

        def auc(some, weakness=weakness):
            return roc_auc_score(
                *(np.concatenate([c[at] for at in some]) for c in (truth, weakness))
            )

        print(f"  {name}: {with_interval(auc, len(stories))}")


def report_scores(stories: list[Document], records: list[Record], run: Path | None) -> None:
    labels = np.array([story.label for story in stories])
    scores = {
        "score": [free_score(record["texts"], record) for record in records],
        "shortness in words": [-len(story.text.split()) for story in stories],
        "shortness in sentences": [-len(record["sentences"]) for record in records],
        "adjacent cosine": [adjacent_cosines(r).sum() / len(r["foci"]) for r in records],
    }
    if run:
        scores["shuffle-trained run"] = cohpipe.load(run).score([story.text for story in stories])
    print(f"(c) Spearman correlation with the labels of {len(stories)} stories")
    for name, values in scores.items():

        def rho(some, values=values):
            return spearmanr(labels[some], np.array(values)[some]).statistic

        print(f"  {name}: {with_interval(rho, len(stories))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="lite")
    parser.add_argument("--part", choices=["development", "report"], default="report")
    parser.add_argument("--shuffle-run", type=Path)
    given = parser.parse_args()
    development = given.part == "development"
    ellipse, cohesentia = (
        to_request(name, None, {"data": given.data / name, "recipe": given.recipe})
        for name in ("ellipse", "cohesentia")
    )
    pipeline = Pipeline(ellipse.plan(), "cpu", write=False)
    essays = [e for at, e in enumerate(ellipse.read().documents) if (at >= 1000) == development]
    stories = [
        s for at, s in enumerate(cohesentia.read().documents) if (at % 3 == 0) == development
    ]
    report_planted(pipeline, essays)
    records = pooled(pipeline, stories)
    report_marked(stories, records)
    report_scores(stories, records, given.shuffle_run)


if __name__ == "__main__":
    main()
