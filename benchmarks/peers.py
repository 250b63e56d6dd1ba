"""Other ways to run the same layers of the same encoder. Each turns batches into their states."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.utils.logging import disable_progress_bar

from cohpipe.hardware import cores
from cohpipe.pretrained import encoder_of
from cohpipe.settings.recipe import Recipe


def plain_transformers(recipe: Recipe):
    model = encoder_of(recipe).model(num_hidden_layers=recipe.layers[-1])

    @torch.inference_mode()
    def forward(batch):
        rows = [torch.tensor(ids) for ids in batch]
        ids = pad_sequence(rows, True, model.config.pad_token_id)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        return model(input_ids=ids, attention_mask=mask).last_hidden_state

    return lambda batches: [forward(batch) for batch in batches]


def ctranslate2_int8(recipe: Recipe, folder: Path):
    """With a batch on each core, as in cohpipe."""
    import ctranslate2

    disable_progress_bar()
    source, original, converted = encoder_of(recipe), folder / "original", folder / "converted"
    source.model(num_hidden_layers=recipe.layers[-1]).save_pretrained(original)
    source.tokenizer().save_pretrained(original)
    converter = ctranslate2.converters.TransformersConverter(str(original))
    converter.convert(str(converted), quantization="int8")
    threads = torch.get_num_threads()
    model = ctranslate2.Encoder(
        str(converted), compute_type="int8", inter_threads=cores(), intra_threads=1
    )
    torch.set_num_threads(threads)  # they share OpenMP, so CTranslate2 has just left torch one

    def forward(batch):
        output = model.forward_batch([list(ids) for ids in batch])
        return torch.from_numpy(np.array(output.last_hidden_state))

    def encode(batches):
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(forward, batches))

    return encode
