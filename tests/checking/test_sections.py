"""The pieces of a document, and what the whole of it excuses."""

import re
from dataclasses import replace
from random import Random

import pytest

from cohpipe.checking.excuses import Excuses
from cohpipe.checking.judge import Finding
from cohpipe.checking.sections import LONGEST, Piece, pieces
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Suspect
from cohpipe.ready.passage import Line, Passage
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter
from tests.support.commands import invoke


def lines(count, random, headings=0.0):
    return [
        Line(
            f"Sentence {random.random()} stands here.",
            starts_paragraph=random.random() < 0.25,
            after="heading" if random.random() < headings else "prose",
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_each_line_is_judged_once_and_with_its_own_section_only(seed):
    random = Random(seed)
    own = lines(random.randrange(400), random, headings=0.02)
    found = list(pieces(Passage(tuple(own))))
    assert [e.passage.texts[at] for e in found for at in e.judged] == [e.text for e in own]
    assert all(len(each.judged) <= LONGEST for each in found)
    assert not any(line.after == "heading" for each in found for line in each.passage.lines[1:])


def test_a_sentence_added_to_a_very_long_section_leaves_nearly_all_its_parts():
    random, read = Random(0), []
    own = lines(1000, random)
    before = {each.key for each in pieces(Passage(tuple(own)))}
    for at in range(0, 1000, 50):
        after = pieces(Passage((*own[:at], *lines(1, random), *own[at:])))
        read.append(sum(len(each.judged) for each in after if each.key not in before))
    assert 0 < min(read) <= max(read) <= 3 * LONGEST


def test_a_copy_meets_its_original_however_long_the_section():
    own = lines(300, Random(0))
    *_, last = pieces(Passage((*own, own[3])))
    assert last.passage.texts.count(own[3].text) == 2


def test_a_heading_may_change_the_subject_and_a_reference_may_repeat_its_pattern(write):
    bank = "The central bank raised interest rates to slow inflation.\n\n"
    pattern = "The pupils water each tree once a week. They pick the apples in late September.\n\n"
    entries = [pattern, pattern, bank, pattern]
    write("flat.md", "".join(entries))
    write("headed.md", "".join(f"## Part {n}\n\n{each}" for n, each in enumerate(entries)))
    for name in ("note", "attribute"):
        write(f"{name}.rst", "".join(f".. {name}:: \n   :name: x\n\n   {each}" for each in entries))
    steps = "- Water each of the trees well.\n"
    write("one.md", f"In spring, do this:\n\n{steps}- Prune the branches.\n{steps}")
    write("two.md", f"In spring, do this:\n\n{steps}\nIn summer, do this:\n\n{steps}")
    reports = invoke("check", "--recipe", "tiny").stdout
    assert "note.rst:9:4: repeat" in reports
    assert "one.md:5:3: repeat" in reports
    assert "two.md" not in reports
    assert "attribute.rst" not in reports
    assert "flat.md:3:1: repeat" in reports
    assert "headed.md" not in reports


# The words at fault stand between « and ».
@pytest.mark.parametrize(
    ("kind", "chance", "text", "excused"),
    [
        ("unintroduced", 1, "# Staff\n\nAda Okafor leads it.\n\n# Plans\n\n«Okafor» spoke.", True),
        ("unintroduced", 1, "# Plans\n\n«Okafor» spoke.\n\n# Staff\n\nAda Okafor leads it.", False),
        ("unintroduced", 1, "The site is built with [«Sphinx»](https://a.example) today.", True),
        (
            "unintroduced",
            0.8,
            "The engine is flexible. Settings come from «the application».",
            True,
        ),
        ("unintroduced", 0.8, "Use «Jinja» here. Jinja is quick. We like Jinja.", True),
        ("unintroduced", 0.8, "Use «Jinja» here. It is quick.", False),
        ("reference", 0.8, "Call `super()` first. «This» gives the parent block.", True),
        ("reference", 0.8, "Call the parent first. «This» gives the parent block.", False),
        ("connective", 0.8, "It rained. «However», the streets flooded.", True),
        ("connective", 0.95, "It rained. «However», the streets flooded.", False),
        ("hard-to-read", 0.9, "For an older run, `«serve` work» it out again.", True),
        ("hard-to-read", 0.9, "For an older run, «serve work» it out again.", False),
        ("hard-to-read", 0.999, "Run older for `«serve` work» an it again out.", False),
        ("hard-to-read", 0.8, "Showing «the a» help page with `--help` is no error.", False),
        ("hard-to-read", 0.8, "These are the rules «Click applies» to each option.", True),
        ("hard-to-read", 0.8, "Log to «standard out» by day. Read standard out by night.", True),
        ("hard-to-read", 1, "It is simple to use and to learn. «Pick three.»", True),
        ("cut-off", 0.8, "The manual has many pages.\n\n«Full Index»", True),
        ("cut-off", 0.8, "The manual has many pages. This «is the»", False),
        ("cut-off", 0.8, "Pass a type instead, as «described in» [](#types).", True),
        ("cut-off", 0.8, "Pass a `type` instead, as «described in»", False),
        ("off-topic", 0.8, "No locks are used. «For a group, set `umask 002` first.»", True),
        ("off-topic", 0.8, "No `locks` are used. «For a group, set the mask first.»", False),
        ("hard-to-read", 0.99, "ant\nbee\n«cod\ndab»\neel\nfox", True),
        ("repeat", 0.8, "Set `umask` first. «Set the mask first.»", True),
        ("repeat", 0.995, "- It failed.\n- It hung. «It failed.»", True),
        ("repeat", 0.995, "- It failed.\n- «It failed.» It hung.", False),
        ("repeat", 0.995, "1. Log in.\n2. Pay it.\n\n---\n\n1. «Log in.»", True),
        ("repeat", 0.995, "1. Log in.\n2. Pay it.\n3. «Log in.»", False),
        ("repeat", 0.995, "- `year = 'YY, name'`\n- `«year = 'YY name'»`", True),
        ("cut-off", 0.8, "Set `lang` first. It is the language to show «code in».", True),
        ("cut-off", 0.99, "Set `lang` first. It is the language «of the».", False),
        ("connective", 0.95, "It uses `pip`. «So», its variables apply.", True),
        ("repeat", 0.995, "- It failed. «It failed.»\n- It hung.", False),
        ("repeat", 0.995, "Set `umask` first. «Set `umask` first.»", False),
    ],
)
def test_what_the_document_excuses(kind, chance, text, excused):
    span, source = (text.index("«"), text.index("»") - 1), re.sub("[«»]", "", text)
    prose = Prose(source, load_splitter("sentencex", "", 100, "cpu")([source])[0])
    passage = Passage.of(prose)
    starts = [prose.split.sentences[line.sentence, 0] for line in passage.lines]
    suspect = Suspect(sum(start <= span[0] for start in starts) - 1, (0, 0), other=0)
    finding = Finding(Piece(passage, range(len(starts))), FAULT_KINDS[kind], suspect, chance)
    assert Excuses(prose).cover(finding, span) == excused


@pytest.mark.parametrize(("line", "excused"), [(1, True), (2, False)])
def test_only_an_entrys_first_paragraph_is_spared(line, excused):
    source = "The size of the font. Use whole numbers.\n\nBanks raised their rates."
    prose = Prose(source, load_splitter("sentencex", "", 100, "cpu")([source])[0])
    first, *rest = Passage.of(prose).lines
    passage = Passage((replace(first, after="heading", aside="size::"), *rest))
    finding = Finding(
        Piece(passage, range(3)), FAULT_KINDS["off-topic"], Suspect(line, (0, 3)), 0.8
    )
    assert Excuses(prose).cover(finding, passage.in_source(prose, line, (0, 3))) == excused
