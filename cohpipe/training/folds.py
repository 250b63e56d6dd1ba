"""Dividing documents into training, validation and test parts.

Folds depend on the texts, on `fold_seed` and, in a classification, on the labels. They never depend
on the rows' order, the training seed or the head, so that any two runs can be paired.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cohpipe.corpora.corpus import ONE_GROUP, Corpus
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.errors import CohpipeError
from cohpipe.files import fingerprint
from cohpipe.progress import log
from cohpipe.runs.copies import copy_key
from cohpipe.settings.protocol import Protocol
from cohpipe.store.keys import document_key

Positions = tuple[int, ...]  # in the corpus

FEWEST_LEFT = 20  # training documents, where a given split loses most of them as copies


@dataclass(frozen=True)
class Fold:
    number: int
    train: Positions
    validation: Positions
    test: Positions
    left_out: Positions = ()  # of a given split, for being tied to a document of a later part

    @property
    def parts(self) -> dict[str, Positions]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def validating(self, labelled: set[int], units: Mapping[int, int]) -> "Fold":
        """With some of `labelled` in validation: if need be, their smallest unit from training."""
        candidates = [units[at] for at in self.train if at in labelled]
        if not candidates or labelled.intersection(self.validation):
            return self
        unit = min(candidates, key=Counter(units[at] for at in self.train).__getitem__)
        moved = tuple(at for at in self.train if units[at] == unit)
        return replace(self, train=_without(self.train, moved), validation=self.validation + moved)


def folds_source(corpus: Corpus, listed: bool) -> str:
    """A phrase for tables, which says where the folds come from."""
    if listed:
        return "the authors' folds"
    if corpus.known in ("gcdc", "toefl") and not corpus.spec.split_column:
        return "seeded folds of the authors' shape"
    return "a fixed split" if any(each.part for each in corpus.documents) else "seeded folds"


def tied_sets(corpus: Corpus, positions: Iterable[int]) -> list[list[int]]:
    """The documents that must stay together: copies, and rows with one --fold-by value."""
    keys = {at: copy_key(corpus.documents[at].text) for at in positions}
    leaders: dict[object, object] = {}

    def leader(node: object) -> object:
        while (above := leaders.setdefault(node, node)) != node:
            leaders[node] = leaders[above]
            node = above
        return node

    for at, key in keys.items():
        if value := corpus.documents[at].fold_by:
            leaders[leader(key)] = leader(("fold-by", value))
    units: dict[object, list[int]] = {}
    for at, key in keys.items():
        units.setdefault(leader(key), []).append(at)
    return list(units.values())


class FoldMaker:
    """Makes the folds of one group."""

    def __init__(
        self, corpus: Corpus, members: Sequence[int], protocol: Protocol, *, stratify: bool
    ) -> None:
        self._corpus, self._protocol, self._stratify = corpus, protocol, stratify
        self._keys = {at: document_key(corpus.documents[at].text) for at in members}
        self._members = sorted(members, key=self._keys.__getitem__)
        tied = enumerate(tied_sets(corpus, self._members))
        self._unit = {at: number for number, unit in tied for at in unit}
        group = corpus.documents[members[0]].group
        self._place = corpus.name if group == ONE_GROUP else f'{corpus.name}, group "{group}"'

    def folds(self, lists: Sequence[FoldList] | None) -> list[Fold]:
        if lists is not None:
            triples = [
                (self._own(each.train), self._own(each.validation), self._own(each.test))
                for each in lists[: self._protocol.folds]
            ]
        elif any(self._corpus.documents[at].part for at in self._members):
            triples = self._official()
        else:
            triples = self._crossed()
        folds = []
        for number, triple in enumerate(triples):
            fold = self._apart(Fold(number, *triple))
            if not fold.validation:
                validation = self._validation(fold.train, f"validation {number}")
                fold = replace(fold, train=_without(fold.train, validation), validation=validation)
            folds.append(self._checked(fold))
        return folds

    def units_of(self, positions: Iterable[int]) -> list[int]:
        """A number for each document, equal for those that stay together."""
        return [self._unit[at] for at in positions]

    def _apart(self, given: Fold) -> Fold:
        """With no unit in two parts. The test part stays whole, so that results can be compared."""
        tested = set(self.units_of(given.test))
        validation = tuple(at for at in given.validation if self._unit[at] not in tested)
        held_out = tested.union(self.units_of(validation))
        train = tuple(at for at in given.train if self._unit[at] not in held_out)
        if len(train) < min(FEWEST_LEFT, len(given.train) / 2):
            fold_by = self._corpus.spec.fold_by
            raise CohpipeError(
                f"{self._place}: {len(given.train) - len(train):,} of the {len(given.train):,} "
                "training texts also stand in the test or validation part"
                + (f', or share their "{fold_by}" with a text there' if fold_by else "")
                + f". Without them, {len(train)} remain: too few to train on. Correct the split, "
                "or cross-validate without it."
            )
        left_out = _without(given.train + given.validation, train + validation)
        return Fold(given.number, train, validation, given.test, left_out)

    def _own(self, positions: Iterable[int]) -> Positions:
        wanted = set(positions)
        return tuple(at for at in self._members if at in wanted)

    def _official(self) -> list[tuple[Positions, Positions, Positions]]:
        train, validation, test = (
            tuple(at for at in self._members if self._corpus.documents[at].part == part)
            for part in ("train", "validation", "test")
        )
        count = self._protocol.folds
        if not (train and test):
            raise CohpipeError(
                f"{self._place}: the split marks no usable row as {'test' if train else 'train'}. "
                "Mark some, or leave out --split-column to cross-validate."
            )
        if self._corpus.known != "gcdc" or self._corpus.spec.split_column or count == 1:
            log.info("%s has one fixed split, so the number of folds does not apply.", self._place)
            return [(train, validation, test)]
        # As in the papers, each fold leaves out one share of either official file.
        left_out = zip(
            self._deal(train, count, "train"), self._deal(test, count, "test"), strict=True
        )
        return [(_without(train, a), (), _without(test, b)) for a, b in left_out]

    def _crossed(self) -> list[tuple[Positions, Positions, Positions]]:
        count, units = self._protocol.folds, len(self._units(self._members))
        if count < 2:
            raise CohpipeError(
                "Cross-validation needs --folds 2 or more. For one fixed split, give "
                "--split-column."
            )
        # Two folds leave half of the units for training and validation, which need one each.
        if units < max(count, 3 if count > 2 else 4):
            fold_by = self._corpus.spec.fold_by
            texts = {copy_key(self._corpus.documents[at].text) for at in self._members}
            kept = f' in {units} sets that "{fold_by}" keeps together' if fold_by else ""
            raise CohpipeError(
                f"{self._place} has {len(self._members)} usable documents with "
                f"{len(texts)} distinct texts{kept}: too few for {count} folds, "
                "each with training, validation and test documents. Add documents, or lower "
                "--folds."
            )
        hands = self._deal(self._members, count, "test")
        return [(_without(self._members, test), (), test) for test in hands]

    def _units(self, positions: Sequence[int]) -> list[list[int]]:
        units: dict[int, list[int]] = {}
        for at in positions:
            units.setdefault(self._unit[at], []).append(at)
        return list(units.values())

    def _drawn(self, positions: Sequence[int], purpose: str) -> list[list[int]]:
        """The units in seeded order; single documents come last, one class after another."""

        def order(unit: list[int]) -> tuple[bool, str, str]:
            single = len(unit) == 1
            draw = fingerprint([self._protocol.fold_seed, purpose, self._keys[unit[0]]])
            return single, self._class(unit[0]) if single else "", draw

        return sorted(self._units(positions), key=order)

    def _class(self, position: int) -> str:
        return str(self._corpus.documents[position].label) if self._stratify else ""

    def _deal(self, positions: Sequence[int], count: int, purpose: str) -> list[Positions]:
        """Each unit goes to the smallest hand, the large ones first."""
        hands: list[list[int]] = [[] for _ in range(count)]
        for unit in sorted(self._drawn(positions, purpose), key=len, reverse=True):
            min(hands, key=len).extend(unit)
        return [self._own(hand) for hand in hands]

    def _validation(self, positions: Sequence[int], purpose: str) -> Positions:
        """Units at even steps, but none that is too large or holds all that is left of a class."""
        step, units = round(1 / self._protocol.validation_share), self._drawn(positions, purpose)
        left, seen = Counter(map(self._class, positions)), 0
        taken: list[int] = []
        for unit in units:
            own = Counter(map(self._class, unit))
            fits = len(taken) + len(unit) <= math.ceil(1.25 * len(positions) / step)
            if len(taken) * step <= seen and fits and all(left[k] > own[k] for k in own):
                taken += unit
                left -= own
            seen += len(unit)
        return self._own(taken or min(units, key=lambda unit: len(unit), default=[]))

    def _checked(self, fold: Fold) -> Fold:
        for part, positions in fold.parts.items():
            if not positions:
                raise CohpipeError(
                    f"{self._place} is too small to split: fold {fold.number} has no {part} "
                    "documents. Add documents, or check the split and the groups."
                )
        labels = Counter(self._corpus.documents[at].label for at in self._members)
        lacking = labels.keys() - {None, *(self._corpus.documents[at].label for at in fold.train)}
        for label in sorted(lacking, key=str) if self._stratify else ():
            raise CohpipeError(
                f'{self._place}: the class "{label}" is missing from the training part of fold '
                f"{fold.number}; it has {labels[label]} documents in all. Add more, merge it with "
                f"another class, or leave it out with --missing-labels."
            )
        return fold


def _without(positions: Sequence[int], others: Iterable[int]) -> Positions:
    excluded = set(others)
    return tuple(at for at in positions if at not in excluded)
