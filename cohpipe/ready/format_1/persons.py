"""Whether a text has spoken of anyone by the time that it first says "he" or "she"."""

import re
from collections.abc import Sequence

from cohpipe.ready.models.overlap import new_pronouns
from cohpipe.text.stems import FUNCTION_WORDS

# These patterns err towards finding someone, since a missed fault is better than a false one.
_SOMEONE = re.compile(
    r"""\b(?:\w{3,}(?:er|or|ist|ian|ant|ent|ess|ee)|\w*(?:man|boy|girl|friend|child|son|wife|one|body)
    |who|(?:fe)?male|baby|kid|teen|youth|adult|lady|king|queen|prince|lord|mu?m|mom|dad|aunt|uncle|cousin|niece
    |nephew|grand\w+|husband|bride|widow|twin|neighbour|guest|host|chef|cook|coach|nurse|maid|judge
    |chief|boss|captain|general|guard|pilot|priest|nun|monk|poet|pupil|star|hero|thief|victim|suspect
    |witch|wizard|deputy|secretary|candidate|colleague|champion|athlete|old|dog|puppy|cat|kitten|horse
    |cow|pig|goat|hen|duck|bird|fox|wolf|bear|lion|monkey|rabbit|hare|mouse|frog|fish|ship)\b""",
    re.VERBOSE,
)
_CAPITALS = re.compile(r"(?P<before>\b\w+ )?(?P<name>\b[A-Z][\w'-]*(?: [A-Z][\w'-]*)*)")
_NO_NAME = re.compile(
    r"""(?:\w+day|January|February|March|July|September|October|November|December|A|An|I|It|We|My|In
    |On|At|As|If|So|To|By|For|\w{3,}(?:ers|ors|ly|tions?|ments?)
    |.*\ (?:Street|Road|Avenue|Park|River|Lake|City|County|School|College|University|States))""",
    re.VERBOSE,
)
_BEFORE_PLACES = ("in ", "at ", "near ", "since ", "until ")


def nobody_yet(sentences: Sequence[str]) -> list[bool]:
    """For each sentence, whether its new pronoun comes before any word that could be a person."""
    found, someone = [], False
    for sentence, pronoun in zip(sentences, new_pronouns(sentences), strict=True):
        ahead = pronoun.lower() in ("", "his", "her")  # "In her speech, the mayor said"
        before = sentence if ahead else re.split(rf"\b{pronoun}\b", sentence)[0]
        found.append(bool(pronoun) and not someone and not _has_someone(before))
        someone = someone or sentence.islower() or _has_someone(sentence)  # names need capitals
    return found


def _has_someone(words: str) -> bool:
    names = (m["name"] for m in _CAPITALS.finditer(words) if m["before"] not in _BEFORE_PLACES)
    return any(word not in FUNCTION_WORDS for word in _SOMEONE.findall(words)) or any(
        name.lower() not in FUNCTION_WORDS and not _NO_NAME.fullmatch(name) for name in names
    )
