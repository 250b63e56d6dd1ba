"""What must hold of any head, tried on made-up documents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from cohpipe.features.sources import Loaded
from cohpipe.heads.base import Head
from cohpipe.heads.made_up import SENTENCES, made_up
from cohpipe.heads.model import Model, own_inputs
from cohpipe.inputs import INPUTS
from cohpipe.runs.models import put_weights, weights_of
from cohpipe.seeding import own_generator
from cohpipe.settings.protocol import Protocol
from cohpipe.training.members import Members

WIDTH, WORD_WIDTH = 48, 12  # of the made-up states and word vectors
COUNTS = (1, 2, 3, 7, 12)  # sentences in each document


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


class _FailedError(Exception):
    """Its message says what is wrong, and how to mend it."""


class _SkippedError(Exception):
    pass


def check_head(head: type[Head], protocol: Protocol) -> Iterator[Check]:
    """If the head cannot give outputs at all, that is the only check."""
    trial = _Trial(head, protocol)
    yield (first := _checked("outputs", trial.outputs))
    if first.status == "passed":
        yield _checked("batch", trial.batch)
        yield _checked("padding", trial.padding)
        yield _checked("gradients", trial.gradients)
        yield _checked("saving", trial.saving)
        yield _checked("stacked seeds", trial.stacked_seeds)
        yield _checked("own inputs", trial.own_inputs)


def _checked(name: str, check: Callable[[], None]) -> Check:
    try:
        with own_generator():
            check()
    except _SkippedError as reason:
        return Check(name, "skipped", str(reason))
    except _FailedError as reason:
        return Check(name, "failed", str(reason))
    except Exception as error:  # the user's code may raise anything
        return Check(name, "failed", f"{type(error).__name__}: {error}")
    return Check(name, "passed")


def _require_same(found: Tensor, expected: Tensor, problem: str) -> None:
    if not torch.allclose(found, expected, atol=1e-5, rtol=1e-4):
        raise _FailedError(problem)


class _Trial:
    def __init__(self, head: type[Head], protocol: Protocol) -> None:
        self._head, self._protocol = head, protocol

    def outputs(self) -> None:
        for outputs in (1, 3):
            model, table = self._model(outputs=outputs)
            for count, out in zip(COUNTS, _singly(model, table), strict=True):
                if not out.isfinite().all():
                    raise _FailedError(
                        f"It gives NaN or infinity for a document of length {count}. Guard every "
                        "division and softmax against having nothing to work on."
                    )

    def batch(self) -> None:
        model, table = self._model()
        # Of one length, so that padding plays no part.
        one = table.gather(torch.tensor([3]), COUNTS[3])
        pair = {
            k: torch.cat([v.flip(-1) * 2 if v.is_floating_point() else v, v])
            for k, v in one.items()
        }
        _require_same(
            model(pair)[1:],
            model(one),
            "A document's output depends on the others in its batch. Look for a sum, mean or "
            "softmax over the first axis.",
        )

    def padding(self) -> None:
        model, table = self._model()
        padded = _together(table, spare=3)
        for name, values in padded.items():
            if values.is_floating_point() and (axis := INPUTS[name].axis):
                values[~padded[axis.mask]] = 50.0
        _require_same(
            model(padded),
            _singly(model, table),
            "A document's output changes when it is padded among others. Mask every sum, mean, "
            "maximum and softmax.",
        )

    def gradients(self) -> None:
        for task, outputs in (("regression", 1), ("classification", 3)):
            model, table = self._model(outputs=outputs)
            targets = torch.arange(len(COUNTS)) % 3.0
            model.train()({**_together(table), "targets": targets}, task).sum().backward()
            for name, parameter in model.head.named_parameters():
                if parameter.grad is not None and not parameter.grad.isfinite().all():
                    raise _FailedError(
                        f"The gradient of {name} is NaN or infinite. Look for a root, logarithm or "
                        "division at zero, in masked positions too."
                    )

    def saving(self) -> None:
        model, table = self._model()
        fresh = self._new(1)
        put_weights(fresh, weights_of(model))
        _require_same(
            _singly(fresh, table),
            _singly(model, table),
            "A new head with the same weights gives other outputs. Keep whatever is random or "
            "learnt in a parameter or a buffer.",
        )

    def stacked_seeds(self) -> None:
        if not self._head.stackable:
            raise _SkippedError("It declares stackable = False.")
        (first, table), (second, _) = self._model(0), self._model(1)
        members = Members([first, second], table, "regression", self._protocol, "cpu")
        rows = np.arange(len(COUNTS))[:, None]
        try:
            stacked = members.outputs(rows)[:, :, 0]
            members.step(np.stack([rows, rows]), torch.zeros(2, len(rows)))
        except RuntimeError as error:
            raise _SkippedError(
                f"Its seeds will train one at a time, which is slower: {str(error).splitlines()[0]}"
            ) from None
        _require_same(
            stacked,
            torch.stack([model(_together(table)) for model in (first, second)]),
            "A seed gives other outputs beside another than alone. Keep what differs between "
            "seeds in parameters and buffers, or declare stackable = False.",
        )

    def own_inputs(self) -> None:
        if not (declared := own_inputs(self._head, self._new(0).inputs)):
            raise _SkippedError("It has none.")
        for name, own in declared.items():
            for sentences in (SENTENCES[:1], SENTENCES):
                text = " ".join(sentences)
                once, again = (own.rows(name, text, sentences, "A made-up text") for _ in "12")
                if not np.array_equal(once, again):
                    raise _FailedError(f"Its {name} differs between two calls on one text.")

    def _new(self, seed: int, outputs: int = 1) -> Model:
        torch.manual_seed(seed)
        return Model(self._head, WIDTH, outputs, self._protocol, WORD_WIDTH).eval()

    def _model(self, seed: int = 0, outputs: int = 1) -> tuple[Model, Loaded]:
        """With weights that are moved a little, as a layer that starts at zero hides faults."""
        model = self._new(seed, outputs)
        table = Loaded.of([made_up(model.widths, count) for count in COUNTS], COUNTS)
        with torch.no_grad():
            model.head.see_training([model.batch(_together(table))])
            for parameter in filter(torch.is_floating_point, model.parameters()):
                parameter.add_(0.1 * torch.randn_like(parameter))
        return model, table


def _together(table: Loaded, spare: int = 0) -> dict[str, Tensor]:
    return table.gather(torch.arange(len(COUNTS)), max(COUNTS) + spare)


def _singly(model: Model, table: Loaded) -> Tensor:
    return torch.cat([model(table.gather(torch.tensor([at]), n)) for at, n in enumerate(COUNTS)])
