"""From a corpus to each group's examples and folds."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from cohpipe.corpora.corpus import ONE_GROUP, Corpus, Skipped, label_number
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Target
from cohpipe.pipeline.items import Item
from cohpipe.progress import log
from cohpipe.settings.protocol import Protocol
from cohpipe.training.examples import Examples
from cohpipe.training.folds import Fold, FoldMaker

Lists = Mapping[str, Sequence[FoldList]] | None


@dataclass(frozen=True)
class Group:
    name: str
    targets: tuple[Target, ...]  # one for each trait
    items: tuple[Item, ...]  # the rows of its features
    examples: Examples
    folds: Sequence[Fold]

    def labelled(self, trait: int) -> set[int]:
        """The positions in the corpus of the documents that have this trait's label."""
        return set(self.examples.documents[self.examples.labelled(trait)].tolist())

    def folds_of(self, trait: int) -> list[Fold]:
        """The folds without the documents that lack this trait's label."""
        own = self.labelled(trait)
        return [
            Fold(fold.number, *(tuple(at for at in p if at in own) for p in fold.parts.values()))
            for fold in self.folds
        ]


def with_trait(groups: Sequence[Group], trait: int) -> list[Group]:
    return [group for group in groups if group.labelled(trait)]


def left_out(corpus: Corpus, groups: Sequence[Group]) -> list[Skipped]:
    """The documents that a given split would have trained on, though it also tests them."""
    fold_by = corpus.spec.fold_by
    same = f'text or "{fold_by}"' if fold_by else "text"
    reason = f"left out of training, as the same {same} is in the test or validation part"
    positions = sorted({at for group in groups for fold in group.folds for at in fold.left_out})
    return [Skipped(corpus.documents[at].where, reason) for at in positions]


def labelled_groups(
    corpus: Corpus, protocol: Protocol, lists: Lists, without: Collection[str] = ()
) -> list[Group]:
    """The folds are dealt from every document that has a label of any trait, but for the texts
    `without`."""
    traits = corpus.traits or (corpus,)
    labels = np.array([[label_number(each, d) for d in each.documents] for each in traits]).T
    labels[[not each.text or each.text in without for each in corpus.documents]] = math.nan
    tasks = []
    for trait, column in zip(traits, labels.T, strict=True):
        if trait.task is None or len(np.unique(column[~np.isnan(column)])) < 2:
            named = f' in "{trait.spec.label_column}"' if corpus.traits else ""
            raise CohpipeError(
                f"{corpus.name} needs texts with at least two different labels{named} to train on. "
                "Check what is read with `cohpipe inspect`, and choose a column with "
                f"--label-column{'s' * bool(named)}."
            )
        tasks.append(trait.task)
    groups = []
    for name, members in _by_group(
        corpus, np.flatnonzero(~np.isnan(labels).all(1)).tolist()
    ).items():
        maker = FoldMaker(corpus, members, protocol, stratify=corpus.task == "classification")
        units, rows = np.array(maker.units_of(members)), np.arange(len(members))[:, None]
        group = Group(
            name,
            tuple(
                Target(task, each.scales.get(name), len(each.classes), each.ordered)
                for task, each in zip(tasks, traits, strict=True)
            ),
            tuple(Item(corpus.documents[at].text, corpus.documents[at].where) for at in members),
            Examples(np.array(members), units, rows, labels[members]),
            maker.folds(_lists(lists, name)),
        )
        groups.append(_for_every_trait(group, corpus) if corpus.traits else group)
    return groups


