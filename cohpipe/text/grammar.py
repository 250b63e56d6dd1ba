"""Base noun phrases by a regular grammar. A sentence is a string of one letter for each word:

N noun          J adjective      C number       D determiner    S possessive pronoun
P subject pronoun (I, they)      p other pronoun                W relative pronoun
V verb          G -ing form      E past form    A be, have, do  M modal
T to            I preposition    R adverb       & conjunction   O possessive 's
d this, some: a determiner that can stand alone                 t that
q more, many: an adjective that can stand alone                 . anything else
"""

import re
from collections.abc import Sequence

from cohpipe.text.annotations import OBJECT, OTHER, SUBJECT
from cohpipe.text.words import Span


def _table(members: dict[str, str]) -> dict[str, str]:
    return {member: letter for letter, listed in members.items() for member in listed.split()}


_BY_TAG = _table(
    {
        "N": "NN NNS NNP NNPS FW",
        "J": "JJ JJR JJS",
        "C": "CD $",
        "D": "DT PDT",
        "S": "PRP$ WP$",
        "p": "PRP EX",
        "W": "WP WDT",
        "V": "VB VBP VBZ",
        "G": "VBG",
        "E": "VBD VBN",
        "M": "MD",
        "T": "TO",
        "I": "IN RP",
        "R": "RB RBR RBS",
        "&": "CC",
        "O": "POS",
    }
)
_BY_WORD = _table(
    {
        "P": "i we you he she they",
        "p": "it me him us them mine yours hers ours theirs",
        "A": "am is are was were be been has have had do does did 'm 're 've",
        "M": "'ll 'd ca wo cannot dont cant wont doesnt didnt",
        "d": "this these those some all any both each another either neither",
        "q": "more most many much few several less",
        "t": "that",
        "R": "n't not",
        ".": "although because if unless whereas whether while",
        "O": "'s",
        ",": ",",
    }
)

# The tagger gives each word its commonest tag. A rule corrects its group's word from the context.
_CORRECTIONS = [
    (re.compile(pattern), letter)
    for pattern, letter in [
        (r"[PpWtd](O)", "A"),  # it's
        (r"N(O)(?=[DSRGTIPp])", "A"),  # the door's not open
        (r"(?:M|MP)R{0,2}([NJ])", "V"),  # can help
        (r"(?<![IVTEG])PR{0,2}(N)", "V"),  # they work
        (r"(?:^|[,&It])pR?(N)", "V"),  # it works
        (r"NW(N)(?=[DSITRp])", "V"),  # people who work in
        (r"T(N)(?=[DSdpPqt])", "V"),  # to help them
        (r"[DSO]J{0,3}(V)", "N"),  # a good start
        (r"[DS]J{0,3}([GEM])(?![NJGC])", "N"),  # the meeting
        (r"IJ{0,3}(V)", "N"),  # for help
        (r"[DSOJ]([GE])(?=[JN])", "J"),  # a broken window
        (r"I(E)(?=[JN])", "J"),  # of salted water
        (r"[DS]R?J{0,3}(J)(?=[IAMTV.]|$)", "N"),  # the first of
        (r"[IT](t)(?=N)", "D"),  # in that case
        (r"(?:^|[,.&I])(t)(?=[AMV,.])", "p"),  # that is why
        (r"[VEGAIT](t)(?=[,.]|$)", "p"),  # I like that
        (r"[Nd],?(t)(?=R?[AMVEP])", "W"),  # a door that opens
    ]
]

_MODIFIERS = r"(?:R?[JqC](?:[,&](?=R?J))?){0,8}"
_NOUNS = r"N(?>(?:[NC]|J(?=N)){0,12})"
_PHRASE = re.compile(
    rf"""
    (?:(?:d?[DS]|d){_MODIFIERS}|(?!R){_MODIFIERS}){_NOUNS}O?
    | [DSd]?J?C{{1,4}}
    | [Dd]?q(?![JRE])
    | [PpWd]
    """,
    re.VERBOSE,
)
_VERB_FOLLOWS = re.compile(r"R{0,3}[AMVE]")
_PREDICATE = re.compile(r"(?:[I&][DSdJqCNOp]{1,8}+){0,3}R{0,3}[AMVE]")
_VERB_PRECEDES = re.compile(r"[AVEG]R{0,3}$")


def word_classes(words: Sequence[str], tags: Sequence[str]) -> str:
    letters = [
        (tag != "NNP" and _BY_WORD.get(word.lower())) or _BY_TAG.get(tag, ".")
        for word, tag in zip(words, tags, strict=True)
    ]
    opened = False
    for at, word in enumerate(words):
        if word == "'":  # the boys' toys, unless it closes a quotation
            plural = at > 0 and letters[at - 1] == "N" and words[at - 1][-1] in "sS"
            letters[at] = "O" if plural and not opened else "."
            opened = not opened and not plural
        elif word.lower() == "her":
            owns = at + 1 < len(words) and letters[at + 1] in "NJCq"
            letters[at] = letters[at] if owns else "p"
        elif word.lower() == "'s" and at and words[at - 1].lower() == "let":
            letters[at] = "p"
    classes = "".join(letters)
    for pattern, letter in _CORRECTIONS:
        for match in pattern.finditer(classes):
            if not tags[match.start(1)].startswith("NNP"):
                letters[match.start(1)] = letter
        classes = "".join(letters)
    return classes


def noun_phrases(classes: str) -> list[Span]:
    """Spans of words. A possessor is a phrase inside the phrase that it opens."""
    spans: list[Span] = []
    for match in _PHRASE.finditer(classes):
        start, end = match.span()
        if spans and spans[-1][1] == start and classes[start - 1] == "O":
            start = spans[-1][0]
        spans.append((start, end))
    return spans


def role(classes: str, start: int, end: int) -> int:
    """Object directly after a verb, other after a preposition, else subject if a verb follows,
    directly or past the phrase's prepositional phrases. A personal pronoun before a verb is
    always a subject, and a possessor never has a role."""
    if classes[end - 1] == "O":
        return OTHER
    before = classes[max(0, start - 4) : start]
    if classes[start] in "PW" and _VERB_FOLLOWS.match(classes, end):
        return SUBJECT
    if before.endswith(("I", "T")):
        return OTHER
    if _VERB_PRECEDES.search(before):
        return OBJECT
    return SUBJECT if _PREDICATE.match(classes, end) else OTHER
