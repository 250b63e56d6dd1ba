"""Attention that follows latent dependency trees (Liu and Lapata 2018)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cohpipe.errors import CohpipeError
from cohpipe.heads.base import Batch
from cohpipe.heads.layers import Dropout, scorer
from cohpipe.heads.recurrent import LSTM, TrainedWords, VocabularyHead, masked_max
from cohpipe.heads.segments import Segments
from cohpipe.settings.fields import number
from cohpipe.settings.protocol import Protocol

MOST_NODES = 3000  # in one tree; memory grows with their square, and time with their cube
FLOOR = -20.0  # of a log weight, below its best rival's; it keeps the Laplacian invertible


def tree_marginals(edges: Tensor, roots: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """P(i -> j) and P(root -> j) over all trees with one root, by the matrix-tree theorem.

    A = exp(edges) is [segments, parent, child], and r = exp(roots). Koo et al. (2007):
    L = diag(column sums of A) - A, with r as its first row; M = inverse of L;
    P(i -> j) = A[i, j] * ([j > 0] M[j, j] - [i > 0] M[j, i]); P(root -> j) = r[j] * M[j, 0].
    """
    eye = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
    allowed = mask[:, :, None] & mask[:, None] & ~eye
    # A tree has one edge into each child and one root, so these shifts change no probability.
    best = edges.detach().double().masked_fill(~allowed, -1e4).amax(1)
    a = (edges - best[:, None]).clamp(FLOOR, 0).exp() * allowed
    shifted = (roots - best).masked_fill(~mask, -torch.inf)
    r = (shifted - shifted.detach().amax(1, keepdim=True)).clamp_min(FLOOR).exp() * mask

    laplacian = torch.diag_embed(a.sum(1) + ~mask) - a  # padding is a block of the identity
    m = _inverse(torch.cat([r[:, None], laplacian[:, 1:]], dim=1))
    later = ~eye[0]
    parents = a * ((m.diagonal(dim1=1, dim2=2) * later)[:, None] - m.mT * later[:, None])
    return parents.float(), (r * m[:, :, 0]).float()


def _inverse(matrices: Tensor) -> Tensor:
    """Large ones go singly: on several threads, MKL fails and hangs on a batch of them."""
    pieces = matrices.split(1) if matrices.is_cpu and matrices.shape[-1] > 64 else [matrices]
    return torch.cat([torch.linalg.inv(each) for each in pieces])


class StructuredAttention(nn.Module):
    """max over j of leaky_relu(W [e[j]; the expected e of j's parent; of its children too]).

    A BiLSTM gives each position a meaning e and a structure d. An edge from i to j scores
    tanh(W_p d[i])' W tanh(W_c d[j]), and j as the root scores w . d[j].
    """

    def __init__(self, width: int, meaning: int, structure: int, with_children: bool) -> None:
        """`meaning` and `structure` are sizes in each direction."""
        super().__init__()
        self._sizes, self._with_children = (meaning, structure), with_children
        e, d = 2 * meaning, 2 * structure
        self.lstm = LSTM(width, meaning + structure, both_ways=True)
        self.as_parent, self.as_child = nn.Linear(d, d, bias=False), nn.Linear(d, d, bias=False)
        self.bilinear, self.as_root = nn.Linear(d, d, bias=False), nn.Linear(d, 1, bias=False)
        self.root = nn.Parameter(torch.zeros(e))
        self.mix = nn.Linear((2 + with_children) * e, e)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if x.shape[1] > MOST_NODES:
            raise CohpipeError(
                f"A document has {x.shape[1]:,} sentences, or a sentence as many words, and the "
                f"head structured takes at most {MOST_NODES:,}. Divide that text, or choose "
                "another head."
            )
        states = self.lstm(x, mask).unflatten(-1, (2, -1))  # [segments, time, direction, size]
        e, d = (part.flatten(2) for part in states.split(self._sizes, dim=-1))
        edges = self.as_parent(d).tanh() @ self.bilinear(self.as_child(d).tanh()).mT
        parents, roots = tree_marginals(edges, self.as_root(d)[..., 0], mask)
        pieces = [e, parents.mT @ e + roots[..., None] * self.root]
        if self._with_children:
            pieces.append(parents @ e)
        return masked_max(F.leaky_relu(self.mix(torch.cat(pieces, dim=-1))), mask)


class Structured(VocabularyHead):
    """scorer(structured attention over sentences), each a structured attention over its words."""

    longest = MOST_NODES

    @dataclass(frozen=True)
    class Settings:
        vocabulary: int = number(50_000, least=1, below=2**20)
        inner_dropout: float = number(0.3, below=1)
        children: bool = False

    protocol_defaults: ClassVar = {"compact": {"vocabulary": 4000}}

    def __init__(self, width: int, outputs: int, protocol: Protocol, word_width: int) -> None:
        super().__init__(width, outputs, protocol)
        meaning = (protocol.width + 1) // 2 or 75
        sizes = meaning, (protocol.width + 3) // 4 or 50, self.settings.children
        self.words = TrainedWords(word_width, protocol.width or 200, self.settings.vocabulary)
        self.dropout = Dropout(self.settings.inner_dropout)
        self.over_words = StructuredAttention(self.words.width, *sizes)
        self.over_sentences = StructuredAttention(2 * meaning, *sizes)
        self.scorer = scorer(2 * meaning, outputs, protocol.dropout)

    def forward(self, batch: Batch) -> Tensor:
        x = self.dropout(self.words(batch))
        x = Segments(batch.word_counts[batch.sentence_mask]).pool(self.over_words, x)
        x = Segments(batch.sentence_mask.sum(1)).pool(self.over_sentences, x)
        return torch.as_tensor(self.scorer(self.dropout(x)))
