"""Reasons to distrust a text's score."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from cohpipe.corpora.lexicon import english_words
from cohpipe.runs.norms import Norms
from cohpipe.runs.run import Run
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose

EMPTY = "empty text"
NO_PROSE = "no prose, only markup, code or tables"

# Stand-ins for names (@CAPS1, Generic_Name), handles and addresses belong to no language.
_NO_LANGUAGE = re.compile(r"[@#]\w+|\b[^\W_]++_\w+|\b(?:https?://|www\.)\S+")
_PLAINLY_ENGLISH = 0.8  # with this share of English words, a text spares us loading the model
_ODDS = 10  # of another language against English; terse English reaches 3 and more
_SAMPLE = 10_000  # characters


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
    if not prose.body_count:
        found.append("no prose, only headings")
    if prose.body_count == 1 and not (usual and usual.single_sentences):
        found.append("one sentence")
    if len(sentences) > 1 and 2 * len({each.casefold() for each in sentences}) <= len(sentences):
        found.append("mostly repeated sentences")
    if not is_english(prose.text):
        found.append("probably not English")
    return tuple(found)


def is_english(text: str) -> bool:
    named = _NO_LANGUAGE.sub(" ", text[:_SAMPLE])
    words = re.findall(r"[^\W\d_]+", named.casefold())
    known = english_words("lexicon", names=False)
    if sum(word in known for word in words) >= _PLAINLY_ENGLISH * len(words):
        return True
    chances = dict(_identifier().rank(named))
    return bool(max(chances.values()) <= _ODDS * chances["en"])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
