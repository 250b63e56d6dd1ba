import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from cohpipe.corpora import fold_lists
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.download import Pinned, fetch
from cohpipe.corpora.named import cohesentia, ellipse
from cohpipe.corpora.read import read_corpus
from cohpipe.errors import CohpipeError
from tests.support import layouts


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Puts content on a loopback mirror, and returns the file pinned to that content."""
    root = tmp_path / "mirror"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("COHPIPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)

    def serve(file, content):
        path = root / file.repository / file.commit / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return replace(file, digest=hashlib.sha256(content).hexdigest())

    yield serve
    server.shutdown()
    server.server_close()


def test_only_a_file_with_the_pinned_hash_is_kept(serve):
    file = Pinned("a/b", "c", "d.txt", "ce013625030ba8dba906f756967f9e9ca394464a")  # git's "hello"
    with pytest.raises(CohpipeError, match=r"Cannot download.*404"):
        fetch(file, Path("data"))
    serve(file, b"other\n")
    with pytest.raises(CohpipeError, match="wrong checksum"):
        fetch(file, Path("data"))
    assert not Path("data").exists()
    serve(file, b"hello\n")
    fetch(file, Path("data"))
    serve(file, b"no longer asked for")
    assert fetch(file, Path("data")).read_bytes() == b"hello\n"


def test_ellipse_is_fetched_once_and_then_found(serve, monkeypatch):
    header = "text_id_kaggle,full_text,Cohesion\n"
    with zipfile.ZipFile("test.zip", "w") as archive:
        archive.writestr("test.csv", header + "b,Two.,3\n")
    contents = (f"{header}a,One.,2\n".encode(), Path("test.zip").read_bytes())
    monkeypatch.setattr(ellipse, "FILES", tuple(map(serve, ellipse.FILES, contents)))
    for download in (True, False):
        documents = read_corpus(CorpusSpec("ellipse", download=download)).documents
        assert [(d.id, d.label) for d in documents] == [("a", 2), ("b", 3)]


def test_cohesentias_pins_match_the_real_files(serve, shared_data):
    for file in cohesentia.FILES:
        serve(file, (shared_data / "cohesentia" / file.name).read_bytes())
    assert len(read_corpus(CorpusSpec("cohesentia", download=True)).documents) == 483


def test_fold_lists_are_fetched_into_the_data_folder(serve, monkeypatch):
    layouts.write_toefl(Path("data", "toefl"), layouts.distinct_texts(3), prompts=["P2"])
    members = {
        f"ids_{part}_fold_0.csv": f"essay_id,prompt\n{1000 + n},2\n5,1\n".encode()
        for n, part in enumerate(("test", "valid", "train"))
    }
    content = layouts.write_tar(Path("lists.tgz"), members).read_bytes()
    monkeypatch.setitem(fold_lists.ARCHIVES, "toefl", serve(fold_lists.ARCHIVES["toefl"], content))
    folds = fold_lists.read_fold_lists(read_corpus(CorpusSpec("toefl")), None, True)
    assert folds == {"P2": [fold_lists.FoldList((2,), (1,), (0,))]}
    assert Path("data", "folds", "toefl_ids_cv5.tar.gz").is_file()
