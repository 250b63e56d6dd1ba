import csv

import pytest

from cohpipe.corpora.corpus import Corpus, CorpusSpec, Document
from cohpipe.corpora.fold_lists import FoldList, read_fold_lists
from cohpipe.corpora.read import corpus_from_memory, read_corpus
from cohpipe.errors import CohpipeError
from tests.support import layouts


@pytest.fixture
def gcdc(tmp_path):
    layouts.write_gcdc(tmp_path, layouts.distinct_texts(4), domains=["Enron"])
    return read_corpus(CorpusSpec("gcdc", data=str(tmp_path)))


def archive(folder, test):
    lists = {"Enron_ids_train": "E0001\nE0000", "Enron_ids_test": test, "Yelp_ids_test": "other"}
    members = {
        f"ids/{n}_fold_0.csv": f"text_id\n{ids}\n".encode() for n, ids in lists.items() if ids
    }
    return layouts.write_tar(folder / "gcdc_ids_cv10.tar.gz", members, "w").parent


def test_lists_become_positions_and_absent_groups_are_ignored(gcdc, tmp_path):
    assert read_fold_lists(gcdc, None, False) is None
    folds = read_fold_lists(gcdc, archive(tmp_path, "E0003"), False)
    assert folds == {"Enron": [FoldList((0, 1), (), (3,))]}


@pytest.mark.parametrize(
    ("test", "cause"), [("E9", "lacks: E9"), ("E0001", "two parts"), ("", "no test documents")]
)
def test_faulty_lists_are_refused(gcdc, tmp_path, test, cause):
    with pytest.raises(CohpipeError, match=cause):
        read_fold_lists(gcdc, archive(tmp_path, test), False)


def test_other_corpora_have_no_lists(tmp_path):
    corpus = corpus_from_memory("A text.", CorpusSpec())
    assert read_fold_lists(corpus, None, True) is None
    with pytest.raises(CohpipeError, match="--split-column"):
        read_fold_lists(corpus, tmp_path, False)


@pytest.mark.parametrize(
    ("name", "pattern", "column", "group", "shape"),
    [
        ("gcdc", "Yelp_*", "domain", "Yelp", (10, 1080)),
        ("toefl", "ids_*", "Prompt", "P1", (5, 1656)),
    ],
)
def test_the_published_lists(shared_data, name, pattern, column, group, shape):
    paths = (shared_data / "folds" / name).glob(pattern)
    rows = [row for path in paths for row in csv.reader(path.read_text().splitlines()[1:])]
    ids = sorted({row[0] for row in rows if row[1:] in ([], ["1"])})
    documents = tuple(Document(id_, "", group=group, columns={column: group}) for id_ in ids)
    corpus = Corpus(name, documents, CorpusSpec(), known=name)
    folds = read_fold_lists(corpus, shared_data, False)[group]
    assert len(folds) == shape[0]
    assert {len({*fold.train, *fold.validation, *fold.test}) for fold in folds} == {shape[1]}
