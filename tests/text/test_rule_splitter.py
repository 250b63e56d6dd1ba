import pytest

from cohpipe.text.tools import load_splitter


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee paid 3.50 in the U.S. last year. |She left.",
        'He said "go. |Then he left. |We stayed.',
        "He said “go. |Then he left.” |We stayed.",
        "It was 'odd. |The boys' toys broke.",
        "It broke (badly. |We left.",
        "It broke (see p. 4. Or not) again. |We left.",
        "(It broke.) |We left.",
        '"Why?" she asked. |"Go!" |Nobody moved.',
        "It helped me. |Experts agree.",
        "all is well . |Cats sleep .|Dogs bark",
        "really?! |yes",
        "Café 😀 \ud800 opens. |It closes.",
    ],
)
def test_sentences_end_at_the_bars(lite_splitter, marked):
    text = marked.replace("|", "")
    found = [text[a:b] for a, b in lite_splitter([text])[0].sentences]
    assert found == [sentence.strip() for sentence in marked.split("|")]


def test_a_citation_between_two_sentences_is_in_neither(lite_splitter):
    [split] = lite_splitter(["It is known.[12] Others doubt it."])
    assert split.sentences.tolist() == [[0, 12], [17, 33]]


def test_words_follow_the_treebank(lite_splitter):
    text = "Mr. O’Neil’s well-known cafe\u0301 doesn’t co\xadoperate (e.g. at 3:30)..."
    assert [text[a:b] for a, b in lite_splitter([text])[0].words] == [
        *["Mr.", "O’Neil", "’s", "well-known", "cafe\u0301", "does", "n’t", "co\xadoperate"],
        *["(", "e.g.", "at", "3:30", ")", "..."],
    ]


@pytest.mark.parametrize(
    ("max_words", "marked", "cut"),
    [
        (8, "we ran home, |but they stayed in the park. |Fine.", [True, False, False]),
        (8, "we ran home |because we felt cold and wet", [True, False]),
        (4, "one two three four |five six seven eight |nine", [True, False, False]),
        (4, "one two three four", [False]),
        (0, "word " * 300, [False]),
    ],
)
def test_long_sentences_are_cut_at_clauses(max_words, marked, cut):
    text = marked.replace("|", "")
    [split] = load_splitter("sentencex", "", max_words, "cpu")([text])
    assert [text[a:b] for a, b in split.sentences] == [part.strip() for part in marked.split("|")]
    assert split.cut.tolist() == cut
