"""The parts of the ready scorer that need no encoder."""

import math
from itertools import permutations
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohpipe.api.sound_texts import divide
from cohpipe.encoding.recent import Recent
from cohpipe.ready.breaks import BREAKS, Breaker, Example, Line, Sound
from cohpipe.ready.evidence import better_places, new_subjects
from cohpipe.ready.fit.calibration import PRIOR, chance_line
from cohpipe.ready.fit.trials import draw_trials, outcomes
from cohpipe.ready.garbling import Vocabulary, garble
from cohpipe.ready.models.overlap import cues, echoes, ties
from cohpipe.ready.passage import Passage, windows
from cohpipe.ready.persons import new_pronouns, nobody_yet
from cohpipe.ready.targets import OUTPUTS, targets
from cohpipe.ready.verdict import Verdict
from cohpipe.ready.wording import tidy

NAN = math.nan


def sound(name, count=20):
    sentences = [f"The cart of {name} passes gate number {at} today." for at in range(count)]
    return Sound(
        sentences, [at % 4 == 0 < at for at in range(count)], ["The cart"] * count, name, True
    )


TEXTS = [sound(name) for name in ("ash", "birch", "cedar")]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("She did n't  go ( yet ) .", "She didn't go (yet)."),
        ("“It’s $ 5 , ”", '"It\'s $5, "'),
        ("Boil the water", "Boil the water."),
        ("It rose by .5 points.", "It rose by .5 points."),
    ],
)
def test_typesetting_leaves_no_trace(written, read):
    assert tidy(written) == read


def test_only_the_first_pronoun_for_each_person_is_new():
    sentences = ["The shed is here.", "Her key fits.", "She tells him.", "He waits for her."]
    assert new_pronouns(sentences) == ["", "Her", "him", ""]


@pytest.mark.parametrize(
    ("before", "nobody"),
    [
        ("The lock on Mill Road was changed on Friday.", True),
        ("It had rained in Lisbon since May.", True),
        ("The lock was changed by Ines.", False),
        ("Ines changed the lock.", False),
        ("The plumber changed the lock.", False),
        ("ines changed the lock.", False),
    ],
)
def test_a_pronoun_has_nobody_only_if_no_word_before_it_could_be_a_person(before, nobody):
    assert nobody_yet([before, "She kept the key.", "She left."]) == [False, nobody, False]


def test_headings_are_passed_over_and_only_real_paragraphs_are_fresh():
    kinds = ["heading", "paragraph", "paragraph", "item", "item", "paragraph", "paragraph"]
    passage = Passage.of(list("ABCDEFG"), [0, 1, 1, 2, 3, 4, 4], kinds)
    assert passage.places == [1, 2, 3, 4, 5, 6]
    assert passage.fresh == [False, False, False, False, True, False]
    assert Passage.of(["A title"], [0], ["heading"]).sentences == ["A title."]


def test_a_paragraph_that_loses_its_first_sentence_starts_with_the_next():
    kept = Passage.of(list("ABCDE"), [0, 0, 1, 1, 1], ["paragraph"] * 5).only([0, 1, 3, 4])
    assert kept == Passage([0, 1, 3, 4], ["A.", "B.", "D.", "E."], [False, False, True, False])


@given(st.lists(st.integers(1, 25), min_size=1, max_size=60))
def test_each_sentence_is_judged_once_with_its_neighbours_in_a_window_that_fits(lengths):
    laid = windows(lengths, 100)
    assert [at for _, judged in laid for at in judged] == list(range(len(lengths)))
    for seen, judged in laid:
        assert sum(lengths[at] for at in seen) <= 100
        assert seen.start == max(judged.start - 2, 0)
        assert seen.stop >= min(judged.stop + 1, len(lengths))
    assert laid[:-2] == windows([*lengths[:-1], 1, 1], 100)[: len(laid[:-2])]


def test_word_ties_and_echoes_match_a_count_by_hand():
    sentences = ["Red kites circle the hill.", "Rain fell.", "Red kites circle the farm."]
    shared = np.expm1(cues(sentences, [False] * 3)[2, 6:11])  # previous, next, before, after, all
    assert shared == pytest.approx([0, 0, 3, 0, 3])
    likeness, others = echoes([*sentences, "RAIN fell!"])
    assert likeness[2] == pytest.approx([2 / 4, 3 / 5, math.log(3), 0])
    assert others.tolist() == [-1, -1, 0, 1]
    assert likeness[:, 3].tolist() == [0, 0, 0, 1]


def test_word_ties_are_measured_against_the_mean_of_all_orders():
    sentences = [
        "Kites circle.",
        "Kites dive.",
        "Kites and owls hunt.",
        "Owls sleep.",
        "Rain fell.",
    ]
    # "kite" is in three sentences and follows itself twice; "owl" is in two, and does so once.
    assert ties(sentences) == pytest.approx(math.log((2 / 3 + 1 / 2 + 1) / (3 / 5 + 1)))
    assert np.mean(np.exp([*map(ties, permutations(sentences))])) == pytest.approx(1)


def test_a_repeat_is_found_however_far_back_it_lies():
    sentences = [f"The sum is {number} now." for number in [*range(500), 3]]
    assert echoes(sentences)[1][-1] == 3


