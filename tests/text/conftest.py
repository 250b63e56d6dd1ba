import socket

import pytest
import torch

from cohpipe.text.tools import load_parser, load_splitter


def _refuse(*arguments, **options):
    pytest.fail("a test of the language tools tried to use the network")


@pytest.fixture(autouse=True)
def offline_on_one_thread(request, monkeypatch):
    if not request.node.get_closest_marker("pretrained"):
        monkeypatch.setattr(socket.socket, "connect", _refuse)
        monkeypatch.setattr(socket, "getaddrinfo", _refuse)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # tiny models crawl when their threads share a busy core
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def lite_splitter():
    return load_splitter("sentencex", "", 100, "cpu")


@pytest.fixture(scope="session")
def stanza_splitter(stanza_folder):
    return load_splitter("stanza", stanza_folder, 0, "cpu")


@pytest.fixture(scope="session")
def grammar_parser():
    return load_parser("grammar", "", "cpu")


@pytest.fixture(scope="session")
def benepar_parser(benepar_folder):
    return load_parser("benepar", benepar_folder, "cpu")


@pytest.fixture(scope="session", params=["lite_splitter", "stanza_splitter"])
def splitter(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=["grammar_parser", "benepar_parser"])
def parser(request):
    return request.getfixturevalue(request.param)
