"""Spoilt copies of a text, which a coherence score should not prefer to the original."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohpipe import limits
from cohpipe.analysis.estimates import mean_of, share_of
from cohpipe.analysis.held_out import HeldOut, Panel, Row, leading_zeros
from cohpipe.corpora.corpus import Document
from cohpipe.evaluation.metrics import TIE
from cohpipe.pipeline.items import Item
from cohpipe.runs.run import Run
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.scorers import RunScorer

SHUFFLED, DOUBLED, ONE_SENTENCE = "shuffled", "repeated", "one sentence repeated"
PROBE_SEED = 0


@dataclass(frozen=True)
class Shift:
    """The scores that one model gives to a document and to a spoilt copy of it."""

    document: int
    change: str
    fold: int
    original: float
    copy: float


def spoilt_copies(
    text: str, spans: Sequence[Sequence[int]], rng: np.random.Generator
) -> dict[str, str]:
    """The copies by name; none for a text without two different sentences.

    The gaps between sentences stay in place, so that a shuffle keeps the paragraphs' shape.
    """
    sentences = [text[start:end] for start, end in spans]
    if len(set(sentences)) < 2:
        return {}
    starts = [*(start for start, _ in spans[1:]), len(text)]
    gaps = [text[end:start] for (_, end), start in zip(spans, starts, strict=True)]

    def joined(chosen: Sequence[str]) -> str:
        # Two sentences that touched in the original must not run into one word.
        pieces = (sentence + (gap or " ") for sentence, gap in zip(chosen, gaps, strict=True))
        return "".join(pieces).strip()

    shuffled = sentences
    while shuffled == sentences:
        shuffled = [sentences[at] for at in rng.permutation(len(sentences))]
    typical = sorted(sentences, key=len)[len(sentences) // 2]  # keeps the length about the same
    return {
        SHUFFLED: joined(shuffled),
        DOUBLED: f"{text}\n\n{text}",
        ONE_SENTENCE: joined([typical] * len(sentences)),
    }


def probe(scorer: RunScorer, documents: Sequence[Document], sample: int) -> list[Shift]:
    """Score a sample and its spoilt copies, each with the model of a fold that tested on it."""
    run, rng = scorer.run, np.random.default_rng(PROBE_SEED)
    folds, table = _test_folds(run), run.documents
    fitting = (at for at in folds if 2 <= table["sentences"][at] <= limits.DOCUMENT_SENTENCES // 2)
    candidates = sorted(fitting, key=lambda at: table["key"][at])
    chosen = [candidates[n] for n in rng.permutation(len(candidates))[:sample]]
    splits = scorer.pipeline.get("split", [Item(documents[at].text) for at in chosen])
    copies = {
        at: spoilt_copies(documents[at].text, split["sentences"].tolist(), rng)
        for at, split in zip(chosen, splits, strict=True)
    }
    shifts = []
    for fold in sorted({folds[at] for at in chosen}):
        own = [at for at in chosen if folds[at] == fold and copies[at]]
        texts = [
            replace(documents[at], text=text)
            for at in own
            for text in (documents[at].text, *copies[at].values())
        ]
        predictions = iter(scorer.predict(texts, fold))
        for at in own:
            original = next(predictions)
            for change in copies[at]:
                scores = (_score(run, each, original) for each in (original, next(predictions)))
                shifts.append(Shift(at, change, fold, *scores))
    return shifts


def probe_rows(held: HeldOut, panel: Panel, shifts: Sequence[Shift]) -> list[Row]:
    rows, own = [], [shift for shift in shifts if panel.members[shift.document]]
    for change in dict.fromkeys(shift.change for shift in own):
        changed = [each for each in own if each.change == change]
        moves = np.array([each.copy - each.original for each in changed])
        clusters = held.clusters([each.document for each in changed])
        rows.append(
            {
                "group": panel.name,
                "change": change,
                "documents": len(moves),
                **mean_of(moves, clusters).named("shift"),
                **share_of(moves < -TIE / 10 ** leading_zeros(held.run), clusters).named("drops"),
            }
        )
    return rows


def _test_folds(run: Run) -> dict[int, int]:
    """For each tested document, the first fold that tested on it and whose model was kept."""
    kept = {(group, fold) for group in run.record.groups for fold, _ in run.kept(group)}
    found: dict[int, int] = {}
    columns = (run.folds[name].tolist() for name in ("group", "fold", "part", "document"))
    for group, fold, part, document in zip(*columns, strict=True):
        if part == "test" and (group, fold) in kept:
            found.setdefault(document, fold)
    return found


def _score(run: Run, found: Prediction, original: Prediction) -> float:
    """Classes without an order have no score, so the original's class's probability stands in."""
    if run.record.task == "classification" and not run.record.ordered:
        return found.probabilities[str(original.prediction)]
    return np.nan if found.score is None else found.score
