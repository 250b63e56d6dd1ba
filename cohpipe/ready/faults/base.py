"""What a kind of fault declares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import nan
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from cohpipe.ready.models.evidence import Evidence, Floats
from cohpipe.ready.passage import Passage
from cohpipe.text.words import Span

if TYPE_CHECKING:
    from cohpipe.ready.fit.drafts import Draft

# What the network shows a kind of each suspect: the encoder's states of its words, its line in
# context, the line that it names as `other`, what its mention can point back to, and the same of
# all the mentions in its line.
View = Literal["words", "line", "other line", "mention", "mentions"]
QUOTED_WORDS, QUOTED_CHARACTERS = 8, 100


class Suspect(NamedTuple):
    """Words that may be at fault."""

    line: int
    span: Span
    other: int = -1  # another line that it concerns
    mention: int = -1  # its place in `Entities.mentions`
    signs: Sequence[float] = ()  # any more numbers that tell of it; as many for each suspect


class Kind(ABC):
    """A kind names its suspects, and a small network of its own learns which are at fault.

    Its file imports no torch, as pages and messages are made without it.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    part: ClassVar[str]  # of the score, which it lowers
    finds: ClassVar[str]  # for the manual
    example: ClassVar[str]  # a text with this fault, whose words at fault stand in [brackets]
    views: ClassVar[tuple[View, ...]] = ("words", "line")
    sign_count: ClassVar[int] = 0
    cost: ClassVar[float] = 1  # the share of its chance by which it lowers its part

    # These say how it is fitted.
    marked_as: ClassVar[tuple[str, ...]] = ()  # other names that people's marks give it
    plantings: ClassVar[float] = 0.1  # the share of examples in which `plant` is tried
    moves_lines: ClassVar[bool] = False  # an example has at most one such planting, the first
    of_context: ClassVar[bool] = True  # whether other lines decide if a line has this fault
    usual_share: ClassVar[float] = 0.05  # of lines with it, in the texts for which chances hold
    false_share: ClassVar[float] = 0.002  # of sound lines in which it may be reported, at most
    least_chance: ClassVar[float] = 0.55  # below which it is never reported
    softening: ClassVar[float] = 1  # of its log-odds, if planted faults are plainer than real ones
    probed: ClassVar[bool] = False  # whether readers' marks also teach it a linear probe
    consults: ClassVar[str] = ""  # a further model, which `ask` puts its likeliest suspects to

    @abstractmethod
    def suspects(self, evidence: Evidence) -> Iterable[Suspect]:
        """In the order of the text."""

    @abstractmethod
    def message(self, passage: Passage, fault: Suspect) -> str:
        """What a writer can do. It names the words, and must hold even if the report is wrong."""

    @abstractmethod
    def plant(self, draft: "Draft") -> None:
        """Put this fault into sound prose and mark it, if the draft allows."""

    def corrected(self, passage: Passage, suspect: Suspect, chance: float) -> float:
        """Its chance, where the words say more than the network has learnt."""
        return chance

    def weight(self, passage: Passage, suspect: Suspect) -> float:
        """The share of its chance that counts. Under 1, it is never reported."""
        return 1.0

    def truth(self, draft: "Draft", evidence: Evidence, suspect: Suspect) -> float:
        """Whether a suspect that no mark covers is at fault; NaN if nobody knows."""
        return 0.0 if not self.of_context or draft.undisturbed(suspect.line) else nan

    def ask(self, model: Any, suspects: Sequence[tuple[Passage, Suspect]]) -> Floats:
        """[suspects, any]: what the further model says of each."""
        raise NotImplementedError

    def allowed(self, said: Floats) -> Floats | float:
        """[suspects]: the share of each chance that the further model's answer leaves."""
        return 1.0


def whole_line(
    passage: Passage, line: int, other: int = -1, signs: Sequence[float] = ()
) -> Suspect:
    return Suspect(line, (0, len(passage.texts[line])), other, signs=signs)


def quoted(passage: Passage, suspect: Suspect) -> str:
    """Its words or, if they are many, the first of them."""
    words = passage.texts[suspect.line][slice(*suspect.span)].split()
    shown = " ".join(words[:QUOTED_WORDS])[:QUOTED_CHARACTERS]
    return f"“{shown.rstrip('.,;:')}{'' if shown == ' '.join(words) else ' …'}”"


def named(passage: Passage, line: int, seen_from: int) -> str:
    """What a message about one line calls an earlier one."""
    same = passage.lines[line].sentence == passage.lines[seen_from].sentence
    return "an earlier clause" if same else passage.name(line)
