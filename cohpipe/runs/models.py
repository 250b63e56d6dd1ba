"""A run's stored models, and whether a user's head is still the one that they were trained as.

A run holds no code. It holds its head's behaviour: what its first model made of made-up documents.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.heads.base import Batch, Head
from cohpipe.heads.made_up import SENTENCES, alone, made_up
from cohpipe.heads.model import Model, own_inputs
from cohpipe.heads.registry import find_head, source_hash
from cohpipe.progress import log
from cohpipe.runs.packing import CHANGE
from cohpipe.runs.record import RunRecord
from cohpipe.runs.run import Run
from cohpipe.seeding import own_generator

OF_THE_ENCODER = ("encoder.", CHANGE)
SENTENCE_COUNTS = (1, 2, 7, 40, 130)
TOLERANCE = 1e-4  # of the largest output; machines round sums differently


def stored_model(head: type[Head], record: RunRecord, weights: Mapping[str, Tensor]) -> Model:
    """On the CPU, and without any tuned layers of the encoder."""
    with own_generator():
        model = Model(
            head,
            record.width,
            record.outputs,
            record.protocol,
            record.word_width,
            record.traits,
            record.trait,
            record.unordered,
        )
    put_weights(model, {k: v for k, v in weights.items() if not k.startswith(OF_THE_ENCODER)})
    return model.eval()


def weights_of(model: Model) -> dict[str, Tensor]:
    """What a run stores. Unlike `state_dict`, it has tied tensors once, and every buffer."""
    return dict(chain(model.named_parameters(), model.named_buffers()))


@torch.no_grad()
def put_weights(model: Model, weights: Mapping[str, Tensor]) -> None:
    own = weights_of(model)
    for name in sorted(own.keys() | weights.keys()):
        now, then = (
            list(each[name].shape) if name in each else "absent" for each in (own, weights)
        )
        if now != then:
            raise CohpipeError(f"{name} is {now} in the head, and {then} in the run.")
        own[name].copy_(weights[name])


@torch.no_grad()
def behaviour(model: Model) -> dict[str, Any]:
    """The head's outputs and own inputs. One that needs real texts is left out."""
    head, found = model.head, {}
    counts = [count for count in SENTENCE_COUNTS if count <= head.longest]
    with suppress(Exception), own_generator():  # the user's code may raise anything
        torch.default_generator.manual_seed(0)
        batches = (Batch(alone(made_up(model.widths, count))) for count in counts)
        found["outputs"] = torch.cat([head(batch) for batch in batches]).float().numpy()
    for name, own in own_inputs(type(head), model.inputs).items():
        with suppress(CohpipeError):
            found[name] = own.rows(name, " ".join(SENTENCES), SENTENCES, "")
    finite = {
        name: each.ravel().tolist() for name, each in found.items() if np.isfinite(each).all()
    }
    return {"start": list(model.start_inputs), "values": finite}


def fitting_head(run: Run, name: str) -> type[Head]:
    """The user's head of this name, unless it would give the run other scores than it did."""
    head, record = find_head(name), run.record
    edited, then = source_hash(name) != record.head_source, run.result.get("behaviour")

    def refusal(cause: str) -> CohpipeError:
        return CohpipeError(
            f"The head {name} is not the one that {run.folder} was trained with: {cause}. "
            "Restore that version of its code, or train again."
        )

    if edited and not (then and "outputs" in then["values"]):
        raise refusal("its source has changed, and the run has no outputs to compare it by")
    if not then:
        return head
    group, fold, seed = run.result["models"][0]
    weights = run.weights(record.groups[group], fold, seed)
    try:
        now = behaviour(stored_model(head, record, weights))
    except Exception as error:  # the user's code may raise anything
        detail = str(error).strip(" \n.")
        raise refusal(f"it no longer fits the run's weights and settings ({detail})") from None
    if now["start"] != then["start"]:
        raise refusal(f"its linear start no longer reads {', '.join(then['start'])}")
    for what, before in then["values"].items():
        after, room = now["values"].get(what, []), TOLERANCE * max(1, *np.abs(before))
        if len(after) != len(before) or not np.allclose(after, before, rtol=0, atol=room):
            raise refusal(f"it gives other {what} for the same made-up documents")
    if edited:
        log.info("%s was edited after training, and gives the same outputs on our test.", name)
    return head
