import json
from dataclasses import replace
from pathlib import Path

import pytest

from bench.clips import BenchError
from bench.scoring import Shown
from bench.stream import Run
from bench.talks import report, saved
from bench.talks.captioners import parse_ledger
from bench.talks.errors import count_errors
from bench.talks.saved import WAITS, Ledger, TalkResult
from bench.talks.talk import Script, Word

SAID = ["OK, um, where does it hurt?", "No.", "On the left side of my chest."]


@pytest.mark.parametrize(
    ("heard", "edits", "lost", "lost_short"),
    [
        ("Okay, where does it, uh, hurt? No. On the left side of my chest.", 0, [], []),
        ("Okay, where does it hurt? On the left side of my chest.", 1, [], SAID[1:2]),
        ("Okay, where does it hurt? No.", 7, SAID[2:], []),
        ("Okay, where does it hurt? No. In a lift slide off by test.", 7, [], []),
    ],
)
def test_errors_and_losses(heard: str, edits: int, lost: list[str], lost_short: list[str]) -> None:
    errors = count_errors(SAID, heard, "en")
    assert (errors.edits, errors.reference, errors.sentences) == (edits, 13, 2)
    assert (errors.lost, errors.lost_short) == (lost, lost_short)


def test_fillers_belong_to_a_language() -> None:
    assert count_errors(["äh um acht"], "acht", "de").edits == 1
    assert count_errors(["嗯你好吗"], "你好嗎？", "zh").edits == 1


def result(captioner: str, talk: str, wait_s: float, text: str = "red") -> TalkResult:
    script = Script(talk, "en", ["red"], [Word("red", 0, 1)])
    run = Run([Shown(1 + wait_s, 0, text, True)], 1, 1, 0, 0)
    return TalkResult(captioner, script, "today", talk, 2, text, run)


def rows(text: str, label: str) -> list[list[str]]:
    split = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [row[1:] for row in split if row[:1] == [label]]


def test_captioners_are_compared_on_the_same_talks_only() -> None:
    ours = [result("captions", "a", 0.1), result("captions", "b", 0.5)]
    text = report.markdown([*ours, result("baseline", "a", 2), result("whisperlive", "a", 1, "x")])
    assert rows(text, "word_to_shown") == [
        ["300 / 460", "150 / 450: NOT MET"],
        ["100 / 100", "2000 / 2000", "-", "150 / 450: met"],
    ]
    assert rows(text, "errors")[1] == ["0.0%", "0.0%", "100.0%", "0.0%: met"]


@pytest.mark.parametrize(
    ("timed", "median_ms", "verdict"), [(1, 170, "met"), (1, 190, "NOT MET"), (0, 100, "NOT MET")]
)
def test_the_ledger_is_held_against_the_clock(timed: int, median_ms: int, verdict: str) -> None:
    ledger = Ledger("base", timed, dict.fromkeys(WAITS, median_ms))
    text = report.markdown([replace(result("captions", "a", 0.1), ledger=ledger)])
    assert rows(text, "a")[-1][2:] == [*[f"{median_ms} / 100"] * 3, verdict]


def test_a_ledger_may_lack_word_waits() -> None:
    def shown(metrics: object) -> str:
        header = {"settings": {"model": {"effective": "base"}}}
        return json.dumps({"header": header, "summary": {"metrics": metrics}})

    assert parse_ledger(shown({"word_to_shown": None})) == Ledger("base", 0, {})
    timed = shown({name: {"n": 7, "p50": -3.5} for name in WAITS})
    assert parse_ledger(timed) == Ledger("base", 7, dict.fromkeys(WAITS, -3.5))


def test_saved_runs_come_back_and_other_audio_is_refused(tmp_path: Path) -> None:
    live = replace(result("captions --model a/b", "a", 0.1), ledger=Ledger("base", 0, {}))
    whole = replace(result("faster-whisper", "a", 0), run=None)
    for each in (live, whole):
        saved.save(each, tmp_path)
    assert saved.load(tmp_path) == [live, whole]
    with pytest.raises(BenchError, match="other audio"):
        saved.check_comparable([live], live.script, "another")
