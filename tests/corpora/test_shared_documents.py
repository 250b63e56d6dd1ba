"""The files of ../shared/data/documents, each against the result that is recorded for it."""

import json
import logging
import re

import pytest

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import read_corpus
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter


def test_the_recorded_sentences_are_judged(shared_data, caplog):
    record = shared_data / "documents" / "expected.json"
    if not record.exists():
        pytest.skip(f"needs {record}")
    for name, expected in json.loads(record.read_text("utf-8")).items():
        check(record.with_name(name), expected, caplog)


def check(path, expected, caplog):
    caplog.clear()
    splitter = load_splitter("sentencex", "", 100, "cpu")
    with caplog.at_level(logging.INFO, "cohpipe"):
        texts = [x.text for x in read_corpus(CorpusSpec(str(path))).documents]
    judged = [
        sentence
        for prose in map(Prose, texts, splitter(texts))
        for sentence, kind in zip(prose.sentences, prose.kinds, strict=True)
        if kind != "heading"
    ]
    left = iter(judged)
    for wanted in expected["sentences"]:
        pieces = [wanted] if isinstance(wanted, str) else wanted
        pattern = r" \w+ ?".join(map(re.escape, pieces))
        assert any(re.fullmatch(pattern, sentence) for sentence in left), (path, wanted, judged)
    assert not [each for each in expected["absent"] if each in " ".join(judged)], path
    if expected.get("required"):
        assert any(re.search(expected["or_message"], each) for each in caplog.messages)
