"""What the offline stage runs. docs/settings.md describes each setting."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from cohpipe.settings.fields import number, ranks

Markup = Literal["auto", "none", "markdown", "html"]
WindowKind = Literal["pair", "sentence", "document"]
Foci = Literal["noun-phrase", "subword", "preferred-centre"]
Precision = Literal["auto", "float32", "bfloat16", "int8"]  # the most exact first

# The settings that may name a model's files.
PATHS = ("encoder", "splitter_model", "parser_model", "coreference_model", "scorer", "word_vectors")

# Rules 1 are the first release's. What it stored names none of these settings, and implies them.
RULES_1: dict[str, Any] = {"rules": "1", "markup": "none", "verbatim": True}
NEWEST_RULES = 3


@dataclass(frozen=True)
class Recipe:
    name: str = "lite"

    # How a text is read: docs/texts.md. "auto" is 3, but a stored run keeps its own.
    rules: Literal["auto", "1", "2", "3"] = "auto"
    markup: Markup = "auto"
    verbatim: bool = False  # a text without markup goes to the splitter as it stands

    splitter: Literal["sentencex", "stanza"] = "sentencex"
    splitter_model: str = ""
    max_sentence_words: int = number(100)  # 0: never cut

    parser: Literal["grammar", "benepar"] = "grammar"
    parser_model: str = ""

    encoder: str = "FacebookAI/roberta-base"
    revision: str = ""  # "": that of a cached corpus, else of a ready scorer, else main's
    layers: tuple[int, ...] = ranks()  # counted from 1; none: the last
    lowercase: bool = False
    window: WindowKind = "pair"
    precision: Precision = "auto"
    max_subwords: int = number(2048, least=8)  # in a window, if the encoder takes that many

    np_words: int = number(3, least=1)
    foci: Foci = "noun-phrase"
    centering_threshold: float = number(0.95, least=-1, below=2)

    scorer: str = ""  # the ready scorer's name or file; "": the one shipped for the encoder
    word_vectors: str = ""  # a file in GloVe's text format; "": the encoder's input embeddings
    coreference: bool = False
    coreference_model: str = ""

    # These change the speed and no result, so they are in no key.
    batch_subwords: int = number(0)  # 0: chosen for the device
    remembered_windows: int = number(0)  # kept in memory, for texts that come again with an edit
    shard_documents: int = number(128, least=1)

    def on_its_rules(self) -> "Recipe":
        """With `rules` decided, and all that they imply."""
        if self.rules == "auto":
            return replace(self, rules="3")
        return replace(self, **RULES_1) if self.rules == "1" else self
