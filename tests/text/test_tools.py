import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import benepar
import nltk
import pytest
import stanza

from cohpipe.errors import CohpipeError
from cohpipe.settings.loading import load_recipe
from cohpipe.text import model_files
from cohpipe.text.tools import (
    load_parser,
    load_splitter,
    tool_identity,
    tool_status,
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Empty default folders."""
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path / "stanza"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    return tmp_path


def test_identities_and_lite_tools_import_nothing_heavy(stanza_folder, benepar_folder):
    script = f"""
import sys
from cohpipe.text import tools, model_files
for name, model in [
    ("sentencex", ""), ("grammar", ""), ("stanza", ""), ("benepar", ""),
    ("stanza", {stanza_folder!r}), ("benepar", {benepar_folder!r}),
]:
    tools.tool_identity(name, model, fetch=bool(model))
    tools.tool_status(name, model)
assert not {{"numpy", "sentencex"}} & set(sys.modules)
tools.load_parser("grammar", "", "cpu")
tools.load_splitter("sentencex", "", 100, "cpu")
assert not {{"torch", "nltk", "scipy", "stanza", "textblob", "benepar"}} & set(sys.modules)
print(*model_files.nltk_folders(), sep="\\n")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == nltk.data.path


def test_stanzas_default_folder_is_its_own():
    assert model_files.stanza_folder() == Path(stanza.resources.common.DEFAULT_MODEL_DIR)


@pytest.mark.parametrize(
    ("name", "weights"), [("stanza", "en/tokenize/small.pt"), ("benepar", "benepar_model.bin")]
)
def test_identity_follows_content_and_not_place(request, tmp_path, name, weights):
    original = request.getfixturevalue(f"{name}_folder")
    copy = shutil.copytree(original, tmp_path / "copy")
    identity = tool_identity(name, original, fetch=False)
    assert identity.startswith(f"{name} {version(name)} ")
    assert tool_identity(name, str(copy), fetch=True) == identity
    (copy / weights).write_text("other weights")
    assert tool_identity(name, str(copy), fetch=False) != identity


def test_a_tokenizers_character_model_is_needed_and_hashed(stanza_folder, tmp_path):
    folder = shutil.copytree(stanza_folder, tmp_path / "copy")
    resources = json.loads((folder / "resources.json").read_text())
    needs = [{"model": "forward_charlm", "package": "news"}]
    resources["en"]["tokenize"]["small"]["dependencies"] = needs
    (folder / "resources.json").write_text(json.dumps(resources))
    assert tool_identity("stanza", str(folder), fetch=False) is None
    (folder / "en" / "forward_charlm").mkdir()
    (folder / "en" / "forward_charlm" / "news.pt").write_text("weights")
    plain = tool_identity("stanza", stanza_folder, fetch=False)
    assert tool_identity("stanza", str(folder), fetch=False) not in (None, plain)


@pytest.mark.parametrize(
    ("library", "place"), [(stanza, "stanza"), (benepar, "models/benepar_en3")]
)
def test_default_weights_are_fetched_once(request, home, monkeypatch, library, place):
    name = library.__name__
    small = request.getfixturevalue(f"{name}_folder")
    # A second call would raise, since the folder then exists.
    monkeypatch.setattr(library, "download", lambda *_, **__: shutil.copytree(small, home / place))
    assert tool_identity(name, "", fetch=False) is None
    ready, sentence = tool_status(name, "")
    assert not ready
    assert sentence.endswith("downloaded on first use.")
    for _ in range(2):
        assert tool_identity(name, "", fetch=True) == tool_identity(name, small, fetch=False)
    assert tool_status(name, "")[0]


@pytest.mark.parametrize("library", [stanza, benepar])
def test_a_failed_download_says_how_to_get_the_weights(home, monkeypatch, library):
    def unreachable(*arguments, **options):
        raise OSError("no route")

    name = library.__name__
    monkeypatch.setattr(library, "download", unreachable)
    advice = {"stanza": r"stanza\.download", "benepar": r"curl.*\.zip.*Unzip"}[name]
    with pytest.raises(CohpipeError, match=f"no route.*{advice}"):
        tool_identity(name, "", fetch=True)
    monkeypatch.setenv("TRANSFORMERS_OFFLINE", "1")
    with pytest.raises(CohpipeError, match="OFFLINE forbids"):
        tool_identity(name, "", fetch=True)


def test_a_wrong_folder_is_named_and_never_fetched(home):
    with pytest.raises(CohpipeError, match=r"no English Stanza tokenizer at .*nowhere"):
        load_splitter("stanza", str(home / "nowhere"), 0, "cpu")
    with pytest.raises(CohpipeError, match=r"no Benepar model .*nowhere"):
        load_parser("benepar", str(home / "nowhere"), "cpu")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(CohpipeError, match='Did you mean "stanza"'):
        load_recipe(None, None, {"splitter": "stanca"})
    with pytest.raises(CohpipeError, match="Choose from: benepar, grammar"):
        load_recipe(None, None, {"parser": "stanza"})


@pytest.mark.pretrained
def test_the_published_weights():
    text = "The mayor of New York didn’t buy a boat. She sold it."
    splits = load_splitter("stanza", "", 0, "cpu")([text])
    [parse] = load_parser("benepar", "", "cpu")([text], splits)
    assert splits[0].sentences.tolist() == [[0, 40], [41, 53]]
    phrases = [text[a:b] for a, b in parse.phrases]
    assert phrases == ["The mayor", "The mayor of New York", "New York", "a boat", "She", "it"]
