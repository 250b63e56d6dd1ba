"""Each kind of document that needs more than its library gives, on files that are written here."""

import json
from pathlib import Path

import pytest

from cohpipe.corpora.formats import format_of
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.places import Place, Places
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter
from tests.support.documents import SCAN, docx, odt, pdf, printed, run

FULL = "The council met on a wet evening and talked for three hours about the new"
MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
FORMULA = f"<m:oMath {MATH}><m:r><m:t>a+b</m:t></m:r></m:oMath>"


def extract(content, suffix):
    content = content.encode() if isinstance(content, str) else content
    return format_of(Path(f"a.{suffix}")).document(content, f"a.{suffix}", None)


def judged(file):
    """A bar parts the sentences, and # marks a heading."""
    prose = Prose(file.text, load_splitter("sentencex", "", 100, "cpu")([file.text])[0])
    pairs = zip(prose.kinds, prose.sentences, strict=True)
    return "|".join("#" * (kind == "heading") + sentence for kind, sentence in pairs)


def place(file, words):
    return Places(file).of(start := file.text.index(words), start + len(words))


def p(*runs, properties=""):
    inner = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{inner}</w:p>"


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{mark}"/></w:r>' for mark in ("begin", "separate", "end")
    )
    code = (
        instruction
        if "<" in instruction
        else f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    )
    return f"{begin}{code}{separate}{run(result)}{end}"


def hidden(text, value="1"):
    return f'<w:r><w:rPr><w:vanish w:val="{value}"/></w:rPr><w:t>{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (p("It is ", FORMULA, ". Bo agrees.") + p(FORMULA), "It is X.|Bo agrees."),
        (p("Bees ", hidden("never "), hidden("hum.", "0")), "Bees hum."),
        (p("See ", f"<w:fldSimple>{run('Table 1')}</w:fldSimple>", " now."), "See Table 1 now."),
        (p("We met ", field(field("REF a", "no"), "Bo"), " there."), "We met Bo there."),
        (p("We read the", "<w:r><w:cr/></w:r>", "Times."), "We read the Times."),
        (p("W", properties='<w:framePr w:dropCap="drop"/>') + p("ax melts."), "Wax melts."),
        (p(field("TOC \\o", "Why bees hum.")) + p("Bees hum."), "Bees hum."),
        (p("Bees hum.") + p(field("ADDIN ZOTERO_BIBL", "Holt wrote it.")), "Bees hum."),
        (p("A hive in May.", properties='<w:pStyle w:val="Caption"/>') + p("Go."), "Go."),
        (p("ii.", "<w:r><w:tab/></w:r>", "Sweep it.") + p("2.c. Mop it."), "Sweep it.|Mop it."),
    ],
    ids=range(10),
)
def test_a_word_file_is_read_as_it_prints(body, expected):
    assert judged(extract(docx(body), "docx")) == expected


def test_a_word_file_reports_what_is_left_out():
    body = p("Bees hum.", hidden("No."), f"<w:odd>{run('Lost.')}</w:odd>", "<w:permStart/>")
    assert extract(docx(body), "docx").notices == (
        "left out the hidden text.",
        "left out the text in parts that cannot be read (odd).",
    )


def test_odt():
    styles = (
        '<style:style style:name="P1" style:family="paragraph" style:parent-style-name="Title"/>'
        '<style:style style:name="T1" style:family="text">'
        '<style:text-properties text:display="none"/></style:style>'
    )
    body = """<text:tracked-changes><text:p>Deleted.</text:p></text:tracked-changes>
    <text:p text:style-name="P1">Hives</text:p>
    <text:table-of-content><text:index-body><text:p>Why so.</text:p></text:index-body>
    </text:table-of-content><text:h text:outline-level="2">Wax</text:h>
    <text:p>Bees<text:s/><text:span text:style-name="T1">never </text:span><text:a>hum</text:a
    ><text:note><text:note-body><text:p>A note.</text:p></text:note-body></text:note>.</text:p>
    <text:list><text:list-item><text:p>Wax melts.</text:p></text:list-item></text:list>
    <table:table><table:table-row><table:table-cell><text:p>a</text:p></table:table-cell>
    <table:table-cell><text:p>b</text:p></table:table-cell></table:table-row></table:table>"""
    file = extract(odt(body, styles), "odt")
    assert judged(file) == "#Hives|#Wax|Bees hum.|Wax melts."
    assert file.notices == ("left out the footnotes.", "left out the hidden text.")
    assert place(file, "melts") == Place(heading="Wax", paragraph=2)


