"""A corpus in memory, and the request that reads one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cohpipe.scale import Scale

Task = Literal["regression", "classification"]
Part = Literal["train", "validation", "test"]
ONE_GROUP = "all"


@dataclass(frozen=True)
class CorpusSpec:
    """Where a corpus is and how to read it: one field for each corpus flag."""

    corpus: str = ""  # a known name, a path, or "-" for standard input
    data: str | None = None
    download: bool = False
    sheet: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    group_column: str | None = None
    fold_by: str | None = None
    split_column: str | None = None
    rater_columns: tuple[str, ...] = ()
    scale: tuple[float, float, float] | None = None
    missing_labels: tuple[str, ...] = ()
    label_order: tuple[str, ...] = ()
    task: Task | None = None
    encoding: str | None = None
    scores: str | None = None  # a table to join to a folder's documents by their file names
    message: str | None = None  # which message of a chat is the text


@dataclass(frozen=True)
class Document:
    """One row of the input. Ids may repeat, so code tells documents apart by position."""

    id: str
    text: str  # "" when the cell holds nothing visible
    label: float | str | None = None  # a number in a regression, else one of the classes
    group: str = ONE_GROUP
    fold_by: str | None = None
    part: Part | None = None  # from --split-column, or a named corpus's official split
    ratings: tuple[float | None, ...] = ()  # one for each rater
    columns: Mapping[str, str] = field(default_factory=dict)  # the row's other cells
    where: str = ""  # its place for messages, such as "essays.csv, row 7"
    unread: str = ""  # why there is no text, such as "locked with a password"
    flags: tuple[str, ...] = ()  # reasons to doubt that the text was read whole


@dataclass(frozen=True)
class Skipped:
    """A row that training cannot use, or a file that was not read."""

    where: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    """Every row of the input, in order: empty and unlabelled ones too."""

    name: str
    documents: tuple[Document, ...]
    spec: CorpusSpec
    task: Task | None = None  # None when no row has a label
    classes: tuple[str, ...] = ()  # lowest first
    scales: Mapping[str, Scale] = field(default_factory=dict)  # by group, for a regression
    columns: Mapping[str, str | None] = field(default_factory=dict)  # role -> column read
    skipped: tuple[Skipped, ...] = ()
    known: str | None = None  # the name of a known corpus, such as "gcdc"
    ordered: bool = False  # whether the classes have an order, so that QWK applies
    traits: tuple["Corpus", ...] = ()  # the same rows under each of several label columns


def label_number(corpus: Corpus, document: Document) -> float:
    """A score as it is, a class as its index, and NaN for no label."""
    if document.label is None:
        return math.nan
    if corpus.task == "classification":
        return float(corpus.classes.index(str(document.label)))
    return float(document.label)
