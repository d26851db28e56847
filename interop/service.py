"""Runs `captions serve` as deploy/ has it: behind HAProxy, and watched by Prometheus."""

import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import time
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from interop import seams, servers
from interop.install import CACHE, InteropError, run
from interop.servers import HOST, Server

ROOT = Path(__file__).parent.parent
CAPTIONS = ROOT / "bin/captions"
RESULTS = ROOT / ".tools/interop"
# In the user's own cache, a smaller model would become the stand-in for theirs.
MODELS = CACHE / "captions"
TOKEN = "interop-token"
STREAMS = 6
DRAIN_S = 10
RATE = 16000
# Where each line of a fixture's transcript is spoken, in seconds.
SENTENCES = {"a": [(0.50, 2.16), (3.66, 5.19), (6.69, 8.96)], "pause": [(0.50, 8.54)]}


def record_talk(path: Path, seconds: float, seed: int) -> None:
    """Joins the fixtures' sentences into running speech, with its transcript beside it."""
    sentences = []
    for name, spans in SENTENCES.items():
        fixture = ROOT / f"audio-fixtures/{name}.wav"
        with wave.open(str(fixture)) as file:
            pcm = file.readframes(file.getnframes())
        lines = fixture.with_suffix(".txt").read_text().splitlines()
        for line, (start, end) in zip(lines, spans, strict=True):
            sentences.append((line, pcm[2 * int(start * RATE) : 2 * int(end * RATE)]))
    chance = random.Random(seed)
    chance.shuffle(sentences)
    audio, said = bytearray(2 * int(chance.uniform(0.3, 1.5) * RATE)), []
    for line, pcm in itertools.cycle(sentences):
        if len(audio) > 2 * seconds * RATE:
            break
        audio += pcm + bytes(2 * int(chance.choice([0.1, 0.15, 0.2, 0.8]) * RATE))
        said.append(line)
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, RATE, 0, "NONE", ""))
        out.writeframes(audio)
    path.with_suffix(".txt").write_text("\n".join(said))


def prepare(name: str, size: str) -> Path:
    """Fetches the model, and returns an empty folder for the check."""
    run("env", f"CAPTIONS_CACHE={MODELS}", CAPTIONS, "setup", "--model", size)
    folder = RESULTS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def recognizer(name: str, size: str, port: int | None = None) -> AbstractContextManager[Server]:
    command: list[str | Path] = [
        *(CAPTIONS, "serve", "--listen", f"{HOST}:{{port}}", "--name", name),
        *("--model", size, "--language", "en", "--drain-timeout", f"{DRAIN_S}s"),
    ]
    env = {"CAPTIONS_CACHE": str(MODELS), "CAPTIONS_TOKEN": TOKEN}
    return servers.serve(f"captions-{name}", command, env, "/readyz", port)


def haproxy(ports: Sequence[int]) -> AbstractContextManager[Server]:
    front = servers.free_port()
    addresses = zip(("FRONT", "A", "B"), (front, *ports), strict=True)
    env = {f"CAPTIONS_{name}": f"{HOST}:{port}" for name, port in addresses}
    program = shutil.which("haproxy") or "/usr/sbin/haproxy"
    command: list[str | Path] = [program, "-db", "-f", ROOT / "deploy/haproxy.cfg"]
    return servers.serve("haproxy", command, env, "/readyz", front)


@dataclass(frozen=True)
class Client:
    process: subprocess.Popen[bytes]
    talk: Path
    archive: Path


