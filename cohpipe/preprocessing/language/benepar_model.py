"""Loading Benepar and running it on a batch, around the faults of its release."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from benepar import InputSentence
from benepar.parse_chart import ChartParser
from transformers import T5Tokenizer

from cohpipe.errors import CohpipeError
from cohpipe.preprocessing.language.characters import Span

_WORD_CHARACTERS = 40  # a longer word is shown by its start, so that one word always fits
_BRACKETS = str.maketrans(
    {"(": "-LRB-", ")": "-RRB-", "{": "-LCB-", "}": "-RCB-", "[": "-LSB-", "]": "-RSB-"}
)


@contextmanager
def special_tokens_method() -> Iterator[None]:
    """Lend T5's tokenizer a method that transformers 5 lacks and Benepar's constructor calls."""
    name = "build_inputs_with_special_tokens"
    if hasattr(T5Tokenizer, name):
        yield
        return
    setattr(T5Tokenizer, name, lambda self, ids: [*ids, self.eos_token_id])
    try:
        yield
    finally:
        delattr(T5Tokenizer, name)


class BeneparModel:
    """Holds the chart parser itself, since `benepar.Parser` moves to any GPU that it sees.

    Its decoder takes gradients, so it must be made and run outside inference mode.
    """

    def __init__(self, folder: Path, device: str) -> None:
        try:
            with special_tokens_method(), torch.inference_mode(False):
                self._chart = ChartParser.from_trained(str(folder)).to(device).eval()
            self._tokenizer = self._chart.retokenizer.tokenizer
        except Exception as error:  # a damaged checkpoint can raise nearly anything
            raise CohpipeError(
                f"Cannot load {folder} as a Benepar model on {device} ({type(error).__name__}). "
                "It must hold config.json, benepar_model.bin and the tokenizer's files. If they "
                "are damaged, delete the folder and download it again."
            ) from error
        positions = self._chart.config["hparams"].get("encoder_max_len", 512)
        self.max_subwords: int = min(self._tokenizer.model_max_length, positions) - 2

    def sentence(self, words: Sequence[str], spans: Sequence[Span]) -> Any:
        """Benepar's input. Every word gets a subword, and none spells a special token."""
        shown = [word[:_WORD_CHARACTERS].replace("<", "") or "<" for word in words]
        pieces = self._tokenizer(shown, add_special_tokens=False, verbose=False)["input_ids"]
        shown = [word if ids else "*" for word, ids in zip(shown, pieces, strict=True)]
        gaps = [before[1] < after[0] for before, after in pairwise(spans)]
        return InputSentence(
            words=shown,
            space_after=[gap or w == "<" for gap, w in zip(gaps, shown, strict=False)] + [False],
            escaped_words=[word.translate(_BRACKETS) for word in words],
        )

    def subwords(self, sentence: Any) -> int:
        spaced = zip(sentence.words, sentence.space_after, strict=True)
        text = "".join(word + " " * space for word, space in spaced)
        return len(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def parse(self, sentences: Sequence[Any]) -> list[Any]:
        """An NLTK tree for each sentence. One bad sentence makes it raise."""
        with torch.inference_mode(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*arg_constraints")
            outputs = self._chart.parse(sentences, return_compressed=True)
        labels, tags = self._chart.decoder.label_from_index, self._chart.tag_from_index
        return [
            output.to_tree(sentence.pos(), labels, tags)
            for sentence, output in zip(sentences, outputs, strict=True)
        ]
