"""Content words, cut so that a word's forms meet."""

import re

from cohpipe.text.words import listed

STEM_LETTERS = 5
# Scorer files were fitted with these words and this cut, so neither may change.
FUNCTION_WORDS = listed(
    """the and that are was were been being for with you your they their them this these those
    not but have has had can could would should will may might must from our she his her him its
    what when which who whom where why how there here because about more most than some any into
    out just like then all very one said also such other only over after before while does did
    both each many much now too own same nor yet upon get got don"""
)
WORD = re.compile(r"[^\W_]+")


def stem(word: str) -> str:
    return word.casefold().removesuffix("s")[:STEM_LETTERS]


def is_content(word: str) -> bool:
    return len(word) > 2 and word.casefold() not in FUNCTION_WORDS


def stems(sentence: str) -> set[str]:
    return {stem(word) for word in WORD.findall(sentence.casefold()) if is_content(word)}
