"""From a text's features, and a model if there is one, to its explanation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from cohpipe.evaluation.consistency import semantic_consistency
from cohpipe.evaluation.explanation import Explanation, Link
from cohpipe.features.foci import focus_similarities
from cohpipe.heads.entity import Entity
from cohpipe.heads.model import Model
from cohpipe.inputs import PARTS
from cohpipe.scoring.ensemble import table_of
from cohpipe.scoring.flow import link_strengths
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.reading import ReadDocument
from cohpipe.store.formats import Record

WEAK_SHARE = 0.15
MOST_WEAK = 5


def explanation(reading: ReadDocument, prediction: Prediction, model: str) -> Explanation:
    """What needs no trained model. Until a run gives one, theta is the text's own mean."""
    document, prose, findings = reading.document, reading.prose, reading.findings
    pooled = reading.pooled or (findings.record if findings else None)
    bare = Explanation(
        document.id,
        document.text,
        prediction.prediction,
        model,
        grade=prediction.grade,
        caution=prediction.caution,
        label=document.label,
        flags=prediction.flags,
        parts=prediction.parts,
        non_prose=prose.non_prose if prose else (),
    )
    if prose is None or pooled is None:
        return bare
    strengths = link_strengths(prose.sentences, pooled)
    count = min(MOST_WEAK, math.ceil(WEAK_SHARE * len(strengths))) if len(strengths) > 1 else 0
    weakest = set(np.argsort(strengths, kind="stable")[:count].tolist())
    links = [
        Link(
            sentence=at + 1,
            focus=(prose.quote(a, b), prose.quote(c, d)),
            strength=float(strengths[at]),
            weak=at in weakest,
            spans=((a, b), (c, d)),
            carried=bool(pooled["carried"][at]),
        )
        for at, (a, b, c, d) in enumerate(pooled["focus_spans"].tolist())
    ]
    similarities = focus_similarities(torch.from_numpy(pooled["foci"])).tolist()
    full = replace(
        bare,
        sentences=tuple((start, end) for start, end in prose.split.sentences.tolist()),
        sentence_texts=tuple(prose.sentences),
        paragraphs=tuple(prose.paragraphs.tolist()),
        paragraph_kinds=prose.kinds,
        markup=prose.markup,
        links=tuple(links),
        similarities=tuple(similarities),
    )
    return with_theta(full, float(np.mean(similarities)), "this text") if similarities else full


def with_faults(explained: Explanation, reading: ReadDocument) -> Explanation:
    """Add the ready scorer's verdict, if the reading has one."""
    if not (findings := reading.findings):
        return explained
    verdict, count = findings.verdict, len(findings.prose.sentences)
    each_sentence = tuple(
        {name: None if math.isnan(part) else part for name, part in zip(PARTS, row, strict=True)}
        for row in verdict.sentence_parts(findings.passage, count).tolist()
    )
    found = findings.faults()
    return replace(
        explained, parts=verdict.parts, sentence_parts=each_sentence, checked=True, faults=found
    )


def with_theta(explained: Explanation, theta: float, source: str) -> Explanation:
    consistency = semantic_consistency(explained.similarities, theta)
    return replace(explained, theta=theta, theta_source=source, consistency=consistency)


@torch.no_grad()
def with_attention(
    explained: Explanation, pooled: Record, models: Sequence[Model], tree: bool
) -> Explanation:
    """Add what entity heads made of the foci, as their mean; other heads have nothing to add."""
    heads = [model.head.local for model in models if isinstance(model.head, Entity)]
    if not (heads and explained.links) or None in heads:
        return explained
    table = table_of([pooled], models[0].inputs, str(models[0].label_sd.device))
    inputs = table.gather(torch.tensor([0]), len(explained.sentences))
    seen = [local(m.batch(inputs))[1:] for local, m in zip(heads, models, strict=True) if local]
    weights, joins = (torch.stack(each).mean(0) for each in zip(*seen, strict=True))
    numbers = segments(joins[0].cpu().numpy())
    links = (
        replace(link, attention=weight, segment=number if tree else None)
        for link, weight, number in zip(explained.links, weights[0].tolist(), numbers, strict=True)
    )
    return replace(explained, links=tuple(links))


def segments(joins: NDArray[np.float32]) -> list[int]:
    """A segment ends where the Tree-Transformer's link is under the median and both neighbours."""
    if not len(joins):
        return [0]
    around = np.pad(joins, 1, constant_values=np.inf)
    breaks = (joins < around[:-2]) & (joins < around[2:]) & (joins < np.median(joins))
    return [0, *np.cumsum(breaks).tolist()]
