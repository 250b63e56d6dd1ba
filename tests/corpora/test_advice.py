"""The flags that an error offers are typed as a user would, and must then read the file."""

import json
import re
import shlex

import pytest

from cohpipe.api.options import parse
from cohpipe.corpora.read import read_corpus
from cohpipe.errors import CohpipeError

_FLAG = re.compile(r"--([a-z-]+)(?:=| )('[^']*'|[\w,-]+(?:\.\d+)?)")
LONG = "Describe, in a few sentences, a change in your town " * 4


def scored(*labels):
    return "text;score\n" + "".join(f"Text {n}.;{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("content", "flags", "follow", "labels"),
    [
        (scored(1, 2, 3, "OT", "$ick day"), {}, "missing-labels", [1, 2, 3, None, None]),
        (scored(1, 2, -9, 99), {"scale": "1,5,1"}, "missing-labels", [1, 2, None, None]),
        (scored(1, 2, 3, -1), {}, "missing-labels", [1, 2, 3, None]),
        (scored("a", "b", "c?"), {"label_order": "a,b"}, "missing-labels", ["a", "b", None]),
        (scored(1, 2, "OT"), {}, "task", ["1", "2", "OT"]),
        (scored("3-May", "4-May"), {}, "task", ["3-May", "4-May"]),
        ("text,Flow mark,Syntax\nOne.,1,2\nTwo.,3,4\n", {}, "label-column", [1, 3]),
        (f'"{LONG}",why,score\nOne two three four.,Five six seven.,2\n', {}, "text-column", [2]),
    ],
    ids=range(8),
)
def test_following_the_flags_in_errors_ends_in_a_corpus(tmp_path, content, flags, follow, labels):
    (path := tmp_path / "a.csv").write_text(content)
    flags = {**flags, "corpus": path}
    for _ in range(2):
        try:
            read_corpus(parse(flags).spec, need_labels=True)
        except CohpipeError as error:
            offered = dict(_FLAG.findall(str(error)))[follow]
            flags[follow.replace("-", "_")] = shlex.split(offered)[0]
    assert len(flags) > 1
    assert [d.label for d in read_corpus(parse(flags).spec).documents] == labels


def test_no_flag_is_offered_that_could_not_work(read):
    with pytest.raises(CohpipeError, match="empty the cell"):
        read(scored(1, 2, "late, excused"))
    with pytest.raises(CohpipeError, match=r"not a number\. Correct it\. "):
        read(scored(1, 2, "OT"), rater_columns=("score",))


def test_an_encoding_that_is_not_found_can_be_named(read):
    content = json.dumps({"text": "Le garçon a très bien écrit."}, ensure_ascii=False) + "\n"
    with pytest.raises(CohpipeError, match="--encoding, such as"):
        read(content.encode("utf-32-be"), "a.json")
    corpus = read(None, "a.json", encoding="utf-32-be")
    assert corpus.documents[0].text == "Le garçon a très bien écrit."
