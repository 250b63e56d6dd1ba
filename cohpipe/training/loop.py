"""Epochs: train, judge on the validation documents, and keep each member's best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import Target, main_metric, measure
from cohpipe.heads.objective import losses
from cohpipe.settings.protocol import Protocol
from cohpipe.training.examples import Examples, predictions
from cohpipe.training.members import Members


@dataclass(frozen=True)
class Epoch:
    loss: float
    validation_loss: float
    validation: float  # the main metric
    test: float  # NaN unless it was asked for; nothing is chosen by it


@dataclass
class History:
    """One member's epochs, and its state after the best of them."""

    epochs: list[Epoch] = field(default_factory=list)
    best: int = 0  # an index into `epochs`
    state: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Loop:
    members: Members
    seeds: Sequence[int]
    fold: int
    target: Target
    protocol: Protocol
    place: str  # for messages

    def fit(
        self,
        train: Examples,
        validation: Examples,
        watched: Examples | None,
        histories: list[History],
        after_epoch: Callable[[], None],
    ) -> None:
        """Go on from `histories`, then leave each member at its best epoch."""
        for epoch in range(max(len(each.epochs) for each in histories), self.protocol.epochs):
            active = [at for at, each in enumerate(histories) if not self._stopped(each)]
            if not active:
                break
            loss = self.train_epoch(train, epoch)
            judged = self._judge(validation)
            seen = self._judge(watched) if watched is not None else None
            for at in active:
                result = Epoch(loss[at], *judged[at], test=seen[at][1] if seen else math.nan)
                self._record(histories[at], at, result)
            after_epoch()
        for at, history in enumerate(histories):
            self.members.load(at, history.state)

    def train_epoch(self, train: Examples, epoch: int) -> list[float]:
        """One pass; gives each member's mean loss."""
        # Seeded here, so that a resumed run draws the same dropout masks.
        torch.manual_seed(
            int(np.random.default_rng([*self.seeds, self.fold, epoch]).integers(2**62))
        )
        lengths = self.members.source.sentences[train.rows].max(1)
        orders = [epoch_batches(lengths, self.protocol, self.fold, s, epoch) for s in self.seeds]
        targets, steps, sums = self._targets(train), len(orders[0]), []
        for step, batches in enumerate(zip(*orders, strict=True)):
            self._warm_up((epoch * steps + step + 1) / (self.protocol.epochs * steps))
            chosen = np.stack(batches)
            loss = self.members.step(train.rows[chosen], targets[torch.from_numpy(chosen)])
            sums.append(loss * chosen.shape[1])
        return [float(total) / len(train) for total in torch.stack(sums).sum(0)]

    def predict(self, examples: Examples) -> list[tuple[NDArray[np.float64], Tensor]]:
        """For each member, its predictions and its scores or class probabilities."""
        return self._read(self.members.outputs(examples.rows))

    def _read(self, outputs: Tensor) -> list[tuple[NDArray[np.float64], Tensor]]:
        model = self.members.model
        readable = model.readable(outputs.to(model.label_sd.device)).cpu()
        return [(predictions(self.target.task, each), each[:, 0]) for each in readable]

    def _targets(self, examples: Examples) -> Tensor:
        model = self.members.model
        return torch.from_numpy(
            (examples.labels - float(model.label_mean)) / float(model.label_sd)
        ).float()

    def _judge(self, examples: Examples) -> list[tuple[float, float]]:
        """Each member's loss and main metric."""
        outputs = self.members.outputs(examples.rows)
        loss = losses(self.target.task, outputs, self._targets(examples)).mean(1).tolist()
        metric = main_metric(self.target)
        return [
            (own, measure(self.target, examples.labels, predicted)[metric])
            for own, (predicted, _) in zip(loss, self._read(outputs), strict=True)
        ]

    def _record(self, history: History, member: int, result: Epoch) -> None:
        if not math.isfinite(result.loss + result.validation_loss):
            raise CohpipeError(
                f"{self.place}, seed {self.seeds[member]}: the loss diverged to NaN in epoch "
                f"{len(history.epochs) + 1}. Lower the rate with --set learning_rate=X (it is "
                f"{self.protocol.learning_rate}), or try --set standardise=true. Finished folds "
                "are kept."
            )
        history.epochs.append(result)
        if len(history.epochs) == 1 or self._merit(result) > self._merit(
            history.epochs[history.best]
        ):
            history.best, history.state = len(history.epochs) - 1, self.members.state(member)

    def _merit(self, epoch: Epoch) -> tuple[float, float]:
        """Accuracy with ties broken by the loss; in a regression, the squared error alone."""
        accuracy = 0.0 if self.target.task == "regression" else epoch.validation
        return accuracy, -epoch.validation_loss

    def _stopped(self, history: History) -> bool:
        return 0 < self.protocol.patience < len(history.epochs) - history.best

    def _warm_up(self, done: float) -> None:
        """Only an encoder's rate warms up."""
        share = min(1.0, done / self.protocol.warmup_share) if self.protocol.warmup_share else 1.0
        self.members.optimizer.param_groups[1]["lr"] = share * self.protocol.encoder_learning_rate


def epoch_batches(
    lengths: NDArray[np.int64], protocol: Protocol, fold: int, seed: int, epoch: int
) -> list[NDArray[np.int64]]:
    """Shuffled batches of example numbers, each sorted by length.

    Every `sort_batches` batches are sorted together, to save padding. Which examples they hold is
    the seed's own draw. The turn of short and long batches is the same for all seeds, so that
    stacked members pad alike.
    """
    order = np.random.default_rng([seed, fold, epoch]).permutation(len(lengths))
    size, pool = protocol.batch_size, protocol.batch_size * protocol.sort_batches
    batches = []
    for start in range(0, len(order), pool):
        some = order[start : start + pool]
        whole = len(some) // size * size  # the short last batch is not left the longest examples
        for part in (some[:whole], some[whole:]):
            ranked = part[np.argsort(lengths[part], kind="stable")]
            batches += [ranked[at : at + size] for at in range(0, len(ranked), size)]
    return [batches[at] for at in np.random.default_rng([fold, epoch]).permutation(len(batches))]
