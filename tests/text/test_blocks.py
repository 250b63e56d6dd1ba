"""How a text is read on the newest rules. A bar parts the expected sentences."""

import textwrap

import pytest

from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter


@pytest.fixture
def read(lite_splitter):
    return lambda text, splitter=lite_splitter: Prose(text, splitter([text])[0])


HTML = [
    ("<p>Bees dance.</p><P class=a>Ants march</P>", "Bees dance.|Ants march"),
    ("Bees dance.<br />Ants march.<br><br>Moths fly.", "Bees dance.|Ants march.|Moths fly."),
    ("<p>Bees\n   <em>dance</em>d\nAll day.<p>Ants march.", "Bees danced All day.|Ants march."),
    ("Caf&eacute;s&nbsp;&amp; bars don&#39;t &amp;lt; it.", "Cafés & bars don't < it."),
    ("&lt;p&gt;Bees dance.&lt;/p&gt;", "Bees dance."),
    ("<think>Plan it.</think>\n\nBees&nbsp dance.", "Bees dance."),
    ("<ol><li>bees<li>ants</ol>", "bees|ants"),
    ("<p>Sign as <your name> <a title='a>b'>here</a>.</p>", "Sign as <your name> here."),
    ("<p>Bees<!-- no --> hum.</p><script>a = '<p>b'</script><p hidden>No.</p>", "Bees hum."),
    ("<!DOCTYPE html><title>No</title><style>a {}</style><p>*Bees* hum.", "*Bees* hum."),
    ("<table><tr><td><p>Bees dance.</p></td></tr></table>", "Bees dance."),
    ("<p>Bees <script> dance.</p> <!-- Ants march.", "Bees <script> dance.|<!-- Ants march."),
]
MARKDOWN = [
    ("## 2. Hives ##\nbees live in them.", "Hives|bees live in them."),
    ("**Wax**: it *melts*, ~~not~~ `fast`.", "Wax: it melts, not fast."),
    ("See [the *old* map](http://a.b/c_d) ![a](b.png) now.", "See the old map now."),
    ("See [it][1] now.[^a]\n\n[1]: http://a.b\n\n[^a]: A note.", "See it now."),
    ("> Bees **dance\n> all** day.\n>\n> Ants march.", "Bees dance all day.|Ants march."),
    ("# A\nWrite `</p>`, \\<b>x\\</b> or \\*y\\*.", "A|Write </p>, <b>x</b> or *y*."),
    ("# A\nIt is 2*3 or 4*5, not a_b_c.", "A|It is 2*3 or 4*5, not a_b_c."),
    ("# A\n\n    An indented paragraph stays.", "A|An indented paragraph stays."),
    ("Here:\n```markdown\n# A\nBees dance.\n```", "Here:|A|Bees dance."),
    ("# A\n~~~~~\nBees dance.", "A|Bees dance."),
]
LINES = [
    ("Pack these:\n1. A warm coat\n2) Dry socks", "Pack these:|A warm coat|Dry socks"),
    ("1. Sift the flour. 2. Bake it.", "Sift the flour.|Bake it."),
    ("a. one\nb. two\n• three\n- [x] four\n  or five", "one|two|three|four or five"),
    ("1 - Sift it\n2: Bake it\n→ cool it\n✅ eat it", "Sift it|Bake it|cool it|eat it"),
    ("We sold the\n\n7\n\fold\nPage 2 of 3\nhive in May.", "We sold the old hive in May."),
    ("It was old. It cost\n\n\f12 pounds.", "It was old.|It cost 12 pounds."),
    ("We had a pro-\nposal for Covid-\nsafe hives.", "We had a proposal for Covid-safe hives."),
    ("Bees hum. <newline> Ants march.\n\n(4 words)", "Bees hum.|Ants march."),
    ("\x1b[1;32mBees hum.\x1b[0m Ants march.", "Bees hum.|Ants march."),
    ("A. Holt kept bees.", "A. Holt kept bees."),
    ("we had a dog\nit ran fast\nthe cat hid", "we had a dog|it ran fast|the cat hid"),
    ("Our Hive\nBees came in June.", "Our Hive|Bees came in June."),
    ("dear bo,\n\ni like bees.", "dear bo,|i like bees."),
    ("We met Dr.\nHolt and the well-\nfed\nbees.", "We met Dr. Holt and the well-fed bees."),
    ("We bought an old\n\nhive in town.", "We bought an old hive in town."),
    ("We bought an old\n\fhive in town.", "We bought an old hive in town."),
    ("It was built by\n\nRomans long ago.", "It was built by Romans long ago."),
    (r"Bees hum.\nAnts march in C:\new.\n\nok", r"Bees hum.|Ants march in C:\new.|ok"),
]
SENTENCES = [
    ("It snowed in Jan. Farmers lost lambs.", "It snowed in Jan.|Farmers lost lambs."),
    ("It snowed on Jan. 4 in St. Ives.", "It snowed on Jan. 4 in St. Ives."),
    ("We met Ms. Okoye. Mx. Lee left Ft. Hill.", "We met Ms. Okoye.|Mx. Lee left Ft. Hill."),
    ("It is on Mill St. Nobody lives there.", "It is on Mill St.|Nobody lives there."),
    ('"Why?" Ms. Okoye wanted to know. I ran.', '"Why?" Ms. Okoye wanted to know.|I ran.'),
    ("I got a B. Dad smiled. So did I. Bo left.", "I got a B.|Dad smiled.|So did I.|Bo left."),
    ("we kept bees.they stung us!we ran.", "we kept bees.|they stung us!|we ran."),
    ("Open notes.txt or bees.org to see it.", "Open notes.txt or bees.org to see it."),
    (
        "“Is it honey?” Mr. Holt whispered. I nodded.",
        "“Is it honey?” Mr. Holt whispered.|I nodded.",
    ),
    ('"Run!" She called the vet.', '"Run!"|She called the vet.'),
    ("It worked! 🐝🐝 Bo smiled. :) We ate.", "It worked! 🐝🐝|Bo smiled. :)|We ate."),
    ("It fell.4,5 Some agree.²³ See Fig.3 Left.", "It fell.4,5|Some agree.²³|See Fig.3 Left."),
    ("it is n't `` new '' -lrb- bo 's -rrb- .", "it isn't \"new\" (bo's)."),
    ("the bees ' well @-@ fed queen left .", "the bees' well-fed queen left."),
    ("Bees hum , ants march. We sit, and rest.", "Bees hum , ants march.|We sit, and rest."),
]


