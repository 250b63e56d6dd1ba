"""A text's prose, block by block: markup first, then the shape of the lines, then small repairs."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohpipe.settings.recipe import NEWEST_RULES, Markup
from cohpipe.text.annotations import NonProse
from cohpipe.text.blocks import apparatus, html, markdown, raw_output
from cohpipe.text.blocks.draft import RESTORE, Draft
from cohpipe.text.blocks.lines import Stretch, find_stretches

_BREAKS = {**dict.fromkeys("\n\r\x0b\x85\u2028", "\n"), **dict.fromkeys("\f\u2029", "\f")}
_UNUSUAL = re.compile(r"\r\n|[^\n\t -~]")
_DECOMPOSED = re.compile(r"\w[\u0300-\u036f\u1161-\u11c2\u3099\u309a]{1,3}")  # as macOS may save é
_PAGE_NUMBER = re.compile(  # as a PDF's text has it, on a line of its own
    r"(?<=[\n\f]) *+(?:(?:Page \d{1,3}(?: of \d{1,3})?|- \d{1,3} -) *+(?=[\n\f]|\Z)"
    r"|\d{1,3}(?=\s*\f))"
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}[mK]")  # a terminal's code
_SPACES = re.compile(r"[ \t]{2,}|\t")

_BRACKETS = {"lrb": "(", "rrb": ")", "lsb": "[", "rsb": "]", "lcb": "{", "rcb": "}"}
_BRACKET = re.compile(r"-[lr][rsc]b-", re.IGNORECASE)
_JOINER = re.compile(r" @[-,.]@ ")  # WikiText's, as in "well @-@ known"
_BEFORE_CLITIC = re.compile(
    r"(?<=[\w.]) (?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))(?![\w'’-]))"
    r"|(?<=\b(?:gon|wan)) (?=na\b)|(?<=\bgot) (?=ta\b)",
    re.IGNORECASE,
)
_SPACED_MARK, _TIGHT_MARK = re.compile(r"\S [.,!?](?!\S)"), re.compile(r"\w\w[.,!?](?!\S)")
_TOKEN_GAP = re.compile(
    r"""(?<=\S) (?=(?:[]),;:%}]|[.!?]++)['"`]*+(?!\S))|(?<=[(\[{$]) (?=\S)|(?<=s) (?=' \w)"""
)
_QUOTED = re.compile(r"""(?<!\S)(?:``?|")( )[^`"\n]{1,600}?( )(?:``|''?|")(?!\S)""")
_TOKEN_QUOTE = re.compile("``|''|`")


@dataclass(frozen=True)
class Found:
    text: str  # the prose, with a line for each stretch
    stretches: list[Stretch]
    edits: NDArray[np.int32]
    non_prose: list[NonProse]
    whole: NDArray[np.bool_]  # for each character, whether it is code or the like in a sentence


def has_markup(text: str, markup: Markup, rules: int = NEWEST_RULES) -> bool:
    if markup != "auto":
        return markup != "none"
    entities = (html.entity_character(match[0]) for match in html.ENTITY.finditer(text))
    marked = markdown.has_markdown(text, rules) or html.has_html(text) or any(entities)
    return marked or (rules > 2 and raw_output.has_reasoning(text))


def count_words(text: str) -> int:
    """Without markup. Plain text is counted as it stands, which is much quicker."""
    return len((find_blocks(text, "auto").text if has_markup(text, "auto") else text).split())


def find_blocks(text: str, markup: Markup, rules: int = NEWEST_RULES) -> Found:
    draft = Draft(text, rules)
    draft.replace(_COLOUR, "")
    draft.replace(_UNUSUAL, _usual)
    if rules > 2:
        draft.replace(_DECOMPOSED, _composed)
    if markup != "none":
        _strip_markup(draft, markup)
    draft.replace(_PAGE_NUMBER, "\f")
    stretches = find_stretches(draft)
    draft.text = draft.text.translate(RESTORE)
    draft.replace(_SPACES, " ")
    _rejoin_tokens(draft)
    if rules > 2 and markup != "none":
        apparatus.strip_citations(draft)
    non_prose = _outermost(draft.non_prose)
    return Found(draft.text, stretches, draft.all_edits(), non_prose, draft.whole())


def _usual(character: str) -> str | None:
    """One kind of line break, one kind of space, and no other character that is not seen."""
    if character[0] in _BREAKS:
        return _BREAKS[character[0]]
    category = unicodedata.category(character)
    if category in ("Cc", "Zs") or character == "\u200b":
        return " "
    return {"Cf": "", "Cs": "\ufffd"}.get(category)


def _composed(letter: str) -> str | None:
    composed = unicodedata.normalize("NFC", letter)
    return composed if len(composed) == 1 else None


def _strip_markup(draft: Draft, markup: Markup) -> None:
    raw_output.read_breaks(draft)
    if draft.rules > 2:
        raw_output.strip_reasoning(draft)
    guess = markup == "auto" and not html.is_page(draft.text)
    if markup == "markdown" or (guess and markdown.has_markdown(draft.text, draft.rules)):
        markdown.strip_markdown(draft)
    if guess and draft.rules > 2:
        html.keep_mentions(draft)
    if markup == "html" or html.has_html(draft.text):
        html.strip_html(draft)
    draft.replace(html.ENTITY, _decoded)


def _decoded(entity: str) -> str | None:
    character = html.entity_character(entity)
    usual = _usual(character) if character else None
    return character if usual is None else usual


def _rejoin_tokens(draft: Draft) -> None:
    """Undo what a Penn Treebank tokenizer does. A writer's own space before a stop is kept."""
    draft.replace(_BRACKET, lambda found: _BRACKETS[found[1:-1].lower()])
    draft.replace(_JOINER, lambda found: found[2])
    draft.replace(_BEFORE_CLITIC, "")
    if len(_SPACED_MARK.findall(draft.text)) > 3 * len(_TIGHT_MARK.findall(draft.text)):
        quoted = _QUOTED.finditer(draft.text)
        draft.edit((*match.span(gap), "") for match in quoted for gap in (1, 2))
        draft.replace(_TOKEN_GAP, "")
        draft.replace(_TOKEN_QUOTE, lambda found: '"' if len(found) == 2 else "'")


def _outermost(non_prose: list[NonProse]) -> list[NonProse]:
    kept: list[NonProse] = []
    for each in sorted(non_prose, key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept
