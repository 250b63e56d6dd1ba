"""Following entities through a whole text: each mention, and what the text has said of it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from cohpipe.ready.passage import Line
from cohpipe.text.grammar import noun_phrases
from cohpipe.text.stems import WORD, is_content, stem
from cohpipe.text.tagging import Tagged, tagged
from cohpipe.text.words import Span, listed

# "pointing" is "this plan", "owned" is "her plan", and "bare" has no determiner or a vague one.
Form = Literal["name", "definite", "pointing", "owned", "indefinite", "bare", "pronoun"]
FORMS: tuple[Form, ...] = get_args(Form)
PRONOUNS = {
    word: person
    for person, words in {
        "he": "he him his",
        "she": "she her",
        "it": "it its",
        "they": "they them their",
        "this": "this that",
        "these": "these those",
    }.items()
    for word in words.split()
}
SIGNS = len(FORMS) + 22
FAR = 20  # lines; no distance or place counts as more

_BY_OPENING: dict[str, Form] = {
    "the": "definite",
    **dict.fromkeys(("this", "these", "that", "those"), "pointing"),
    **dict.fromkeys(("a", "an", "another", "some"), "indefinite"),
}
_SPECIFYING = listed("of that who which whose where ( to for in on at from by between")
_APPOSITION = re.compile(r",[DSW]|,[JN]{1,3}[IO,]|,C|W|A[DS]")  # over word classes


@dataclass(frozen=True, slots=True)
class Mention:
    line: int
    span: Span
    form: Form
    head: str  # its last noun's stem or, for a pronoun, its value in PRONOUNS
    stems: frozenset[str]  # of its content words
    words: int
    plural: bool
    described: bool  # by a noun before a name, or by an apposition
    specified: bool  # by "of", "that" or the like after it


@dataclass(frozen=True)
class Entities:
    mentions: list[Mention]  # in the order of the text
    earlier: NDArray[np.int64]  # [mentions]: the last mention with the same head, or -1
    known: NDArray[np.bool_]  # [mentions]: whether its head, or any part of a name, stood before
    novel: NDArray[np.bool_]  # [mentions]: whether one of its words is new
    signs: NDArray[np.float32]  # [mentions, SIGNS]


def follow_entities(lines: Sequence[Line]) -> Entities:
    """The words of headings and of code count as said."""
    mentions, earlier, known, novel, signs = list[Mention](), [], [], [], []
    said, last_said, last_mention = Counter[str](), dict[str, int](), dict[str, int]()
    for at, line in enumerate(lines):
        found = tagged(line.text)
        for word in WORD.findall(line.aside):
            said[stem(word)] += 1
            last_said[stem(word)] = at
        words = [(match.start(), stem(match[0])) for match in WORD.finditer(line.text)][::-1]
        for mention in (*_mentions(at, found), None):
            while words and (mention is None or words[-1][0] < mention.span[0]):
                said[words[-1][1]] += 1
                last_said[words.pop()[1]] = at
            if mention is None:
                break
            before = last_mention.get(mention.head, -1)
            heard = [word for word in mention.stems if word in said]
            near = [each for each in mentions[-24:] if each.line >= at - 2]
            earlier.append(before)
            known.append(mention.head in said or (mention.form == "name" and bool(heard)))
            novel.append(len(heard) < len(mention.stems))
            signs.append(
                [
                    *(mention.form == form for form in FORMS),
                    *(mention.plural, mention.described, mention.specified, mention.span[0] == 0),
                    *(mention.words == 1, _scaled(mention.words), known[-1], novel[-1]),
                    len(heard) / max(len(mention.stems), 1),
                    _scaled(said[mention.head]),
                    _scaled(at - last_said.get(mention.head, -FAR)),
                    before >= 0,
                    _scaled(at - mentions[before].line if before >= 0 else FAR),
                    *(at == 0, at == 1, _scaled(at), line.starts_paragraph, line.text.islower()),
                    _scaled(len({each.head for each in near if each.form == "name"})),
                    _scaled(sum(each.plural for each in near)),
                    _scaled(sum(not each.plural for each in near)),
                    _scaled(sum(each.line == at for each in near)),
                ]
            )
            last_mention[mention.head] = len(mentions)
            mentions.append(mention)
    return Entities(
        mentions,
        np.array(earlier, np.int64),
        np.array(known, bool),
        np.array(novel, bool),
        np.array(signs, np.float32).reshape(-1, SIGNS),
    )


def _scaled(count: int) -> float:
    return math.log1p(min(count, FAR)) / 2


def _mentions(line: int, found: Tagged) -> list[Mention]:
    return sorted([*_pronouns(line, found), *_phrases(line, found)], key=lambda each: each.span)


def _pronouns(line: int, found: Tagged) -> Iterator[Mention]:
    for at, (word, letter) in enumerate(zip(found.words, found.classes, strict=True)):
        person = PRONOUNS.get(word.lower())
        alone = letter in "PpS" or (letter == "d" and found.classes[at + 1 : at + 2] in "AMVER,.")
        if person and alone and not word.isupper() and (at == 0 or word != "that"):
            plural = person in ("they", "these")
            yield Mention(
                line, found.spans[at], "pronoun", person, frozenset(), 1, plural, False, False
            )


def _phrases(line: int, found: Tagged) -> Iterator[Mention]:
    words, classes = found.words, found.classes
    for start, end in noun_phrases(classes):
        end -= classes[end - 1] == "O"
        if (noun := classes.rfind("N", start, end)) < 0:
            continue
        named = words[noun][0].isupper() and (noun > 0 or found.tags[noun] == "NNP")
        owned = classes[start] == "S" or "O" in classes[start:end]
        form = "owned" if owned else _BY_OPENING.get(words[start].lower(), "bare")
        parts = [part for word in words[start:end] for part in WORD.findall(word)]
        titled = any(
            c == "N" and w.islower()
            for c, w in zip(classes[start:], words[start:noun], strict=False)
        )
        yield Mention(
            line,
            (found.spans[start][0], found.spans[end - 1][1]),
            "name" if named and form != "indefinite" else form,
            stem((WORD.findall(words[noun]) or [words[noun]])[-1]),
            frozenset(stem(part) for part in parts if is_content(part)),
            end - start,
            found.tags[noun] in ("NNS", "NNPS"),
            named
            and (
                titled
                or owned
                or bool(_APPOSITION.match(classes, end))
                or classes[:start].endswith("N,")
            ),
            end < len(words) and words[end].lower() in _SPECIFYING,
        )
