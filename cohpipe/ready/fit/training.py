"""Training the network on lessons."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cohpipe.progress import progress
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.fit.lessons import Lesson
from cohpipe.ready.models.network import Network, by_line
from cohpipe.ready.models.questions import Sites
from cohpipe.ready.models.windows import EncodedWindow

EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 3, 24, 1.5e-3, 0.3
# A reader marks some of a text's faults, so a line that they passed over is less surely sound.
UNMARKED_WEIGHT = 0.3
PLACE_WEIGHT = 0.5  # of finding the very words, beside finding the line


def new_network(sample: Sequence[EncodedWindow]) -> Network:
    """Untrained, and standardising its input as the sample asks."""
    features = torch.from_numpy(np.concatenate([each.features for each in sample])).float()
    network, spread = Network(features.shape[1], FAULT_KINDS.values()), features.std(0)
    network.windows.mean.copy_(features.mean(0))
    network.windows.spread.copy_(spread.clamp_min(0.2 * spread.median()).clamp_min(1e-4))
    return network


@torch.enable_grad()
def train(network: Network, lessons: Sequence[Lesson]) -> None:
    steps = EPOCHS * -(-len(lessons) // BATCH)
    optimiser = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(10 * (step + 1) / steps, 1 - step / steps)
    )
    with progress("train", steps, "steps") as advance:
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(lessons)).split(BATCH):
                optimiser.zero_grad()
                _loss(network, [lessons[at] for at in batch.tolist()]).backward()
                optimiser.step()
                schedule.step()
                advance(1)
    network.eval().requires_grad_(False)


def _loss(network: Network, batch: Sequence[Lesson]) -> Tensor:
    windows = [window for each in batch for window in each.example.windows]
    subwords = network.windows.subwords(windows)
    lines = network.windows.lines(subwords, windows)
    seen, before = np.zeros(2, int), np.zeros(3, int)  # in the windows; in the passages
    judged, shifts, weights = [], [], []
    for each in batch:
        layout, own = each.example.layout, each.example.windows
        judged.append((layout.subwords + seen[0], layout.lines + seen[1]))
        shifts.append(before.tolist())
        weights += [UNMARKED_WEIGHT if each.example.draft.text.marks else 1.0] * len(layout.lines)
        seen += sum(len(w.features) for w in own), sum(len(w.lengths) for w in own)
        before += len(layout.subwords), len(layout.lines), len(each.mentions)
    pairs = list(zip(batch, shifts, strict=True))
    mentions = Sites.joined([each.mentions.shifted(*by) for each, by in pairs])
    suspects = {
        name: Sites.joined([each.suspects[name].shifted(*by) for each, by in pairs])
        for name in network.kinds
    }
    subword_rows, line_rows = (
        torch.from_numpy(np.concatenate(r)) for r in zip(*judged, strict=True)
    )
    found = network(subwords.index_select(0, subword_rows), lines[line_rows], mentions, suspects)
    total = lines.sum() * 0
    for name, logits in found.items():
        truth = torch.from_numpy(np.concatenate([each.truths[name] for each in batch]))
        owners = torch.from_numpy(suspects[name].lines[:, 0])
        total = total + _kind_loss(logits, truth, owners, torch.tensor(weights))
    return total / len(weights)


def _kind_loss(logits: Tensor, truth: Tensor, owners: Tensor, weights: Tensor) -> Tensor:
    """A mark often covers several suspects, of which one is at fault: so a line is judged by all
    its suspects together, and should owe that to those that the mark covers."""
    whole, guilty = by_line(logits, owners, len(weights)), truth > 0.5
    marked = by_line(logits[guilty], owners[guilty], len(weights))
    wanted = torch.zeros_like(weights).scatter_reduce(0, owners, truth, "amax")
    asked, found = whole.isfinite(), marked.isfinite()
    weights = weights.where(~found, 1.0)[asked]
    loss = F.binary_cross_entropy_with_logits(whole[asked], wanted[asked], weights, reduction="sum")
    return loss + PLACE_WEIGHT * (whole[found] - marked[found]).sum()
