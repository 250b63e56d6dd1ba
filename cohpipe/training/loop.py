"""Epochs: train, judge on the validation documents, and keep each member's best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cohpipe.errors import CohpipeError
from cohpipe.evaluation.metrics import main_metric, measure
from cohpipe.heads.objective import losses
from cohpipe.settings.protocol import Protocol
from cohpipe.training.examples import Examples, Readout
from cohpipe.training.members import Members


@dataclass(frozen=True)
class Epoch:
    loss: float  # of all the traits that are trained together
    validation_loss: float
    validation: float  # the main metric
    test: float  # NaN unless it was asked for; nothing is chosen by it


@dataclass
class History:
    """One member's epochs for one trait, and its state after the best of them."""

    epochs: list[Epoch] = field(default_factory=list)
    best: int = 0  # an index into `epochs`
    state: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Loop:
    members: Members
    seeds: Sequence[int]
    fold: int
    readouts: Sequence[Readout]
    protocol: Protocol
    place: str  # for messages

    def fit(
        self,
        train: Examples,
        validation: Examples,
        watched: Examples | None,
        histories: Sequence[Sequence[History]],
        after_epoch: Callable[[], None],
    ) -> None:
        """Go on from `histories`, [readout][member]. Each trait picks its own best epoch."""
        every = [(r, m, each) for r, own in enumerate(histories) for m, each in enumerate(own)]
        for epoch in range(max(len(each.epochs) for *_, each in every), self.protocol.epochs):
            active = [(r, m, each) for r, m, each in every if not self._stopped(each)]
            if not active:
                break
            loss = self.train_epoch(train, epoch)
            judged = self._judge(validation)
            seen = self._judge(watched) if watched is not None else None
            state = cache(self.members.state)  # one copy for all the traits that it is best for
            for r, m, history in active:
                result = Epoch(loss[m], *judged[r][m], test=seen[r][m][1] if seen else math.nan)
                self._require_finite(result, m, epoch)
                history.epochs.append(result)
                best, task = history.epochs[history.best], self.readouts[r].target.task
                if epoch == 0 or _merit(task, result) > _merit(task, best):
                    history.best, history.state = epoch, state(m)
            after_epoch()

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

    def _targets(self, examples: Examples) -> Tensor:
        """In standard units: [examples] or, for a model of several traits, [examples, traits]."""
        targets = torch.full(examples.labels.shape, math.nan)
        for readout in self.readouts:
            targets[:, readout.trait] = readout.standard(examples)
        return targets if self.members.model.traits else targets[:, 0]

    def _judge(self, examples: Examples) -> list[list[tuple[float, float]]]:
        """The loss and the main metric, [readout][member]."""
        outputs, judged = self.members.outputs(examples.rows), []
        for readout in self.readouts:
            some, target = examples.labelled(readout.trait), readout.target
            own, labels = (
                outputs[:, some][..., readout.columns],
                examples.labels[some, readout.trait],
            )
            loss = losses(target.task, own, readout.standard(examples)[some].float()).mean(1)
            scores = (measure(target, labels, readout.predictions(each)) for each in own)
            metric = [each[main_metric(target)] for each in scores]
            judged.append(list(zip(loss.tolist(), metric, strict=True)))
        return judged

    def _require_finite(self, result: Epoch, member: int, epoch: int) -> None:
        if not math.isfinite(result.loss + result.validation_loss):
            raise CohpipeError(
                f"{self.place}, seed {self.seeds[member]}: the loss diverged to NaN in epoch "
                f"{epoch + 1}. Lower the rate with --set learning_rate=X (it is "
                f"{self.protocol.learning_rate}), or try --set standardise=true. Finished folds "
                "are kept."
            )

    def _stopped(self, history: History) -> bool:
        return 0 < self.protocol.patience < len(history.epochs) - history.best

    def _warm_up(self, done: float) -> None:
        """Only an encoder's rate warms up."""
        share = min(1.0, done / self.protocol.warmup_share) if self.protocol.warmup_share else 1.0
        self.members.optimizer.param_groups[1]["lr"] = share * self.protocol.encoder_learning_rate


def _merit(task: str, epoch: Epoch) -> tuple[float, float]:
    """Accuracy with ties broken by the loss; in a regression, the squared error alone."""
    return 0.0 if task == "regression" else epoch.validation, -epoch.validation_loss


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
