import json
import math
from collections import Counter

import pytest

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.read import KNOWN_CORPORA, read_corpus
from cohpipe.errors import CohpipeError
from cohpipe.scale import Scale
from tests.support import layouts

TEXTS = [f"{text} Café & more." for text in layouts.distinct_texts(24)]


def named(name, data, **flags):
    return read_corpus(CorpusSpec(name, data=str(data), **flags), need_labels=True)


@pytest.mark.parametrize("nested", [False, True])
def test_gcdc(tmp_path, nested):
    layouts.write_gcdc(tmp_path / "a" / "b", TEXTS, nested=nested)
    corpus = named("gcdc", tmp_path)
    assert [d.text for d in corpus.documents] == TEXTS
    assert (corpus.known, corpus.classes, corpus.ordered) == ("gcdc", ("1", "2", "3"), True)
    d = corpus.documents[-1]
    assert (d.id, d.group, d.part, d.label, d.ratings) == ("-y23", "Yelp", "test", "3", (3, 3, 2))
    crowd = named("gcdc", tmp_path, label_column="labelM").documents[-1]
    assert (crowd.label, crowd.ratings) == ("1", (1,) * 5)


def test_empty_yelp_texts_are_named(tmp_path):
    with pytest.raises(CohpipeError, match="Yelp Open Dataset"):
        named("gcdc", layouts.write_gcdc(tmp_path, [""] * 4, domains=["Yelp"]))


def test_toefl_from_any_level_and_either_index(tmp_path):
    index = next(layouts.write_toefl(tmp_path, TEXTS).rglob("index.csv"))
    expected = [
        (str(1000 + n), text, f"P{n // 3 + 1}", layouts.LEVELS[n % 3], None)
        for n, text in enumerate(TEXTS)
    ]

    def found(data):
        return sorted(
            (d.id, d.text, d.group, d.label, d.part) for d in named("toefl", data).documents
        )

    for data in (tmp_path, index, index.parent / "responses" / "original"):
        assert found(data) == expected
    index.unlink()
    assert found(tmp_path) == expected


def test_nyt_reads_archives_and_folders_without_the_lead(tmp_path):
    corpus = named("nyt", layouts.write_nyt(tmp_path, TEXTS))
    assert [d.text for d in corpus.documents] == TEXTS
    assert Counter(d.part for d in corpus.documents) == {"train": 16, "validation": 4, "test": 4}
    assert corpus.classes == ("typical", "verygood")
    (tmp_path / "data" / "1999" / "01.tgz").unlink()
    assert len(named("nyt", tmp_path).skipped) == 12


def test_asap_has_its_published_scales_and_ratings_on_them(tmp_path):
    corpus = named("asap", layouts.write_asap(tmp_path, TEXTS, sets=(1, 3)))
    assert [d.text for d in corpus.documents] == TEXTS
    assert corpus.scales == {"1": Scale(2, 12, 1), "3": Scale(0, 3, 1)}
    assert (corpus.documents[1].label, corpus.documents[1].ratings) == (5, (4, 6))


def test_ellipse_in_kaggles_spelling(tmp_path):
    rows = [["text_id", "full_text", "cohesion", "syntax"], ["0A", "One.", "2.5", "3"]]
    (d,) = named("ellipse", layouts.write_csv(tmp_path / "train.csv", rows).parent).documents
    assert (d.id, d.label, d.columns) == ("0A", 2.5, {"Syntax": "3"})


@pytest.mark.parametrize("name", KNOWN_CORPORA)
def test_missing_data_says_where_it_looked(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CohpipeError, match=f"(?s)data/{name}.*Expected.*--data"):
        read_corpus(CorpusSpec(name))


def test_real_ellipse(shared_data):
    corpus = named("ellipse", shared_data, fold_by="prompt")
    assert (len(corpus.documents), corpus.scales) == (2000, {"all": Scale(1, 5, 0.5)})
    assert len({d.fold_by for d in corpus.documents}) == 44


def test_real_cohesentia(shared_data):
    stories = {}
    for path in (shared_data / "cohesentia").glob("*.json"):
        stories |= json.loads(path.read_bytes())
    corpus = named("cohesentia", shared_data, label_column="HolisticData.consensus_score")
    assert len(corpus.documents) == 483
    for d in corpus.documents:
        marks, holistic = stories[d.id]["IncrementalData"], stories[d.id]["HolisticData"]
        assert d.label == holistic["consensus_score"]
        given = [score for score in holistic["scores"].values() if not math.isnan(score)]
        assert [rating for rating in d.ratings if rating is not None] == given
        spans = json.loads(d.columns["marked_spans"])
        assert [(d.text[start:end], count) for start, end, count in spans] == [
            (sentence, sum(str(n) in marked for marked in marks["reasons"].values()))
            for n, sentence in enumerate(marks["sentences"])
        ]
