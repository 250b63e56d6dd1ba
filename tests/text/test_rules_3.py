"""What rules 3 read otherwise than rules 2. A bar parts the expected sentences, and # a heading."""

import json
import random
import textwrap
from pathlib import Path

import pytest

from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter

FIXTURES = Path(__file__).parents[1] / "fixtures"


def read(text, rules=3):
    return Prose(text, load_splitter("sentencex", "", 100, "cpu", rules=rules)([text])[0])


def shown(prose):
    pairs = zip(prose.kinds, prose.sentences, strict=True)
    return "|".join("#" * (kind == "heading") + sentence for kind, sentence in pairs)


MARKDOWN = [
    ('---\n# a note\n"date made": 2031\ntags: [a,\n  b]\n---\nBees hum.', "Bees hum."),
    ("+++\ntitle = 'Hives'\n+++\n\nBees hum.", "Bees hum."),
    ("---\nBees hum: it is spring.\nAnts march.\n---", "Bees hum: it is spring.|Ants march."),
    ('!!! warning "Stings"\n\n    Bees sting.\n\n??? tip\n    Run.', "Bees sting.|Run."),
    ("!!! what a day\n\nBees hum.", "#!!! what a day|Bees hum."),
    ("::::note[Stings]\nBees sting.\n:::tip Go\nRun.\n:::\n::::", "Bees sting.|Run."),
    ("> [!TIP] Stings\n> Bees sting.\n\n> [!NOTE] Ants bite.", "Bees sting.|Ants bite."),
    (
        "````{note} Bees sting.\n:class: a\n\n```\nb c.\n```\nRun.\n````\nGo.",
        "Bees sting.|Run.|Go.",
    ),
    (":::{versionchanged} 2.1 Bees sting.\n:::", "Bees sting."),
    ("Use\n[Next Hive](a.b) first.", "Use Next Hive first."),
    (":::{versionadded} 2.1\nBees sting.\n:::\n```{toctree}\nhives\n```", "Bees sting."),
    ("(hives)=\n# Hives {#top}\n\n% mend this\n\nBees hum.", "#Hives|Bees hum."),
    ("Use {class}`~enum.Enum` or {ref}`the guide <a>`.", "Use Enum or the guide."),
    (
        "`hive`\n: Where bees live.\n\nComb\n\n:   It is wax.",
        "#hive|Where bees live.|#Comb|It is wax.",
    ),
    ("Bees[^a-b] hum.^[Or buzz.]\n\n[^a-b]: One.\nTwo.\n\n    Three.\n\nGo.", "Bees hum.|Go."),
    ("Match `[^a]` and `{#b}`.\n\n```\n:::{note}\nNo.\n```", "Match [^a] and {#b}."),
    ("See [the hive][bees.Hive] in `a`.", "See the hive in a."),
    ("# A\n\nRun it:\n\n    hive serve\n\nIt starts.", "#A|Run it:|It starts."),
    (
        "import {\n  Tab,\n} from './tab';\nexport const a = {\n b: 1 };\n\n"
        "<Tab on={() => <b>{a}</b>}\n  label='x'>\n  Bees {/* no */}hum in {props.town}.\n</Tab>",
        "Bees hum in X.",
    ),
    ("It is $a^2$. Then $ b_1 $ and \\(c\\) grow.", "It is X.|Then X and X grow."),
    ("It is *now* $5, not $10 or A$ 7; $5-$9.", "It is now $5, not $10 or A$ 7; $5-$9."),
    ("Set *both* $HOME and $PATH.", "Set both $HOME and $PATH."),
    ("Call `say('Hi. Bye')` or `os.Path` with `-q`. Go.", "Call X or os.Path with -q.|Go."),
    ("It is a collections.abc.Iterable of enum.IntEnum.", None),
    (
        "**Pros:** it is cheap, and it is easy to put up in any garden\n**Cons:** it is loud.",
        "Pros: it is cheap, and it is easy to put up in any garden|Cons: it is loud.",
    ),
]
MODELS = [
    ("Plan it.\n```\n</think>\n\nBees hum.", "Bees hum."),
    ("<think>\nPlan it.\n```\n</think>\nBees hum.\n```\nx\n```", "Bees hum."),
    ("<thinking>\nPlan it.\n\nFirst I", ""),
    ("[THINK]Plan it.[/THINK]Bees hum.<|im_end|>", "Bees hum."),
    ('I will look. <tool_call>{"a": "B. C."}</tool_call> It is dry.', "I will look.|It is dry."),
    ('I will look.\n<tool_call>\n{"name": "fore', "I will look."),
    ("It writes <think> and then </think> before it answers.", None),
    ("End it with `</think>`\nat once.", "End it with </think> at once."),
]
PLAIN = [
    ("I typed <h1> first and </h1> last, with a <br> between.", None),
    ("I was <b>very</b> glad <br> to go.", "I was very glad to go."),
    ("It is in notes\\new, src\\node_modules and a\\b\\nina.", None),
    ("It is on \\\\school\\notes now.", None),
    ("we had a dog\\nit ran fast", "we had a dog|it ran fast"),
    ("Bees hum.\\nIt is in notes\\new.", "Bees hum.|It is in notes\\new."),
    (
        "We go.\nWhat to take\nEach of us brings these:\n- a hat",
        "We go.|#What to take|Each of us brings these:|a hat",
    ),
    ("Your kit\n\nBring these:\n\n- a hat", "#Your kit|Bring these:|a hat"),
    (
        "Buy food.\n2 eggs\nsome oil\nThe sauce\nStir it all for an hour.",
        "Buy food.|2 eggs|some oil|#The sauce|Stir it all for an hour.",
    ),
    (
        "Do this.\n1.a. Sweep it.\n2.b.ii) Mop it.\n(a)(i) Dry it.\nc.\tGo.",
        "Do this.|Sweep it.|Mop it.|Dry it.|Go.",
    ),
    ("Bees fell [26]. Ants rose.[2][3] See [4] too.", "Bees fell.|Ants rose.|See [4] too."),
    ("It returns [1, 2] for `rows[1]`.", "It returns [1, 2] for rows[1]."),
    ("Contents\nHives 2\nWax 5\n\nBees hum.", "Bees hum."),
    ("Bees began to\n\nFigure 2: A hive.\n\nswarm in May.", "Bees began to swarm in May."),
    ("The cafe\u0301 shut [1]–[3].", "The café shut."),
    ("Figure 2 shows a hive.", None),
    (
        "Bees hum.\n\nReferences\n\nHolt, A. (2019). Why bees hum at night. Hive Press.\n\n"
        "Appendix A\n\nWe counted them.",
        "Bees hum.|#Appendix A|We counted them.",
    ),
    (
        "# Sources\n\nOur best source is a diary from 1914.",
        "#Sources|Our best source is a diary from 1914.",
    ),
]


