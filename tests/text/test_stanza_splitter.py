from pathlib import Path
from types import SimpleNamespace

import pytest

from cohpipe.corpora.demo import demo_texts
from cohpipe.errors import CohpipeError
from cohpipe.text import stanza_splitter as module
from cohpipe.text.tools import load_splitter

TEXT = "The baker mixes the dough. She lets it rest."


def test_a_folder_and_a_file_load_offline_and_in_silence(stanza_folder, capfd, caplog):
    for model in stanza_folder, str(Path(stanza_folder, "en", "tokenize", "small.pt")):
        [split] = load_splitter("stanza", model, 0, "cpu")([TEXT])
        assert split.sentences.tolist() == [[0, 26], [27, 44]]
        assert " ".join(TEXT[a:b] for a, b in split.words) == TEXT.replace(".", " .")
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


def test_long_sentences_are_cut_when_asked(stanza_folder):
    [split] = load_splitter("stanza", stanza_folder, 5, "cpu")([TEXT])
    assert split.cut.tolist() == [True, False, False]


def test_a_split_does_not_depend_on_its_neighbours(stanza_splitter):
    texts = [*demo_texts()[:3], ""]
    alone = [stanza_splitter([text])[0].words.tolist() for text in texts]
    assert [split.words.tolist() for split in stanza_splitter(texts)] == alone


def test_clitics_are_cut_from_whole_tokens(stanza_splitter, monkeypatch):
    tokens = [SimpleNamespace(end_char=end) for end in (5, 11)]
    result = SimpleNamespace(sentences=[SimpleNamespace(tokens=tokens)])
    monkeypatch.setattr(stanza_splitter.find._pipeline, "bulk_process", lambda texts: [result])
    text = "Jim’s can't"
    assert [text[a:b] for a, b in stanza_splitter([text])[0].words] == ["Jim", "’s", "ca", "n't"]


@pytest.mark.parametrize(("unit", "sentences"), [("The baker mixes the dough. ", 60), ("and ", 1)])
def test_a_huge_paragraph_goes_in_portions_that_leave_no_trace(
    stanza_splitter, monkeypatch, unit, sentences
):
    [whole] = stanza_splitter([unit * 60])
    monkeypatch.setattr(module, "PORTION_CHARACTERS", 100)
    assert max(len(each.text) for each in module._portions(unit * 60, 0, len(unit) * 60)) <= 100
    [blocked] = stanza_splitter([unit * 60])
    assert len(blocked.sentences) == sentences
    assert blocked.words.tolist() == whole.words.tolist()


def test_a_word_longer_than_a_block_stays_whole(stanza_splitter):
    assert stanza_splitter(["a" * 100_000])[0].words.tolist() == [[0, 100_000]]


def test_a_damaged_tokenizer_is_named(tmp_path):
    (tmp_path / "bad.pt").write_text("no weights")
    with pytest.raises(CohpipeError, match=r"bad\.pt as a Stanza tokenizer.*download it again"):
        load_splitter("stanza", str(tmp_path / "bad.pt"), 0, "cpu")
