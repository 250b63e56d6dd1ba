"""A corpus's documents as the sound prose that a ready scorer learns from."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cohpipe.corpora.corpus import Document
from cohpipe.files import checksum
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.parts import passage_of
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.progress import progress
from cohpipe.ready.breaks import Sound
from cohpipe.text.annotations import SUBJECT, Parse
from cohpipe.text.prose import Prose

HELD_OUT = {"test": 0.06, "validation": 0.10}  # shares of the sources

_GOES_ON = re.compile(r" (?:of|in|on|for|to|from|with|at|by|about|that|which|and|or|as)\b|[^ ]")


def sound_texts(pipeline: Pipeline, documents: Sequence[Document]) -> list[Sound]:
    """Those of two sentences or more. A column `opens` may mark excerpts with false, no or 0."""
    written, found = [each for each in documents if each.text], []
    with progress("split + parse", len(written), "documents") as advance:
        for some in chunks(written, lambda each: len(each.text), 128):
            chunk, items = pipeline.chunk(), [Item(each.text, each.where) for each in some]
            read = zip(some, items, prose_of(chunk, items), chunk.get("parse", items), strict=True)
            for document, item, prose, parse in read:
                passage, subjects = passage_of(prose), _subjects(prose, Parse(**parse))
                pairs = zip(passage.places, passage.sentences, strict=True)
                leading = [_leading(sentence, subjects[at]) for at, sentence in pairs]
                opens = document.columns.get("opens", "").lower() not in ("false", "no", "0")
                source = document.fold_by or item.text_key
                found.append(Sound(passage.sentences, passage.fresh, leading, source, opens))
            advance(len(some))
    return [text for text in found if len(text.sentences) > 1]


def divide(texts: Sequence[Sound]) -> dict[str, list[Sound]]:
    """The texts for "train", "validation" and "test". No source is in two of them."""
    sources = sorted({text.source for text in texts}, key=lambda name: checksum(name.encode()))
    parts = [p for p, share in HELD_OUT.items() for _ in range(max(round(share * len(sources)), 2))]
    part_of = dict(zip(sources, parts, strict=False))
    return {
        part: [text for text in texts if part_of.get(text.source, "train") == part]
        for part in ("train", *HELD_OUT)
    }


def _subjects(prose: Prose, parse: Parse) -> dict[int, list[tuple[str, str]]]:
    """Each sentence's subjects, as (phrase, head noun)."""
    found = defaultdict(list)
    owners = np.searchsorted(prose.split.sentences[:, 1], parse.phrases[:, 0], side="right")
    for at in np.flatnonzero(parse.roles == SUBJECT):
        found[int(owners[at])].append((prose.quote(*parse.phrases[at]), parse.entities[at]))
    return found


def _leading(sentence: str, subjects: Sequence[tuple[str, str]]) -> str:
    """The subject that "he" or "she" could replace with no harm to the grammar: it starts the
    sentence, and is a whole phrase with a singular common noun."""
    for phrase, noun in subjects:
        common = noun and phrase.endswith(f" {noun}") and not noun.endswith("s")
        if common and sentence.startswith(phrase) and not _GOES_ON.match(sentence, len(phrase)):
            return phrase
    return ""
