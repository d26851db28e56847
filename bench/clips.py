"""Join a folder of clips into one recording with known sentence times."""

import csv
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float64]

RATE = 16000
FRAME = RATE // 100
GAP_S = 1.5


class BenchError(Exception):
    """A failure whose message tells the user what to do."""


@dataclass(frozen=True)
class Sentence:
    """One clip's transcript, and where its speech lies in the recording."""

    name: str
    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Recording:
    pcm: bytes  # 16 kHz mono s16le
    sentences: list[Sentence]

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / RATE


def named(path: Path, globs: Sequence[str]) -> bool:
    return any(fnmatch(name, glob) for glob in globs for name in (path.name, path.stem))


def find_clips(folder: Path, include: Sequence[str], exclude: Sequence[str]) -> list[Path]:
    clips = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".wav"
        and named(path, include or ["*"])
        and not named(path, exclude)
    ]
    if not clips:
        raise BenchError(f"no clip in {folder} was selected; each needs NAME.wav and NAME.txt")
    return clips


def read_audio(path: Path) -> Audio:
    remedy = f"convert it with: ffmpeg -i {path.name} -ar {RATE} -ac 1 out.wav"
    try:
        with wave.open(str(path)) as file:
            if (file.getframerate(), file.getnchannels(), file.getsampwidth()) != (RATE, 1, 2):
                raise BenchError(f"{path} is not 16 kHz mono 16-bit; {remedy}")
            return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float64)
    except (wave.Error, EOFError, ValueError) as error:
        raise BenchError(f"{path} is not a whole PCM WAV file; {remedy}") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise BenchError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def word_span(path: Path) -> tuple[float, float]:
    """Return when the first word of a table starts and the last ends, in seconds."""
    lines = [line for line in read_text(path).lower().splitlines() if line.strip()]
    try:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
        return min(float(r["start_s"]) for r in rows), max(float(r["end_s"]) for r in rows)
    except (KeyError, TypeError, ValueError) as error:
        raise BenchError(
            f"{path} needs tab-separated columns start_s and end_s, and a row for each word;"
            " mend it or remove it"
        ) from error


def speech_span(audio: Audio) -> slice | None:
    """Return the first to the last 10 ms frame of speech.

    Speech is above both the loudest frame less 30 dB and three times the
    5th-percentile frame, by RMS.
    """
    if len(audio) < FRAME:
        return None
    level = np.sqrt(np.mean(audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME) ** 2, axis=1))
    loud = np.flatnonzero(level > max(level.max() * 10 ** (-30 / 20), 3 * np.percentile(level, 5)))
    return slice(int(loud[0]) * FRAME, (int(loud[-1]) + 1) * FRAME) if len(loud) else None


def join_clips(clips: Sequence[Path], snr_db: float | None = None, seed: int = 1) -> Recording:
    """Trim the clips and put GAP_S before, between and after them.

    Word times in NAME.words.tsv are truer edges of speech than the trim, which keeps breaths.

    With snr_db, white noise that far below the level of the trimmed clips
    runs through the whole recording.
    """
    gap = np.zeros(round(GAP_S * RATE))
    parts, sentences, position = [gap], [], len(gap)
    for path in clips:
        audio, text = read_audio(path), " ".join(read_text(path.with_suffix(".txt")).split())
        trimmed = 0
        if span := speech_span(audio):
            audio, trimmed = audio[span], span.start
        elif text:
            raise BenchError(f"no speech stands out from the noise in {path}; --exclude it")
        start_s, end_s = position / RATE, (position + len(audio)) / RATE
        if (words := path.with_suffix(".words.tsv")).exists():
            start_s, end_s = ((position - trimmed) / RATE + edge for edge in word_span(words))
        sentences.append(Sentence(path.stem, text, start_s, end_s))
        parts += [audio, gap]
        position += len(audio) + len(gap)
    joined = np.concatenate(parts)
    if snr_db is not None:
        level = np.concatenate(parts[1::2]).std() * 10 ** (-snr_db / 20)
        joined = joined + np.random.default_rng(seed).normal(0, level, len(joined))
    return Recording(np.clip(np.round(joined), -32768, 32767).astype("<i2").tobytes(), sentences)
