"""The parts of a report that need features or models: the foci, and the scores of spoilt copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from cohpipe import limits
from cohpipe.corpora.corpus import Document
from cohpipe.evaluation.focus_words import count_words
from cohpipe.evaluation.probes import spoilt_copies
from cohpipe.features.foci import focus_similarities
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.progress import log, progress
from cohpipe.reports.analysis.foci import PAIR, SENTENCE, SUBWORD, Reading
from cohpipe.reports.analysis.validity import Shift
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import RunScorer
from cohpipe.store.formats import Record

PROBE_SEED = 0


def read_foci(run: Run, pipeline: Pipeline, documents: Sequence[Document]) -> dict[int, Reading]:
    """From the features that the run was trained on, a chunk at a time."""

    def item(at: int) -> Item:
        # A shuffle test caches an original as one more order of its sentences.
        order = tuple(range(run.documents["sentences"][at])) if pipeline.plan.ordered else None
        return Item(documents[at].text, documents[at].where, order)

    positions = [at for at, document in enumerate(documents) if document.text]
    most, readings, said = pipeline.plan.recipe.shard_documents, {}, False
    with progress("read foci", len(positions), "documents") as advance:
        for chunk in chunks(positions, lambda at: len(documents[at].text), most):
            pipeline.next_chunk()
            for at, pooled in zip(chunk, pipeline.get("pool", [*map(item, chunk)]), strict=True):
                readings[at] = _reading(documents[at].text, pooled)
            if pipeline.work.documents["pool"] and not said:
                log.info("Computing features that the cache lacks; --cache can name another.")
                said = True
            advance(len(chunk))
    pipeline.next_chunk()
    return readings


def probe(scorer: RunScorer, documents: Sequence[Document], sample: int) -> list[Shift]:
    """Score a sample and its spoilt copies, each with the model of a fold that tested on it."""
    run, rng = scorer.run, np.random.default_rng(PROBE_SEED)
    folds, table = _test_folds(run), run.documents
    fitting = (at for at in folds if 2 <= table["sentences"][at] <= limits.DOCUMENT_SENTENCES // 2)
    candidates = sorted(fitting, key=lambda at: table["key"][at])
    chosen = [candidates[n] for n in rng.permutation(len(candidates))[:sample]]
    splits = scorer.pipeline.get("split", [Item(documents[at].text) for at in chosen])
    copies = {
        at: spoilt_copies(documents[at].text, split["sentences"].tolist(), rng)
        for at, split in zip(chosen, splits, strict=True)
    }
    shifts = []
    for fold in sorted({folds[at] for at in chosen}):
        own = [at for at in chosen if folds[at] == fold and copies[at]]
        texts = [
            replace(documents[at], text=text)
            for at in own
            for text in (documents[at].text, *copies[at].values())
        ]
        predictions = iter(scorer.predict(texts, fold))
        for at in own:
            original = next(predictions)
            for change in copies[at]:
                scores = (_score(run, each, original) for each in (original, next(predictions)))
                shifts.append(Shift(at, change, fold, *scores))
    return shifts


def _reading(text: str, pooled: Record) -> Reading:
    # A first sentence without a noun phrase stands in whole, and is no phrase to count.
    stand_in = pooled["sentence_spans"][0].tolist() if pooled["carried"][:1].any() else None
    halves = [span for span in pooled["focus_spans"].reshape(-1, 2).tolist() if span != stand_in]
    words = {
        PAIR: count_words(text, halves),
        SUBWORD: count_words(text, pooled["centre_spans"].tolist()),
        SENTENCE: count_words(text, pooled["top_phrase_spans"].tolist()),
    }
    return Reading(words, focus_similarities(torch.from_numpy(pooled["foci"])).double().numpy())


def _test_folds(run: Run) -> dict[int, int]:
    """For each tested document, the first fold that tested on it and whose model was kept."""
    kept = {(group, fold) for group in run.record.groups for fold, _ in run.kept(group)}
    found: dict[int, int] = {}
    columns = (run.folds[name].tolist() for name in ("group", "fold", "part", "document"))
    for group, fold, part, document in zip(*columns, strict=True):
        if part == "test" and (group, fold) in kept:
            found.setdefault(document, fold)
    return found


def _score(run: Run, found: Prediction, original: Prediction) -> float:
    """Classes without an order have no score, so the original's class's probability stands in."""
    if run.record.task == "classification" and not run.record.ordered:
        return found.probabilities[str(original.prediction)]
    return np.nan if found.score is None else found.score
