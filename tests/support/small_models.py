"""Small models of the real classes, made on the spot from the demo's texts.

Each function fills `folder` and returns what to pass as the model. The same call gives the same
files, and leaves the global random generators as they were.
"""

import json
import logging
import math
import random
import re
import string
import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch.nn import functional as F

from cohpipe.corpora.demo import demo_texts

CHARACTERS = string.ascii_letters + string.digits + string.punctuation
WORD = re.compile(r"\w+|\S")


@contextmanager
def _seeded(seed):
    states = random.getstate(), np.random.get_state()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # sums then have one order, and tiny operations never wait
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(states[0])
        np.random.set_state(states[1])


def _common_words(text, limit):
    counts = Counter(word for word in WORD.findall(text) if len(word) > 1)
    return counts.most_common(limit)


def _unigram_vocabulary():
    """Pieces with log frequencies: common words, endings and characters. They are counted here
    because the library's trainer breaks ties differently in every process."""
    text = " ".join(demo_texts())
    counts = {f"▁{word}": count for word, count in _common_words(f"{text} {text.lower()}", 500)}
    counts |= {piece: text.count(piece) + 1 for piece in ["ing", "ed", "er", "ly", *CHARACTERS]}
    counts["▁"] = text.count(" ")
    total = sum(counts.values())
    return [(piece, math.log(count / total)) for piece, count in counts.items()]


def make_bert(folder, seed=0) -> str:
    """A random, uncased BERT: 3 layers, width 32, 4 heads, 128 positions."""
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = sorted(set(CHARACTERS.lower()))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{piece}" for piece in [*characters, "ing", "ed", "er", "ly"]]
    pieces += [word for word, _ in _common_words(" ".join(demo_texts()).lower(), 1500)]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, model_max_length=128).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=128,
    )
    with _seeded(seed):
        BertModel(config).save_pretrained(folder)
    return str(folder)


def make_xlnet(folder) -> str:
    """A random XLNet: 2 layers, width 32, with the real one's special ids."""
    from transformers import XLNetConfig, XLNetModel, XLNetTokenizer

    special = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    vocabulary = [(piece, 0.0) for piece in special] + _unigram_vocabulary()
    XLNetTokenizer(vocab=vocabulary).save_pretrained(folder)
    config = XLNetConfig(vocab_size=len(vocabulary), d_model=32, n_layer=2, n_head=4, d_inner=64)
    with _seeded(0):
        XLNetModel(config).save_pretrained(folder)
    return str(folder)


def make_stanza(folder) -> str:
    """A Stanza resources folder with a tokenizer trained for a few seconds."""
    from stanza.models import tokenizer

    folder = Path(folder)
    text = "\n\n".join(demo_texts())
    labels = ["\n" if character == "\n" else "0" for character in text]
    for word in WORD.finditer(text):
        labels[word.end() - 1] = "2" if word[0] == "." else "1"
    logger = logging.getLogger("stanza")
    level = logger.level
    with tempfile.TemporaryDirectory() as scratch, _seeded(0):
        for name, content in [("text", text), ("labels", "".join(labels)), ("mwt", "[]")]:
            Path(scratch, name).write_text(content, encoding="utf-8", newline="\n")
        options = {
            "txt_file": Path(scratch, "text"),
            "label_file": Path(scratch, "labels"),
            "dev_txt_file": Path(scratch, "text"),
            "dev_label_file": Path(scratch, "labels"),
            "mwt_json_file": Path(scratch, "mwt"),
            "save_dir": scratch,
            "save_name": "small.pt",
            "lang": "en",
            "shorthand": "en_small",
            "device": "cpu",
            "steps": 120,
            "eval_steps": 1000,
            "batch_size": 8,
            "max_seqlen": 200,
            "emb_dim": 16,
            "hidden_dim": 16,
            "lr0": 0.02,
            "dropout": 0,
            "unit_dropout": 0.05,
        }
        logger.setLevel(logging.ERROR)
        try:
            tokenizer.main([f"--{name}={value}" for name, value in options.items()])
        finally:
            logger.setLevel(level)
        checkpoint = torch.load(Path(scratch, "small.pt"), weights_only=True)
    config = checkpoint["config"]  # its scratch paths would make every file differ
    config.update({name: None for name, value in config.items() if scratch in str(value)})
    (folder / "en" / "tokenize").mkdir(parents=True, exist_ok=True)
    torch.save(checkpoint, folder / "en" / "tokenize" / "small.pt")
    english = {"packages": {"default": {"tokenize": "small"}}, "tokenize": {"small": {}}}
    (folder / "resources.json").write_text(json.dumps({"en": english}))
    return str(folder)


