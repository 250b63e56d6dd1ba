"""F1 of the `lite` splitter and parser on GUM, over exact spans: python benchmarks/gum.py PATH

PATH is JSON Lines with `text`, `sentences` and `noun_phrases` (`start`, `end`, `base`).
"""

import argparse
import json
import re
from pathlib import Path

from cohpipe.settings.loading import load_recipe
from cohpipe.text.tools import load_parser, load_splitter

Located = set[tuple[int, int, int]]  # document, start, end
LAST_CITATION = re.compile(r"(?: ?\[\d+\])+$")  # which cohpipe leaves out of a sentence


def f1(found: Located, gold: Located) -> float:
    return 200 * len(found & gold) / max(1, len(found) + len(gold))


def measure(path: Path) -> tuple[float, float]:
    """Sentence F1 and base-NP F1, in percent. Every phrase that the parser gives is counted."""
    with path.open(encoding="utf-8") as lines:
        documents = [json.loads(line) for line in lines if line.strip()]
    texts = [document["text"] for document in documents]
    lite = load_recipe("lite", None, {})
    splitter = load_splitter(lite.splitter, lite.splitter_model, lite.max_sentence_words, "cpu")
    splits = splitter(texts)
    parses = load_parser(lite.parser, lite.parser_model, "cpu")(texts, splits)
    sentences = {(n, *span) for n, split in enumerate(splits) for span in split.sentences.tolist()}
    phrases = {(n, *span) for n, parse in enumerate(parses) for span in parse.phrases.tolist()}
    gold_sentences = {
        (n, start, start + len(LAST_CITATION.sub("", gold["text"][start:end])))
        for n, gold in enumerate(documents)
        for start, end in gold["sentences"]
    }
    gold_phrases = {
        (n, phrase["start"], phrase["end"])
        for n, gold in enumerate(documents)
        for phrase in gold["noun_phrases"]
        if phrase["base"]
    }
    return f1(sentences, gold_sentences), f1(phrases, gold_phrases)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("path", type=Path)
    sentence_f1, phrase_f1 = measure(arguments.parse_args().path)
    print(f"sentence F1 {sentence_f1:.1f}\nbase-NP F1  {phrase_f1:.1f}")
