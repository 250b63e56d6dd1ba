"""What a program wrote around a text: spelt-out line breaks, and a model's reasoning and tools."""

import re
from collections.abc import Iterator

from cohpipe.corpora.lexicon import english_words
from cohpipe.text.annotations import NonProseKind
from cohpipe.text.blocks.code import without_code
from cohpipe.text.blocks.draft import Draft, Edit

# A line break that an export spelt out, but not one in quotes, in a path or in LaTeX.
_SPELT_BREAK = re.compile(
    r"""\b[A-Z]:(?!\\n[^a-z])\\(?>(?:[^\s.]|\.(?!\\n))*)|\\\\n|(["'`])\\n\1"""
    r"""|\\n(?:u|eq?|abla|ot|ewline|ewpage|oindent)\b(?! [a-z])"""
    r"|(?:\\r)?\\n|<newline>"
)
_BREAKS = (r"\n", r"\r\n", "<newline>")
_SURE_BREAK = re.compile(r"[.!?](?:\\r)?\\n|\\n(?:\\r)?\\n|<newline>")
_PATH_BEFORE, _PATH_AFTER = re.compile(r"\\[^\Wrn][\w.-]*\Z"), re.compile(r"[\w.-]*\\[^\Wrn]")
_REST = re.compile(r"[a-z][\w-]{0,30}(?:\.[a-z]{2,4}\b)?")

_REASONING = "think|thinking|thoughts?|reasoning|scratchpad"
_TOOLS = "tool_(?:calls?|use|code|response|results?)|function(?:_calls?|_results?|_response)?"
_TAG = re.compile(
    rf"<(?P<closes>/?)(?:(?P<reasoning>{_REASONING})|(?P<tool>{_TOOLS}))(?:[ =][^<>\n]{{0,200}}+)?>"
    r"|\[(?P<ends>/?)THINK\]"
)
_OTHER_REASONING = re.compile(
    r"<\|channel\|>analysis<\|message\|>.*?(?:<\|channel\|>final<\|message\|>|\Z)", re.DOTALL
)
_OTHER_CALL = re.compile(r"\[TOOL_CALLS\].*|<\|python_tag\|>.*")
_SPECIAL = re.compile(r"<\|(?:im_end|eot_id|eom_id|end|return|endoftext|end_of_text)\|>\s*+\Z")
_AS_WORD = re.compile(r"""[\w,] ["“(]?\Z"""), re.compile(r"""["”)]?(?: [a-z]|[.,;:?!])""")
_CALL_NEXT = re.compile(r"\s*+[{\[<]")


def read_breaks(draft: Draft) -> None:
    if draft.rules < 3:
        draft.replace(_SPELT_BREAK, dict.fromkeys(_BREAKS, "\n").get)
        return
    view = without_code(draft.text) if "\n" in draft.text else draft.text
    exported = _SURE_BREAK.search(view) is not None
    found = (match for match in _SPELT_BREAK.finditer(view) if match[0] in _BREAKS)
    draft.edit((*match.span(), "\n") for match in found if _is_break(match, exported))


def _is_break(match: re.Match[str], exported: bool) -> bool:
    r"""Unlike the one in `notes\new`, or in "lines end with \n and"."""
    text, (start, end) = match.string, match.span()
    if _PATH_BEFORE.search(text, max(0, start - 60), start) or _PATH_AFTER.match(
        text, end, end + 60
    ):
        return False
    before, rest = text[start - 1 : start], _REST.match(text, end)
    if match[0] != r"\n" or not rest or not before.isalnum():
        return exported or before != " " or text[end : end + 2].strip(" ").istitle()
    is_name = f"n{rest[0]}" in english_words("lexicon") or re.search("[_.]", rest[0]) is not None
    is_word = rest[0] in english_words("spelling") and (len(rest[0]) > 1 or rest[0] in "ai")
    return (is_word or not is_name) if exported else (is_word and not is_name)


def has_reasoning(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_TAG, _OTHER_REASONING, _OTHER_CALL))


def strip_reasoning(draft: Draft) -> None:
    draft.replace(_SPECIAL, "")
    draft.edit(list(_edits(draft)))


def _edits(draft: Draft) -> Iterator[Edit]:
    """A chat template may hold the opening tag, and a limit on length may cut off the closing one.
    Reasoning can leave a fence open, so its closing tag counts even in what looks like code."""
    text = draft.text
    if not has_reasoning(text):
        return
    view, opened, done = without_code(text), None, 0
    yield from (draft.skip(*each.span(), "reasoning") for each in _OTHER_REASONING.finditer(view))
    yield from (draft.skip(*each.span(), "tool call") for each in _OTHER_CALL.finditer(view))
    for tag in _TAG.finditer(text):
        closes = tag["closes"] or tag["ends"]
        if opened:
            if closes and (tag["reasoning"], tag["tool"]) == (opened["reasoning"], opened["tool"]):
                yield draft.skip(opened.start(), tag.end(), _kind(tag), " ")
                opened, done = None, tag.end()
        elif view[tag.start()] == tag[0][0] and not _is_mentioned(tag):
            if closes and not done and not tag["tool"]:
                yield draft.skip(0, tag.end(), "reasoning")
            elif not closes and (not tag["tool"] or _CALL_NEXT.match(text, tag.end())):
                opened = tag
    if opened and (opened["tool"] or text[done : opened.start()].rstrip(" ")[-1:] in "\n"):
        yield draft.skip(opened.start(), len(text), _kind(opened))


def _kind(tag: re.Match[str]) -> NonProseKind:
    return "tool call" if tag["tool"] else "reasoning"


def _is_mentioned(tag: re.Match[str]) -> bool:
    (before, after), text = _AS_WORD, tag.string
    return bool(before.search(text, max(0, tag.start() - 3), tag.start())) and bool(
        after.match(text, tag.end())
    )