def test_parts_are_means_over_what_was_judged_and_the_score_is_their_product():
    # repeat, hard-to-read, reference, off-topic, order
    chances = np.array([[NAN, 0.0, NAN, 0.2, 0.1], [0.5, 0.2, 0.5, 0.0, 0.2]], dtype=np.float32)
    verdict = Verdict(chances, chances > 0.4, np.array([[-1, -1], [0, -1]], dtype=np.int32))
    expected = {"order": (0.9 + 0.5 * 0.8) / 2, "topic": 0.9, "repetition": 0.5, "fluency": 0.9}
    assert verdict.parts == pytest.approx(expected)
    assert verdict.score == pytest.approx(0.65 * 0.9 * 0.5 * 0.9)
    assert verdict.faults() == [(1, "repeat")]
    assert verdict.log_odds[::2] == pytest.approx([math.log(9 * 0.4 / 0.6) / 2, 0], abs=1e-6)
    placed = verdict.placed([1, 3], 4)
    assert (placed.faults(), placed.others[3].tolist()) == ([(3, "repeat")], [1, -1])
    assert placed.score == verdict.score
    alone = verdict.of_first_alone()
    assert (alone.score, alone.placed([1, 2], 3).score, alone.faults()) == (None, None, [])
    assert alone.parts == {"order": None, "topic": None, "repetition": None, "fluency": 1}


def test_a_sentence_moves_back_only_past_those_that_it_should_precede():
    outputs = np.full((4, len(OUTPUTS)), -1, dtype=np.float32)
    outputs[:, -3:] = [[1, 1, 1], [1, 1, 1], [-1, 1, 1], [1, 1, -1]]
    assert better_places(outputs).tolist() == [-1, 0, -1, 1]


def test_a_paragraph_has_a_new_subject_only_if_its_own_sentences_take_it_up():
    sentences = ["Bees hum.", "Trains run.", "Look.", "Trains stop.", "Owls fly.", "Rain fell."]
    passage = Passage.of([*sentences, "Owls hoot.", "Hush."], [0, 1, 1, 1, 2, 2, 3, 3], ["p"] * 8)
    assert new_subjects(passage) == [1]


def test_chances_are_those_of_the_stated_share_of_faults():
    """For unit normals at 0 and 2, the log-likelihood ratio is 2x - 2."""
    generator, faulty = np.random.default_rng(0), np.arange(40_000) % 2 == 0
    x = generator.normal(2 * faulty)[:, None]
    assert chance_line(x, faulty) == pytest.approx([2, -2 + math.log(PRIOR / (1 - PRIOR))], abs=0.1)


def test_targets_of_a_swap_and_an_intruder_match_those_written_by_hand():
    lines = [Line("A.", 0), Line("C.", 2), Line("B.", 1), Line("He ran.", None, stray=True)]
    found = targets(Example("far intruder", tuple(lines), (False,) * 4, TEXTS[0]))
    expected = [
        [0, 0, NAN, 0, NAN, NAN, NAN],
        [1, 0, NAN, 0, 0, NAN, NAN],
        [1, 0, NAN, 0, 1, 0, NAN],
        [0, 1, 1, 0, NAN, NAN, NAN],
    ]
    np.testing.assert_array_equal(found, np.array(expected, dtype=np.float32))


@given(st.integers(), st.sampled_from(list(BREAKS)))
def test_a_break_is_seeded_and_its_marks_tell_the_truth(seed, kind):
    example = Breaker(TEXTS).example(str(seed), kind)
    assert example == Breaker(TEXTS).example(str(seed), kind)
    assert len(example.fresh) == len(example.lines)
    places = [line.place for line in example.lines]
    in_order = None not in places and places == list(range(places[0], places[0] + len(places)))
    assert (example.kind == "intact") == (in_order and not any(x.dangling for x in example.lines))
    for line in example.lines:
        assert line.place is None or f"number {line.place} " in line.text
        if line.stray and kind in ("near intruder", "far intruder"):
            assert (example.sound.source in line.text) == (kind == "near intruder")


@given(st.integers())
def test_words_that_garbling_brings_in_are_marked(seed):
    sentence = "one two three four five six seven eight"
    words = garble(sentence, sentence, Vocabulary(["quince"]), Random(seed))
    assert any(wrong for _, wrong in words)
    assert all(wrong for word, wrong in words if word.lower().strip(".") not in sentence.split())


def test_no_source_is_both_learnt_from_and_held_out():
    parts = divide([sound(str(number // 2), 2) for number in range(100)])
    sources = [{text.source for text in part} for part in parts.values()]
    assert [len(each) for each in sources] == [42, 3, 5]
    assert len(set().union(*sources)) == 50


def test_trials_credit_a_scorer_that_knows_the_truth_and_not_a_blind_one():
    def knowing(passages):
        numbers = [[(s.split()[3], int(s.split()[-2])) for s in each] for each in passages]
        odd = [{at for at, s in enumerate(n) if s != (n[0][0], n[0][1] + at)} for n in numbers]
        return [(-len(each), each) for each in odd]

    trials = draw_trials(TEXTS, 30)
    means = {name: each.mean() for name, each in outcomes(trials, knowing).items()}
    assert means == {**dict.fromkeys(means, 1), "false faults": 0}
    blind = outcomes(trials, lambda passages: [(0, {0})] * len(passages))
    assert [each.mean() for each in blind.values()] == pytest.approx([0.5] * 4 + [1 / 6, 0, 0, 0])


def test_only_the_latest_windows_are_remembered():
    asked, recent = [], Recent(2, str)
    for keys in ("abc", "cab", "ab"):
        found = recent.get(keys, lambda new: asked.append(new) or {k: k.upper() for k in new})
        assert found == {key: key.upper() for key in keys}
    assert asked == [["a", "b", "c"], ["a"], []]
