import gc
import os

# Small models are fastest on one thread, and the suite runs in several processes.
os.environ["OMP_NUM_THREADS"] = "1"

from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.browser import launched
from tests.support.commands import cli, write_csv

# Each full collection walks the million objects of torch and transformers.
gc.set_threshold(100_000, 50)
# Only a power cut could tell, and the suite writes many thousands of files.
os.fsync = lambda _: None

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


# Tests that share a costly fixture go to one worker. These groups start first, as they are longest.
GROUPS = {
    "forked": ("tests/reliability/", "tests/test_execution.py"),
    "language": ("tests/text/", "tests/cli/test_reproduce.py"),
}


def pytest_collection_modifyitems(items):
    def group(item):
        named = (name for name, paths in GROUPS.items() if item.nodeid.startswith(paths))
        return next(named, item.nodeid.partition("::")[0])

    items.sort(key=lambda item: group(item) not in GROUPS)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def workdir(tmp_path_factory, monkeypatch):
    """Every test runs in an empty folder, so `./cache`, `./runs` and `./.cohpipe` are its own."""
    folder = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("COHPIPE_CACHE", raising=False)
    return folder


@pytest.fixture(scope="session")
def empty_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("empty") / "cache"


@pytest.fixture
def one_cache(workdir, empty_cache, monkeypatch):
    """For tests that only score. A loaded model is kept while the cache's path stays the same."""
    monkeypatch.setenv("COHPIPE_CACHE", str(empty_cache))


@pytest.fixture(scope="module")  # no wider, as Playwright holds the thread's event loop meanwhile
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    from tests.support.small_models import make_bert

    return make_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def xlnet(tmp_path_factory):
    from tests.support.small_models import make_xlnet

    return make_xlnet(tmp_path_factory.mktemp("xlnet"))


@pytest.fixture(scope="session")
def stanza_folder(tmp_path_factory):
    from tests.support.small_models import make_stanza

    return make_stanza(tmp_path_factory.mktemp("stanza"))


@pytest.fixture(scope="session")
def benepar_folder(tmp_path_factory):
    from tests.support.small_models import make_benepar

    return make_benepar(tmp_path_factory.mktemp("benepar"))


@pytest.fixture(scope="session")
def small(tmp_path_factory, bert):
    """The path of a recipe that is `tiny` with a small random encoder."""
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(f"extends = 'tiny'\nencoder = '{bert}'\nlayers = [2]\nprecision = 'float32'\n")
    return str(path)


@pytest.fixture(scope="session")
def rows():
    """Sixty of the demo's texts, with id, text and a label from 1 to 3."""
    from cohpipe.corpora.demo import demo_rows

    return [{name: row[name] for name in ("id", "text", "label")} for row in demo_rows()[:60]]


@pytest.fixture
def essays(rows, workdir):
    return write_csv(workdir / "essays.csv", rows)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, rows, small):
    """A folder with `essays.csv`, its `cache` and an entity `run` of 3 folds and 2 seeds.

    Tests share it, so they must not change it.
    """
    folder = tmp_path_factory.mktemp("trained")
    corpus = write_csv(folder / "essays.csv", rows)
    flags = ["--corpus", corpus, "--recipe", small, "--cache", folder / "cache", "--fresh"]
    cli("train", *flags, "--folds", 3, "--seeds", 2, "--epochs", 2, "--out", folder / "run")
    return folder


@pytest.fixture(scope="session")
def reference(tmp_path_factory, rows, small):
    """What one undisturbed process makes of a small corpus. Tests must not change it."""
    from tests.support.caches import corpus_flags
    from tests.support.recovery import Undisturbed

    folder = tmp_path_factory.mktemp("undisturbed")
    half = corpus_flags(tmp_path_factory.mktemp("half"), rows[:12], small)
    return Undisturbed(folder, (*corpus_flags(folder, rows, small), "--fresh"), (*half, "--fresh"))
