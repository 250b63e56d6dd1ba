"""Checking that fine-tuning may start from a trained run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cohpipe.errors import CohpipeError
from cohpipe.heads.registry import source_hash
from cohpipe.runs.run import Run
from cohpipe.settings.protocol import ARCHITECTURE
from cohpipe.store.keys import document_key
from cohpipe.training.bundle import Group
from cohpipe.training.groups import label_number

if TYPE_CHECKING:
    from cohpipe.training.experiment import Experiment


def check_start(folder: Path, experiment: "Experiment", groups: Sequence[Group]) -> str:
    """The earlier run's identity. On other folds its models would have seen test documents."""
    run = Run(folder)
    record = run.record
    if record.kind != "train":
        raise CohpipeError(f"--from {folder} was made by {record.kind}. Give a run of `train`.")
    ours = {
        "head": experiment.head,
        "head's source": source_hash(experiment.head),
        "cached features": experiment.plan.keys["pool"],
        "classes": experiment.corpus.classes,
        **{name: getattr(experiment.protocol, name) for name in ARCHITECTURE},
    }
    theirs = {
        "head": record.head,
        "head's source": record.head_source,
        "cached features": record.keys["pool"],
        "classes": record.classes,
        **{name: getattr(record.protocol, name) for name in ARCHITECTURE},
    }
    for name in (name for name in ours if ours[name] != theirs[name]):
        raise CohpipeError(
            f"--from {folder} differs in its {name}: {theirs[name]} there, {ours[name]} here. "
            "Give the flags with which it was trained."
        )
    rows, documents = run.folds, experiment.corpus.documents
    keys, labels = (run.documents[name][rows["document"]] for name in ("key", "label"))
    stored = set(zip(rows["group"], rows["fold"], rows["part"], keys, labels, strict=True))
    named = [(document_key(d.text), label_number(experiment.corpus, d)) for d in documents]
    wanted = {
        (group.name, fold.number, part, *named[at])
        for group in groups
        for fold in group.folds
        for part, positions in fold.parts.items()
        for at in positions
    }
    if stored != wanted:
        raise CohpipeError(
            f"--from {folder} has other documents, labels or folds, so its models do not fit these "
            "folds. Give the corpus, label column and fold settings with which it was trained."
        )
    return record.identity
