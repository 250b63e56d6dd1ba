"""From a corpus to each group's examples and folds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from cohpipe.corpora.corpus import Corpus, Document, Skipped
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Target
from cohpipe.preprocessing.items import Item
from cohpipe.progress import log
from cohpipe.settings.protocol import Protocol
from cohpipe.training.examples import Examples
from cohpipe.training.folds import Fold, FoldMaker

Lists = Mapping[str, Sequence[FoldList]] | None


@dataclass(frozen=True)
class Group:
    name: str
    target: Target
    items: tuple[Item, ...]  # the rows of its features
    examples: Examples
    folds: Sequence[Fold]


def label_number(corpus: Corpus, document: Document) -> float:
    """A score as it is, a class as its index, and NaN for no label."""
    if document.label is None:
        return math.nan
    if corpus.task == "classification":
        return float(corpus.classes.index(str(document.label)))
    return float(document.label)


def labelled_groups(corpus: Corpus, protocol: Protocol, lists: Lists) -> list[Group]:
    usable = [
        at for at, each in enumerate(corpus.documents) if each.text and each.label is not None
    ]
    if corpus.task is None or len({corpus.documents[at].label for at in usable}) < 2:
        raise CohpipeError(
            f"{corpus.name} needs texts with at least two different labels to train on. "
            "Check what is read with `cohpipe inspect`, and choose a column with --label-column."
        )
    groups = []
    for name, members in _by_group(corpus, usable).items():
        documents = [corpus.documents[at] for at in members]
        maker = FoldMaker(corpus, members, protocol, stratify=corpus.task == "classification")
        examples = Examples(
            np.array(members),
            np.array(maker.units_of(members)),
            np.arange(len(members))[:, None],
            np.array([label_number(corpus, each) for each in documents]),
        )
        target = Target(corpus.task, corpus.scales.get(name), len(corpus.classes), corpus.ordered)
        items = tuple(Item(each.text, each.where) for each in documents)
        groups.append(Group(name, target, items, examples, maker.folds(_lists(lists, name))))
    return groups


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
        examples = Examples(np.array(documents), units, np.array(rows), np.ones(len(rows)))
        groups.append(Group(name, Target("ranking"), tuple(items), examples, folds))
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
