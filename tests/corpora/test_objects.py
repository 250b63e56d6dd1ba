import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import corpus_from_memory
from cohpipe.errors import CohpipeError

TEXTS = ["One.", None, "Three."]
COLUMNS = {"text": TEXTS, "score": [1, 2, 3]}


@pytest.mark.parametrize(
    "data",
    [
        TEXTS,
        (text for text in TEXTS),
        np.array(["One.", np.nan, "Three."], object),
        pd.Series(TEXTS, index=[9, 0, 4], dtype="string"),
        pa.array(TEXTS),
        COLUMNS,
        [{"text": text} for text in TEXTS],
        pd.DataFrame(COLUMNS, index=[2, 1, 0]),
        pa.table(COLUMNS),
    ],
)
def test_texts_come_in_positional_order(data):
    corpus = corpus_from_memory(data, CorpusSpec(), np.array([5.0, 4.0, np.nan]))
    assert [(d.text, d.label) for d in corpus.documents] == [("One.", 5), ("", 4), ("Three.", None)]


def test_a_string_is_one_text():
    assert [d.text for d in corpus_from_memory("one text", CorpusSpec()).documents] == ["one text"]


@pytest.mark.parametrize(
    ("data", "labels", "cause"),
    [(["a", 3], None, "row 2 is of type int"), (["a"], [1, 2], "2 labels"), (7, None, "list")],
)
def test_other_things_are_refused(data, labels, cause):
    with pytest.raises(CohpipeError, match=cause):
        corpus_from_memory(data, CorpusSpec(), labels)
