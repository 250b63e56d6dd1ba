"""What a run is: everything that was settled before training began."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.scale import Scale
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import RULES_1, Recipe

FORMAT = 3

Kind = Literal["train", "finetune", "shuffle-test"]


@dataclass(frozen=True)
class RunRecord:
    identity: str
    kind: Kind
    head: str
    head_source: str  # the hash of a user's head; "" for a shipped one
    width: int  # of the encoder's states
    protocol: Protocol
    recipe: Recipe  # with its revision and precision settled
    keys: Mapping[str, str]  # of the cache's steps
    corpus: str
    spec: CorpusSpec
    task: Literal["regression", "classification", "ranking"]
    classes: tuple[str, ...]
    ordered: bool
    groups: tuple[str, ...]
    scales: Mapping[str, Scale]
    folds_source: str
    versions: Mapping[str, str]
    word_width: int = 0  # of the word vectors, if the head reads them
    # With --label-columns: how many of the head's outputs each trait has, and which is this one.
    traits: tuple[int, ...] = ()
    trait: int = 0
    # The traits whose classes have no order, if the head would otherwise make use of one.
    unordered: tuple[int, ...] = ()
    format: int = FORMAT  # of the release that began the run

    @property
    def outputs(self) -> int:
        return len(self.classes) if self.task == "classification" else 1

    @property
    def label(self) -> str | None:
        """What the run predicts, for tables. A shuffle test has no label."""
        if self.task == "ranking":
            return None
        return self.spec.label_column or f"the mean of {', '.join(self.spec.rater_columns)}"

    def class_name(self, label: float | str | None) -> str | None:
        """The class that a label from any corpus stands for, if it is one of this run's."""
        name = f"{label:.15g}" if isinstance(label, float) else (label or "").casefold()
        return next((each for each in self.classes if each.casefold() == name), None)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "RunRecord":
        values = _tuples(stored)
        values["protocol"] = Protocol(**values["protocol"])
        values["recipe"] = Recipe(**RULES_1 | _tuples(values["recipe"]))
        values["spec"] = CorpusSpec(**_tuples(values["spec"]))
        values["scales"] = {group: Scale(**scale) for group, scale in values["scales"].items()}
        return cls(**values)


def _tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
