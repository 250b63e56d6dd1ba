"""A span of what is judged is found again in the user's own file."""

import random
import re
from pathlib import Path

import pytest

from cohpipe.corpora.formats import format_of
from cohpipe.corpora.places import Places
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter

# Words recur, also in comments and code, so that a search for them would go astray.
WORDS = ["bees", "hum", "wax", "café", "𝔥ive", "𐐨𐐩", "honey", "in", "old"]
BREAKS = [" ", " ", " ", "\t", "  ", "\n"]
FORMATS = {
    "md": {
        "inline": ["*@*", "**@**", "`@`", "[@](http://a.b/wax)", "@ 🐝", "@<!-- bees -->"],
        "block": [("@", ""), ("- @", "  "), ("1.\t@", "\t"), ("> @", "> ")],
        "heading": ["## @", "@\n======"],
        "other": ["```\n@\n```", "<!-- @ -->", "| @ | b |\n|---|---|\n| 1 | 2 |"],
    },
    "rst": {
        "inline": ["*@*", "**@**", "``@``", "`@ <http://a.b/wax>`__", "@ 🐝", ":ref:`@ <bees>`"],
        "block": [
            ("@", ""),
            ("- @", "  "),
            ("#.\t@", "\t"),
            (".. note:: @", "   "),
            (".. versionadded:: 2\n\n\t@", "\t"),
            (".. tip::\n   :class: bees\n\n   * @", "     "),
        ],
        "heading": ["@\n" + "=" * 40, "=" * 40 + "\n@\n" + "=" * 40],
        "other": [".. code-block:: text\n\n\t@", ".. @", ":wax: @"],
    },
    "tex": {
        "inline": [r"\emph{@}", r"{\bf @}", r"\verb|@|", r"\href{a%b}{@}", "@ 🐝", r"@\label{wax}"],
        "block": [
            ("@", ""),
            ("\\begin{itemize}\n\t\\item @\n\\end{itemize}", "\t"),
            ("\\begin{quote}@\\end{quote}", "% bees\n"),
        ],
        "heading": [r"\section{@}", r"\subsection*{@}"],
        "other": ["\\begin{verbatim}\n@ {\n\\end{verbatim}", "% @", r"\footnote{@}"],
    },
}


def generated(form, choose):
    """A file with « and » around each word of its prose."""

    def sentence(indent):
        words = [f"«{word}»" for word in choose.choices(WORDS, k=choose.randint(3, 8))]
        inner = [choose.choice(["@"] * 6 + form["inline"]).replace("@", w) for w in words[1:]]
        gaps = (choose.choice(BREAKS).replace("\n", f"\n{indent}") for _ in words)
        return "«Some»" + "".join(map(str.__add__, gaps, [*inner, words[0]])) + "."

    blocks = []
    heading = choose.choice(form["heading"]).replace("@", "«Some» «𝔥ive»")
    for _ in range(choose.randint(2, 7)):
        shape, indent = choose.choice(form["block"])
        text = " ".join(sentence(indent) for _ in range(choose.randint(1, 3)))
        decoy = " ".join(re.findall("«(.*?)»", text)) + "."
        blocks += [heading] * (choose.random() < 0.3)
        blocks += [choose.choice(form["other"]).replace("@", decoy)] * (choose.random() < 0.5)
        blocks.append(shape.replace("@", text))
    return "\n\n".join([heading, *blocks]) + "\n"


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_word_and_sentence_is_at_its_line_and_column(suffix):
    splitter = load_splitter("sentencex", "", 100, "cpu")
    for seed in range(60):
        choose = random.Random(seed)
        marked = generated(FORMATS[suffix], choose)
        expected = [
            (word[1], number, len(re.sub("[«»]", "", line[: word.start()])) + 1)
            for number, line in enumerate(marked.split("\n"), 1)
            for word in re.finditer("«(.*?)»", line)
        ]
        source = re.sub("[«»]", "", marked).replace("\n", choose.choice(["\n", "\r\n"]))
        content = source.encode(choose.choice(["utf-8", "utf-8-sig", "utf-16"]))
        file = format_of(Path(f"a.{suffix}")).document(content, "a", None)
        prose, places = Prose(file.text, splitter([file.text])[0]), Places(file)
        words = [span for span in prose.split.words.tolist() if prose.quote(*span).isalpha()]
        found = [(prose.quote(*span), places.of(*span)) for span in words]
        assert [(word, at.line, at.column) for word, at in found] == expected, source
        assert all((at.end_line, at.end_column) == (at.line, at.column + len(w)) for w, at in found)
        starts = [places.of(*span) for span in prose.split.sentences.tolist()]
        assert {each for each in expected if each[0] == "Some"} <= {
            ("Some", at.line, at.column) for at in starts
        }, source
