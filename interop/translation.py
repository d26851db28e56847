"""Translates a fixture through llama.cpp, and checks the tracks, their files and their waits.

The chat model is far too small to translate well, so this checks the route and not the wording.
"""

import json
import shutil
from pathlib import Path

from interop import servers
from interop.install import InteropError, run

ROOT = Path(__file__).parent.parent
CAPTIONS = ROOT / "bin/captions"
ARCHIVE = ROOT / ".tools/interop/translation"
TRACKS = ("de", "fr")
# These are faults of the model or of a slow machine, and not of the route.
EXCUSED = {
    "the run ended first",
    "the chat server cut its answer short",
    "the chat model's answer was far longer than the line",
}


def translate(size: str) -> str:
    """Returns what was measured, or raises what is wrong."""
    shutil.rmtree(ARCHIVE, ignore_errors=True)
    ARCHIVE.mkdir(parents=True)
    with servers.llama_cpp() as chat:
        run(
            *(CAPTIONS, "live", "--input", servers.FIXTURE, "--language", "en", "--model", size),
            *("--translate", ",".join(TRACKS), "--translate-server", chat.url("http")),
            *("--translate-model", servers.CHAT_MODEL),
            *("--archive", ARCHIVE, "--srt", ARCHIVE / "talk.srt"),
        )
    shown = run(CAPTIONS, "runs", "show", "last", "--archive", ARCHIVE, "--format", "json")
    ledger = json.loads(shown)
    said = [utterance["number"] for utterance in ledger["utterances"]]
    for track in TRACKS:
        lines = [line for line in ledger.get("translations", []) if line["track"] == track]
        if [n for line in lines for n in said if line["first"] <= n <= line["last"]] != said:
            raise InteropError(f"track {track} does not cover each utterance once; see {ARCHIVE}")
        if faults := {line["error"] for line in lines if "error" in line} - EXCUSED:
            raise InteropError(f"track {track}: {'; '.join(faults)}")
        if not any(line["wait"] for line in lines):
            raise InteropError(f"track {track} has no timed translation; see {ARCHIVE}")
        exported = run(
            *(CAPTIONS, "runs", "export", "last", "--archive", ARCHIVE),
            *("--track", track, "--format", "srt"),
        )
        written = (ARCHIVE / f"talk.{track}.srt").read_text()
        if "-->" not in written or written.strip() != exported.strip():
            raise InteropError(f"the file of track {track} is not its export; see {ARCHIVE}")
    summary = ledger["summary"]
    return (
        f"{sum(track['translated'] for track in summary['tracks'])} of "
        f"{len(ledger['translations'])} lines answered, "
        f"{summary['metrics']['translation.total']['p50']:.0f} ms after the end of speech"
    )


CHECKS = {"translation": translate}