@contextmanager
def client(server: Server, talk: Path, archive: Path) -> Iterator[Client]:
    archive.mkdir()
    with (archive / "log").open("wb") as log:
        process = subprocess.Popen(
            [CAPTIONS, "live", "--input", talk, "--server", server.url("ws"), "--archive", archive],
            env=os.environ | {"CAPTIONS_KEY": TOKEN},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield Client(process, talk, archive)
    finally:
        process.kill()
        process.wait()


@dataclass(frozen=True)
class Outcome:
    stream: seams.Stream
    stall_s: float
    lost_s: float
    moves: int
    disconnects: int
    instances: list[str]


def outcome(client: Client) -> Outcome:
    """Waits for a client, and reads its ledger."""
    if client.process.wait() != 0:
        raise InteropError(f"a client failed; see {client.archive}")
    heard: list[str] = []
    changes, covered = [], 0
    (ledger,) = client.archive.glob("*.jsonl")
    for event in map(json.loads, ledger.read_text().splitlines()):
        if event["type"] == "connect":
            changes.append(len(heard))
        elif event["type"] == "final" and (final := event["text"])["text"]:
            # A chunk that holds the end of a final is sent again, with that part silenced.
            if final["words"][0]["end"] < covered:
                raise InteropError(f"{final['text']!r} covers audio twice; see {ledger}")
            heard += seams.words(final["text"])
            covered = final["end"]
    shown = run(CAPTIONS, "runs", "show", "last", "--archive", client.archive, "--format", "json")
    summary = json.loads(shown)["summary"]
    said = seams.words(client.talk.with_suffix(".txt").read_text())
    return Outcome(
        seams.Stream(said, heard, changes[1:]),
        summary["longest_stall_ms"] / 1000,
        summary["lost_audio_ms"] / 1000,
        summary.get("moves", 0),
        summary["disconnects"],
        [instance["name"] for instance in summary["instances"]],
    )


def stop(server: Server, how: signal.Signals) -> float:
    """Returns how long the server took to leave."""
    began = time.monotonic()
    os.kill(server.pid, how)
    status = os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    took = time.monotonic() - began
    if how == signal.SIGTERM and (status is None or status.si_status != 0 or took > DRAIN_S):
        raise InteropError(f"a server left badly, after {took:.1f} s; see {server.log}")
    return took


def restart_in_turn(
    how: signal.Signals, size: str, talks: Sequence[Path], folder: Path
) -> tuple[list[Outcome], float]:
    """Returns what became of each talk, and the longest that a server took to leave."""
    with ExitStack() as stack:
        old = {name: stack.enter_context(recognizer(f"{name}1", size)) for name in "ab"}
        front = stack.enter_context(haproxy([server.port for server in old.values()]))
        clients = [stack.enter_context(client(front, t, folder / t.stem)) for t in talks]
        leaving = []
        for name, server in old.items():
            time.sleep(5)
            leaving.append(stop(server, how))
            stack.enter_context(recognizer(f"{name}2", size, server.port))
        return [outcome(c) for c in clients], max(leaving)


def restart(how: signal.Signals, size: str) -> str:
    folder = prepare(f"restart-{how.name.lower()}", size)
    talks = [folder / f"talk-{number}.wav" for number in range(STREAMS)]
    for number, talk in enumerate(talks):
        record_talk(talk, 30 if how == signal.SIGTERM else 20, seed=100 * how + number)
    outcomes, leaving = restart_in_turn(how, size, talks, folder)

    faults, ordinary = seams.judge([o.stream for o in outcomes])
    moves, breaks = sum(o.moves for o in outcomes), sum(o.disconnects for o in outcomes)
    if faults or any(o.lost_s for o in outcomes):
        raise InteropError(f"audio was lost, or words lost or doubled: {faults}; see {folder}")
    if not all(len(o.instances) > 1 and o.instances[-1].endswith("2") for o in outcomes):
        raise InteropError(f"a talk ended before its server was restarted; see {folder}")
    if breaks if how == signal.SIGTERM else moves:
        raise InteropError(f"{moves} moves and {breaks} broken connections; see {folder}")
    return (
        f"{moves} moves and {breaks} broken connections lost and doubled none of "
        f"{sum(len(o.stream.said) for o in outcomes)} words ({len(ordinary)} ordinary errors); "
        f"longest stall {max(o.stall_s for o in outcomes):.1f} s; servers left in {leaving:.1f} s"
    )


def prometheus(target: Server, folder: Path) -> AbstractContextManager[Server]:
    job = {
        "job_name": "captions",
        "authorization": {"credentials": TOKEN},
        "static_configs": [{"targets": [f"{HOST}:{target.port}"]}],
    }
    config = folder / "prometheus.yml"
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "deploy/alerts.yml")],
        "scrape_configs": [job],
    }
    config.write_text(json.dumps(settings))  # JSON is YAML
    command = [
        *("prometheus", f"--config.file={config}", f"--storage.tsdb.path={folder / 'data'}"),
        f"--web.listen-address={HOST}:{{port}}",
    ]
    return servers.serve("prometheus", command, health="/-/ready")


def query(watcher: Server, expression: str) -> float:
    """Returns the sum of what an expression finds."""
    answer = json.loads(servers.get(watcher, f"/api/v1/query?query={quote(expression)}"))
    return sum(float(sample["value"][1]) for sample in answer["data"]["result"])


def seconds_until(condition: Callable[[], object], failure: str) -> Iterator[int]:
    """Yields once a second while the condition is false, for a minute at most."""
    for second in range(60):
        if condition():
            return
        yield second
        time.sleep(1)
    raise InteropError(failure)


def overload(size: str) -> str:
    """Adds a speaker each second. The alert must fire, and those admitted must lose nothing."""
    folder = prepare("prometheus", size)
    talks = [folder / f"talk-{number}.wav" for number in range(STREAMS)]
    for number, talk in enumerate(talks):
        record_talk(talk, 130, seed=number)
    with ExitStack() as stack:
        server = stack.enter_context(recognizer("watched", size))
        watcher = stack.enter_context(prometheus(server, folder))
        stack.enter_context(client(server, talks[0], folder / "first"))
        finals = 'captions_server_decode_seconds_count{result="final"}'
        list(seconds_until(lambda: query(watcher, finals), f"no final scraped; see {watcher.log}"))
        if query(watcher, "ALERTS"):
            raise InteropError("one stream raised an alert")
        page = servers.get(server, f"/metrics?token={TOKEN}").decode()
        run("promtool", "check", "metrics", stdin=page)

        began = time.monotonic()
        firing = 'ALERTS{alertname="CaptionsRefusingClients",alertstate="firing"}'
        for n in seconds_until(lambda: query(watcher, firing), f"no alert; see {server.log}"):
            stack.enter_context(client(server, talks[(n + 1) % STREAMS], folder / f"client-{n}"))
        if query(watcher, "captions_server_dropped_audio_seconds_total"):
            raise InteropError(f"the streams that were admitted lost speech; see {server.log}")
        lag = query(watcher, "histogram_quantile(0.99, captions_server_lag_seconds_bucket)")
        return (
            f"CaptionsRefusingClients fired after {time.monotonic() - began:.0f} s, with "
            f"{query(watcher, 'captions_server_streams'):.0f} streams admitted and "
            f"{query(watcher, 'captions_server_refusals_total'):.0f} refused; "
            f"lag p99 {lag:.2f} s, nothing dropped"
        )


CHECKS: dict[str, Callable[[str], str]] = {
    "restart-sigterm": lambda size: restart(signal.SIGTERM, size),
    "restart-sigkill": lambda size: restart(signal.SIGKILL, size),
    "prometheus": overload,
}
