"""Inputs that are encoded and pooled anew at each step, with gradients into the encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cohpipe.features.document import pool_document
from cohpipe.features.pooling import as_stored
from cohpipe.features.table import Streamed
from cohpipe.preprocessing.encoding.encoder import Encoder
from cohpipe.preprocessing.items import Item, chunks
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.preprocessing.plan import Plan
from cohpipe.settings.protocol import Protocol


def tuned_source(
    plan: Plan, items: Sequence[Item], inputs: Sequence[str], protocol: Protocol, device: str
) -> tuple[Streamed, dict[str, Tensor]]:
    """The source and the encoder's unfrozen parameters. Splits and parses come from the cache.

    The encoder runs without dropout, so that its frozen layers give what the cache holds.
    """
    encoder = Encoder(
        replace(plan.recipe, precision=protocol.train_precision),
        device,
        trainable=protocol.unfreeze > 0,
        checkpointing=protocol.checkpointing,
    )
    parameters = encoder.top_parameters(protocol.unfreeze)
    for parameter in parameters.values():
        parameter.requires_grad_(True)
    pipeline = Pipeline(plan, device, write=False)
    pipeline.encoder = encoder
    sentences, layouts = [], []
    for chunk in chunks(items, lambda item: len(item.text), plan.recipe.shard_documents):
        pipeline.next_chunk()
        pipeline.get("parse", chunk)
        for item, subwords in zip(chunk, pipeline.subwords(chunk), strict=True):
            sentences.append(subwords.sentences)
            layouts.append(pipeline.layout(item, subwords.offsets, subwords.lengths))

    def produce(rows: list[int]) -> list[dict[str, Tensor]]:
        documents = []
        for row, states in zip(rows, encoder([sentences[row] for row in rows]), strict=True):
            pooled, _ = pool_document(
                as_stored(states.values), states.attention, layouts[row], plan.recipe
            )
            documents.append({name: pooled[name].to(torch.device(device)) for name in inputs})
        return documents

    return Streamed(produce, np.array([*map(len, sentences)], dtype=np.int64)), parameters
