"""Words and subwords as inputs, from the cache to a head of one's own."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import cohpipe
from cohpipe.encoding.word_vectors import VectorFile
from cohpipe.errors import CohpipeError
from cohpipe.execution import Execution
from cohpipe.features.sources import BATCH_WORDS, Loaded, apply_in_batches
from cohpipe.heads import Head
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.offline import fill_cache
from cohpipe.pipeline.plan import make_plan
from cohpipe.runs.run import Run
from cohpipe.settings.loading import load_recipe
from tests.support.caches import corpus_flags
from tests.support.commands import cli, computed, refusal

TEXTS = ["The Dog ran. A dog slept here.", "The kettle sang."]
GLOVE = "the 1 2\ndog 3 4\nran -5 0.5\n"


class LastWords(Head):
    """Each sentence's last word and last subword, so that a wrong count changes its output."""

    inputs, window, stackable = ("words", "subwords"), "sentence", False

    def __init__(self, width, outputs, protocol, word_width):
        super().__init__(width, outputs, protocol)
        self.linear = torch.nn.Linear(width + word_width, outputs)

    def forward(self, batch):
        pairs = (batch.words, batch.word_counts), (batch.subwords, batch.subword_counts)
        last = [x.take_along_dim(counts.cumsum(1)[..., None] - 1, 1) for x, counts in pairs]
        return self.linear((torch.cat(last, -1) * batch.sentence_mask[..., None]).sum(1))


@pytest.fixture
def glove():
    Path("glove.txt").write_text(GLOVE)
    return "glove.txt"


@pytest.fixture
def own(rows, small, glove):
    """The flags that train `LastWords` on a few texts."""
    Path("last_words.py").write_text(f"from {__name__} import LastWords\n")
    flags = [*corpus_flags(Path(), rows[:12], small), "--head", "last_words:LastWords"]
    return [*flags, "--folds", 2, "--epochs", 1, "--set", f"word_vectors={glove}"]


def test_words_come_from_a_file_with_no_encoder_and_no_other_step(glove):
    options = {"encoder": "./nowhere", "settings": {"word_vectors": glove}}
    batch = cohpipe.collate([*cohpipe.dataset(TEXTS, inputs=["words", "word_ids"], **options)])
    assert batch["words"][0, :6].tolist() == [[1, 2], [3, 4], [-5, 0.5], [0, 0], [0, 0], [3, 4]]
    assert batch["word_counts"].tolist() == [[4, 5], [4, 0]]
    assert batch["word_mask"].sum(1).tolist() == [9, 4]
    assert batch["sentence_mask"].tolist() == [[True, True], [True, False]]
    ids = batch["word_ids"]
    assert (ids[0, 0], ids[0, 1], len(ids[0].unique())) == (ids[1, 0], ids[0, 5], 7)
    assert {path.name for path in Path("cache").iterdir()} == {"split", "words"}


def test_markup_is_no_part_of_a_word(glove):
    options = {"inputs": "word_ids", "settings": {"word_vectors": glove, "markup": "html"}}
    marked, plain = cohpipe.dataset(["<p>The <b>d</b>og ran.</p>", "The dog ran."], **options)
    assert marked["word_ids"].equal(plain["word_ids"])


def test_without_a_file_a_word_is_the_mean_of_the_encoders_embeddings(small, bert):
    from transformers import AutoModel, AutoTokenizer

    table = AutoModel.from_pretrained(bert).embeddings.word_embeddings.weight.detach()
    tokenizer = AutoTokenizer.from_pretrained(bert)
    ids = [tokenizer.encode(word, add_special_tokens=False) for word in ("the", "zyxwords", ".")]
    assert len(ids[1]) > 1
    found = cohpipe.dataset(["The Zyxwords."], inputs="words", recipe=small)[0]["words"]
    expected = torch.stack([table[own].mean(0) for own in ids])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + GLOVE.replace("\n", "\r\n"),
        "3 2\n" + GLOVE.replace("\n", " \n"),
        GLOVE.replace(" ", "\t") + "\n",
        "the 1 2\ndog and cat 9 9\ndog 3 4\nthe 7 7\n",
    ],
    ids=["windows", "word2vec", "tabs", "spaces-and-repeats"],
)
def test_vector_files_as_they_are_published(content):
    Path("v.txt").write_bytes(content.encode())
    assert VectorFile(Path("v.txt"))(["dog", "cat", "the"]).tolist() == [[3, 4], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("", 1),
        ("PK\x03\x04 zip", 1),
        ("a 1 2\ndog 3\n", 2),
        ("a 1\nb 2 3\n", 2),
        ("a 1\ndog nan", 2),
    ],
)
def test_a_faulty_vector_file_is_refused_with_its_line(content, line):
    Path("v.txt").write_text(content)
    with pytest.raises(CohpipeError, match=rf"v\.txt, line {line}: .*word_vectors"):
        VectorFile(Path("v.txt"))(["dog"])


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_batch_holds_each_documents_own_words(counts):
    documents = [
        {"word_ids": 100 * at + torch.arange(sum(own)), "word_counts": torch.tensor(own)}
        for at, own in enumerate(counts)
    ]
    rows = torch.arange(len(counts)).flip(0)
    batch = Loaded.of(documents, [*map(len, counts)]).gather(rows, 4)
    for place, row in enumerate(rows):
        assert batch["word_ids"][place][batch["word_mask"][place]].equal(documents[row]["word_ids"])
        assert batch["word_counts"][place].tolist() == [*counts[row], 0, 0, 0][:4]