@pytest.mark.parametrize(("text", "expected"), [*HTML, *MARKDOWN, *LINES, *SENTENCES])
def test_the_sentences_are_the_proses(read, text, expected):
    assert "|".join(read(text).sentences) == expected


@pytest.mark.parametrize(
    "text",
    [
        "If a < b and c > d, then 5 * 3 is <big>.",
        "Use the <p> tag, or a <b and c> test.",
        "Prices* rose, f*** it, by a_b and AT&T; we don`t, can`t.",
        "# of bees is > 4 and -3 is less.",
    ],
)
def test_stray_marks_are_left_alone(read, text):
    assert read(text).text == text


@pytest.mark.parametrize(
    "top",
    [
        "Climate Change",
        "Anna Holt",  # whom the text is about
        "Paris Trip",
        "By Any Means",
        "Dear Santa",
        "# Ana Ruiz",
        "Success = Hard Work",
        "We found that\nx = 3 and y = 4\nwhich solves it.",
        "joy = having a few good friends\nhope = seeing them again soon",
        "Bring these:\n\npen(s)\n\nreturn them by noon",
        "if you ask me (and you did):\n    bees are best",
    ],
)
def test_what_only_resembles_a_name_or_code_is_prose(read, top):
    assert not read(f"{top}\n\nHolt kept bees. They stayed.").non_prose


def test_code_may_share_a_paragraph_with_prose(read):
    prose = read("Add them up:\nfor x in xs:\n    total += x\nThat is all.")
    assert prose.sentences == ["Add them up:", "That is all."]


@pytest.mark.parametrize("width", [30, 50, 72, 100])
def test_wrapping_changes_no_sentence(read, width):
    paragraph = (
        "The keeper drove from Leeds to meet Anna Holt, who had turned 12. Her hives stood near "
        "Ripon - a market town - and I had seen them in May. We found that the bees of Anna and "
        "Bo Holt were calm: it was cold, and they stayed inside. Nobody was stung."
    )
    wrapped = read("\n\n".join([textwrap.fill(paragraph, width)] * 2))
    assert wrapped.sentences == read(paragraph).sentences * 2
    assert wrapped.paragraphs.tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    "header",
    [
        "Ana Ruiz\nBiology\n4 May 2031",
        "Ana Ruiz\n\n7B\n\n04/05/2031",
        "Ana Ruiz\nMs. Holt\nEnglish 10, period 2\nMonday, May 4th",
        "Name: Ana\nClass: 7B",
        "Ana Ruiz",
        "Piet J. van Dijk",
        "By: Rose Green",
        "May 4, 2031\nAna Ruiz",
        "Ana Ruiz, Period 3, 4 May 2031",
    ],
)
def test_a_header_is_no_prose(read, header):
    prose = read(f"{header}\n\nOur Hive\n\nBees came. They stayed.")
    assert prose.sentences == ["Our Hive", "Bees came.", "They stayed."]
    assert prose.non_prose == ((0, len(header), "header"),)


