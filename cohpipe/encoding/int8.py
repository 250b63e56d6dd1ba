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
from torch import Tensor

Product = Callable[[Tensor], Tensor]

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
_LOUD_CHANNELS = 4
_BLOCK = 256  # rows of weights quantised at once, which fit into the processor's cache
_POINTWISE = [1, 1], [0, 0], [1, 1], 1  # a convolution's stride, padding, dilation and groups
_AS_FLOATS = 1.0, 0, torch.float32, "none", (), ""  # a result that is not rescaled or activated
_TRAILER = 8  # bytes after a quantised row: its scale and its least value, as float32


class Int8Linear:
    """rows @ weight.T + bias, without gradients. Its first call calibrates it, for good."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._original: tuple[Tensor, Tensor] | None = (weight, bias)

    def __call__(self, rows: Tensor) -> Tensor:
        if self._original is not None:
            self._calibrate(rows, *self._original)
            self._original = None
        smooth = torch.addcmul(self._shift, rows, self._gain)
        levels = torch.ops.quantized.embedding_bag_byte_prepack(smooth)  # [rows, in + trailer]
        scale, least = levels[:, -_TRAILER:].contiguous().view(torch.float32).split(1, dim=1)
        y = self._product(levels)
        # smooth = levels * scale + least
        torch.addcmul(self._bias, y, scale, out=y).addcmul_(least, self._sums)
        for channel, weights in self._loud:
            y.addcmul_(rows[:, channel, None], weights)
        return y

    def _calibrate(self, sample: Tensor, weight: Tensor, bias: Tensor) -> None:
        # In a few channels, some tokens, such as a text's first, are many times the size of the
        # others. Those channels stay in float32, and such rows are left out of the statistics.
        sizes = sample.abs()
        limit = 10 * sizes.amax(1).median()
        peaks, channels = sizes.amax(0).topk(min(_LOUD_CHANNELS, sample.shape[1]))
        loud = channels[peaks > limit].sort().values
        self._loud = [(at, weight[:, at].clone()) for at in loud.tolist()]
        sample = sample[sizes.amax(1) <= limit]
        centre = sample.mean(0).index_fill_(0, loud, 0)
        spread = (sample - centre).square_().mean(0).sqrt()
        spread += spread.mean() + 1e-6  # a channel that is quiet here may not be in other texts
        gain = (weight.square().mean(0).sqrt().clamp_min(1e-6) / spread).sqrt()
        self._gain = gain.index_fill(0, loud, 0)
        self._shift = -centre * self._gain

        # The last columns stay zero, so that a row's trailer adds nothing to its products.
        levels = torch.zeros(len(weight), weight.shape[1] + _TRAILER, dtype=torch.int8)
        self._bias, self._sums, steps = torch.empty(3, len(weight))
        for start in range(0, len(weight), _BLOCK):
            rows = slice(start, start + _BLOCK)
            self._bias[rows] = (weight[rows] * centre).sum(1) + bias[rows]
            smooth = (weight[rows] / gain).index_fill_(1, loud, 0)
            steps[rows] = smooth.abs().amax(1).clamp_min(1e-12) / WEIGHT_LEVELS
            levels[rows, :-_TRAILER] = smooth.div_(steps[rows, None]).round_()
            self._sums[rows] = smooth.sum(1) * steps[rows]
        has = torch.cpu.get_capabilities().get
        kernel = _matrix_product if has("avx512_bw") or has("avx_vnni") else _convolution
        self._product = kernel(levels, steps, torch.zeros(len(steps), dtype=torch.long))


def _matrix_product(levels: Tensor, steps: Tensor, zero_points: Tensor) -> Product:
    weight = torch.ops.onednn.qlinear_prepack(levels, None), steps, zero_points
    return lambda rows: torch.ops.onednn.qlinear_pointwise(rows, 1.0, 0, *weight, None, *_AS_FLOATS)


def _convolution(levels: Tensor, steps: Tensor, zero_points: Tensor) -> Product:
    """The same bits, as a 1 x 1 convolution over an image of one line. Only for plain AVX2.

    There oneDNN's matrix product lays the weights out again at every call, and takes an eighth
    longer. With newer instructions it is the convolution that does so, for batches of few rows,
    which then take hundreds of times as long.
    """
    usual = [1, levels.shape[1], 1, 1024]
    laid = torch.ops.onednn.qconv_prepack(
        levels[..., None, None], steps, 1.0, 0, *_POINTWISE, usual
    )
    arguments = 1.0, 0, laid, steps, zero_points, None, *_POINTWISE, *_AS_FLOATS

    def product(rows: Tensor) -> Tensor:
        image = rows[None, None].permute(0, 3, 1, 2)
        result: Tensor = torch.ops.onednn.qconv_pointwise(image, *arguments)
        return result[0, :, 0].T

    return product
