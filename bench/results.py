"""Raw runs, saved one to a file as they finish, from which every figure is computed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bench.clips import BenchError, Recording, Sentence
from bench.scoring import Shown
from bench.stream import Run

SUFFIX = ".run.json"


@dataclass(frozen=True)
class Result:
    captioner: str
    set_name: str
    language: str
    finished: str  # wall clock, so that a table shows when it mixes sittings
    audio_sha256: str
    audio_s: float
    sentences: list[Sentence]
    run: Run


def digest(recording: Recording) -> str:
    return hashlib.sha256(recording.pcm).hexdigest()


def write_json(path: Path, value: object) -> None:
    """Write the whole file or none of it."""
    unfinished = path.with_suffix(".tmp")
    unfinished.write_text(json.dumps(value, indent=1, ensure_ascii=False), "utf-8")
    unfinished.replace(path)


def save(result: Result, folder: Path) -> None:
    name = f"{quote(result.captioner, safe='')}.{result.set_name}{SUFFIX}"
    write_json(folder / name, asdict(result))


def run_from(saved: dict[str, Any]) -> Run:
    return replace(Run(**saved), shown=[Shown(**event) for event in saved["shown"]])


def read(path: Path) -> Result:
    try:
        saved = json.loads(path.read_text("utf-8"))
        run = run_from(saved["run"])
        sentences = [Sentence(**sentence) for sentence in saved["sentences"]]
        return Result(**saved | {"run": run, "sentences": sentences})
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not a saved run; remove it") from error


def load(folder: Path) -> list[Result]:
    results = [read(path) for path in sorted(folder.glob(f"*{SUFFIX}"))]
    for result in results:
        check_comparable(results, result.set_name, result.audio_sha256, result.language)
    return results


def check_comparable(saved: Sequence[Result], set_name: str, sha256: str, language: str) -> None:
    for other in saved:
        if other.set_name == set_name and (other.audio_sha256, other.language) != (
            sha256,
            language,
        ):
            raise BenchError(
                f"the saved {set_name} run of {other.captioner} had other audio or another "
                "language; give the same clips and options, or --save to a new folder"
            )
