"""The captioners that can be measured.

A driver installs what it needs, and gives a command that reads 16 kHz mono s16le on
stdin until it ends, says "listening" in a line on stderr when it is ready, and prints
one JSON event a line on stdout, unbuffered:

    {"type": "partial" or "final", "utterance": N, "text": "the whole utterance so far"}
    {"type": "padding", "seconds": S}   silence that it added, which counts as audio for CPU

Other types are ignored. The command's child processes count toward its CPU and memory.
"""

import shlex
import sys
from pathlib import Path

from bench.clips import RATE
from bench.stream import stream
from interop import install

OURS = "captions"
FAST = "captions-fast"
ACCURATE = "captions-accurate"
PEERS = ["realtimestt", "realtimestt-fast", "whisperlive", "whisperlive-fast"]
NAMES = [OURS, FAST, ACCURATE, *PEERS]
BINARY = Path(__file__).resolve().parent.parent / "bin" / "captions"
PEERS_WEIGHTS = ["--preset", "balanced"]


def captions(binary: Path, flags: list[str], archive: Path) -> list[str]:
    streaming = ["live", "--input", "-", "--format", "json"]
    return [str(binary), *streaming, "--archive", str(archive), *flags]


def warm_up(line: list[str]) -> None:
    """A first start may fetch and quantize its model, which the peers do outside their runs too."""
    stream(line, bytes(RATE // 5))


def whisperlive_python() -> Path:
    return install.environment("whisperlive", "whisper-live==0.10.0") / "python"


def peer(name: str, language: str) -> list[str]:
    program, _, settings = name.partition("-")
    arguments = [str(install.faster_whisper_model("base")), language, settings or "defaults"]
    if program == "realtimestt":
        python = install.environment(program, "realtimestt[recommended]==1.1.2") / "python"
        return [str(python), "-m", "bench.peers.realtimestt", *arguments]
    return [sys.executable, "-m", "bench.peers.whisperlive", str(whisperlive_python()), *arguments]


def command(name: str, language: str, scratch: Path) -> list[str]:
    """Take one of NAMES, or "captions FLAGS", and a folder that is removed after the runs."""
    if name in PEERS:
        return peer(name, language)
    is_preset = name in (FAST, ACCURATE)
    flags = ["--preset", name.partition("-")[2]] if is_preset else shlex.split(name)[1:]
    line = captions(BINARY, [*PEERS_WEIGHTS, "--language", language, *flags], scratch)
    warm_up(line)
    return line
