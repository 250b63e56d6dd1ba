"""Joining a run's bundles into its final tables."""

from collections.abc import Sequence

from cohpipe.corpora.corpus import Corpus
from cohpipe.features.foci import focus_similarities
from cohpipe.preprocessing.cached import CachedInputs
from cohpipe.preprocessing.plan import Plan
from cohpipe.runs.writer import RunWriter
from cohpipe.store.keys import document_key
from cohpipe.training.folds import tied_sets
from cohpipe.training.groups import Group, label_number


def finish_run(
    writer: RunWriter, corpus: Corpus, plan: Plan, groups: Sequence[Group], names: Sequence[str]
) -> None:
    """Write the tables if every bundle is there; else do nothing."""
    bundles = []
    for name in names:
        if (bundle := writer.read_bundle(name)) is None:
            return
        bundles.append(bundle)
    predictions = [
        {**row, "id": corpus.documents[row["document"]].id}
        for bundle in bundles
        for row in bundle["predictions"]
    ]
    folds = [
        {"group": group.name, "fold": fold.number, "part": part, "document": at}
        for group in groups
        for fold in group.folds
        for part, positions in fold.parts.items()
        for at in positions
    ]
    tables = {
        "documents": _documents(corpus, plan, groups),
        "folds": folds,
        "predictions": predictions,
        "baselines": [row for bundle in bundles for row in bundle["baselines"]],
        "curves": [row for bundle in bundles for row in bundle["curves"]],
    }
    result = {
        "models": [model for bundle in bundles for model in bundle["models"]],
        "parameters": bundles[0]["parameters"],
        "training_seconds": sum(bundle["seconds"] for bundle in bundles),
    }
    writer.finish(tables, {k: v for bundle in bundles for k, v in bundle["files"].items()}, result)


def _documents(corpus: Corpus, plan: Plan, groups: Sequence[Group]) -> list[dict[str, object]]:
    """What scoring needs to know of the training texts. The texts themselves stay out of a run."""
    originals = {
        int(at): group.items[row]
        for group in groups
        for at, row in zip(group.examples.documents, group.examples.rows[:, 0], strict=True)
    }
    inputs = CachedInputs(plan, list(originals.values()), ["foci"])
    places = {at: place for place, at in enumerate(originals)}
    keys = [document_key(each.text) for each in corpus.documents]
    tied = tied_sets(corpus, {at: keys[at] for at in sorted(places, key=keys.__getitem__)})
    clusters = {at: number for number, members in enumerate(tied) for at in members}
    rows: list[dict[str, object]] = []
    for at, document in enumerate(corpus.documents):
        used = at in places
        rows.append(
            {
                "id": document.id,
                "key": keys[at],
                "group": document.group,
                "fold_by": document.fold_by or "",
                "cluster": clusters.get(at, -1),
                "label": label_number(corpus, document),
                "words": len(document.text.split()),
                "sentences": int(inputs.sentences[places[at]]) if used else 0,
                "similarity": float(focus_similarities(inputs[places[at]]["foci"]).mean())
                if used
                else float("nan"),
            }
        )
    return rows
