"""The 2022 paper's analyses: frequent foci, pronouns and semantic consistency."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
import torch

from cohpipe.analysis.held_out import HeldOut, Mask, Panel, Row
from cohpipe.corpora.corpus import Document
from cohpipe.evaluation.consistency import EXTREME_ABOVE, EXTREME_BELOW, semantic_consistency
from cohpipe.evaluation.metrics import Floats
from cohpipe.features.foci import focus_similarities
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.split import prose_of
from cohpipe.progress import log, progress
from cohpipe.runs.run import Run
from cohpipe.store.formats import Record
from cohpipe.text.prose import Prose
from cohpipe.text.words import PERSONAL_PRONOUNS

FOCUS_KINDS = PAIR, SUBWORD, SENTENCE = "pair", "subword", "sentence"
ALL = "all"
RANKS = 20


@dataclass(frozen=True)
class DocumentFoci:
    """What the report keeps of one document's features."""

    words: Mapping[str, Counter[str]]  # by kind of focus
    similarities: Floats  # of adjacent foci
    length: int  # in words, as the length baseline counts them


FociByPosition = Mapping[int, DocumentFoci]  # in the run


def read_foci(
    run: Run, pipeline: Pipeline, documents: Sequence[Document]
) -> dict[int, DocumentFoci]:
    """From the features that the run was trained on, a chunk at a time."""

    def item(at: int) -> Item:
        # A shuffle test caches an original as one more order of its sentences.
        order = tuple(range(run.documents["sentences"][at])) if pipeline.plan.ordered else None
        return Item(documents[at].text, documents[at].where, order)

    positions = [at for at, document in enumerate(documents) if document.text]
    most, said = pipeline.plan.recipe.shard_documents, False
    foci: dict[int, DocumentFoci] = {}
    with progress("read foci", len(positions), "documents") as advance:
        for chunk in chunks(positions, lambda at: len(documents[at].text), most):
            steps = pipeline.chunk()
            items = [*map(item, chunk)]
            found = zip(prose_of(steps, items), steps.get("pool", items), strict=True)
            foci.update(zip(chunk, (_document_foci(*pair) for pair in found), strict=True))
            if steps.work.documents["pool"] and not said:
                log.info("Computing features that the cache lacks; --cache can name another.")
                said = True
            advance(len(chunk))
    return foci


def focus_rows(held: HeldOut, panels: Sequence[Panel], foci: FociByPosition) -> list[Row]:
    """The most frequent foci of the corpus, of each group and of each score."""
    table, groups = held.run.documents, held.run.record.groups
    used = table["sentences"] > 0
    scopes = [("corpus", ALL, ALL, used)]
    if len(groups) > 1:
        scopes += [("group", group, ALL, used & (table["group"] == group)) for group in groups]
    scopes += [("score", p.name, *level) for p in panels for level in p.by_level(held.label)]
    return [
        {"by": by, "group": group, "score": score, "kind": kind, "rank": rank}
        | {"focus": words, "count": count, "share": share}
        for by, group, score, members in scopes
        for kind in FOCUS_KINDS
        for rank, (words, count, share) in enumerate(
            most_frequent(_counts(foci, members, kind), RANKS), 1
        )
    ]


def pronoun_rows(held: HeldOut, panel: Panel, foci: FociByPosition) -> list[Row]:
    return [
        {"group": panel.name, "score": score, "documents": int(members.sum())}
        | {kind: pronoun_share(_counts(foci, members, kind)) for kind in FOCUS_KINDS}
        for score, members in [*panel.by_level(held.label), (ALL, panel.members)]
    ]


def consistency_rows(
    held: HeldOut, panel: Panel, foci: FociByPosition, texts: Sequence[str]
) -> tuple[list[Row], list[Row]]:
    """A row for each score, and the extreme texts from the least consistent up.

    As in an explanation, theta is taken from the texts with the same score in the same group.
    """
    table, rows, extremes = held.run.documents, [], []
    levels = list(panel.by_level(held.label))
    unlabelled = panel.members & (panel.levels.index(held.label) < 0)
    for score, members in [*levels, ("unlabelled" if levels else ALL, unlabelled)]:
        own = [at for at in np.flatnonzero(members).tolist() if len(foci[at].similarities)]
        if not own:
            continue
        groups = table["group"]
        thetas = {g: _theta(foci, [at for at in own if groups[at] == g]) for g in {*groups[own]}}
        values = np.array(
            [semantic_consistency(foci[at].similarities, thetas[groups[at]]) for at in own]
        )
        extreme = (values < EXTREME_BELOW) | (values > EXTREME_ABOVE)
        rows.append(
            {
                "group": panel.name,
                "score": score,
                "documents": len(own),
                "theta": _theta(foci, own),
                "mean": float(values.mean()),
                "sd": float(values.std(ddof=1)) if len(own) > 1 else nan,
                "extreme_share": float(extreme.mean()),
                "extreme_low": int(np.sum(values < EXTREME_BELOW)),
                "extreme_high": int(np.sum(values > EXTREME_ABOVE)),
            }
        )
        extremes += [
            held.describe(at, texts[at])
            | {"score": score, "sentences": int(table["sentences"][at]), "consistency": value}
            for at, value, is_extreme in zip(own, values.tolist(), extreme, strict=True)
            if is_extreme
        ]
    return rows, sorted(extremes, key=lambda row: (row["consistency"], row["sentences"]))


def count_foci(text: str, spans: Iterable[Sequence[int]]) -> Counter[str]:
    """What stands at the spans, in lower case. A span that starts at -1 is no span."""
    found = (" ".join(text[start:end].lower().split()) for start, end in spans if start >= 0)
    return Counter(filter(None, found))


def most_frequent(counts: Counter[str], most: int) -> list[tuple[str, int, float]]:
    """Words with their counts and shares. Ties go by the alphabet, not by the order of the rows."""
    total, ranked = counts.total(), sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [(words, count, count / total) for words, count in ranked[:most]]


def pronoun_share(counts: Counter[str]) -> float:
    """Of personal, possessive and reflexive pronouns that stand alone; NaN if there is nothing."""
    return sum(counts[word] for word in PERSONAL_PRONOUNS) / counts.total() if counts else nan


def _document_foci(prose: Prose, pooled: Record) -> DocumentFoci:
    # A first sentence without a noun phrase stands in whole, and is no phrase to count.
    stand_in = pooled["sentence_spans"][0].tolist() if pooled["carried"][:1].any() else None
    halves = [span for span in pooled["focus_spans"].reshape(-1, 2).tolist() if span != stand_in]
    spans = {
        PAIR: np.array(halves, np.int32).reshape(-1, 2),
        SUBWORD: pooled["centre_spans"],
        SENTENCE: pooled["top_phrase_spans"],
    }
    words = {
        kind: count_foci(prose.text, prose.to_prose(at).tolist()) for kind, at in spans.items()
    }
    similarities = focus_similarities(torch.from_numpy(pooled["foci"])).double().numpy()
    return DocumentFoci(words, similarities, round(np.expm1(pooled["length"].item())))


def _theta(foci: FociByPosition, positions: Sequence[int]) -> float:
    return float(np.concatenate([foci[at].similarities for at in positions]).mean())


def _counts(foci: FociByPosition, members: Mask, kind: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for at in np.flatnonzero(members).tolist():
        counts.update(foci[at].words[kind])
    return counts
