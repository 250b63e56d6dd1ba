"""A person, thing or event that the text treats as known, and never introduced."""

import re
from collections.abc import Iterator
from math import nan
from typing import TYPE_CHECKING

from cohpipe.ready.faults.base import Kind, Suspect, quoted
from cohpipe.ready.models.evidence import Evidence
from cohpipe.ready.models.mentions import Mention, follow_entities
from cohpipe.ready.passage import Passage

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

SET_APART = 0.5  # what the heading or the code shows needs no introduction

_CODE = re.compile(r"[_/=<>(){}\d]|[a-z][A-Z]|[A-Z]{2}")  # or an acronym, which a field knows
_APPOSITION = re.compile(r", (?:an?|the|who|\d+)\b[^,.]*,(?= )")


class Unintroduced(Kind):
    name, title, part = "unintroduced", "Not introduced", "order"
    finds = "a person, thing or event that is treated as known, though it was never introduced"
    example = (
        "Nora runs a small bakery by the harbour. One winter, her old oven breaks down. "
        "She asks [Hendricks] to lend her the money for a new one."
    )
    views = ("words", "line", "mention")
    marked_as, probed = ("entity omission", "event omission"), True
    cost = 0.5  # a reader can go on, and often learns later who is meant
    plantings, usual_share, false_share = 0.6, 0.05, 0.005

    def suspects(self, evidence: Evidence) -> Iterator[Suspect]:
        entities, texts = evidence.entities, evidence.passage.texts
        for at, each in enumerate(entities.mentions) if len(texts) > 1 else ():
            new = not entities.known[at] or (each.form != "name" and entities.novel[at])
            code = _CODE.search(texts[each.line][slice(*each.span)].split()[-1])
            if new and each.form in ("name", "definite", "owned") and not code:
                yield Suspect(each.line, each.span, mention=at)

    def corrected(self, passage: Passage, suspect: Suspect, chance: float) -> float:
        """Writers say "the class" or "the house" of what any reader can supply, and a name may
        come with its description. Both need far more evidence than a bare name."""
        line = passage.lines[suspect.line]
        own = (each for each in follow_entities([line]).mentions if each.span == suspect.span)
        bare = any(each.form == "name" and not each.described for each in own)
        named = line.text[: suspect.span[0]].endswith(("named ", "called "))
        return chance if bare and not named else chance**3

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        line = passage.lines[suspect.line]
        return SET_APART if line.after != "prose" or line.listed else 1.0

    def message(self, passage: Passage, fault: Suspect) -> str:
        return (
            f"{quoted(passage, fault)} appears here as if the reader knew of it already. If they "
            "may not, add a few words that say who or what is meant."
        )

    def plant(self, draft: "Draft") -> None:
        """A first mention takes the short form that the text gives it later."""
        entities, choices = follow_entities(draft.lines), []
        for each, known in zip(entities.mentions, entities.known, strict=True):
            if known or draft.is_marked(each.line) or draft.places[each.line] is None:
                continue
            later = (m for m in draft.text.mentions_of(each.head) if _leans_on(m, each, draft))
            if short := next(later, None):
                choices.append((each, draft.text.lines[short.line].text[slice(*short.span)]))
        if choices:
            mention, words = draft.random.choice(choices)
            (start, end), text = mention.span, draft.lines[mention.line].text
            if described := _APPOSITION.match(text, end):
                end = described.end()
            if mention.form != "name":
                words = ("The" if text[start].isupper() else "the") + words[3:]
            if words != text[start:end] and words.split()[-1] in text[start:end].split():
                draft.mark(self, mention.line, draft.rewrite(mention.line, (start, end), words))

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        """Where the line that introduced it is gone, a short form is at fault."""
        mention, place = evidence.entities.mentions[suspect.mention], draft.places[suspect.line]
        first = next(iter(draft.text.mentions_of(mention.head)), None)
        if place is None or draft.has_fault_of_context(suspect.line):
            return nan
        if draft.undisturbed(suspect.line, suspect.line + 1):
            return 0.0
        if evidence.entities.known[suspect.mention] or first is None:
            return 0.0 if draft.undisturbed(suspect.line, 3) else nan
        if first.line < place:
            return 1.0 if _leans_on(mention, first, draft) else nan
        whole = mention.form == "name" or draft.undisturbed(suspect.line, 2)
        return 0.0 if draft.text.opens and whole else nan


def _leans_on(short: Mention, first: Mention, draft: "Draft") -> bool:
    """Whether `short` can be understood only after `first`: "Okafor" after "the mayor, Ada
    Okafor", or "the plan" after "a plan". A name that many sources use is known to all."""
    if short.described or short.specified or short.plural != first.plural:
        return False
    if first.form == "name":
        introduced = first.words > 1 or first.described
        return (
            introduced
            and short.form == "name"
            and short.words == 1
            and not draft.is_famous(short.head)
        )
    return first.form == "indefinite" and short.form == "definite" and short.words == 2
