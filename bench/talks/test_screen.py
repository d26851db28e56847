import random
from dataclasses import astuple

import pytest

from bench.scoring import Shown
from bench.talks.screen import follow, word_waits
from bench.talks.talk import Word
from bench.talks.text import words_of


def partial(at_s: float, text: str, utterance: int = 0) -> Shown:
    return Shown(at_s, utterance, text, False)


def final(at_s: float, text: str, utterance: int = 0) -> Shown:
    return Shown(at_s, utterance, text, True)


def waits(said: str, *updates: Shown) -> list[tuple[float, ...]]:
    """Word n is said from n to n + 1 seconds."""
    spoken = [Word(text, n, n + 1) for n, text in enumerate(words_of(said))]
    return [tuple(round(s, 3) for s in astuple(w)) for w in word_waits(follow(updates), spoken)]


def test_three_waits_keep_their_sign_and_ignore_case_and_punctuation() -> None:
    updates = [
        partial(0.75, "Red"),
        partial(2.5, "red, fox"),
        partial(3, "red box"),
        partial(3.5, "red fox ran"),
        final(5, "Red fox ran."),
    ]
    assert waits("red fox ran", *updates) == [(-0.25, -0.25, 4), (0.5, 1.5, 3), (0.5, 0.5, 2)]
    assert follow(updates).erased == 2


def test_erasure_counts_from_the_first_change_but_later_words_have_stayed() -> None:
    updates = [partial(3, "bed fox ran"), final(4, "the red fox ran")]
    assert follow(updates).erased == 3
    assert waits("red fox ran", *updates) == [(3, 3, 3), (1, 1, 2), (0, 0, 1)]


@pytest.mark.parametrize(("back_s", "stable_s", "erased"), [(4.001, 0.5, 0), (4.5, 1.5, 1)])
def test_a_word_that_moves_to_the_next_utterance_stays_unless_it_was_seen_to_go(
    back_s: float, stable_s: float, erased: int
) -> None:
    updates = [partial(3.5, "a b c"), final(4, "a b"), partial(back_s, "c", 1), final(6, "c", 1)]
    assert waits("a b c", *updates)[2] == (0.5, stable_s, 3)
    assert follow(updates).erased == erased


def test_a_word_taken_back_is_not_the_same_word_said_later() -> None:
    updates = [partial(0.2, "you"), final(0.6, ""), final(3, "thank you", 1)]
    assert waits("thank you", *updates) == [(2, 2, 2), (1, 1, 1)]


def test_repeats_are_timed_one_by_one() -> None:
    updates = [partial(1.5, "no"), partial(2.5, "no no"), final(3.5, "no no no")]
    assert [shown for shown, _, _ in waits("no no no", *updates)] == [0.5, 0.5, 0.5]


def test_a_reopened_utterance_keeps_its_first_final_for_the_words_that_stay() -> None:
    updates = [final(2.5, "a x"), partial(3, "a b c"), final(4, "a b c")]
    assert waits("a b c", *updates) == [(1.5, 1.5, 1.5), (1, 1, 2), (0, 0, 1)]


def test_late_and_abandoned_partials() -> None:
    late = follow([final(1, "a b"), partial(2, "a")])
    assert (late.words, late.erased) == (["a", "b"], 0)
    abandoned = follow([partial(1, "x y"), final(2, "a", 1), partial(3, "z", 2)])
    assert (abandoned.words, abandoned.erased) == (["a"], 3)


def test_chinese_counts_by_character_and_wrong_words_have_no_wait() -> None:
    assert waits("你好吗", partial(1.5, "你"), final(4, "你，号吗？")) == [(0.5, 0.5, 3), (1, 1, 1)]


def test_any_updates_give_ordered_waits_and_the_erasure_of_the_whole_screen() -> None:
    chance = random.Random(1)
    for _ in range(300):
        turns = [u for u in range(4) for _ in range(chance.randint(1, 4))]
        turns.sort(key=lambda u: u + chance.uniform(0, 1.5))
        updates = [
            Shown(n, u, " ".join(chance.choices("abc", k=chance.randint(0, 5))), u not in rest)
            for n, u in enumerate(turns)
            for rest in [turns[n + 1 :]]
        ]
        texts: dict[int, str] = {}
        erased, before = 0, ""
        for update in updates:
            texts[update.utterance] = update.text.replace(" ", "")
            now = "".join(texts[u] for u in sorted(texts))
            kept = max(n for n in range(len(before) + 1) if now.startswith(before[:n]))
            erased, before = erased + len(before) - kept, now
        screen = follow(updates)
        assert ("".join(screen.words), screen.erased) == (before, erased)
        timed = waits(" ".join(before), *updates)
        assert len(timed) == len(before)
        assert all(shown <= stable <= done for shown, stable, done in timed)
