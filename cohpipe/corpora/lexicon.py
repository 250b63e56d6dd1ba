"""TextBlob's word lists, read from their files, as importing TextBlob takes a second."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal


@cache
def english_words(kind: Literal["spelling", "lexicon"], *, names: bool = True) -> frozenset[str]:
    """In lower case. The lexicon is the longer list, and the only one that tells names apart."""
    package = find_spec("textblob")
    assert package is not None
    path = Path(package.origin or "").parent / "en" / f"en-{kind}.txt"
    words = (line.partition(" ")[0] for line in path.read_text("utf-8").splitlines())
    return frozenset(word.lower() for word in words if names or word.islower())
