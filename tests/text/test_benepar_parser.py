import shutil
from itertools import pairwise

import benepar
import pytest
import torch
from nltk import Tree
from transformers import T5Tokenizer

from cohpipe.corpora.demo import demo_texts
from cohpipe.errors import CohpipeError
from cohpipe.text.benepar_parser import batches, special_tokens_method
from cohpipe.text.tools import load_parser, load_splitter


@pytest.fixture
def parse(benepar_parser):
    splitter = load_splitter("sentencex", "", 0, "cpu")
    return lambda *texts: benepar_parser(texts, splitter(texts))


@pytest.mark.filterwarnings("ignore:.*arg_constraints")
def test_trees_and_phrases_equal_those_of_benepars_own_interface(parse, benepar_folder):
    text = "The baker ( a woman ) mixes the dough in a bowl ."
    with special_tokens_method():
        reference = benepar.Parser(benepar_folder)
    tree = reference.parse(benepar.InputSentence(text.split(), [True] * 12 + [False]))
    [found] = parse(text)
    assert Tree.fromstring(found.trees[0]) == tree
    expected = {" ".join(node.leaves()) for node in tree.subtrees() if node.label() == "NP"}
    phrases = {text[a:b].replace("(", "-LRB-").replace(")", "-RRB-") for a, b in found.phrases}
    assert expected
    assert expected <= phrases


def test_a_parse_does_not_depend_on_its_batch(parse):
    texts = demo_texts()[:4]
    alone = [parse(text)[0].trees.tolist() for text in texts]
    assert [found.trees.tolist() for found in parse(*texts)] == alone


def test_it_works_in_inference_mode_on_its_device_and_leaves_no_trace(
    parse, benepar_folder, lite_splitter, monkeypatch, recwarn
):
    text = "The baker mixes the dough."
    with torch.inference_mode():
        with monkeypatch.context() as patch:
            patch.setattr(torch.nn.Module, "cuda", lambda *_: pytest.fail("moved to the GPU"))
            patch.setattr(torch.cuda, "is_available", lambda: True)
            parser = load_parser("benepar", benepar_folder, "cpu")
        [found] = parser([text], lite_splitter([text]))
    assert not found.failed.any()
    assert found.trees.tolist() == parse(text)[0].trees.tolist()
    assert not hasattr(T5Tokenizer, "build_inputs_with_special_tokens")
    assert not recwarn.list


@pytest.mark.parametrize("text", ["the dog and " * 100, "zqzqzqzqzqzqzqzqzqzq " * 40])
def test_too_many_words_or_subwords_are_parsed_in_pieces(parse, text):
    [found] = parse(f"{text}\n\nThe end.")
    assert (found.cut.tolist(), found.failed.tolist()) == ([True, False], [False, False])
    assert Tree.fromstring(found.trees[0]).leaves() == text.split()


@pytest.mark.parametrize("ending", ["\u200b", "\ufffd", "\x07", "\u0301", chr(0xD800), "</s>"])
def test_an_odd_last_word_does_no_harm(parse, ending):
    assert not parse(f"The baker mixes {ending}")[0].failed.any()


def test_a_special_token_in_the_text_stays_text(benepar_parser):
    model = benepar_parser._model
    sentence = model.sentence(["<", "/", "s", ">", "</s>"], list(pairwise([0, 1, 2, 3, 4, 8])))
    assert model._chart.encode(sentence)["input_ids"].count(1) == 1  # only the final </s>


def test_a_failure_costs_only_its_own_sentence(parse, benepar_parser, monkeypatch):
    text = "The baker mixes the dough. The poison spreads. The loaf is hot."
    [sound] = parse(text)
    real = benepar_parser._model.parse

    def fragile(sentences):
        assert not any("poison" in sentence.words for sentence in sentences)
        return real(sentences)

    monkeypatch.setattr(benepar_parser._model, "parse", fragile)
    [found] = parse(text)
    assert found.failed.tolist() == [False, True, False]
    assert found.trees.tolist() == [sound.trees[0], "", sound.trees[2]]
    assert found.phrases.tolist() == [[a, b] for a, b in sound.phrases if not 27 <= a < 46]


def test_running_out_of_memory_is_not_blamed_on_the_sentence(parse, benepar_parser, monkeypatch):
    def exhausted(sentences):
        raise torch.OutOfMemoryError("out of memory")

    monkeypatch.setattr(benepar_parser._model, "parse", exhausted)
    with pytest.raises(CohpipeError, match="out of memory"):
        parse("One sentence. Another.")


def test_batches_are_sorted_and_budgeted():
    assert list(batches([200, 5, 250, 200, 3])) == [[4, 1], [0, 3], [2]]
    assert [len(batch) for batch in batches([10] * 130)] == [64, 64, 2]


def test_damaged_weights_are_named(benepar_folder, tmp_path):
    folder = shutil.copytree(benepar_folder, tmp_path / "damaged")
    (folder / "benepar_model.bin").write_text("no weights")
    with pytest.raises(CohpipeError, match=r"damaged as a Benepar model.*download it again"):
        load_parser("benepar", str(folder), "cpu")
