"""Joining a run's bundles into its final tables."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from math import nan
from typing import Any

from cohpipe.corpora.corpus import Corpus, label_number
from cohpipe.features.foci import focus_similarities
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.offline import prose_words
from cohpipe.pipeline.plan import Plan
from cohpipe.runs.copies import copy_key
from cohpipe.runs.writer import RunWriter
from cohpipe.store.keys import document_key
from cohpipe.training.bundle import Bundle
from cohpipe.training.folds import tied_sets
from cohpipe.training.groups import Group, with_trait

_UNUSED = {"cluster": -1, "sentences": 0, "similarity": nan}  # the facts of a row that is left out


def finish_run(
    writers: Sequence[RunWriter],
    corpus: Corpus,
    plan: Plan,
    groups: Sequence[Group],
    bundles: Sequence[Bundle],
) -> None:
    """Write each trait's tables if every bundle is there; else do nothing."""
    facts = None
    for writer, own in zip(writers, corpus.traits or (corpus,), strict=True):
        names = [each.name for each in bundles if each.group.name in writer.record.groups]
        stored = list(takewhile(bool, map(writer.read_bundle, names)))
        if len(stored) == len(names):
            facts = facts or _facts(corpus, plan, groups)
            _finish(writer, own, with_trait(groups, writer.record.trait), stored, facts)


def _finish(
    writer: RunWriter,
    corpus: Corpus,
    groups: Sequence[Group],
    bundles: Sequence[Any],
    facts: Mapping[int, Mapping[str, float]],
) -> None:
    trait = writer.record.trait
    used = {at for group in groups for at in group.labelled(trait)}
    predictions = [
        {**row, "id": corpus.documents[row["document"]].id}
        for bundle in bundles
        for row in bundle["predictions"]
    ]
    folds = [
        {"group": group.name, "fold": fold.number, "part": part, "document": at}
        for group in groups
        for fold in group.folds_of(trait)
        for part, positions in fold.parts.items()
        for at in positions
    ]
    tables = {
        "documents": [
            {
                "id": document.id,
                "key": document_key(document.text),
                "copy_key": copy_key(document.text),
                "group": document.group,
                "fold_by": document.fold_by or "",
                "label": label_number(corpus, document),
                "words": len(document.text.split()),
                **(facts[at] if at in used else _UNUSED),
            }
            for at, document in enumerate(corpus.documents)
        ],
        "folds": folds,
        "predictions": predictions,
        "baselines": [row for bundle in bundles for row in bundle["baselines"]],
        "curves": [row for bundle in bundles for row in bundle["curves"]],
    }
    result = {
        "models": [model for bundle in bundles for model in bundle["models"]],
        "parameters": bundles[0]["parameters"],
        "training_seconds": sum(bundle["seconds"] for bundle in bundles),
        **({"behaviour": bundles[0]["behaviour"]} if "behaviour" in bundles[0] else {}),
    }
    writer.finish(tables, {k: v for bundle in bundles for k, v in bundle["files"].items()}, result)


def _facts(corpus: Corpus, plan: Plan, groups: Sequence[Group]) -> dict[int, dict[str, float]]:
    """What scoring and analysis need to know of each training text, which stays out of the run."""
    originals = {
        int(at): group.items[row]
        for group in groups
        for at, row in zip(group.examples.documents, group.examples.rows[:, 0], strict=True)
    }
    inputs = CachedInputs(plan, list(originals.values()), ["foci"])
    words = prose_words(plan, list(originals.values()))
    keys = {at: document_key(item.text) for at, item in originals.items()}
    tied = tied_sets(corpus, sorted(keys, key=keys.__getitem__))
    clusters = {at: number for number, members in enumerate(tied) for at in members}
    return {
        at: {
            "words": words[place],
            "cluster": clusters[at],
            "sentences": int(inputs.sentences[place]),
            "similarity": float(focus_similarities(inputs[place]["foci"]).mean()),
        }
        for place, at in enumerate(originals)
    }
