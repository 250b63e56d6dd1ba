"""Dividing a corpus into domains, and an experiment that trains on one and tests on all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from cohpipe.corpora.cells import tidy
from cohpipe.corpora.columns import match_column
from cohpipe.corpora.corpus import ONE_GROUP, Corpus, Document
from cohpipe.corpora.fold_lists import FoldList
from cohpipe.corpora.notices import counted, listed, quoted
from cohpipe.errors import CohpipeError, suggest
from cohpipe.evaluation.metrics import Floats
from cohpipe.scale import Scale
from cohpipe.training.experiment import Experiment
from cohpipe.training.folds import Fold, tied_sets
from cohpipe.training.groups import labelled_groups, left_out

MOST_DOMAINS = 50
FEWEST_IN_A_FOLD = 3  # for a correlation

Values = TypeVar("Values", float, Floats)


@dataclass(frozen=True)
class Domains:
    column: str
    corpus: Corpus  # its groups are the domains; a document that is left out has no label
    folds: Mapping[str, Sequence[Fold]]  # by domain, as `train --group-column` deals them
    notes: Sequence[str]


def domains_of(experiment: Experiment, by: str) -> Domains:
    corpus = experiment.corpus
    column = match_column(known := tuple(corpus.documents[0].columns), by)
    if column is None:
        fix = suggest(by, known) if known else "Add one with each text's prompt or source."
        raise CohpipeError(
            f"--by: besides its text, id and label, {corpus.name} has no column {quoted(by)}. {fix}"
        )
    grouped = column == corpus.columns["group"]
    if not grouped and (len(set(corpus.scales.values())) > 1 or experiment.fold_lists):
        raise CohpipeError(
            f"The groups of {corpus.name} have their own scales or fold lists, so it cannot be "
            f"divided by {quoted(column)}. Use --by {corpus.columns['group']}, or leave out "
            "--group-column and --folds-from."
        )
    values = [each.group if grouped else tidy(each.columns[column]) for each in corpus.documents]
    kept, notes = _large_enough(corpus, column, values, experiment.protocol.folds)
    whole = column == corpus.columns.get("fold_by")  # would leave nothing to cross-validate
    documents = tuple(
        replace(
            each,
            group=value,
            label=each.label if value in kept else None,
            fold_by=None if whole else each.fold_by,
        )
        for each, value in zip(corpus.documents, values, strict=True)
    )
    shared = next(iter(corpus.scales.values()), None)
    corpus = replace(
        corpus,
        documents=documents,
        scales={name: corpus.scales[name] if grouped else shared for name in kept if shared},
        spec=replace(corpus.spec, fold_by=None if whole else corpus.spec.fold_by),
    )
    groups = labelled_groups(corpus, experiment.protocol, experiment.fold_lists)
    folds = {group.name: group.folds for group in sorted(groups, key=lambda group: group.name)}
    if copies := left_out(corpus, groups):
        notes.append(f"{counted(len(copies), 'text')} {copies[0].reason}.")
    return Domains(column, corpus, folds, [*notes, *_scale_notes(corpus, column)])


def trained_on(source: str, domains: Domains, experiment: Experiment) -> Experiment:
    """An ordinary run whose folds learn from `source` alone, and are tested on every domain."""
    corpus, scale = domains.corpus, domains.corpus.scales.get(source)

    def as_source(document: Document) -> Document:
        label = document.label
        if isinstance(label, float):
            label = converted(label, corpus.scales.get(document.group), scale)
        return replace(document, group=ONE_GROUP, label=label)

    return replace(
        experiment,
        corpus=replace(
            corpus,
            documents=tuple(map(as_source, corpus.documents)),
            scales={ONE_GROUP: scale} if scale else {},
            spec=replace(corpus.spec, group_column=None),
        ),
        fold_lists={ONE_GROUP: _fold_lists(source, domains)},
        folds_source=f"trained on {domains.column} {quoted(source)}, tested on all",
    )


def converted(values: Values, own: Scale | None, other: Scale | None) -> Values:
    """From one scale to another, end to end."""
    if own is None or other is None or own == other:
        return values
    return other.low + (values - own.low) * (other.high - other.low) / ((own.high - own.low) or 1)


def _fold_lists(source: str, domains: Domains) -> list[FoldList]:
    """Fold k also tests the other domains' fold k, so all cells of a column test the same texts.

    A text that shares its wording or its --fold-by value with one that the fold learnt from goes
    to a fold that learnt from none; if there is no such fold, it is not tested.
    """
    corpus, own = domains.corpus, domains.folds[source]
    written = (at for at, each in enumerate(corpus.documents) if each.text)
    unit = {at: number for number, tied in enumerate(tied_sets(corpus, written)) for at in tied}
    learnt = [{unit[at] for at in (*fold.train, *fold.validation)} for fold in own]
    tests = [set(fold.test) for fold in own]
    for fold in (f for name, folds in domains.folds.items() if name != source for f in folds):
        order = [(fold.number + step) % len(own) for step in range(len(own))]
        for at in fold.test:
            if clean := [number for number in order if unit[at] not in learnt[number]]:
                tests[clean[0]].add(at)
    pairs = zip(own, tests, strict=True)
    return [FoldList(fold.train, fold.validation, tuple(sorted(test))) for fold, test in pairs]


def _large_enough(
    corpus: Corpus, column: str, values: Sequence[str], folds: int
) -> tuple[set[str], list[str]]:
    pairs = zip(corpus.documents, values, strict=True)
    sizes = Counter(value for each, value in pairs if each.text and each.label is not None)
    blank, fewest = sizes.pop("", 0), FEWEST_IN_A_FOLD * max(folds, 2)
    kept = {value for value, size in sizes.items() if size >= fewest}
    if not 2 <= len(kept) <= MOST_DOMAINS:
        raise CohpipeError(
            f"{corpus.name}: the column {quoted(column)} has {counted(len(kept), 'value')} with "
            f"{fewest} labelled texts or more, and transfer needs 2 to {MOST_DOMAINS}. Merge "
            "values, change --folds, or choose another column with --by."
        )
    notes = [f"Left out {counted(blank, 'text')} with no {column}."] if blank else []
    if small := sorted(sizes.keys() - kept):
        notes.append(
            f"Left out {counted(sum(sizes[each] for each in small), 'text')} whose {column} has "
            f"fewer than {fewest}: {listed(small, 5)}."
        )
    return kept, notes


def _scale_notes(corpus: Corpus, column: str) -> list[str]:
    if len(set(corpus.scales.values())) > 1:
        return [
            f"Each {column} has its own scale, so predictions are converted from end to end. "
            "If they share one, give it with --scale."
        ]
    labels: dict[str, list[float]] = {}
    for each in corpus.documents:
        if isinstance(each.label, float):
            labels.setdefault(each.group, []).append(each.label)
    ranges = [max(own) - min(own) for own in labels.values()]
    if ranges and 3 * min(ranges) < max(map(max, labels.values())) - min(map(min, labels.values())):
        return [
            f"The labels' range differs much by {column}. If each has its own scale, add "
            f"--group-column {column}: without it, only pearson means anything off the diagonal."
        ]
    return []