def test_rtf():
    source = (
        r"{\rtf1\ansi{\stylesheet{\s1 heading 1;}}{\header Page 1}\pard\s1 Hives\par\pard "
        r"Caf\'e9 {\v never }{\deleted not }bees \u-10179?\u-9187? hum{\footnote A note.} at "
        r'{\field{\*\fldinst{HYPERLINK "http://a.b"}}{\fldrslt{home}}}.\par '
        r"{\listtext\'b7\tab}Wax — melts.\par\trowd a\cell b\cell\row}"
    )
    file = extract(source, "rtf")
    assert judged(file) == "#Hives|Café bees 🐝 hum at home.|Wax — melts."
    assert file.notices == ("left out the footnotes.", "left out the hidden text.")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Use :py:class:`~a.Hive` and :math:`x^2` [1]_.\n\n.. [1] A note.", "Use Hive and X."),
        ("|B| hum, as in::\n\n   hum loudly\n\n.. |B| replace:: Bees", "Bees hum, as in:"),
        (
            ".. function:: hum(a)\n   :noindex:\n\n   Make a bee hum.\n\n   :param a: it",
            "Make a bee hum.",
        ),
        (".. odd::\n\n   a -> b\n\nHive\n   Bees live in it.", "#Hive|Bees live in it."),
        ("It costs \\*5\\* in a<b or ``<p>``.", "It costs *5* in a<b or <p>."),
    ],
)
def test_rst(source, expected):
    assert judged(extract(source, "rst")) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"A caf\'e---``Stra\ss e''---costs \$5 \& 2\%.", "A café—“Straße”—costs $5 & 2%."),
        (
            r"Bees hum~\cite[p.~2]{a}. See Figure~\ref{b}. \citet{c} agree.",
            "Bees hum.|See Figure X.|X agree.",
        ),
        ("It is\n\\[ a = b, \\]\nwhere $b$ is big.% no\n\nGo.", "It is X, where X is big.|Go."),
        (
            "Bees\\footnote{A note.} hum\n\\begin{figure}\\caption{A.}\\end{figure}\nnow.",
            "Bees hum now.",
        ),
        (
            "\\newcommand{\\ours}{\\textsc{Hive}}\\title{On {B}ees}\n\\begin{document}"
            "We like \\ours a lot.\\iffalse No { \\fi\\end{document} Later.",
            "#On Bees|We like Hive a lot.",
        ),
        (
            r"\def\a{\a\a}\begin{odd}{no}\end{odd} We \mine[a]{b}{like} \url{a.b/c%20d}.",
            "We like a.b/c%20d.",
        ),
    ],
)
def test_latex(source, expected):
    assert judged(extract(source, "tex")) == expected


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (
            "rst",
            ".. include:: @\n\n.. raw:: html\n   :file: @\n\n.. CSV-table::\n   :file: @\n\nGo.",
        ),
        ("rst", ".. |a| include:: @\n\n* .. include:: @\n\nGo."),
        ("tex", r"\input{@} \include{@} \'{\input{@}} Go."),
    ],
)
def test_no_other_file_is_opened(tmp_path, suffix, source):
    (other := tmp_path / "other.tex").write_text("Classified.")
    file = extract(source.replace("@", str(other)), suffix)
    assert "Classified" not in file.text
    assert "Go." in file.text
    assert "left out the files that it includes" in file.notices[0]


