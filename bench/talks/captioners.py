"""Run one captioner on one talk."""

import json
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench import drivers
from bench.clips import RATE, BenchError
from bench.drivers import OURS, PEERS, PEERS_WEIGHTS
from bench.results import digest
from bench.stream import stream
from bench.talks.saved import WAITS, Ledger, TalkResult
from bench.talks.talk import Talk, Word, read_words
from interop import install

SAME_WEIGHTS = "captions-base"
BASELINE = "baseline"
TRANSCRIBE = "transcribe-base"
FASTER_WHISPER = "faster-whisper"
WHOLE_FILE = [TRANSCRIBE, FASTER_WHISPER]
NAMES = [OURS, SAME_WEIGHTS, BASELINE, *PEERS, *WHOLE_FILE]


def output_of(command: Sequence[str], stdin: bytes = b"") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace")[-2000:]
        raise BenchError(f"{command[0]} quit with status {done.returncode}:\n{said}")
    return done.stdout.decode()


def faster_whisper(language: str, output: str) -> list[str]:
    python, model = drivers.whisperlive_python(), install.faster_whisper_model("base")
    return [str(python), "-m", "bench.peers.whole_file", str(model), language, output]


def heard_words(talk: Talk, seconds: float, folder: Path) -> list[Word]:
    """Time a talk's opening with faster-whisper. It is kept, so that --resume cuts alike."""
    opening = Talk(talk.script, talk.audio[: round((seconds + 5) * RATE)]).recording
    path = folder / f"heard-{digest(opening)[:16]}.tsv"
    if not path.exists():
        table = output_of(faster_whisper(talk.script.language, "words"), opening.pcm)
        path.write_text(table, "utf-8")
    return read_words(path)


def parse_ledger(shown: str) -> Ledger:
    """Take the output of `runs show --format json`. An older release times no words."""
    run = json.loads(shown)
    metrics = run["summary"]["metrics"]
    timed = {name: metrics[name] for name in WAITS if (metrics.get(name) or {}).get("n")}
    return Ledger(
        model=run["header"]["settings"]["model"]["effective"] or "",
        words_timed=min((metric["n"] for metric in timed.values()), default=0),
        medians_ms={name: metric["p50"] for name, metric in timed.items()},
    )


@dataclass
class Captioners:
    binary: Path
    baseline: Path | None
    language: str | None  # only if the user gave it
    archive: Path
    _warm: set[str] = field(default_factory=set)

    def command(self, name: str, language: str) -> list[str]:
        """Take one of NAMES, or "captions FLAGS"."""
        if name in PEERS:
            return drivers.peer(name, language)
        if name == FASTER_WHISPER:
            return faster_whisper(language, "text")
        as_peers = [*PEERS_WEIGHTS, "--language", language]
        if name == TRANSCRIBE:
            return [str(self.binary), "transcribe", "--archive", str(self.archive), *as_peers]
        if name == SAME_WEIGHTS:
            return drivers.captions(self.binary, as_peers, self.archive)
        binary = self.baseline if name == BASELINE else self.binary
        if binary is None:
            raise BenchError(f"{BASELINE} needs --baseline BINARY")
        told = ["--language", self.language] if self.language else []
        return drivers.captions(binary, [*told, *shlex.split(name)[1:]], self.archive)

    def prepare(self, name: str, language: str) -> None:
        """Install what is missing, and refuse a bad flag, before anything is timed."""
        command = self.command(name, language)
        if name not in [*PEERS, *WHOLE_FILE, *self._warm]:
            with tempfile.TemporaryDirectory() as scratch:
                drivers.warm_up([*command, "--archive", scratch])
            self._warm.add(name)

    def run(self, name: str, talk: Talk) -> TalkResult:
        command, audio = self.command(name, talk.script.language), talk.recording
        run, ledger = None, None
        if name in WHOLE_FILE:
            text = output_of([*command, "-"] if name == TRANSCRIBE else command, audio.pcm)
        else:
            run = stream(command, audio.pcm)
            finals = {update.utterance: update.text for update in run.shown if update.final}
            text = " ".join(finals[utterance] for utterance in sorted(finals))
        if run and name not in PEERS:
            show = ["runs", "show", "last", "--format", "json", "--archive", str(self.archive)]
            ledger = parse_ledger(output_of([command[0], *show]))
        now = time.strftime("%Y-%m-%d %H:%M")
        return TalkResult(name, talk.script, now, digest(audio), audio.seconds, text, run, ledger)