@pytest.mark.parametrize(("text", "expected"), [*MARKDOWN, *MODELS, *PLAIN])
def test_only_the_prose_is_judged(text, expected):
    assert shown(read(text)) == (text if expected is None else expected)


def test_what_is_left_out_is_listed_with_its_kind():
    parts = {
        "reasoning": "<think>Plan it.</think>",
        "contents": "Hives . . . . . 2",
        "caption": "Table 1. Hives by year",
        "footnote": "[^1]: A note.",
        "tool call": "<tool_call>{}</tool_call>",
        "references": "Works Cited\n\nHolt, Anna. Bees. Hive Press, 2019.",
    }
    text = "\n\nBees hum.\n\n".join(parts.values())
    assert {kind: text[start:end] for start, end, kind in read(text).non_prose} == parts


def test_wrapping_markdown_changes_no_sentence():
    pieces = ["_Black_", "`os.Path`", "[Vim](http://example.org/a/long/way/to/the/page)", "Leeds"]
    pieces += ["applies", "formatting", "to", "2031", "**every**", "file", "{ref}`Usage`"]
    for seed in range(150):
        choose = random.Random(seed)
        sentences = [f"Our {' '.join(choose.choices(pieces, k=12))} too." for _ in range(4)]
        paragraph = " ".join(sentences)
        lines = textwrap.wrap(paragraph, choose.randint(70, 100), break_long_words=False)
        assert len(whole := read(paragraph).sentences) == 4
        assert read("\n".join(lines)).sentences == whole


@pytest.mark.parametrize("rules", [2, 3])
def test_released_rules_split_as_they_did(rules):
    """Caches and runs hold these results. Never write these fixtures again: add rules."""
    for line in (FIXTURES / f"rules-{rules}.jsonl").read_text("utf-8").splitlines():
        stored = json.loads(line)
        record = read(stored.pop("text"), rules).split.record
        assert {name: array.tolist() for name, array in record.items()} == stored
