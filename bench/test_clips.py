import shutil
from pathlib import Path

import numpy as np
import pytest

from bench.clips import RATE, BenchError, find_clips, join_clips, read_audio, speech_span

FIXTURES = Path(__file__).parent.parent / "audio-fixtures"


@pytest.mark.parametrize(("floor", "murmur"), [(1, 20), (50, 140)])
def test_speech_clears_both_thresholds(floor: int, murmur: int) -> None:
    audio = np.repeat(np.array([floor, murmur, 1000, floor, 200, floor], np.float64), RATE)
    assert speech_span(audio) == slice(2 * RATE, 5 * RATE)


def test_clips_are_trimmed_and_spaced() -> None:
    recording = join_clips(find_clips(FIXTURES, ["a", "p*", "words.wav"], ["w*"]))
    first, second = recording.sentences
    assert (first.name, second.name) == ("a", "pause")
    times = [first.start_s, first.end_s, second.start_s, second.end_s, recording.seconds]
    assert times == pytest.approx([1.5, 9.96, 11.46, 19.5, 21], abs=0.05)


def test_noise_is_seeded_and_at_the_stated_level() -> None:
    clips = [FIXTURES / "pause.wav"]
    noisy = join_clips(clips, 10, seed=1)
    assert noisy == join_clips(clips, 10, seed=1) != join_clips(clips, 10, seed=2)
    gap = round(1.5 * RATE)
    speech = np.frombuffer(join_clips(clips).pcm, "<i2")[gap:-gap]
    noise = np.frombuffer(noisy.pcm, "<i2")[:gap]
    assert 20 * np.log10(speech.std() / noise.std()) == pytest.approx(10, abs=0.2)


def test_word_times_give_the_edges_of_speech(tmp_path: Path) -> None:
    clip = Path(shutil.copy(FIXTURES / "pause.wav", tmp_path))
    shutil.copy(FIXTURES / "pause.txt", tmp_path)
    by_level, span = join_clips([clip]), speech_span(read_audio(clip))
    assert span
    trimmed_s = span.start / RATE
    table = tmp_path / "pause.words.tsv"
    table.write_bytes(b"\xef\xbb\xbfStart_s\tEnd_s\tword\r\n\r\n2\t2.5\twhen\r\n6\t7\tfriends\r\n")
    by_words = join_clips([clip])
    (sentence,) = by_words.sentences
    assert by_words.pcm == by_level.pcm
    assert (sentence.start_s, sentence.end_s) == pytest.approx((3.5 - trimmed_s, 8.5 - trimmed_s))

    table.write_text("start_s,end_s,word\n2,2.5,when\n")
    with pytest.raises(BenchError, match="tab-separated"):
        join_clips([clip])


def test_a_bad_clip_gets_a_remedy(tmp_path: Path) -> None:
    (tmp_path / "x.wav").write_bytes(b"fLaC")
    with pytest.raises(BenchError, match="ffmpeg"):
        join_clips([tmp_path / "x.wav"])
