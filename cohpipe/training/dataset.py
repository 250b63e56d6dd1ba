"""Cached features for people with a training loop of their own."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from cohpipe.corpora.corpus import Corpus, label_number
from cohpipe.inputs import INPUTS, counts_of
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.plan import Plan


class FeatureDataset(Dataset[dict[str, Tensor]]):
    """Holds no open file, so a `DataLoader`'s workers can share it."""

    def __init__(self, corpus: Corpus, plan: Plan, inputs: Sequence[str]) -> None:
        self._rows = [at for at, each in enumerate(corpus.documents) if each.text]
        documents = [corpus.documents[at] for at in self._rows]
        self._labels = [label_number(corpus, each) for each in documents]
        self._inputs = CachedInputs(plan, [Item(each.text) for each in documents], inputs)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        item = {}
        for name, value in self._inputs[index].items():
            rows = value.float() if value.is_floating_point() else value
            rows = rows.long() if name in counts_of(INPUTS) else rows
            item[name] = rows if INPUTS[name].axis else rows[0]
        label, row = torch.tensor(self._labels[index]), torch.tensor(self._rows[index])
        return {**item, "label": label, "row": row}


def collate(items: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """Pad a dataset's items with zeros into one batch, with masks such as `sentence_mask`."""
    batch = {}
    for name in items[0]:
        values = [item[name] for item in items]
        if name in INPUTS and (axis := INPUTS[name].axis):
            batch[name] = pad_sequence(values, batch_first=True)
            lengths = torch.tensor([len(value) for value in values])
            batch[axis.mask] = torch.arange(batch[name].shape[1]) < lengths[:, None]
        else:
            batch[name] = torch.stack(values)
    return batch
