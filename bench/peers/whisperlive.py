"""Usage: whisperlive PYTHON MODEL LANGUAGE defaults|fast. Starts its server and is its client."""

import json
import os
import sys
import time
from array import array
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import TypedDict

import psutil
from websockets.sync.client import ClientConnection, connect

from bench.peers import RATE, announce_ready, emit, warm_up_speech
from interop import servers

# Its one option for greedy decoding is the batching mode, which computes a lone client's features
# twice and never discards silence. Changing the decoder's defaults serves it better.
SERVER = """
import functools, sys
from whisper_live.server import TranscriptionServer
from whisper_live.transcriber.transcriber_faster_whisper import WhisperModel as Model
host, port, model, settings = sys.argv[1:]
if settings == "fast":
    Model.transcribe = functools.partialmethod(Model.transcribe, beam_size=1, temperature=0.0)
TranscriptionServer().run(host, port=int(port), backend="faster_whisper", single_model=True,
    faster_whisper_custom_model_path=model, max_connection_time=86400, max_clients=256)
"""
BLOCK_SAMPLES = {"defaults": 4096, "fast": 1024}  # the first is its own client's
# It has no silence endpoint. The nearest thing is to finalize when a pass first adds nothing.
OPTIONS: dict[str, dict[str, int]] = {"defaults": {}, "fast": {"same_output_threshold": 0}}
IDLE_WINDOW_S = 1.5  # It looks at its buffer once that holds a second.
IDLE_CORES = 0.15  # above what its speech detector needs, and far below decoding
DRAIN_LIMIT_S = 60
LOAD_LIMIT_S = 300


class Segment(TypedDict):
    start: str
    end: str
    text: str
    completed: bool


class Transcript:
    """Turns messages, each of which repeats the last completed segments, into events."""

    def __init__(self) -> None:
        self.passes = 0
        self._completed: set[tuple[str, str, str]] = set()
        self._open = ""

    def update(self, segments: Sequence[Segment]) -> None:
        for segment in segments:
            key, number = (segment["start"], segment["end"], segment["text"]), len(self._completed)
            if not segment["completed"]:
                self._open = segment["text"]
                emit(type="partial", utterance=number, text=self._open)
            elif key not in self._completed:
                self._completed.add(key)
                self._open = ""
                emit(type="final", utterance=number, text=segment["text"])
        self.passes += 1

    def promote(self) -> None:
        """Finalize the open segment, which the server would drop at the end of the audio."""
        if self._open:
            emit(type="final", utterance=len(self._completed), text=self._open)


class IdleWatch:
    """Tells when the server has stopped decoding. Its protocol cannot: silence gets no reply."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._process.cpu_percent()
        self._since_s = time.monotonic()

    def idle(self) -> bool:
        if time.monotonic() - self._since_s < IDLE_WINDOW_S:
            return False
        self._since_s = time.monotonic()
        return self._process.cpu_percent() < 100 * IDLE_CORES


def as_floats(pcm: bytes) -> bytes:
    return array("f", [sample / 32768 for sample in array("h", pcm)]).tobytes()


@contextmanager
def session(server: servers.Server, language: str, settings: str) -> Iterator[ClientConnection]:
    hello = {"uid": "bench", "language": language, "task": "transcribe", "model": "base"}
    with connect(server.url("ws"), proxy=None, compression=None, ping_interval=None) as socket:
        socket.send(json.dumps({**hello, "use_vad": True, **OPTIONS[settings]}))
        greeting = socket.recv(LOAD_LIMIT_S)
        if json.loads(greeting).get("message") != "SERVER_READY":
            sys.exit(f"WhisperLive answered {greeting!r}; see {server.log}")
        yield socket


def warm_up(server: servers.Server, settings: str) -> None:
    with session(server, "en", settings) as socket:
        socket.send(as_floats(warm_up_speech()))
        socket.recv(LOAD_LIMIT_S)
    watch = IdleWatch(server.pid)
    while not watch.idle():  # A pass in flight outlives its connection.
        time.sleep(0.1)


def listen(socket: ClientConnection, transcript: Transcript) -> None:
    for message in socket:
        transcript.update(json.loads(message)["segments"])


def drain(socket: ClientConnection, transcript: Transcript, pid: int, block: int) -> float:
    """Send silence until the server has heard everything; return how many seconds of it."""
    # The pass in flight may lack the end of the audio. The next one has it.
    enough, watch = transcript.passes + 2, IdleWatch(pid)
    start_s, sent_s = time.monotonic(), 0.0
    while transcript.passes < enough and not watch.idle() and sent_s < DRAIN_LIMIT_S:
        sent_s += block / RATE
        time.sleep(max(0, start_s + sent_s - time.monotonic()))
        socket.send(bytes(4 * block))
    return sent_s


def serve(python: str, model: str, settings: str) -> AbstractContextManager[servers.Server]:
    command = [python, "-c", SERVER, servers.HOST, "{port}", model, settings]
    threads = {"OMP_NUM_THREADS": str(min(os.cpu_count() or 1, 4))}  # CTranslate2's own choice
    return servers.serve("bench-whisperlive", command, threads)


def main(python: str, model: str, language: str, settings: str) -> None:
    transcript, block = Transcript(), BLOCK_SAMPLES[settings]
    with serve(python, model, settings) as server:
        warm_up(server, settings)
        with ThreadPoolExecutor(1) as pool, session(server, language, settings) as socket:
            listener: Future[None] = pool.submit(listen, socket, transcript)
            announce_ready()
            while pcm := sys.stdin.buffer.read(2 * block):
                socket.send(as_floats(pcm))
            emit(type="padding", seconds=drain(socket, transcript, server.pid, block))
        listener.result()
        transcript.promote()


if __name__ == "__main__":
    main(*sys.argv[1:])
