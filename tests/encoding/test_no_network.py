"""With downloads forbidden, after one by commit or before any."""

import shutil
import socket

import pytest

from cohpipe.ready.weights import read_weights
from tests.support.commands import cli, computed, refusal, write_csv

TINY = read_weights("tiny-1").fitted


@pytest.fixture(params=["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def download(request, bert, workdir, monkeypatch):
    """Puts a model into an empty cache of the hub, as a download by commit leaves it."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(workdir / "hub"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv(request.param, "1")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it called out"))
    write_csv(workdir / "a.csv", [{"text": "The mill stood still. Nobody came."}])

    def download(name, commit):
        model = workdir / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(bert, model / "snapshots" / commit)

    return download


def test_the_scorers_download_serves_preprocess_and_doctor(download):
    flags = ["preprocess", "--corpus", "a.csv", "--recipe", "tiny", "--layers", 1]
    advice = f"hf download {TINY.encoder} --revision {TINY.revision}"
    assert advice in refusal(*flags)
    assert advice in cli("doctor")["recipes"]["tiny"]["parts"][-1]["detail"]
    for commit in TINY.revision, "f" * 40:
        download(TINY.encoder, commit)
    assert computed(cli(*flags))["encode"] == 1
    assert cli("doctor")["recipes"]["tiny"]["ready"]


def test_any_encoder_is_found_at_its_only_commit(download):
    download("lab/small", "a" * 40)
    cli("preprocess", "--corpus", "a.csv", "--encoder", "lab/small")
    assert cli("cache", "ls")["entries"][-1]["settings"]["revision"] == "a" * 40
