"""Find the most streams of a talk that each server keeps within a budget, on the same weights."""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from bench import command_line, drivers
from bench.clips import BenchError
from bench.peers import whisperlive
from interop import install, servers

PEER = "whisperlive-fast"
WAIT = "word_to_stable"


def start(name: str, binary: Path) -> AbstractContextManager[servers.Server]:
    if name == PEER:
        model = install.faster_whisper_model("base")
        return whisperlive.serve(str(drivers.whisperlive_python()), str(model), "fast")
    command = [str(binary), "serve", "--listen", servers.HOST + ":{port}", *drivers.PEERS_WEIGHTS]
    command += ["--max-clients", "256"]
    # The search is for what the cores carry, and admission would stop short of that.
    if "--max-load" in install.run(binary, "serve", "--help"):
        command += ["--max-load", "0"]
    return servers.serve("bench-captions", command, health="/healthz")


def search(name: str, server: servers.Server, arguments: argparse.Namespace) -> str:
    """Return the server's row of the table."""
    flags = ["--streams", str(arguments.streams)]
    if name == PEER:
        flags = ["--dialect", "whisperlive", "--model", "base"]
    with tempfile.TemporaryDirectory() as archive:
        done = subprocess.run(
            [
                *(drivers.BINARY, "replay", "--fixture", arguments.talk),
                *("--from", arguments.start, "--to", arguments.to),
                *("--server", server.url("ws"), "--language", "en", *flags, "--archive", archive),
                *("--most-streams", "--budget", f"{WAIT}.p90<{arguments.p90}", "--format", "json"),
            ],
            stdout=subprocess.PIPE,
            check=False,
        )
    if done.returncode not in (0, 3):  # 3: not even one stream keeps the budget
        raise BenchError(f"the replay against {name} quit with status {done.returncode}")
    result = json.loads(done.stdout)
    tried = "; ".join(
        f"{arm['value']}: {arm['metrics'][WAIT]['p90'] or float('nan'):.0f} ms, "
        f"{arm['price']['error_rate']:.1%}"
        for arm in result["experiments"][0]["arms"]
    )
    command_line.say(f"{name}: {'; '.join(result['capacity']['faults'])}")
    return f"| {name} | {result['capacity']['streams']} | {tried} |"


def main() -> list[str]:
    parser = argparse.ArgumentParser(prog="python -m bench.capacity", description=__doc__)
    add = parser.add_argument
    add("talk", type=Path, help="English audio, with NAME.words.tsv beside it")
    add("--from", dest="start", default="0s", help="where in it each stream begins")
    add("--to", default="1m", help="where each ends (default: 1m)")
    add("--p90", default="1s", help=f"the budget for {WAIT} (default: 1s)")
    add("--streams", type=int, default=1, help="where the search starts for captions")
    add("--baseline", type=Path, metavar="BINARY", help="also measure this build's server")
    arguments = parser.parse_args()
    if not arguments.talk.with_suffix(".words.tsv").exists():
        parser.error(f"{arguments.talk} has no word table; `captions align` makes one")

    binaries = {drivers.OURS: drivers.BINARY, "baseline": arguments.baseline, PEER: drivers.BINARY}
    sys.stdout.write(f"| Server | Streams | Streams tried: {WAIT} p90, errors |\n|---|---|---|\n")
    for name, binary in binaries.items():
        if binary:
            with start(name, binary.resolve()) as server:
                print(search(name, server, arguments), flush=True)
    return []


if __name__ == "__main__":
    command_line.run(main)
