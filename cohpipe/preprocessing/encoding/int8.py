"""Linear layers in 8-bit integers on the CPU, about twice as fast as in float32.

Each row of the input has its own scale and the products are exact, so a row's result never depends
on the rows beside it. Transformers have a few channels far larger than the rest, which would use
up a row's 256 levels. So each channel's usual value moves into the bias, and part of its spread
into the weights (SmoothQuant; Xiao et al., 2023). Both are measured on the sentences below, never
on a user's text.

FBGEMM quantises the rows and oneDNN multiplies them. Both come with torch.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Changing these sentences, or any arithmetic in this file, changes what an int8 cache holds.
CALIBRATION = (
    "The ferry left the harbour at 6:40, an hour late. Nobody on deck seemed to mind, because the "
    "fog had finally lifted.",
    "I think students should choose there own projects becuase they work more harder when they "
    "care. For example, my brother dont like math but he love building things",
    '"Why didn\'t you call me?" she asked. He shrugged, and went on drying the plates.',
    "Officials said on Tuesday that the city of Porto Alegre would spend $12.5 million (about 3% "
    "of its budget) on new drains. However, critics doubt that the work can be finished by 2031.",
    "Enzymes lower the energy that a reaction needs; as a result, cells can regulate it precisely.",
    "Thanks for the quick reply! We ordered two lamps last week and one arrived broken, so please "
    "send another ASAP.",
)
WEIGHT_LEVELS = 63  # 7 bits: without VNNI, the kernels' 16-bit sums overflow with 8
ROW_STEP = 32  # oneDNN compiles and keeps a kernel for each number of rows, so allow only a few
_LOUD_CHANNELS = 4
_TRAILER = 8  # bytes after a quantised row: its scale and its least value, as float32


class Int8Linear(nn.Module):
    """x @ weight.T + bias, without gradients. Its first call calibrates it, for good."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._original: tuple[Tensor, Tensor | None] | None = (weight, bias)

    @property
    def calibrated(self) -> bool:
        return self._original is None

    @torch.no_grad()
    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        if self._original is not None:
            self._calibrate(rows, *self._original)
            self._original = None
        smooth = torch.addcmul(self._shift, rows, self._gain)
        levels = torch.ops.quantized.embedding_bag_byte_prepack(smooth)  # [rows, in + trailer]
        scale, least = levels[:, -_TRAILER:].contiguous().view(torch.float32).split(1, dim=1)
        if spare := -len(rows) % ROW_STEP:
            levels = F.pad(levels, (0, 0, 0, spare))
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(rows)]
        # smooth = levels * scale + least
        torch.addcmul(self._bias, y, scale, out=y).addcmul_(least, self._sums)
        for channel, weights in self._loud:
            y.addcmul_(rows[:, channel, None], weights)
        return y.view(*x.shape[:-1], -1)

    def _calibrate(self, sample: Tensor, weight: Tensor, bias: Tensor | None) -> None:
        # In a few channels, a language model's first token is a thousand times the size of the
        # others. Those channels stay in float32, and such rows are left out of the statistics.
        sizes = sample.abs()
        limit = 10 * sizes.amax(1).median()
        peaks, channels = sizes.amax(0).topk(min(_LOUD_CHANNELS, sample.shape[1]))
        loud = channels[peaks > limit].sort().values
        self._loud = [(at, weight[:, at].clone()) for at in loud.tolist()]
        sample = sample[sizes.amax(1) <= limit]
        centre = sample.mean(0).index_fill_(0, loud, 0)
        spread = (sample - centre).square().mean(0).sqrt()
        spread += spread.mean() + 1e-6  # a channel that is quiet here may not be in other texts
        reach = weight.square().mean(0).sqrt().clamp_min(1e-6)
        gain = (reach / spread).sqrt()
        smooth = (weight / gain).index_fill_(1, loud, 0)
        self._gain = gain.index_fill_(0, loud, 0)
        self._shift = -centre * self._gain
        self._bias = (weight * centre).sum(1) + (0 if bias is None else bias)
        steps = smooth.abs().amax(1).clamp_min(1e-12) / WEIGHT_LEVELS
        smooth.div_(steps[:, None]).round_()
        self._sums = smooth.sum(1) * steps
        levels = F.pad(smooth.to(torch.int8), (0, _TRAILER))  # zeros, so the trailer adds nothing
        zero_points = torch.zeros(len(steps), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None), steps, zero_points


def quantise(model: nn.Module, calibrate: Callable[[], object]) -> None:
    """Turn a float32 model's linear layers into int8 ones, in place.

    `calibrate` runs the model once on CALIBRATION. A layer that it does not reach stays as it is.
    """
    swapped = []
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            transposed = type(child).__name__ == "Conv1D"  # GPT-2's linear layer
            if isinstance(child, nn.Linear) or transposed:
                weight = child.get_parameter("weight").detach()
                layer = Int8Linear(weight.T.contiguous() if transposed else weight, child.bias)
                setattr(parent, name, layer)
                swapped.append((parent, name, child, layer))
    with torch.no_grad():
        calibrate()
    for parent, name, child, layer in swapped:
        if not layer.calibrated:
            setattr(parent, name, child)
