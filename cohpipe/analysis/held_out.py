"""A run's test predictions, one for each document, and the sets of groups that share a scale."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cohpipe.analysis.levels import Levels
from cohpipe.corpora.corpus import ONE_GROUP, Corpus
from cohpipe.evaluation.metrics import Floats, categories, ranking_credit
from cohpipe.runs.grades import held_out_grades
from cohpipe.runs.outcomes import target_of
from cohpipe.runs.run import Run
from cohpipe.scale import Scale

Row: TypeAlias = dict[str, Any]
Mask: TypeAlias = NDArray[np.bool_]

_EXCERPT = 200  # characters


def leading_zeros(run: Run) -> int:
    """How many more decimals than usual a figure in the labels' units needs: 2 for 0 to 0.005."""
    scales = run.record.scales.values() if run.record.task == "regression" else ()
    narrowest = min((each.high - each.low for each in scales), default=1) or 1
    return max(0, -math.floor(math.log10(narrowest)) - 1)


@dataclass(frozen=True)
class HeldOut:
    """Arrays over the run's documents: means over seeds and folds, and NaN if never tested."""

    run: Run
    prediction: Floats  # a score, a class index or, in a ranking, the share of shuffles beaten
    score: Floats  # a score, the expected class index, or the lead over the shuffles
    credit: Floats  # what the document adds to the accuracy
    doubt: Floats  # how wrong the model is; comparable between groups
    words: NDArray[np.int64]

    @cached_property
    def grade(self) -> Floats:
        """As `predict` gives it, by the stored models that were tested on the document."""
        found = np.full(len(self.label), np.nan)
        if self.run.record.task != "ranking":
            graded = held_out_grades(self.run)
            found[graded.document] = graded.prediction
        return found

    @property
    def label(self) -> Floats:
        return np.asarray(self.run.documents["label"], dtype=np.float64)

    @property
    def tested(self) -> Mask:
        return np.isfinite(self.prediction)

    @property
    def on_a_scale(self) -> bool:
        """Whether a prediction can be too high or too low."""
        record = self.run.record
        return record.task == "regression" or (record.task == "classification" and record.ordered)

    def clusters(self, rows: Mask | list[int]) -> NDArray[np.int64] | None:
        """Of some documents, if the run kept clusters together."""
        return None if self.run.clusters is None else self.run.clusters[rows]

    def shown(self, value: float) -> float | str:
        """A label or a prediction as the user knows it."""
        classes = self.run.record.classes
        return classes[int(value)] if self.run.record.task == "classification" else float(value)

    def describe(self, at: int, text: str) -> Row:
        """The cells that every list of documents begins with."""
        table, words = self.run.documents, " ".join(text[: 4 * _EXCERPT].split())
        return {
            "id": table["id"][at],
            "group": table["group"][at],
            "words": int(self.words[at]),
            "begins": words
            if len(words) <= _EXCERPT
            else words[:_EXCERPT].rsplit(" ", 1)[0] + " …",
        }


@dataclass(frozen=True)
class Panel:
    """Documents whose labels are on one scale: all of the run's, or else one group's."""

    name: str
    members: Mask
    levels: Levels
    scale: Scale | None

    def by_level(self, labels: Floats) -> Iterator[tuple[str, Mask]]:
        """Each level that has documents."""
        places = self.levels.index(labels)
        for place, name in enumerate(self.levels.names):
            if (members := self.members & (places == place)).any():
                yield name, members


def held_out(run: Run) -> HeldOut:
    table, record = run.predictions, run.record
    rows = table["part"] == "test"
    documents, values = table["document"][rows], table["prediction"][rows].astype(np.float64)
    labels = np.asarray(run.documents["label"], dtype=np.float64)

    mean, words = partial(_mean_by_document, run, documents), run.documents["words"]

    if record.task == "ranking":
        credit = mean(ranking_credit(values))
        return HeldOut(run, credit, mean(values), credit, -mean(values), words)
    if record.task == "classification":
        each = np.stack(list(table["probabilities"][rows]))
        shares = np.column_stack([mean(column) for column in each.T])  # [documents, classes]
        score = shares @ np.arange(len(record.classes))
        chosen = np.where(np.isnan(score), np.nan, shares.argmax(axis=1))
        on_label = shares[np.arange(len(labels)), np.nan_to_num(labels).astype(np.intp)]
        # The doubt in the label is below 1, so it only breaks ties between equal distances.
        distance = np.abs(chosen - labels) if record.ordered else chosen != labels
        credit = np.where(np.isnan(score), np.nan, chosen == labels)
        return HeldOut(run, chosen, score, credit, distance + (1 - on_label) / 2, words)
    score, (credit, doubt) = mean(values), np.full((2, len(labels)), np.nan)
    for group in record.groups:
        own, target = (run.documents["group"] == group) & np.isfinite(score), target_of(run, group)
        credit[own] = categories(target, score[own]) == categories(target, labels[own])
        doubt[own] = np.abs(score - labels)[own] / (labels[own].std() or 1)
    return HeldOut(run, score, score, credit, doubt, words)


def _mean_by_document(run: Run, documents: NDArray[Any], values: NDArray[Any]) -> Floats:
    """For each of the run's documents; NaN for one that has no value."""
    counts = np.bincount(documents, minlength=len(run.documents["key"]))
    return np.bincount(documents, values, len(counts)) / np.where(counts, counts, np.nan)


def panels_of(run: Run, corpus: Corpus | None = None) -> list[Panel]:
    """A shuffle test keeps its documents' labels but not their scale, so the corpus gives that."""
    record, table = run.record, run.documents
    source = corpus if corpus and record.task == "ranking" else record
    scales: Mapping[str, Scale] = source.scales if source.task == "regression" else {}
    used = table["sentences"] > 0

    def panel(name: str, members: Mask, scale: Scale | None) -> Panel:
        levels = Levels.of_scale(scale) if scale else Levels(source.classes)
        return Panel(name, members, levels, scale)

    if len({scales.get(group) for group in record.groups}) == 1:
        return [panel(ONE_GROUP, used, scales.get(record.groups[0]))]
    return [panel(g, used & (table["group"] == g), scales.get(g)) for g in record.groups]
