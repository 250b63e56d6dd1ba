"""Passages and their evidence, made with no encoder."""

import re
import zlib
from functools import cache

import numpy as np

from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.passage import Line, Passage
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter

RUN_ON = "the sun came out; we walked to the mill; the miller gave us bread; it was still warm."
# Each has prose, and something that an ordinary text lacks.
ODD = {
    "one word": "Hello",
    "one sentence": "The mill stood still.",
    "headings only": "# The mill\n\n## Its wheel\n\n## Its stones",
    "a title over headings": "The mill\n\n# What the wheel does all day\n\n# What the stones do",
    "no words": "The mill stood still.\n\n?!\n\n🙂 🙂\n\n…\n\n(?)\n\n* * *",
    "no noun": "Go away. Run! Why not?",
    "a run of clauses": f"We woke early. {RUN_ON.capitalize()} Then we left.",
    "a giant word": f"The mill stood still. {'zq-x' * 300}. It fell.",
    "no stop": "and then we went on " * 40,
    "Turkish letters": "It rained all day. İnstead, we stayed at home, s\u0131nce it was cold.",
    "other scripts": "Zoë öffnete die Straße. 磨坊停了。 Он ушёл. הוא הלך. Cafe\u0301 𝒳 was shut.",
    "markup": "# Tea\n\nThe **old** kettle &amp; pot sang.\n\n```\nx = 1\n```\n\n- `It` fell\n- So",
    "tokenised": "She did n't  go ( yet ) . `` He 's  late , '' they said .",
}


@cache
def _splitter():
    return load_splitter("sentencex", "", 100, "cpu")


def prose_of(text):
    return Prose(text, _splitter()([text])[0])


def passage_of(text):
    return Passage.of(prose_of(text))


def plain(*sentences):
    lines = (Line(text, sentence=at, span=(0, len(text))) for at, text in enumerate(sentences))
    return Passage(tuple(lines))


def evidence_of(passage):
    """Each word is one subword, whose state is random and the same wherever it stands."""
    words = [list(re.finditer(r"\w+|\S", text)) for text in passage.texts]
    states = [_state(word[0].lower()) for own in words for word in own]
    offsets = [np.array([word.span() for word in own], np.int32) for own in words]
    return Evidence(passage, offsets, np.array(states, np.float16))


@cache
def _state(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=64)
