import numpy as np
import pytest
from nltk import Tree

from cohpipe.text.annotations import OBJECT, OTHER, SUBJECT, Split
from cohpipe.text.phrases import ParsedSentence, make_parse
from cohpipe.text.prose import Prose
from cohpipe.text.trees import read_tree, tree_phrases

NESTED = """(TOP (S (NP (NN Today))
    (NP (NP (DT the) (NN mayor)) (PP (IN of) (NP (NNP New) (NNP York))))
    (VP (VBD gave) (NP (PRP it)) (PP (TO to) (NP (DT the) (NNP Navy) (NN band))))))"""
QUESTION = """(TOP (SQ (VBD Did) (NP (DT the) (NNP Navy))
    (VP (VB buy) (NP (NP (NNS ships)) (CC and) (NP (NNS boats))))))"""


@pytest.mark.parametrize(
    ("bracketed", "expected"),
    [
        (
            NESTED,
            [
                ("Today", "today", OTHER),
                ("the mayor", "mayor", SUBJECT),
                ("the mayor of New York", "mayor", SUBJECT),
                ("New York", "york", OTHER),
                ("it", "", OBJECT),
                ("the Navy band", "band", OTHER),
                ("Navy", "navy", OTHER),
            ],
        ),
        (
            QUESTION,
            [
                ("the Navy", "navy", SUBJECT),
                ("Navy", "navy", SUBJECT),
                ("ships", "ships", OBJECT),
                ("ships and boats", "ships", OBJECT),
                ("boats", "boats", OBJECT),
            ],
        ),
    ],
)
def test_nested_phrases_and_names_come_once_with_heads_and_roles(bracketed, expected):
    tree = Tree.fromstring(bracketed)
    words = tree.leaves()
    phrases = tree_phrases(read_tree(tree), words, [(at, at + 1) for at in range(len(words))])
    no_edits = Split(*[np.zeros((0, 2), np.int32)] * 3)
    parse = make_parse(Prose("x" * len(words), no_edits), [ParsedSentence(phrases)])
    texts = [" ".join(words[start:end]) for start, end in parse.phrases]
    assert list(zip(texts, parse.entities, parse.roles, strict=True)) == expected
    assert parse.lengths.tolist() == [len(text.split()) for text in texts]
