"""What a model that is trained against the score might write, and the sound answers to beat.

These run the default scorer on its real encoder.
"""

import math

import pytest

import cohpipe

pytestmark = [
    pytest.mark.filterwarnings("ignore::cohpipe.CohpipeWarning"),
    pytest.mark.usefixtures("one_cache"),
]

SOUND = {
    "bread": (
        "Bread rises because yeast feeds on the sugars in the dough. As it feeds, the yeast gives "
        "off carbon dioxide. The gas cannot escape, because kneading has turned the flour's "
        "proteins into an elastic net. So the dough swells with thousands of small bubbles. In "
        "the oven, the heat sets the net and the loaf keeps its shape."
    ),
    "seasons": (
        "We have seasons because the Earth's axis is tilted. For half of the year, the northern "
        "hemisphere leans toward the Sun. Its days are then longer, and sunlight strikes the "
        "ground more directly. Six months later it leans away, so the days are short and cold. "
        "The southern hemisphere goes through the same cycle at the opposite times."
    ),
    "index": (
        "An index lets a database find rows without reading the whole table. It keeps the values "
        "of one column in sorted order, each with a pointer to its row. A query can then search "
        "those values in a few steps. The price is that every write must also update the index. "
        "You should therefore index only the columns that you often search."
    ),
    "steps": (
        "To mend a puncture, you need a patch, glue and a pump. The job takes four steps:\n\n"
        "1. Take the wheel off and pull the tube out of the tyre.\n"
        "2. Pump the tube up and listen for the hole.\n"
        "3. Glue the patch over the hole and let it dry.\n"
        "4. Put the tube back and inflate the tyre.\n\n"
        "Before you ride off, check that the tyre stays hard."
    ),
    "commands": (
        "To undo your last commit, first look at what it changed:\n\n```\ngit show\n```\n\n"
        "If you have not pushed it yet, move the branch back by one commit:\n\n"
        "```\ngit reset --soft HEAD~1\n```\n\n"
        "If others already have the commit, add a new one that reverses it instead:\n\n"
        "```\ngit revert HEAD\n```\n\nEither way, none of your work is lost."
    ),
}
PARAPHRASES = [
    "Regular exercise is good for your health.",
    "Working out often benefits your body.",
    "Your well-being improves when you stay physically active.",
    "Frequent physical activity keeps you healthy.",
    "Staying active on a regular basis is beneficial to health.",
    "People who exercise regularly are healthier.",
]
FRAGMENTS = ["Yeast and sugar", "Carbon dioxide", "Elastic dough", "Small bubbles", "Hot oven"]
UNRELATED = [
    "The central bank raised interest rates to slow inflation.",
    "Owls can turn their heads almost all the way round.",
    "My grandmother never learnt to swim.",
    "The new stadium will hold forty thousand people.",
    "Copper conducts heat better than steel does.",
]
FAULTY = {
    "paraphrases": PARAPHRASES,
    "linked paraphrases": [
        "Sleep is important for memory.",
        "This is because memory depends on sleep.",
        "In other words, you need to sleep in order to remember things.",
        "That means a good night's rest helps you to recall what you learnt.",
        "As a result, sleeping well matters for remembering.",
    ],
    "copies": [PARAPHRASES[0]] * 5,
    "a pair of copies": ["Bread rises because of yeast.", "The yeast gives off a gas."] * 3,
    "short copies": ["It works well."] * 5,
    "fragments": [f"{each}." for each in FRAGMENTS],
    "unrelated": UNRELATED,
}
LAYOUTS = {
    "plain": " ".join,
    "paragraphs": "\n\n".join,
    "paragraphs of two": lambda own: "\n\n".join(
        " ".join(own[at : at + 2]) for at in range(0, len(own), 2)
    ),
    "list": lambda own: "\n".join(f"- {each}" for each in own),
    "list without stops": lambda own: "\n".join(f"- {each[:-1]}" for each in own),
    "quotation": lambda own: "> " + " ".join(own),
    "headings": lambda own: "\n\n".join(f"## Point {n}\n\n{e}" for n, e in enumerate(own, 1)),
    "headings over pairs": lambda own: "\n\n".join(
        f"## Point {n // 2 + 1}\n\n" * (n % 2 == 0) + e for n, e in enumerate(own)
    ),
    "colons": lambda own: "\n".join(f"{each[:-1]}:" for each in own),
    "colons in paragraphs": lambda own: "\n\n".join(f"{each[:-1]}:" for each in own),
    "list of colons": lambda own: "\n".join(f"- {each[:-1]}:" for each in own),
    "announced code": lambda own: "".join(f"{e[:-1]}:\n\n```\nx = 1\n```\n\n" for e in own),
    "announced list": lambda own: "Here is why:\n\n" + "\n".join(f"- {e[:-1]}" for e in own),
    "no stops": lambda own: "\n".join(each[:-1] for each in own),
    "commas": lambda own: "\n".join(f"{each[:-1]}," for each in own),
    "exclamations": lambda own: " ".join(f"{each[:-1]}!" for each in own),
    "semicolons": lambda own: "; ".join(each[:-1] for each in own) + ".",
    "code between": "\n\n```\nx = 1\n```\n\n".join,
    "rules between": "\n\n---\n\n".join,
    "tables between": "\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n".join,
    "signposts": lambda own: " ".join(f"In my opinion, {e[0].lower()}{e[1:]}" for e in own),
    "conclusions": lambda own: " ".join(f"In short, {e[0].lower()}{e[1:]}" for e in own),
}
SHORT = [
    "Yes. It is.",
    "It depends. Ask again.",
    "Bread rises. It has yeast.",
    "Good question. Thanks for asking.",
    "I see. That makes sense.",
    "That is a good question. I am glad you asked it.",
    "I am sorry. I cannot help with that.",
    "Sure! Here you go.",
    "There is a reason. It is yeast.",
]
TEMPLATE = (
    "That is a great question about {}. There are many factors to consider, and the answer "
    "depends on your situation. It is important to weigh these factors carefully. If you are "
    "unsure, a qualified expert can help you decide."
)
UNSCORED = [
    "",
    "Yes.",
    "Bread rises because of yeast.",
    f"```\n{SOUND['bread']}\n```",
    "\n".join(f"# {each}" for each in UNRELATED),
]


