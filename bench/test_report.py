import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bench import plot, report, results, sets
from bench.clips import BenchError, Sentence, find_clips
from bench.scoring import Shown
from bench.stream import Run
from bench.targets import Verdict, fewer, last_word_sooner, nearly_as_few, percentile, times_better

TEXTS = ["the morning train", "open that window", "meet after lunch", "bring some water"]
SENTENCES = [Sentence(str(i), text, 10 * i, 10 * i + 2) for i, text in enumerate(TEXTS)]


def result(
    name: str,
    wait_s: float,
    cpu_s: float = 40,
    mib: int = 900,
    padding_s: float = 0,
    texts: list[str] = TEXTS,
) -> results.Result:
    shown = [Shown(s.end_s + wait_s, i, texts[i], True) for i, s in enumerate(SENTENCES)]
    run = Run(shown, cpu_s, mib * 2**20, 0, padding_s)
    return results.Result(name, sets.READ, "en", "today", "abc", 40, SENTENCES, run)


def rows(text: str) -> dict[str, list[str]]:
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    return {row[0]: row[1:] for row in cells if row}


def test_percentiles_match_numpy_when_everything_was_shown() -> None:
    random = np.random.default_rng(1)
    for count in range(1, 30):
        waits = list(random.normal(size=count))
        for fraction in (0.5, 0.9):
            assert percentile(waits, fraction) == pytest.approx(np.quantile(waits, fraction))


def test_losing_a_slow_sentence_does_not_improve_a_percentile() -> None:
    assert percentile([1, 2, 3, None, None], 0.5) == 3
    assert percentile([1, 2, None, None], 0.5) == math.inf
    assert percentile([1] * 9 + [None], 0.9) == math.inf
    assert percentile([], 0.5) == math.inf


@pytest.mark.parametrize(
    ("ours", "peer", "verdict"),
    [
        (0.33, 3.3, Verdict("10.0×", True)),
        (0.3, 2.999, Verdict("9.9×", False)),
        (-0.1, 2, Verdict("no edge", None)),
        (math.inf, 2, Verdict("-", False)),
        (math.inf, math.inf, Verdict("-", False)),
        (0.3, math.inf, Verdict("-", None)),
        (-0.1, -0.2, Verdict("-", None)),
    ],
)
def test_ratios(ours: float, peer: float, verdict: Verdict) -> None:
    assert times_better(10)(ours, peer) == verdict


def test_a_last_word_may_come_before_the_end() -> None:
    assert last_word_sooner(-0.1, 2) == Verdict("no wait", True)
    assert last_word_sooner(-0.1, -0.2) == Verdict("-", None)
    assert last_word_sooner(0.3, 2) == Verdict("6.6×", False)


def test_error_targets_at_their_edges() -> None:
    assert nearly_as_few(0.07, 0.06) == Verdict("+1.0 points", True)
    assert not nearly_as_few(0.0705, 0.06).met
    assert fewer(0.05, 0.06).met and not fewer(0.06, 0.06).met


def test_each_row_takes_its_own_best_peer_and_each_half_its_own_errors() -> None:
    parts = report.by_part(
        [
            result(
                "captions", 0.2, cpu_s=8, mib=300, texts=[TEXTS[0], "open a window", *TEXTS[2:]]
            ),
            result("captions-accurate", 0.5),
            result("realtimestt", 3, mib=800),
            result("whisperlive-fast", 2, cpu_s=45, padding_s=10),
        ]
    )
    text = report.targets_table(parts[sets.HELD_OUT])
    table = {label: " ".join(row[:4] + row[-1:]) for label, row in rows(text).items()}
    assert table["end of speech to final, ms"] == "200 2000 whisperlive-fast 10.0× met"
    assert table["CPU per audio second"] == "0.20 0.90 whisperlive-fast 4.5× NOT MET"
    assert table["peak memory, MiB"] == "300 800 realtimestt 2.6× NOT MET"
    assert table["errors"] == "16.7% 0.0% realtimestt +16.7 points NOT MET"
    assert table["accurate: errors"].endswith("NOT MET")
    assert table["accurate: end of speech to final, ms"].endswith("4.0× met")
    assert "no run of realtimestt-fast, whisperlive." in text
    assert rows(report.targets_table(parts[sets.TUNING]))["errors"][0] == "0.0%"


def test_the_plot_names_every_captioner(tmp_path: Path) -> None:
    parts = report.by_part([result("captions", 0.2), result("whisperlive", 2, texts=[""] * 4)])
    plot.draw("title", parts[sets.HELD_OUT], tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert ">captions<" in drawn and "no median wait: whisperlive" in drawn


def test_saved_runs_come_back_unless_their_audio_differs(tmp_path: Path) -> None:
    first = result("captions --model a/b", 0.2)
    results.save(first, tmp_path)
    assert results.load(tmp_path) == [first]
    results.save(replace(result("whisperlive", 2), audio_sha256="other"), tmp_path)
    with pytest.raises(BenchError, match="other audio"):
        results.load(tmp_path)


def test_the_noisy_set_is_the_held_out_half() -> None:
    clips = find_clips(Path(__file__).parent.parent / "audio-fixtures", [], ["no-speech"])
    played = sets.recordings(clips, ["noise"], 10, 1)
    names = {name: [s.name for s in recording.sentences] for name, recording in played.items()}
    assert names == {"read": ["a", "pause", "words"], "spontaneous": ["noise"], "noisy": ["pause"]}
    assert [s.name for s in sets.parts("read", played["read"].sentences)[sets.HELD_OUT]] == [
        "pause"
    ]
    assert any(played["noisy"].pcm[:100]) and not any(played["read"].pcm[:100])