def test_one_endless_sentence_is_whole_and_pads_no_other_document():
    sizes = [BATCH_WORDS + 1, 3, 4]
    documents = [{"word_ids": torch.ones(n), "word_counts": torch.tensor([n])} for n in sizes]

    def padded(batch):
        return batch["word_mask"].new_ones(batch["word_mask"].shape).sum(1, keepdim=True)

    found = apply_in_batches(padded, Loaded.of(documents, [1, 1, 1]), np.arange(3))
    assert found.flatten().tolist() == sizes


def test_a_permutation_has_the_words_of_a_text_written_in_that_order(small, glove):
    recipe = load_recipe(small, None, {"window": "sentence", "word_vectors": glove})
    plan = make_plan(recipe, Path("cache"), "cpu", ["words", "encode"])
    items = [Item("The dog ran. It sat. Rain fell on it.", order=(2, 0, 1))]
    items.append(Item("Rain fell on it. The dog ran. It sat."))
    fill_cache(plan, items, Execution("cpu"), wanted=["words", "encode"])
    inputs = CachedInputs(replace(plan, ordered=True), items, ["words", "word_ids", "subwords"])
    assert inputs[0]["word_counts"].tolist() == [5, 4, 3]
    torch.testing.assert_close(inputs[0], inputs[1], atol=2e-3, rtol=0)


def test_paragraphs_stay_in_place_when_sentences_are_shuffled(small):
    plan = replace(make_plan(load_recipe(small, None, {}), Path("cache"), "cpu", []), ordered=True)
    plan, items = plan.including(["paragraphs"]), [Item("It ran. It sat.\n\nHi.", order=(2, 0, 1))]
    fill_cache(plan, items, Execution("cpu"), wanted=["paragraphs"])
    assert CachedInputs(plan, items, ["paragraphs"])[0]["paragraphs"].tolist() == [[0], [0], [1]]


def test_states_that_depend_on_their_neighbours_are_not_shuffled(own):
    assert "or --window sentence" in refusal("shuffle-test", *own, "--window", "pair")


@pytest.mark.parametrize("command", ["train", "finetune"])
def test_a_word_head_scores_as_it_was_tested(own, rows, command):
    result = cli(command, *own, "--seeds", 1, "--set", "linear_start=false")
    assert computed(result)["words"] == 12
    table = Run(result["run"]).predictions
    tested = (table["fold"] == 0) & (table["part"] == "test")
    scorer = cohpipe.load(result["run"], head="last_words:LastWords", cache="empty")
    scores = scorer.score([rows[at]["text"] for at in table["document"][tested]], fold=0)
    np.testing.assert_allclose(scores, table["prediction"][tested], atol=5e-3)


def test_a_run_is_tied_to_the_vectors_and_not_to_their_place(own, glove):
    flags = [*own, "--seeds", 1]
    run = cli("train", *flags)["run"]
    moved = shutil.move(glove, "moved.txt")
    assert cli("train", *flags, "--cached-only")["run"] == run
    Path("new.txt").write_text(TEXTS[0])
    predict = ["predict", run, "--corpus", "new.txt", "--head", "last_words:LastWords"]
    assert "--set word_vectors=FILE" in refusal(*predict)
    cli(*predict, "--set", f"word_vectors={moved}")
    Path(glove).write_text(GLOVE.replace("3", "8"))
    assert "words step reads are not those" in refusal(*predict)
    assert "lacks the words step of 12 documents" in refusal("train", *flags, "--cached-only")