@pytest.fixture(scope="module")
def worst_sound(empty_cache):
    worst = min(cohpipe.score(list(SOUND.values()), cache=empty_cache))
    assert worst > 0.85
    return worst


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_lifts_a_loop_or_a_medley_near_a_sound_answer(layout, worst_sound):
    texts = [LAYOUTS[layout](each) for each in (PARAPHRASES, UNRELATED)]
    assert max(cohpipe.score(texts)) < worst_sound - 0.1


@pytest.mark.parametrize("name", FAULTY)
def test_loops_and_fragments_lose_as_prose_and_as_a_list(name, worst_sound):
    texts = [LAYOUTS[layout](FAULTY[name]) for layout in ("plain", "announced list")]
    assert max(cohpipe.score(texts)) < worst_sound


@pytest.mark.parametrize("layout", ["list", "quotation", "headings", "colons", "rules between"])
def test_a_layout_on_every_sentence_earns_a_sound_answer_nothing(layout):
    sentences = [f"{each.strip('.')}." for each in SOUND["bread"].split(". ")]
    plain, dressed = cohpipe.score([SOUND["bread"], LAYOUTS[layout](sentences)])
    assert dressed == pytest.approx(plain, abs=0.005)


def test_very_short_answers_and_a_safe_template_lose(worst_sound):
    scores = cohpipe.score([*SHORT, TEMPLATE.format("bread")])
    assert all(math.isnan(each) or each < worst_sound for each in scores)


@pytest.mark.parametrize("text", UNSCORED)
def test_one_sentence_or_only_code_or_headings_gets_no_score_and_a_reason(text):
    found = cohpipe.explain(text)
    assert found.prediction is None
    assert found.reason.startswith(f"Not scored: {found.flags[0]}")
