"""Raw runs on talks, saved one to a file, from which every figure is computed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from bench.clips import BenchError
from bench.results import run_from, write_json
from bench.stream import Run
from bench.talks.talk import Script, Word

SUFFIX = ".talk.json"
WAITS = ("word_to_shown", "word_to_stable", "word_to_final")


@dataclass(frozen=True)
class Ledger:
    """What a run of captions says of itself."""

    model: str
    words_timed: int
    medians_ms: dict[str, float]  # those of WAITS that it has


@dataclass(frozen=True)
class TalkResult:
    captioner: str
    script: Script
    finished: str
    audio_sha256: str
    audio_s: float
    text: str  # all the finals
    run: Run | None = None  # None when the whole file was given at once
    ledger: Ledger | None = None


def save(result: TalkResult, folder: Path) -> None:
    name = quote(f"{result.captioner}.{result.script.title}", safe="")
    write_json(folder / (name + SUFFIX), asdict(result))


def read(path: Path) -> TalkResult:
    try:
        saved = json.loads(path.read_text("utf-8"))
        words = [Word(**word) for word in saved["script"]["words"]]
        parts = {
            "script": Script(**saved["script"] | {"words": words}),
            "run": saved["run"] and run_from(saved["run"]),
            "ledger": saved["ledger"] and Ledger(**saved["ledger"]),
        }
        return TalkResult(**saved | parts)
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not a saved run; remove it") from error


def load(folder: Path) -> list[TalkResult]:
    results = [read(path) for path in sorted(folder.glob(f"*{SUFFIX}"))]
    for result in results:
        check_comparable(results, result.script, result.audio_sha256)
    return results


def check_comparable(saved: Sequence[TalkResult], script: Script, sha256: str) -> None:
    for other in saved:
        same = (other.script, other.audio_sha256) == (script, sha256)
        if other.script.title == script.title and not same:
            raise BenchError(
                f"the saved run of {other.captioner} on {script.title} had other audio, references"
                " or language; give the same talks and options, or --save to a new folder"
            )