def _for_every_trait(group: Group, corpus: Corpus) -> Group:
    """The group, with folds in which each of its traits can be trained and validated."""
    present = {at: own for at in range(len(corpus.traits)) if (own := group.labelled(at))}
    units = dict(zip(group.examples.documents.tolist(), group.examples.units, strict=True))
    for labelled in present.values():
        group = replace(group, folds=[fold.validating(labelled, units) for fold in group.folds])
    for at, labelled in present.items():
        trait, folds = corpus.traits[at], group.folds_of(at)
        classes = {trait.documents[d].label for d in labelled if trait.task == "classification"}
        trainable = all(
            len(fold.train) > 1 and classes <= {trait.documents[d].label for d in fold.train}
            for fold in folds
        )
        if not (trainable and any(fold.test for fold in folds)):
            place = (
                corpus.name if group.name == ONE_GROUP else f'{corpus.name}, group "{group.name}"'
            )
            raise CohpipeError(
                f'{place}: the {len(labelled)} labels in "{trait.spec.label_column}" are too few '
                f"to train{' every class' * bool(classes)}, validate and test on these folds. Add "
                "labels, or leave it out of --label-columns."
            )
    return group


def shuffle_candidates(corpus: Corpus) -> list[int]:
    """Every text or, in GCDC, the highly coherent ones, as in the papers."""
    return [
        at
        for at, each in enumerate(corpus.documents)
        if each.text and (corpus.known != "gcdc" or each.label in ("3", 3.0))
    ]


def shuffled_groups(
    corpus: Corpus, sentences: Mapping[int, Sequence[str]], protocol: Protocol, lists: Lists
) -> tuple[list[Group], list[Skipped]]:
    """Each original against its permutations, and the documents too short to have any."""
    orders = {
        at: draw_orders(own, protocol.permutations, Item(corpus.documents[at].text).text_key)
        for at, own in sentences.items()
    }
    reason = "too short to permute: it needs two different sentences"
    short = [Skipped(corpus.documents[at].where, reason) for at, own in orders.items() if not own]
    if len(short) == len(orders):
        raise CohpipeError(f"{corpus.name}: every text is empty or {reason}. Use longer texts.")
    if short:
        log.warning("Left out %d texts, first %s, as %s.", len(short), short[0].where, reason)
    groups = []
    for name, members in _by_group(corpus, [at for at in orders if orders[at]]).items():
        items: list[Item] = []
        documents, rows = [], []
        for at in members:
            document, original = corpus.documents[at], len(items)
            every = [tuple(range(len(sentences[at]))), *orders[at]]
            items += [Item(document.text, document.where, order) for order in every]
            rows += [(original, other) for other in range(original + 1, len(items))]
            documents += [at] * len(orders[at])
        maker = FoldMaker(corpus, members, protocol, stratify=False)
        units, folds = np.array(maker.units_of(documents)), maker.folds(_lists(lists, name))
        examples = Examples(np.array(documents), units, np.array(rows), np.ones((len(rows), 1)))
        groups.append(Group(name, (Target("ranking"),), tuple(items), examples, folds))
    return groups, short


def draw_orders(sentences: Sequence[str], count: int, key: str) -> list[tuple[int, ...]]:
    """Up to `count` orders that read differently from the original and from one another."""
    generator = np.random.default_rng(int(key, 16))
    found = {tuple(sentences): tuple(range(len(sentences)))}
    if len(sentences) <= 6:
        every = list(permutations(range(len(sentences))))
        draws = (every[at] for at in generator.permutation(len(every)))
    else:
        draws = (tuple(generator.permutation(len(sentences)).tolist()) for _ in range(50 * count))
    for order in draws:
        found.setdefault(tuple(sentences[at] for at in order), order)
        if len(found) > count:
            break
    return list(found.values())[1:]


def _by_group(corpus: Corpus, positions: Sequence[int]) -> dict[str, list[int]]:
    """Members are sorted by text, so that the order of the rows changes no result."""
    groups: dict[str, list[int]] = {}
    for at in positions:
        groups.setdefault(corpus.documents[at].group, []).append(at)
    return {k: sorted(v, key=lambda at: corpus.documents[at].text) for k, v in groups.items()}


def _lists(lists: Lists, group: str) -> Sequence[FoldList] | None:
    if lists is not None and group not in lists:
        raise CohpipeError(
            f'The fold lists have nothing for the group "{group}". Add its lists to the '
            "--folds-from folder, or leave that flag out for seeded folds."
        )
    return None if lists is None else lists[group]
