"""A text's characters and words. Words follow the Penn Treebank, as the tagger and Benepar do."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]

_INVISIBLE = frozenset({"Cc", "Cf", "Zs", "Zl", "Zp"})
_STRAIGHT = {
    **dict.fromkeys("‘’‚‛ʼ´`", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑", "-"),
}
_LINE_BREAK = r"(?>\r\n|[\n\r\x0b\x85\u2028])"
_BLANK = r"(?:[^\S\n\r\x0b\x85\u2028]|[\u200b-\u200f\u2060\ufeff])"
_PARAGRAPH_BREAK = re.compile(rf"{_LINE_BREAK}(?>{_BLANK}*){_LINE_BREAK}|[\x0c\u2029]")
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))(?!\w)"
_LETTERS = rf"(?>(?:(?!{_CLITIC})\w)+)"
_WORD = re.compile(
    rf"""
    (?:https?://|www\.)[^ <>"()\[\]]*[\w/]                 # an address
    | (?<=\w){_CLITIC}                                     # do|n't, it|'s
    | (?:[a-z]\.){{2,8}}(?!\w)                             # U.S., e.g.
    | (?:mrs?|ms|dr|prof|st|jr|sr|vs|etc|inc)\.(?!\w)
    | {_LETTERS}(?>(?:(?:[-&@]|(?!{_CLITIC})'|(?<=\d)[.,:/](?=\d)){_LETTERS})*)
    | \.{{2,}}+ | -{{2,}}+
    | [^ ]
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BETWEEN_SPACES = re.compile(rf"[^ ]+?(?={_CLITIC})|[^ ]+", re.IGNORECASE)
_JOINER = re.compile(r"(?<=\w)[\xad\u200c\u200d\u2060](?=\w)")


def code_points(text: str) -> NDArray[np.int32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def is_visible(character: str) -> bool:
    """False for white space and for control and format characters, such as U+200B."""
    return unicodedata.category(character) not in _INVISIBLE


def _plain(character: str) -> str:
    if not is_visible(character):
        return " "
    if unicodedata.category(character) == "Cs":  # a lone surrogate cannot be encoded
        return "\ufffd"
    return _STRAIGHT.get(character, character)


def plain_view(text: str) -> str:
    """The text with straight quotes, and with a space for each invisible character."""
    return text.translate({ord(character): _plain(character) for character in set(text)})


def trimmed(view: str, start: int, end: int) -> Span | None:
    """A span of a plain view without the spaces at its ends; None if that leaves nothing."""
    part = view[start:end]
    first = end - len(part.lstrip(" "))
    return (first, start + len(part.rstrip(" "))) if first < end else None


def paragraphs(text: str, view: str) -> Iterator[Span]:
    """The visible stretches between blank lines. One line break is a space, as texts are often
    hard-wrapped."""
    start = 0
    for end in [*(match.end() for match in _PARAGRAPH_BREAK.finditer(text)), len(text)]:
        if span := trimmed(view, start, end):
            yield span
        start = end


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


PERSONAL_PRONOUNS = listed(
    """i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves"""
)
# With a capital, these begin a sentence and are no name.
OPENERS = listed(
    """a after all also although an another as at because before but each every finally first for
    he her here his how however i if in it its later many meanwhile most my next no nobody now on
    once our second she since so some that the their then there therefore these they this those
    today we what when where while why yet you your"""
)
TITLE = r"(?:Mrs?|M[sx]|Messrs|Dr|Prof|St|Mt|Gen|Rev|Sen|Rep|Hon|vs|cf|e\.g|i\.e)"  # before a name
# Marks that follow a stop and belong to its sentence.
EMOJI = r"[\u2600-\u27bf\u2b50\u2b55\ufe0f\u200d\U0001f000-\U0001faff]"
_RAISED = "[⁰¹²³⁴-⁹†‡]"
AFTERMARK = rf"(?:[ ]?(?:{EMOJI}|(?:[:;]-?[()DP]|<3)(?!\w))|{_RAISED}(?:[,˒⁻–](?={_RAISED}))?)"
FOOTNOTE = r"\d{1,3}(?:[,–-]\d{1,3}){0,5}"
_AFTER_STOP = rf"""(?:[]"'”’)*]|{AFTERMARK}|\[{FOOTNOTE}\]|(?<=\D\.){FOOTNOTE})"""
ENDING = rf"(?:[.!?…。]|{EMOJI})(?>{_AFTER_STOP}*)"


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
