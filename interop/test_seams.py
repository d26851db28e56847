import pytest

from interop.seams import Stream, judge, words

SAID = "the morning train was late again so we walked to the old keyboard shop by the river"


@pytest.mark.parametrize(
    ("was", "now", "faults"),
    [
        ("late", "late", []),
        ("late", "", [("late", "")]),
        ("again", "again again", [("", "again")]),
        ("late again", "gain", [("late again", "gain")]),
        ("late", "light", []),
        ("again", "a gain", []),
        ("river", "", []),
    ],
)
def test_only_words_lost_or_added_at_a_seam_are_faults(
    was: str, now: str, faults: list[tuple[str, str]]
) -> None:
    heard = words(f"{SAID.replace(was, now)} {SAID}")
    found, ordinary = judge([Stream(words(SAID) * 2, heard, [5])])
    assert [(d.said, d.heard) for d in found] == faults
    assert len(found) + len(ordinary) == (was != now)


def test_an_error_that_also_happens_undisturbed_is_ordinary() -> None:
    heard = words(SAID.replace("so ", ""))
    found, ordinary = judge([Stream(words(SAID), heard, [5]), Stream(words(SAID), heard, [])])
    assert (len(found), len(ordinary)) == (0, 2)
