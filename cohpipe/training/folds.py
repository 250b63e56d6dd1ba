"""Dividing documents into training, validation and test parts.

Folds depend on the texts, on `fold_seed` and, in a classification, on the labels. They never depend
on the rows' order, the training seed or the head, so that any two runs can be paired.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cohpipe.corpora.corpus import ONE_GROUP, Corpus
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.errors import CohpipeError
from cohpipe.files import fingerprint
from cohpipe.progress import log
from cohpipe.settings.protocol import Protocol
from cohpipe.store.keys import document_key

Positions = tuple[int, ...]  # in the corpus


@dataclass(frozen=True)
class Fold:
    number: int
    train: Positions
    validation: Positions
    test: Positions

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
        return Fold(self.number, _without(self.train, moved), self.validation + moved, self.test)


def folds_source(corpus: Corpus, listed: bool) -> str:
    """A phrase for tables, which says where the folds come from."""
    if listed:
        return "the authors' folds"
    if corpus.known in ("gcdc", "toefl") and not corpus.spec.split_column:
        return "seeded folds of the authors' shape"
    return "a fixed split" if any(each.part for each in corpus.documents) else "seeded folds"


def tied_sets(corpus: Corpus, keys: Mapping[int, str]) -> list[list[int]]:
    """The documents that must stay together: equal texts, and rows with one --fold-by value.

    `keys` has the hash of the text at each position.
    """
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
        for number, (train, validation, test) in enumerate(triples):
            if not validation:
                validation = self._validation(train, f"validation {number}")
                train = _without(train, validation)
            folds.append(self._checked(Fold(number, train, validation, test)))
        trained = set(self.units_of(folds[0].train))
        if shared := sum(unit in trained for unit in self.units_of(folds[0].test)):
            log.warning(
                "%s: the given split puts %d test documents apart from training documents with the "
                "same text or --fold-by value, which flatters the result.",
                self._place,
                shared,
            )
        return folds

    def units_of(self, positions: Iterable[int]) -> list[int]:
        """A number for each document, equal for those that stay together."""
        numbers = {at: n for n, unit in enumerate(self._units(self._members)) for at in unit}
        return [numbers[at] for at in positions]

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
            kept = f' in {units} sets that "{fold_by}" keeps together' if fold_by else ""
            raise CohpipeError(
                f"{self._place} has {len(self._members)} usable documents with "
                f"{len(set(self._keys.values()))} distinct texts{kept}: too few for {count} folds, "
                "each with training, validation and test documents. Add documents, or lower "
                "--folds."
            )
        hands = self._deal(self._members, count, "test")
        return [(_without(self._members, test), (), test) for test in hands]

    def _units(self, positions: Sequence[int]) -> list[list[int]]:
        return tied_sets(self._corpus, {at: self._keys[at] for at in positions})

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
