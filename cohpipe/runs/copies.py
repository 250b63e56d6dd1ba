"""Telling that two texts are copies of one another."""

import re
import unicodedata

from cohpipe.store.keys import document_key


def copy_key(text: str) -> str:
    """A hash that is equal for texts which differ only in spacing, case or punctuation.

    Runs store it, so it must never change.
    """
    folded = unicodedata.normalize("NFKC", text).casefold()
    return document_key(re.sub(r"\W+", "", folded) or "".join(folded.split()))