@pytest.mark.parametrize(
    "part",
    [
        "```py\nx = 1\n\nprint(x)\n```",
        "<pre>x = 1</pre>",
        "def f(x):\n    return x",
        "import os\n\nfor name in os.listdir():\n    del name\n\nprint('Done.')",
        "class A {\n  int x = 0;\n\n  // Adds one.\n  void f() {\n    x++;\n  }\n}",
        "SELECT name\nFROM hives\nWHERE id = 3;",
        '{\n  "a": 1,\n  "b": [2, 3]\n}',
        "fit <- lm(y ~ x)",
        "$ pip install bees",
        "\\[ x^2 = 1 \\]",
        "$$\nx = 1\n$$",
        "a | b\n--- | ---\n1 | 2",
        "| a | b |\n| 1 | 2 |",
        "a\tb\n1\t2",
        "<table><tr><td>a<td>b</table>",
        "* * *",
        "<hr/>",
    ],
)
def test_what_is_no_prose_is_kept_with_its_span(read, part):
    text = f"Bees hum.\n\n{part}\n\nAnts march."
    prose = read(text)
    assert prose.sentences == ["Bees hum.", "Ants march."]
    assert [text[start:end] for start, end, _ in prose.non_prose] == [part]


@pytest.mark.parametrize(
    "text",
    [
        "Hives\nBees hum. Ants don't.\n\n- wax\n- honey\n\n> Be still.",
        "# Hives\n\nBees **hum**. Ants\ndon't.\n\n1. wax\n2. honey\n\n> Be still.\n",
        "Hives\n=====\nBees hum. Ants don't.\n* wax\n* honey\n> Be still.",
        "<h1>Hives</h1><p>Bees <b>hum</b>. Ants don&#39;t.<ul><li>wax<li><p>honey</ul>"
        "<blockquote><p>Be still.</blockquote>",
    ],
)
def test_each_sentence_knows_its_block(read, text):
    prose = read(text)
    assert prose.sentences == ["Hives", "Bees hum.", "Ants don't.", "wax", "honey", "Be still."]
    assert prose.paragraphs.tolist() == [0, 1, 1, 2, 3, 4]
    assert prose.kinds == ("heading", "paragraph", "paragraph", "item", "item", "quotation")


def test_noun_phrases_are_real_and_point_into_the_text(lite_splitter, grammar_parser):
    text = "<p>the bees did n't like <b>bo</b> 's hive -lrb- wax -rrb- . It fell.12 We left.</p>"
    [parse] = grammar_parser([text], lite_splitter([text]))
    found = [text[start:end] for start, end in parse.phrases]
    assert found == ["the bees", "bo</b> 's", "bo</b> 's hive", "wax", "It", "We"]


@pytest.mark.parametrize(
    ("markup", "text", "expected"),
    [
        ("none", "**Bees** <b>hum</b> &amp;.", "**Bees** <b>hum</b> &amp;."),
        ("html", "*Bees* <b>hum.", "*Bees* hum."),
        ("markdown", "# of bees", "of bees"),
    ],
)
def test_markup_can_be_forced_or_turned_off(read, markup, text, expected):
    assert read(text, load_splitter("sentencex", "", 100, "cpu", markup)).text == expected


def test_verbatim_reads_only_markup(read):
    first = load_splitter("sentencex", "", 100, "cpu", "none", verbatim=True)
    paper = load_splitter("sentencex", "", 100, "cpu", "auto", verbatim=True)
    plain = "Pack:\n- a coat\n- socks\n\nit is n't  far"
    for splitter in first, paper:
        assert read(plain, splitter).sentences == ["Pack:\n- a coat\n- socks", "it is n't  far"]
        assert read(plain, splitter).paragraphs.tolist() == [0, 1]
    assert read("<p>Bees hum.</p>", paper).sentences == ["Bees hum."]
    assert read("<p>Bees hum.</p>", first).text == "<p>Bees hum.</p>"
