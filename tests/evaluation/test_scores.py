from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from foretype_builder.evaluation.keystrokes import in_other_order, keystrokes, with_typo
from foretype_builder.evaluation.scores import ALL, EMPTY, MRR, SAVED, SUCCESS, Search, replay
from foretype_builder.evaluation.trial import MostPopular


def test_scores_of_an_example_worked_out_on_paper():
    answers = {"sh": ["shirt"], "sho": ["shorts", "Shoes"], "shoe": ["Shoes"], "shoes": ["Shoes"]}
    searches = [Search("shoes", 3, 3), Search("hat", 1, 1)]
    scores = replay(lambda text, _: answers.get(text, []), searches)
    typed = 3 * 3 + 1
    assert scores.get("clean", ALL, MRR) == pytest.approx(3 * (0 + 1 / 2 + 1) / typed)
    assert scores.get("clean", ALL, SUCCESS) == pytest.approx(3 * 2 / typed)
    assert scores.get("clean", ALL, EMPTY) == pytest.approx(1 / typed)
    assert scores.get("clean", "3", MRR) == pytest.approx(1 / 2)
    # "sho" and a click are four keystrokes in place of five.
    assert scores.get("clean", ALL, SAVED) == pytest.approx(3 * 1 / (3 * 5 + 3))
    assert scores.get("reordered", ALL, MRR) is None


@pytest.mark.parametrize(
    ("query", "answer", "success"),
    [
        ("ao thun", ["Áo thun"], 1),
        ("dầu gội", ["đầu gối"], 0),
        ("t-shirt", ["T shirt"], 1),
        ("hat", [*"0123456789", "hat"], 0),
    ],
)
def test_which_suggestion_counts_as_the_query(query, answer, success):
    assert replay(lambda *_: answer, [Search(query, 1, 1)]).get("clean", ALL, SUCCESS) == success


@given(st.text("abя1 ", min_size=2, max_size=12), st.integers(0, 99))
def test_a_typo_is_one_edit_that_spares_digits_and_stays_in_the_alphabet(text, seed):
    typed = with_typo(text, Random(seed))
    can_mistype = len(text) >= 4 and len({*text} - {*"1 "}) > 1
    assert OSA.distance(text, typed) == can_mistype
    assert {*typed} <= {*text}
    assert typed.count("1") == text.count("1")


def test_only_keystrokes_that_have_left_the_query_count_as_reordered():
    assert keystrokes("re red", "reordered") == ["red", "red ", "red r", "red re"]
    assert keystrokes("red", "reordered") == []
    orders = {in_other_order("a b c", Random(seed)) for seed in range(50)}
    assert orders == {"b a c", "b c a", "c a b", "c b a"}


@given(st.lists(st.text("ab😀", min_size=1, max_size=4), unique=True, min_size=20))
def test_the_baseline_is_filter_and_sort(queries):
    baseline = MostPopular(queries)
    for text in "", "a", "ab", "😀", "c":
        assert baseline.suggest(text) == [query for query in queries if query.startswith(text)][:10]