def make_coreference(folder, bert, seed=0) -> str:
    """A random Stanza coreference model on the encoder in the folder `bert`."""
    from dataclasses import fields

    from stanza.models.coref.config import Config
    from stanza.models.coref.model import CorefModel

    settings = {field.name: None for field in fields(Config)} | {
        "device": "cpu",
        "bert_model": bert,
        "bert_window_size": 128,
        "tokenizer_kwargs": {},
        "embedding_size": 4,
        "sp_embedding_size": 64,  # the only size that Stanza's span predictor takes
        "hidden_size": 16,
        "n_hidden_layers": 1,
        "a_scoring_batch_size": 512,
        "rough_k": 5,
        "dropout_rate": 0.0,
        "bce_loss_weight": 0.5,
        "singletons": True,
        "full_pairwise": False,
    }
    file = str(Path(folder, "coreference.pt"))
    with _seeded(seed):
        CorefModel(config=Config(**settings), build_optimizers=False).save_weights(file)
    return file


def _flat_trees():
    """The demo's short sentences as (S (NP ...) ...), by the lite tools."""
    from nltk import Tree

    from cohpipe.text.grammar import noun_phrases, word_classes
    from cohpipe.text.grammar_parser import Tagger

    tagger = Tagger()
    for sentence in re.findall(r"\S[^.]*\.", " ".join(demo_texts())):
        words = WORD.findall(sentence)
        if len(words) <= 20 and "'" not in words:
            tags = tagger(words)
            children = [Tree(tag, [word]) for word, tag in zip(words, tags, strict=True)]
            for start, end in reversed(noun_phrases(word_classes(words, tags))):
                children[start:end] = [Tree("NP", children[start:end])]
            yield Tree("TOP", [Tree("S", children)])


def make_benepar(folder, steps=150) -> str:
    """A Benepar model on a one-layer T5, trained for a few seconds to find base noun phrases."""
    from benepar.nkutil import HParams
    from benepar.parse_chart import ChartParser
    from transformers import T5Config, T5Tokenizer

    from cohpipe.text.benepar_parser import special_tokens_method

    vocabulary = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *_unigram_vocabulary()]
    T5Tokenizer(vocab=vocabulary, extra_ids=0, model_max_length=512).save_pretrained(folder)
    config = T5Config(
        vocab_size=len(vocabulary), d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2
    )
    config.dropout_rate = 0.0
    config.save_pretrained(folder)
    trees = list(_flat_trees())
    tags = sorted({"NNP", *(tag for tree in trees for _, tag in tree.pos())})
    settings = HParams(
        **dict.fromkeys(["use_pretrained", "use_encoder", "predict_tags"], True),
        **dict.fromkeys(["d_model", "d_ff", "d_label_hidden", "d_tag_hidden"], 32),
        **dict.fromkeys(["morpho_emb_dropout", "relu_dropout", "residual_dropout"], 0.0),
        attention_dropout=0.0,
        use_chars_lstm=False,
        force_root_constituent=True,
        encoder_max_len=512,
        num_layers=1,
        num_heads=2,
        d_kv=8,
        tag_loss_scale=5.0,
    )
    with _seeded(0), special_tokens_method():
        tag_numbers = {tag: number for number, tag in enumerate(tags)}
        parser = ChartParser(tag_numbers, {"": 0, "NP": 1, "S": 2}, None, settings, str(folder))
        _train_parser(parser, trees, steps)
    config.benepar = parser.config
    config.save_pretrained(folder)
    torch.save(parser.state_dict(), Path(folder, "benepar_model.bin"))
    return str(folder)


def _train_parser(parser, trees, steps, size=16):
    """Each span is classified by itself, which is far quicker than Benepar's margin loss."""
    examples = [
        SimpleNamespace(
            words=tree.leaves(),
            space_after=[word.isalnum() for word in tree.leaves()[1:]] + [False],
            tree=tree,
            pos=tree.pos,
        )
        for tree in trees
    ]
    encoded = [parser.encode(example) for example in examples]
    batches = [parser.pad_encoded(encoded[at : at + size]) for at in range(0, len(trees), size)]
    optimizer = torch.optim.Adam(parser.parameters(), lr=0.01)
    weights = torch.tensor([1.0, 5.0, 1.0])  # few spans are noun phrases
    for batch in islice(cycle(batches), steps):
        spans, tags = parser(batch)
        loss = 3 * F.cross_entropy(spans.flatten(0, 2), batch["span_labels"].flatten(), weights)
        loss += F.cross_entropy(tags.flatten(0, 1), batch["tag_labels"].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
