import pytest

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import read_corpus


@pytest.fixture
def read(tmp_path):
    """Writes a file if given its content, and reads it with the given flags."""

    def read(content, name="essays.csv", *, need_labels=False, for_scoring=False, **flags):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        spec = CorpusSpec(str(path), **flags)
        return read_corpus(spec, need_labels=need_labels, for_scoring=for_scoring)

    return read
