"""The encode step of XLNet-base's shape. Its weights are random, which the time does not show."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from transformers import XLNetConfig, XLNetModel, XLNetTokenizer
from transformers.utils.logging import disable_progress_bar

from benchmarks import peers
from benchmarks.earlier import RELEASE, ROOT, earlier_tree
from benchmarks.encoding import encode_step
from benchmarks.timing import Figure, Setup, in_turns, python, ratio, seconds, write_essays
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.steps.encode import subwords_of
from cohpipe.pretrained import encoder_of

BASE = {"d_model": 768, "n_layer": 12, "n_head": 12, "d_inner": 3072}
FLOAT32_ESSAYS, AUTO_ESSAYS = 4, 8

# It runs in both releases, so it keeps to the public API. The step's time includes loading the
# model, so that of a text of two words is taken off, after one such text has done the imports.
TIMER = """
import json, pathlib, sys, cohpipe
recipe, essays, cache = sys.argv[1:]
_, loading, whole = (
    cohpipe.preprocess(corpus, recipe=recipe, cache=cache, device="cpu").steps["encode"].seconds
    for corpus in (["It rains."], ["It snows."], essays)
)
[step] = pathlib.Path(cache).glob("encode/*/step.json")
print(json.dumps([whole - loading, json.loads(step.read_text())["settings"]["precision"]]))
"""


def against_others(setup: Setup) -> Iterator[Figure]:
    setup = replace(setup, recipe=str(_random_xlnet(setup)))
    yield _in_float32(setup)
    corpus = write_essays(setup.folder / "xlnet.jsonl", setup.first(AUTO_ESSAYS))
    (then, was), (now, chosen) = (
        json.loads(python(tree, "-c", TIMER, setup.recipe, corpus, setup.folder / f"xlnet-{at}"))
        for at, tree in enumerate((earlier_tree(setup.folder), ROOT))
    )
    yield ratio(f"its speed in `auto` ({chosen}) against {RELEASE} ({was})", then, now)


def _in_float32(setup: Setup) -> Figure:
    items = [Item(essay.text) for essay in setup.first(FLOAT32_ESSAYS)]
    ours = setup.pipeline("float32")
    theirs = peers.plain_transformers(ours.plan.recipe)
    cuts = (ours.encoder.windows(each.sentences) for each in subwords_of(ours.chunk(), items))
    windows = sorted({ids for cut in cuts for _, ids in cut}, key=len, reverse=True)
    batches = list(ours.encoder.batches(windows))
    theirs([windows[-1:]])  # to warm up
    ours.encoder.forward(windows[-1:])
    clocks = {
        "theirs": partial(seconds, partial(theirs, batches)),
        "ours": lambda: encode_step(ours, items)[0],
    }
    return ratio("its speed in float32 against transformers", *in_turns(clocks).values())


def _random_xlnet(setup: Setup) -> Path:
    """A recipe that reads its last layer."""
    disable_progress_bar()
    folder, recipe = setup.folder / "xlnet", setup.folder / "xlnet.toml"
    if setup.xlnet_tokenizer:
        tokenizer = XLNetTokenizer.from_pretrained(setup.xlnet_tokenizer)
    else:
        tokenizer = encoder_of(setup.plan().recipe).tokenizer()
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    XLNetModel(XLNetConfig(vocab_size=len(tokenizer), **BASE)).save_pretrained(folder)
    recipe.write_text(f"extends = 'lite'\nencoder = '{folder}'\nlayers = [{BASE['n_layer']}]\n")
    return recipe
