"""Find the talks in a folder, and read each with its references."""

import csv
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import py3langid

from bench.clips import FRAME, GAP_S, RATE, Audio, BenchError, Recording, named, read_text
from bench.talks.text import sentences_of, words_of

NOT_AUDIO = {".txt", ".tsv", ".csv", ".srt", ".vtt", ".md", ".json", ".jsonl"}
LEAD_S = 0.5


@dataclass(frozen=True)
class Word:
    text: str  # as words_of gives it
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Script:
    """What was said in a talk, and how it was played."""

    name: str
    language: str
    sentences: list[str]
    words: list[Word]  # empty without a word table
    noise: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} in {self.noise}" if self.noise else self.name


@dataclass(frozen=True)
class Talk:
    script: Script
    audio: Audio

    @property
    def recording(self) -> Recording:
        return Recording(np.clip(np.round(self.audio), -32768, 32767).astype("<i2").tobytes(), [])


def beside(path: Path, *endings: str) -> Path | None:
    names = {other.name.lower(): other for other in sorted(path.parent.iterdir())}
    wanted = (path.stem.lower() + ending for ending in endings)
    return next((names[name] for name in wanted if name in names), None)


def media_under(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [p for p in files if p.suffix.lower() not in NOT_AUDIO and not p.name.startswith(".")]


def find_talks(folder: Path, include: Sequence[str], exclude: Sequence[str]) -> list[Path]:
    talks = [path for path in media_under(folder) if beside(path, ".txt")]
    for glob in include:
        if not any(named(path, [glob]) for path in talks):
            raise BenchError(f"no talk in {folder} is named {glob}; each needs NAME.txt beside it")
    talks = [p for p in talks if named(p, include or ["*"]) and not named(p, exclude)]
    if not talks:
        raise BenchError(f"no talk in {folder} was selected; each needs audio and NAME.txt")
    stems = [path.stem for path in talks]
    if twice := [str(path) for path in talks if stems.count(path.stem) > 1]:
        raise BenchError(f"{' and '.join(twice)} share a name; rename or --exclude one")
    return talks


def find_noise(folder: Path, name: str) -> Path:
    for path in (Path(name), *(p for p in media_under(folder) if p.stem == name)):
        if path.is_file():
            return path
    raise BenchError(f"--noise {name} is no file, and no recording under {folder} has that name")


def decode(path: Path) -> Audio:
    output = ["-vn", "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", str(path.resolve()), *output]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0 or len(done.stdout) < 2 * FRAME:
        said = done.stderr.decode(errors="replace").strip()[-500:]
        raise BenchError(f"ffmpeg found no audio in {path}; mend or --exclude it\n{said}")
    return np.frombuffer(done.stdout, "<i2").astype(np.float64)


def read_words(path: Path) -> list[Word]:
    """Read a word table. The characters of a Chinese word share its time evenly."""
    lines = [line for line in read_text(path).lower().splitlines() if line.strip("\t;, ")]
    separator = max("\t;,", key="".join(lines[:1]).count)
    if separator == "\t":
        lines = [line.replace('"', "") for line in lines]  # A word's own quote has no partner.
    words = []
    try:
        for row in csv.DictReader(lines, delimiter=separator):
            start_s, end_s = (float(row[key].replace(",", ".")) for key in ("start_s", "end_s"))
            parts = words_of(row["word"])
            edges = np.linspace(start_s, end_s, len(parts) + 1).tolist()
            words += [Word(part, edges[i], edges[i + 1]) for i, part in enumerate(parts)]
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise BenchError(
            f"{path} needs columns start_s, end_s and word, and a row for each word;"
            " mend it or remove it"
        ) from error
    return words


def read_talk(path: Path, language: str | None) -> Talk:
    """Unless it is given, the language is that of the transcript."""
    audio, transcript = decode(path), beside(path, ".txt") or path.with_suffix(".txt")
    text = read_text(transcript)
    if not words_of(text):
        raise BenchError(f"{transcript} is empty; write what is said, or --exclude the talk")
    table = beside(path, ".words.tsv", ".words.csv")
    words = read_words(table) if table else []
    if any(word.end_s > len(audio) / RATE + 1 for word in words):
        raise BenchError(f"{table} runs past the end of {path}; give its own times, in seconds")
    language = language or py3langid.classify(text)[0]
    return Talk(Script(path.stem, language, sentences_of(text), words), audio)


def padded(talk: Talk) -> Talk:
    """Add silence, so that the last final comes from a pause and not from the input's end."""
    words = [Word(w.text, w.start_s + LEAD_S, w.end_s + LEAD_S) for w in talk.script.words]
    audio = np.pad(talk.audio, (round(LEAD_S * RATE), round(GAP_S * RATE)))
    return Talk(replace(talk.script, words=words), audio)


def speech_level(audio: Audio) -> float:
    """Return the RMS of the 10 ms frames within 25 dB of the 95th-percentile frame."""
    power = np.mean(audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME) ** 2, axis=1)
    return float(np.sqrt(power[power >= np.percentile(power, 95) * 10**-2.5].mean()))


def in_noise(talk: Talk, name: str, noise: Audio, snr_db: float) -> Talk:
    """Loop the noise under the talk, and turn the mix down if it would clip."""
    looped = np.resize(noise, len(talk.audio))
    if not looped.std():
        raise BenchError(f"the noise {name} is silent; give another")
    mix = talk.audio + looped * speech_level(talk.audio) * 10 ** (-snr_db / 20) / looped.std()
    mix *= min(1, 32767 / np.abs(mix).max())
    return Talk(replace(talk.script, noise=f"{name} at {snr_db:g} dB"), mix)
