import wave
from pathlib import Path

import numpy as np
import pytest

from bench.clips import RATE, Audio, BenchError
from bench.talks.excerpt import excerpt
from bench.talks.talk import Script, Talk, Word, find_talks, in_noise, padded, read_talk
from bench.talks.text import sentences_of

SENTENCES = ["One two.", "Three four.", "Five six.", "Seven."]
# The second and third sentences have no pause between them.
WORDS = [
    Word(text, start_s, start_s + 0.5)
    for text, start_s in zip(
        ["one", "two", "three", "four", "five", "six", "seven"],
        [0, 0.5, 2, 3, 3.5, 4, 6],
        strict=True,
    )
]


def tones() -> Audio:
    audio = np.zeros(7 * RATE)
    for word in WORDS:
        start = round(word.start_s * RATE)
        audio[start : start + RATE // 2] = 3000 * np.sin(np.arange(RATE // 2))
    return audio


TALK = Talk(Script("talk", "en", SENTENCES, WORDS), tones())


def write_talk(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4 * 8000))
    path.with_suffix(".Txt").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "wir fahren morgen früh mit dem zug in die stadt"),
        ("fr", "nous allons prendre le train demain matin"),
        ("zh", "我们明天早上坐火车去城里"),
        ("en", "We are taking the train into town tomorrow."),
    ],
)
def test_the_language_is_the_transcripts(tmp_path: Path, language: str, text: str) -> None:
    path = write_talk(tmp_path / "more" / "es.wav", text)
    (tmp_path / "hum.wav").touch()
    assert find_talks(tmp_path, [], []) == [path]
    talk = read_talk(path, None)
    assert (talk.script.language, len(talk.audio)) == (language, RATE)


def test_word_tables(tmp_path: Path) -> None:
    path, table = write_talk(tmp_path / "a.wav", "你好"), tmp_path / "a.words.tsv"
    table.write_text("Start_s;End_s;Word\r\n0,5;1;你好。\r\n;;\r\n", "utf-8")
    talk = padded(read_talk(path, "zh"))
    assert talk.script.words == [Word("你", 1, 1.25), Word("好", 1.25, 1.5)]
    table.write_text('start_s\tend_s\tword\n500\t1000\t"a\n')
    with pytest.raises(BenchError, match="in seconds"):
        read_talk(path, "zh")


def test_sentences() -> None:
    text = "Dr. Li paid 2.5 dollars. Why?\nyes\n\n好。对"
    assert sentences_of(text) == ["Dr. Li paid 2.5 dollars.", "Why?", "yes", "好。", "对"]


@pytest.mark.parametrize(("seconds", "count", "pause"), [(4, 1, (1, 2)), (6.5, 3, (4.5, 6))])
def test_an_excerpt_ends_in_a_pause_after_a_sentence(
    seconds: float, count: int, pause: tuple[float, float]
) -> None:
    misheard = [Word("to" if w.text == "two" else w.text, w.start_s, w.end_s) for w in WORDS]
    for timed in (WORDS, misheard):
        part = excerpt(TALK, seconds, timed)
        assert (part.script.sentences, part.script.words) == (SENTENCES[:count], WORDS[: 2 * count])
        assert pause[0] < len(part.audio) / RATE < pause[1]
    with pytest.raises(BenchError, match="longer --first"):
        excerpt(TALK, 0.9, WORDS)


def test_noise_is_set_against_the_speech_and_not_its_pauses() -> None:
    noisy = in_noise(TALK, "hiss", np.random.default_rng(1).normal(0, 5, RATE), 10)
    speech, noise = TALK.audio[:RATE], noisy.audio - TALK.audio
    assert 20 * np.log10(speech.std() / noise.std()) == pytest.approx(10, abs=0.1)
    assert noisy.script.title == "talk in hiss at 10 dB"
