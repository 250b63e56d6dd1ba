"""Words in the manner of the Penn Treebank, which the tagger and Benepar were trained on."""

import re
import unicodedata

from cohpipe.preprocessing.language.characters import Span

_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))(?!\w)"
_LETTERS = rf"(?:(?!{_CLITIC})\w)++"
_WORD = re.compile(
    rf"""
    (?:https?://|www\.)[^ <>"()\[\]]*[\w/]                 # an address
    | (?<=\w){_CLITIC}                                     # do|n't, it|'s
    | (?:[a-z]\.){{2,8}}(?!\w)                             # U.S., e.g.
    | (?:mrs?|ms|dr|prof|st|jr|sr|vs|etc|inc)\.(?!\w)
    | {_LETTERS}(?:(?:[-&@]|(?!{_CLITIC})'|(?<=\d)[.,:/](?=\d)){_LETTERS})*+
    | \.{{2,}}+ | -{{2,}}+
    | [^ ]
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BETWEEN_SPACES = re.compile(rf"[^ ]+?(?={_CLITIC})|[^ ]+", re.IGNORECASE)
_JOINER = re.compile(r"(?<=\w)[\xad\u200c\u200d\u2060](?=\w)")


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# With a capital, these begin a sentence and are no name.
OPENERS = listed(
    """a after all also although an another as at because before but each every finally first for
    he her here his how however i if in it its later many meanwhile most my next no nobody now on
    once our second she since so some that the their then there therefore these they this those
    today we what when where while why yet you your"""
)
TITLE = r"(?:Mrs?|Ms|Messrs|Dr|Prof|St|Mt|Gen|Rev|Sen|Rep|Hon|vs|cf|e\.g|i\.e)"  # before a name
# Marks that follow a stop and belong to its sentence.
EMOJI = r"[\u2600-\u27bf\u2b50\u2b55\ufe0f\u200d\U0001f000-\U0001faff]"
_RAISED = "[⁰¹²³⁴-⁹†‡]"
AFTERMARK = rf"(?:[ ]?(?:{EMOJI}|(?:[:;]-?[()DP]|<3)(?!\w))|{_RAISED}(?:[,˒⁻–](?={_RAISED}))?)"
FOOTNOTE = r"\d{1,3}(?:[,–-]\d{1,3}){0,5}"
ENDING = rf"""(?:[.!?…。]|{EMOJI})(?:[]"'”’)*]|{AFTERMARK}|\[{FOOTNOTE}\]|(?<=\D\.){FOOTNOTE})*+"""


def word_view(text: str, view: str) -> str:
    """The plain view with a letter for each combining mark and each soft hyphen inside a word."""
    marks = {ord(mark): "x" for mark in set(view) if unicodedata.category(mark).startswith("M")}
    letters = list(view.translate(marks))
    for joiner in _JOINER.finditer(text):
        if view[joiner.end() : joiner.end() + 2].lower() != "n'":  # n't is a word of its own
            letters[joiner.start()] = "x"
    return "".join(letters)


def find_words(view: str, start: int, end: int) -> list[Span]:
    """Words and punctuation marks that together cover every visible character of the span."""
    found = (match.span() for match in _WORD.finditer(view[start:end]))
    return [(start + first, start + last) for first, last in found]


def token_words(view: str, start: int, end: int) -> list[Span]:
    """Another tokenizer's token, cut at its spaces and before its clitics."""
    found = (match.span() for match in _BETWEEN_SPACES.finditer(view[start:end]))
    return [(start + first, start + last) for first, last in found]
