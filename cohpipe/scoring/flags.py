"""Reasons to distrust a text's score."""

import re
from dataclasses import dataclass

import numpy as np

from cohpipe.preprocessing.language.prose import Prose
from cohpipe.runs.norms import Norms
from cohpipe.runs.run import Run
from cohpipe.store.formats import Record

EMPTY = "empty text"
NO_PROSE = "no prose, only markup, code or tables"

# Running English text is about two fifths such words. Few are common in any other language.
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and of to that it is are be been were for with you your they their them this these
        not but have has had can could would should will if or from by at my we our he she his her
        what when which who there because about more than some into out up just like how then its
        all very one said""",
    )
)
# Stand-ins for names (@CAPS1, Generic_Name), handles and addresses belong to no language.
_NO_LANGUAGE = re.compile(r"[@#]\w+|\b[^\W_]++_\w+|\b(?:https?://|www\.)\S+")
_ENGLISH_SHARE = 0.1
_FEWEST_WORDS = 12  # fewer say too little about their language


@dataclass(frozen=True)
class Usual:
    """What the training texts were like."""

    shortest: float  # the 1st percentile, in words
    longest: float  # the 99th
    single_sentences: bool  # whether a tenth or more had one sentence
    norms: Norms | None

    @classmethod
    def of(cls, run: Run, group: str) -> "Usual":
        texts = run.training_texts(group)
        low, high = np.percentile(texts["words"], [1, 99])
        single = bool(np.mean(texts["sentences"] == 1) >= 0.1)
        return cls(float(low), float(high), single, run.norms(group))


def flags(prose: Prose, usual: Usual | None, pooled: Record | None = None) -> tuple[str, ...]:
    found, words, sentences = [], prose.word_count, prose.sentences
    if usual and not usual.shortest / 2 <= words <= usual.longest * 2:
        found.append(
            f"far {'shorter' if words < usual.shortest else 'longer'} than the training texts "
            f"({words} words, against {usual.shortest:.0f} to {usual.longest:.0f})"
        )
    if usual and usual.norms and pooled:
        if usual.norms.other_subject(pooled["document"], pooled["length"][:, 0]).item():
            found.append("unlike the training texts in subject")
        if usual.norms.disjointed(pooled["sentences"]):
            found.append("far less coherent than the training texts")
    if len(sentences) == 1 and not (usual and usual.single_sentences):
        found.append("one sentence")
    if len(sentences) > 1 and 2 * len({each.casefold() for each in sentences}) <= len(sentences):
        found.append("mostly repeated sentences")
    if not _is_english(prose.text):
        found.append("probably not English")
    return tuple(found)


def _is_english(text: str) -> bool:
    named = _NO_LANGUAGE.sub(" ", text)
    words = re.findall(r"[^\W\d_]+", named.casefold())
    letters = "".join(words)
    if 2 * sum(map(str.isascii, letters)) <= len(letters) and (letters or named == text):
        return False
    common = sum(word in _FUNCTION_WORDS for word in words)
    return len(words) < _FEWEST_WORDS or common >= _ENGLISH_SHARE * len(words)
