"""Captions a fixture through each real server, and checks the text and the ledger."""

import argparse
import json
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from interop import sdk, servers, service, translation, turns
from interop.install import InteropError, run
from interop.words import word_errors

ROOT = Path(__file__).parent.parent
CAPTIONS = ROOT / "bin/captions"
RESULTS = ROOT / ".tools/interop"
# The models are small, so one word may be wrong. Each sentence has more.
ALLOWED_WORD_ERRORS = 1


@dataclass(frozen=True)
class Check:
    name: str
    start: Callable[[str], AbstractContextManager[servers.Server]]
    dialect: str
    scheme: str = "ws"
    path: str = ""
    flags: tuple[str, ...] = ()


CLIENT = ("--endpoint", "client")
REGIONAL = ("--language", "en-US")  # whisper.cpp knows only bare codes
CHECKS = [
    Check("whisperlive", servers.whisperlive, "whisperlive"),
    Check("whisperlive-client", servers.whisperlive, "whisperlive", flags=CLIENT),
    Check("deepgram", servers.whisperlivekit, "deepgram"),
    Check("deepgram-client", servers.whisperlivekit, "deepgram", flags=CLIENT),
    Check("openai-http", servers.whisperlivekit, "openai-http", "http"),
    Check("whisper.cpp", servers.whisper_cpp, "openai-http", "http", "/inference", REGIONAL),
    Check("openai-realtime", servers.speech_to_speech, "openai-realtime"),
    Check("openai-realtime-client", servers.speech_to_speech, "openai-realtime", flags=CLIENT),
    Check("custom", servers.speech_to_speech, "custom", path="/v1/realtime"),
]


def documented_config() -> str:
    """Returns the example of the custom dialect, as a reader would copy it."""
    page = (ROOT / "docs/dialects.md").read_text()
    example = re.search(r"```toml\n(\[custom\]\n.*?)```", page, re.DOTALL)
    if example is None:
        raise InteropError("docs/dialects.md has no [custom] example")
    return example[1]


def caption(check: Check, server: servers.Server) -> str:
    """Returns what was measured, or raises what is wrong."""
    archive = RESULTS / check.name
    shutil.rmtree(archive, ignore_errors=True)
    archive.mkdir(parents=True)
    config = archive / "config.toml"
    config.write_text(documented_config() if check.dialect == "custom" else "")
    if check.start is servers.speech_to_speech:
        servers.await_free_slot(server)
    heard = run(
        *(CAPTIONS, "live", "--input", servers.FIXTURE, "--language", "en"),
        *("--server", server.url(check.scheme, check.path), "--dialect", check.dialect),
        *("--archive", str(archive), "--config", str(config), *check.flags),
    )
    if check.start is servers.whisper_cpp and b"unknown language" in server.log.read_bytes():
        raise InteropError("the server did not know the language, and decoded with a wrong token")
    errors = word_errors(servers.FIXTURE.with_suffix(".txt").read_text(), heard)
    if errors > ALLOWED_WORD_ERRORS:
        raise InteropError(f"{errors} word errors in {heard!r}")

    shown = run(CAPTIONS, "runs", "show", "last", "--archive", archive, "--format", "json")
    ledger = json.loads(shown)
    summary, utterances = ledger["summary"], ledger["utterances"]
    if [u["text"] for u in utterances] != heard.splitlines():
        raise InteropError(f"the ledger's finals are not the captions {heard!r}")
    if summary["invalid"] or summary["disconnects"] or summary["lost_audio_ms"]:
        raise InteropError(f"the ledger has invalid rows, disconnects or lost audio; see {archive}")
    timed = {wait: sum(u[wait] is not None for u in utterances) for wait in ("first", "final")}
    if 0 in timed.values():
        raise InteropError(f"the ledger lacks a kind of wait, having {timed}; see {archive}")
    return (
        f"{errors} word errors, {len(utterances)} utterances, "
        f"{timed['first']} first and {timed['final']} final waits timed"
    )


def main() -> int:
    names = [*(check.name for check in CHECKS), *turns.CHECKS, *service.CHECKS, *sdk.CHECKS]
    names += translation.CHECKS
    parser = argparse.ArgumentParser(prog="python3 -m interop", description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--model", default="tiny", choices=["tiny", "base", "small"])
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(names):
        parser.error(f"no check is called {', '.join(unknown)}; choose from {', '.join(names)}")

    failed = False
    chosen = [check for check in CHECKS if check.name in (arguments.checks or names)]
    for start, checks in groupby(chosen, lambda check: check.start):
        with start(arguments.model) as server:
            for check in checks:
                try:
                    print(f"ok    {check.name}: {caption(check, server)}", flush=True)
                except InteropError as error:
                    print(f"FAIL  {check.name}: {error}\n      log: {server.log}", flush=True)
                    failed = True
    whole = {name: partial(turns.converse, name) for name in turns.CHECKS} | service.CHECKS
    whole |= sdk.CHECKS | translation.CHECKS
    for name in filter(whole.__contains__, arguments.checks or names):
        try:
            print(f"ok    {name}: {whole[name](arguments.model)}", flush=True)
        except InteropError as error:
            print(f"FAIL  {name}: {error}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InteropError as error:
        sys.exit(f"interop: {error}")
