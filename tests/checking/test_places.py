"""Each report stands at its words in the user's own file, and comments turn reports off."""

from random import Random

import pytest

# A heading, emphasis and a block of code, and then a comment.
MARKUP = {
    "md": ("## {}", "**{}**", "```\n{}\n```", "<!-- {} -->"),
    "mdx": ("## {}", "*{}*", "~~~js\n{}\n~~~", "{{/* {} */}}"),
    "rst": ("{}\n" + "=" * 40, "*{}*", ".. code:: text\n\n\t{}", ".. {}"),
    "tex": (
        r"\section{{{}}}",
        r"\emph{{{}}}",
        "\\begin{{verbatim}}\n{}\n\\end{{verbatim}}",
        "% {}",
    ),
    "html": ("<h2>{}</h2>", "<em>{}</em>", "<pre>{}</pre>", "<!-- {} -->"),
}
WORDS = ("rain", "café", "𝒳ylem", "🌧", "river", "streets", "naïve", "𐐔eseret", "bridge")
HERE = "\0"  # before each word that is to be reported


def document(suffix, random):
    heading, emphasis, code, comment = MARKUP[suffix]

    def sentence(*first):
        words = random.choices(WORDS, k=random.randint(2, 6))
        marked = (emphasis.format(each) if random.random() < 0.2 else each for each in words)
        spaced = (
            each + random.choice([" ", " ", "\t", "  "]) for each in [*first, "we", "saw", *marked]
        )
        return "".join(spaced) + "today."

    blocks = []
    for _ in range(random.randint(1, 4)):
        blocks.append(heading.format("Rain 🌧 report"))
        blocks += [each.format("However, x") for each in (code, comment) if random.random() < 0.4]
        for _ in range(random.randint(1, 3)):
            word = random.choice(["{}", emphasis]).format(f"{HERE}However")
            text = random.choice([" ", "\n", "\t"]).join([sentence("Then"), sentence(f"{word},")])
            blocks.append(f"<p>{text}</p>" if suffix == "html" else text)
    return "\n\n".join(blocks) + "\n"


@pytest.mark.parametrize("suffix", MARKUP)
def test_each_reported_position_holds_the_words_at_fault(found, write, suffix):
    expected = []
    for seed in range(8):
        random, name = Random(seed), f"{seed}.{suffix}"
        text = document(suffix, random)
        for number, line in enumerate(text.split("\n"), 1):
            if column := line.find(HERE) + 1:
                expected.append((name, number, column, number, column + len("However")))
        saved = text.replace(HERE, "").replace("\n", random.choice(["\n", "\r\n"]))
        write(name, random.choice(["", "\ufeff"]) + saved)
    keys = ("path", "line", "column", "end_line", "end_column")
    assert [tuple(each[key] for key in keys) for each in found(".")["faults"]] == expected


@pytest.mark.parametrize("suffix", MARKUP)
def test_comments_turn_off_a_passage_or_a_kind(found, write, suffix):
    _, _, code, comment = MARKUP[suffix]
    switches = ["off", "on", "off connective, order", "off reference", "on connective"]
    shown = comment.format("cohpipe: off").replace("<", "&lt;" if suffix == "html" else "<")
    marks = [code.format(shown), *(comment.format(f"cohpipe: {each}") for each in switches)]
    text = "Rain fell all night. However, the streets flooded. Schools closed when she called."
    text = f"<p>{text}</p>" if suffix == "html" else text
    source = "".join(f"{mark}\n\n{text}\n\n" for mark in marks)
    lines = [number for number, line in enumerate(source.split("\n"), 1) if line == text]
    faults = found(write(f"a.{suffix}", source))["faults"]
    assert [[each["kind"] for each in faults if each["line"] == line] for line in lines] == [
        ["connective", "reference"],
        [],
        ["connective", "reference"],
        ["reference"],
        [],
        ["connective"],
    ]


def test_a_comment_in_inline_code_is_only_shown(found, write):
    text = "Write `<!-- cohpipe: off -->` first.\n\nRain fell. However, the streets flooded.\n"
    assert len(found(write("a.md", text))["faults"]) == 1
    assert found(write("b.md", text.replace("`", "")))["faults"] == []


def test_a_comment_with_an_unknown_kind_is_a_failure_at_its_line(run, write):
    result = run(write("a.md", "Rain fell.\n\n<!-- cohpipe: off repeats -->\n"))
    assert result.exit_code == 2
    assert 'a.md:3: there is no kind of fault "repeats". Did you mean "repeat"?' in result.stderr
