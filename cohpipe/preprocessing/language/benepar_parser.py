"""The papers' parser: Benepar (Kitaev and Klein 2018), on each sentence by itself."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from cohpipe.errors import CohpipeError
from cohpipe.preprocessing.annotations import Parse, Split
from cohpipe.preprocessing.language.benepar_model import BeneparModel
from cohpipe.preprocessing.language.characters import Span, plain_view
from cohpipe.preprocessing.language.phrases import (
    ParsedSentence,
    make_parse,
    spellings,
)
from cohpipe.preprocessing.language.prose import Prose
from cohpipe.preprocessing.language.splitting import cut_sentence
from cohpipe.preprocessing.language.trees import read_tree, tree_phrases

MAX_WORDS = 250
BATCH_SENTENCES = 64
BATCH_CELLS = 100_000  # the chart holds a vector for each of batch * words * words spans


@dataclass(frozen=True)
class _Piece:
    words: list[str]
    spans: Sequence[Span]
    sentence: Any  # Benepar's input


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices in order of length, in groups that keep to the budget."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        size = len(batch) + 1
        if batch and (size > BATCH_SENTENCES or size * lengths[at] ** 2 > BATCH_CELLS):
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


class BeneparParser:
    def __init__(self, folder: Path, device: str) -> None:
        self._model = BeneparModel(folder, device)

    def __call__(self, texts: Sequence[str], splits: Sequence[Split]) -> list[Parse]:
        proses = [Prose(*pair) for pair in zip(texts, splits, strict=True)]
        documents = [
            [list(self._pieces(view, spans, MAX_WORDS)) for spans in prose.sentence_words()]
            for prose in proses
            for view in [plain_view(prose.text)]
        ]
        pieces = [piece for document in documents for sentence in document for piece in sentence]
        parsed: dict[int, ParsedSentence] = {}
        for batch in batches([len(piece.words) for piece in pieces]):
            parsed.update(zip(batch, self._parse([pieces[at] for at in batch]), strict=True))
        in_order = (parsed[at] for at in range(len(pieces)))
        return [
            make_parse(prose, [_joined(list(islice(in_order, len(each)))) for each in document])
            for prose, document in zip(proses, documents, strict=True)
        ]

    def _pieces(self, view: str, spans: Sequence[Span], max_words: int) -> Iterator[_Piece]:
        for part in filter(None, cut_sentence(view, spans, max_words)):
            words = spellings(view, part)
            sentence = self._model.sentence(words, part)
            if len(part) > 1 and self._model.subwords(sentence) > self._model.max_subwords:
                yield from self._pieces(view, part, len(part) * 2 // 3)
            else:
                yield _Piece(words, part, sentence)

    def _parse(self, pieces: Sequence[_Piece]) -> list[ParsedSentence]:
        """A batch that fails is halved until the sentence at fault stands alone."""
        try:
            trees = self._model.parse([piece.sentence for piece in pieces])
            return [_read(tree, piece) for tree, piece in zip(trees, pieces, strict=True)]
        except (AssertionError, IndexError, RuntimeError, StopIteration, ValueError) as error:
            if len(pieces) == 1:
                _raise_if_machine_fault(error)
                logging.getLogger("cohpipe").debug("Benepar failed on a sentence: %r", error)
                return [ParsedSentence([], failed=True)]
        half = len(pieces) // 2
        return self._parse(pieces[:half]) + self._parse(pieces[half:])


def _raise_if_machine_fault(error: Exception) -> None:
    """Such a failure says nothing about the sentence, so it must not reach the cache."""
    on_device = isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError)
    if on_device or "can't allocate memory" in str(error):
        raise CohpipeError(
            f"Benepar could not parse even one sentence on its device: {error}. "
            "Free some memory or choose another --device, and run the same command again."
        ) from error


def _read(tree: Any, piece: _Piece) -> ParsedSentence:
    phrases = tree_phrases(read_tree(tree), piece.words, piece.spans)
    return ParsedSentence(phrases, tree.pformat(margin=sys.maxsize))


def _joined(pieces: Sequence[ParsedSentence]) -> ParsedSentence:
    """The pieces' trees go under one root. A sentence with a failed piece has no tree."""
    failed = not pieces or any(piece.failed for piece in pieces)
    tops = " ".join(piece.tree.removeprefix("(TOP ")[:-1] for piece in pieces)
    return ParsedSentence(
        phrases=[phrase for piece in pieces for phrase in piece.phrases],
        tree="" if failed else f"(TOP {tops})",
        cut=len(pieces) > 1,
        failed=failed,
    )