def test_an_odt_file_cannot_pull_in_another_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("Classified.")
    prolog = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(UnreadableError, match="damaged"):
        extract(odt("<text:p>Open &x;</text:p>", prolog=prolog), "odt")


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("tex", "Bees hum.\n\nIt is $x.\n\nAnts march.", "on line 3"),
        ("tex", "{" * 5000 + "}" * 5000, "nested"),
        ("rst", "- " * 2000 + "a", "nested"),
        ("rst", "a " * 1_000_001, "over the limit"),
        ("rtf", r"{\rtf1 Cut", "damaged"),
        ("rtf", "Plain.", "not an RTF"),
        ("odt", docx("Renamed."), "damaged"),
        ("odt", odt("<text:p/>" * 1_000_001), "XML tags"),
    ],
    ids=range(8),
)
def test_a_refusal_names_its_cause(suffix, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        extract(content, suffix)


LINES = [
    FULL,
    "library that will be built on the site of the old baths by the river.",
    "It opens soon.",
]
READ = f"{FULL} {LINES[1]}|{LINES[2]}"


@pytest.mark.parametrize(
    "page",
    [
        printed(*LINES) + printed(11, 12, 13, left=40, size=8),
        printed(*LINES) + printed(1, 2, 3, left=560),
        printed(LINES[2], top=692) + printed(*LINES[:2]),
        printed(FULL) + printed("Figure 1: The site.", top=600) + printed(*LINES[1:], top=560),
        printed(FULL, "Fig. 1: The site.", *LINES[1:]),
        printed(FULL)
        + printed("Metres", top=650, left=200, size=8)
        + printed("Figure 1. The site", top=600, size=9)
        + printed(*LINES[1:], top=560),
        printed(*LINES)
        + printed("References", "[1] A. Holt. Libraries. Hive Press, 2019.", top=650),
    ],
    ids=range(7),
)
def test_a_pdf_gives_its_prose_in_order(page):
    assert judged(extract(pdf(page), "pdf")) == READ


@pytest.mark.parametrize("order", [range(8), [4, 5, 6, 7, 0, 1, 2, 3], [0, 4, 1, 5, 2, 6, 3, 7]])
def test_two_columns_are_read_down_however_they_are_drawn(order):
    lines = [f"and then bee number {n} flew off to a far" for n in range(8)]
    page = "".join(printed(lines[n], top=600 - n % 4 * 14, left=72 + n // 4 * 250) for n in order)
    assert extract(pdf(page), "pdf").text.split() == " ".join(lines).split()


def test_an_accent_joins_only_the_letter_under_it():
    page = "BT /F 12 Tf 72 700 Td [(We don\\264t like the caf) -110 (\\264) 443 (e.)] TJ ET"
    assert extract(pdf(page), "pdf").text == "We don´t like the café."


def test_a_scan_with_a_long_stamp_is_flagged_and_words_know_their_page():
    stamp = printed("This copy was made for private study by the town library on 4 May.", top=30)
    file = extract(pdf(printed(FULL), SCAN + stamp, printed(*LINES[1:])), "pdf")
    assert (judged(file), file.flags) == (READ, ("scanned pages not read (2)",))
    assert [place(file, word).page for word in ("The", "new", "library", "soon")] == [1, 1, 3, 3]


def part(text, **more):
    return {"type": "text", "text": text, **more}


CITED = [part("It says "), part("Bees hum", citations=[{"type": "page"}]), part(", often.", new=1)]
ANSWER = {
    "id": "m",
    "role": "assistant",
    "content": [{"type": "thinking", "thinking": "a"}, *CITED],
}
CHUNKS = [{"text": "Plan.", "thought": True}, {"text": "It says Bees h"}, {"text": "um, often."}]
ASKED = {"contents": [{"role": "user", "parts": [{"text": "Do they hum?"}]}]}


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "record",
    [
        ANSWER,
        {"messages": [ANSWER]},
        {"custom_id": "a", "result": {"type": "succeeded", "message": ANSWER}},
        {
            "key": "a",
            "request": ASKED,
            "response": {"candidates": [{"content": {"parts": CHUNKS}}]},
        },
    ],
)
def test_an_answer_in_parts_is_joined_as_written(read, record, count):
    corpus = read(f"{json.dumps(record)}\n" * count, "a.jsonl")
    assert [each.text for each in corpus.documents] == ["It says Bees hum, often."] * count
