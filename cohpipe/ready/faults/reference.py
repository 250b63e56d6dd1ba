"""A pronoun with nothing to point to, or with two things equally."""

import re
from collections.abc import Iterator
from math import nan
from typing import TYPE_CHECKING

from cohpipe.ready.faults.base import Kind, Suspect, quoted
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.models.mentions import PRONOUNS, Mention, follow_entities
from cohpipe.ready.passage import Passage

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

SET_APART = 0.1  # it may point to the heading or the code
LEADING = 12  # characters; a pronoun so early has no noun of its own sentence before it

_ANYONE = re.compile(r"\b(?:he|him|his)(?: or |/)(?:she|her)\b", re.IGNORECASE)
_RELATIVE = re.compile(r"the (?:former|latter|other|same)\b", re.IGNORECASE)
_GOES_ON = re.compile(r" (?:of|in|on|for|to|from|with|at|by|about|that|which|who|and|or|as)\b|[^ ]")
_NUMBERLESS = re.compile(
    r" (?:\w+ed|had|did|said|made|took|can|could|will|would|may|must|should)\b"
)
_OTHER_PRONOUNS = {
    "he": ("she", "they"), "she": ("he", "they"), "it": ("they", "he", "she"),
    "they": ("it", "he", "she"), "him": ("her", "them"), "them": ("it", "him", "her"),
    "his": ("her", "their"), "its": ("their", "his", "her"), "their": ("its", "his", "her"),
}  # fmt: skip


class Reference(Kind):
    name, title, part = "reference", "Unclear reference", "order"
    finds = "a he, she, it, they or this with nothing to point to, or with two things equally"
    example = (
        "The library will close for repairs in June. Its roof has leaked since the winter storms. "
        "[She] expects the repairs to take six weeks."
    )
    views = ("words", "line", "mention")
    plantings, usual_share, false_share = 0.22, 0.05, 0.003

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        texts = evidence.passage.texts
        for at, each in enumerate(evidence.entities.mentions) if len(texts) > 1 else ():
            pointing = each.form == "pointing" and not evidence.entities.known[at]
            if (
                each.form == "pronoun"
                or pointing
                or _RELATIVE.match(texts[each.line], each.span[0])
            ):
                yield Suspect(each.line, each.span, mention=at)

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        line, (start, end) = passage.lines[suspect.line], suspect.span
        anyone = _ANYONE.search(line.text, max(start - 7, 0), end + 7)
        empty = not suspect.line and line.text[start:end].lower() == "it"  # "It was a dark night."
        return SET_APART if line.after != "prose" or anyone or empty else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        return (
            f"A reader may not know who or what {quoted(passage, fault)} stands for. Name the "
            "person or thing here."
        )

    def plant(self, draft: "Draft") -> None:
        """A first mention becomes a pronoun, or a pronoun one that nothing fits."""
        random, entities = draft.random, follow_entities(draft.lines)
        used = {each.head for each in entities.mentions if each.form == "pronoun"}
        choices: list[tuple[Mention, str]] = []
        for each, known in zip(entities.mentions, entities.known, strict=True):
            text = draft.lines[each.line].text
            words = text[slice(*each.span)]
            if draft.is_marked(each.line):
                continue
            if each.form == "pronoun":
                agrees = words.lower() not in ("he", "she", "it", "they") or _NUMBERLESS.match(
                    text, each.span[1]
                )
                for new in _OTHER_PRONOUNS.get(words.lower(), ()):
                    flips = {words.lower(), new} == {"he", "she"}
                    if (agrees or flips) and PRONOUNS[new.lower()] not in used:
                        choices.append((each, new.title() if words.istitle() else new))
            elif (
                not known
                and each.span[0] == 0
                and each.words > 1
                and not _GOES_ON.match(text, each.span[1])
            ):
                options = ("They", "They", "These") if each.plural else ("He", "She", "It", "This")
                choices += [(each, new) for new in options if PRONOUNS[new.lower()] not in used]
        if choices:
            mention, new = random.choice(choices)
            draft.mark(self, mention.line, draft.rewrite(mention.line, mention.span, new))

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        """Where the lines before it are gone, a pronoun that leads its line points to nothing."""
        mention, at = evidence.entities.mentions[suspect.mention], suspect.line
        first = evidence.entities.earlier[suspect.mention] < 0
        leads = (
            first and suspect.span[0] < LEADING and not evidence.entities.signs[suspect.mention, -1]
        )
        if leads and at == 0 and draft.places[0] and mention.form == "pronoun":
            return nan if mention.head == "it" else 1.0
        return 0.0 if draft.undisturbed(at, 1 if not first else 2) else nan
