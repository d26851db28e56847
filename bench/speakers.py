"""Caption a folder of talks with --speakers, and count the words that go to the right speaker."""

import argparse
import csv
import json
import shlex
import subprocess
import tempfile
import wave
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import command_line, drivers
from bench.clips import RATE, BenchError, read_text
from bench.talks.talk import Talk, beside, decode, find_noise, find_talks, in_noise, read_talk
from bench.talks.text import words_of

REACH_S = 1.0  # how far a recognizer's time for a word may be out


@dataclass(frozen=True)
class Said:
    word: str
    start_s: float
    end_s: float
    speaker: str

    def distance(self, other: "Said") -> float:
        """Negative, by the time that they share, for words that overlap."""
        return max(self.start_s, other.start_s) - min(self.end_s, other.end_s)


@dataclass(frozen=True)
class Score:
    words: int
    right: int
    speakers: int
    labels: int


def read_reference(path: Path) -> list[Said]:
    """Read a table of words or of turns. A word of a turn has the whole turn's times."""
    lines = [line for line in read_text(path).lower().splitlines() if line.strip()]
    try:
        return [
            Said(word, float(row["start_s"]), float(row["end_s"]), row["speaker"].strip())
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
            for word in words_of(row["word"] if "word" in row else row["text"])
        ]
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise BenchError(
            f"{path} needs start_s, end_s, speaker, and word or text, between tabs"
        ) from error


def read_ledger(path: Path) -> list[Said]:
    """Return the words of the finals, with the labels that they were shown with."""
    events = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    finals = {e["text"]["utterance"]: e["text"] for e in events if e["type"] == "final"}
    try:
        return [
            Said(word, part["start"] / 1e6, part["end"] / 1e6, final.get("speaker", ""))
            for final in finals.values()
            for part in final.get("words") or [final]
            for word in words_of(part["text"])
        ]
    except KeyError as error:
        raise BenchError(f"the finals in {path} have no positions; use another server") from error


def true_speaker(heard: Said, reference: Sequence[Said]) -> str:
    """Return who said that word near then, or else who was speaking."""
    same = [s for s in reference if s.word == heard.word and s.distance(heard) <= REACH_S]
    return min(same or reference, key=heard.distance).speaker


def score(heard: Sequence[Said], reference: Sequence[Said]) -> Score:
    """Pair each speaker with one label at most, the pairs with most words first."""
    pairs = Counter((word.speaker, true_speaker(word, reference)) for word in heard)
    speaker_of: dict[str, str] = {}
    for (label, speaker), _ in pairs.most_common():
        if label and label not in speaker_of and speaker not in speaker_of.values():
            speaker_of[label] = speaker
    right = sum(pairs[pair] for pair in speaker_of.items())
    labels = {word.speaker for word in heard} - {""}
    return Score(len(heard), right, len({word.speaker for word in reference}), len(labels))


def caption(talk: Talk, arguments: argparse.Namespace) -> list[Said]:
    archive = arguments.save / talk.script.title
    with tempfile.TemporaryDirectory() as scratch:
        audio = str(Path(scratch, "talk.wav"))
        with wave.open(audio, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(talk.recording.pcm)
        command = ["live", "--input", audio] if arguments.live else ["transcribe", audio]
        flags = ["--speakers", "auto", "--language", talk.script.language, "--archive", archive]
        line = [arguments.binary, *command, *flags, *shlex.split(arguments.flags)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"captions failed on {talk.script.title}:\n{done.stderr[-500:]}")
    return read_ledger(max(archive.glob("*.jsonl")))


def main() -> list[str]:
    parser = argparse.ArgumentParser(prog="bench.speakers", description=__doc__)
    add = parser.add_argument
    add("talks", type=Path, help="folder of talks, with NAME.words.tsv or NAME.turns.tsv")
    add("--include", nargs="+", action="extend", default=[], metavar="GLOB", help="only these")
    add("--live", action="store_true", help="play them at real time, in place of transcribe")
    add("--flags", default="", help="for captions, as in --flags='--speakers 2'")
    add("--noise", metavar="NAME", help="a file, or a recording in the folder, to play them in")
    add("--snr", type=float, default=10, metavar="DB", help="speech over noise (default 10)")
    add("--binary", type=Path, default=drivers.BINARY, help="the captions to measure")
    add("--save", type=Path, default=Path("bin/speakers"), metavar="FOLDER", help="for ledgers")
    arguments = parser.parse_args()

    print("| Talk | Speakers | Labels | Words | Right speaker |\n|---|---|---|---|---|")
    for path in find_talks(arguments.talks, arguments.include, []):
        table = beside(path, ".words.tsv", ".turns.tsv")
        if not table or not (reference := read_reference(table)):
            command_line.say(f"{path.name} has no table of speakers, and is left out")
            continue
        talk = read_talk(path, None)
        if arguments.noise:
            noise = find_noise(arguments.talks, arguments.noise)
            talk = in_noise(talk, noise.stem, decode(noise), arguments.snr)
        s = score(caption(talk, arguments), reference)
        share = f"{s.right / s.words:.1%}" if s.words else "-"
        row = f"| {talk.script.title} | {s.speakers} | {s.labels} | {s.words} | {share} |"
        print(row, flush=True)
    return []


if __name__ == "__main__":
    command_line.run(main)
