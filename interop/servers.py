"""Each function installs one server if need be, and runs it on loopback for a `with` block."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from interop import install
from interop.install import CACHE, InteropError

HOST = "127.0.0.1"
FIXTURE = Path(__file__).parent.parent / "audio-fixtures/a.wav"
START_TIMEOUT_S = 300
CHAT_MODEL = "smol"


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log: Path

    def url(self, scheme: str, path: str = "") -> str:
        return f"{scheme}://{HOST}:{self.port}{path}"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


def get(server: Server, path: str) -> bytes:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(server.url("http", path), timeout=5) as response:
        body: bytes = response.read()
        return body


def answers(server: Server, path: str) -> bool:
    """Any HTTP answer will do, but for the 503 of a model that is still loading."""
    try:
        get(server, path)
    except urllib.error.HTTPError as refusal:
        return refusal.code != 503
    except OSError:
        return False
    return True


@contextmanager
def serve(
    name: str,
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    health: str = "/",
    port: int | None = None,
) -> Iterator[Server]:
    """Runs a command, in which {port} stands for its port, until the block ends."""
    port, log = port or free_port(), CACHE / f"{name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [str(word).replace("{port}", str(port)) for word in command],
            env={**os.environ, **install.QUIET, "HF_HUB_OFFLINE": "1", **(env or {})},
            cwd=CACHE,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        server, deadline = Server(port, process.pid, log), time.monotonic() + START_TIMEOUT_S
        while not answers(server, health):
            if process.poll() is not None or time.monotonic() > deadline:
                raise InteropError(f"{name} did not start; see {log}")
            time.sleep(0.25)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # they keep nothing worth saving
        process.wait()


def whisperlive(size: str = "base", threads: int = 2) -> AbstractContextManager[Server]:
    python = install.environment("whisperlive", "whisper-live==0.10.0") / "python"
    script = (
        "import sys; from whisper_live.server import TranscriptionServer;"
        "TranscriptionServer().run(sys.argv[1], port=int(sys.argv[2]), backend='faster_whisper',"
        " faster_whisper_custom_model_path=sys.argv[3], single_model=True)"
    )
    command: list[str | Path] = [python, "-c", script, HOST, "{port}"]
    command.append(install.faster_whisper_model(size))
    return serve("whisperlive", command, {"OMP_NUM_THREADS": str(threads)})


def whisperlivekit(size: str = "base") -> AbstractContextManager[Server]:
    """Serves /v1/listen and /v1/audio/transcriptions."""
    tools = install.environment(
        "whisperlivekit", "whisperlivekit==0.2.26", "safetensors==0.8.0", "python-multipart==0.0.37"
    )
    return serve(
        "whisperlivekit",
        [
            *(tools / "whisperlivekit-server", "--host", HOST, "--port", "{port}"),
            *("--language", "en", "--warmup-file", FIXTURE),
            *("--backend-policy", "localagreement", "--backend", "faster-whisper"),
            *("--model-path", install.faster_whisper_model(size)),
        ],
    )


def whisper_cpp(size: str = "tiny") -> AbstractContextManager[Server]:
    """Serves /inference. conda-forge's build is slow, so it hears only the first 5 s of a clip."""
    server = install.program("whisper-server", "whisper.cpp=1.8.3")
    model = install.converted(f"whisper-{size}.ggml", "to_ggml.py", f"openai/whisper-{size}")
    return serve(
        "whisper.cpp",
        [
            *(server, "--host", HOST, "--port", "{port}", "--model", model),
            *("--threads", "2", "--audio-ctx", "256", "--no-gpu"),
        ],
        health="/health",
    )


def llama_cpp() -> AbstractContextManager[Server]:
    """Serves /v1/chat/completions, with the model CHAT_MODEL."""
    return serve(
        "llama.cpp",
        [
            *(install.llama_cpp(), "--host", HOST, "--port", "{port}", "--offline"),
            *("--model", install.chat_model(), "--alias", CHAT_MODEL),
            *("--ctx-size", "2048", "--parallel", "1", "--threads", "2"),
            *("--n-predict", "48", "--temp", "0"),
        ],
        health="/health",
    )


def piper() -> AbstractContextManager[Server]:
    """Serves /synthesize."""
    python = install.environment("piper", "piper-tts[http]==1.8.0") / "python"
    return serve(
        "piper",
        [
            *(python, "-m", "piper.http_server", "--model", install.piper_voice()),
            *("--host", HOST, "--port", "{port}"),
        ],
    )


def local_tts() -> AbstractContextManager[Server]:
    """Serves /v1/audio/speech, with the voice install.VOICE."""
    tools = install.environment("local-tts", "local-tts-studio==1.0.0", "piper-tts==1.8.0")
    data = CACHE / "local-tts-data"
    data.mkdir(exist_ok=True)
    voices = str(install.piper_voice().parent)
    settings = {"voices_dir": voices, "api_default_voice": install.VOICE, "device": "cpu"}
    (data / "settings.json").write_text(json.dumps(settings))
    return serve(
        "local-tts",
        [tools / "local-tts", "--host", HOST, "--port", "{port}"],
        {"LOCAL_TTS_DATA_DIR": str(data)},
    )


def await_free_slot(server: Server) -> None:
    """Waits for speech-to-speech to finish with its last client."""
    deadline = time.monotonic() + 60
    while b'"idle"' not in get(server, "/v1/pool"):
        if time.monotonic() > deadline:
            raise InteropError(f"speech-to-speech stays busy; see {server.log}")
        time.sleep(0.25)


@contextmanager
def speech_to_speech(size: str = "base") -> Iterator[Server]:
    """Serves /v1/realtime to one client at a time, with llama.cpp and local-tts behind it."""
    tools = install.environment(
        "speech-to-speech",
        *("speech-to-speech==1.1.0", "silero-vad==6.3", "huggingface-hub==1.33.0", *install.TORCH),
        without="faster-qwen3-tts",  # or the resolver settles for a much older release
    )
    data = install.speech_to_speech_data()
    whisper = install.transformers_model(f"openai/whisper-{size}")
    with llama_cpp() as chat, local_tts() as voice:
        command: list[str | Path] = [
            *(tools / "speech-to-speech", "serve", "--host", HOST, "--port", "{port}"),
            *("--no_smart_turn", "--stt", "whisper", "--stt_model_name", whisper),
            *("--stt_device", "cpu", "--stt_torch_dtype", "float32"),
            *("--llm_backend", "chat-completions", "--model_name", CHAT_MODEL),
            *("--responses_api_base_url", chat.url("http", "/v1")),
            *("--responses_api_api_key", "none"),
            *("--tts", "openai", "--openai_tts_base_url", voice.url("http", "/v1")),
            *("--openai_tts_api_key", "none", "--openai_tts_model", "tts-1"),
            *("--openai_tts_voice", install.VOICE),
        ]
        env = {"NLTK_DATA": str(data / "nltk"), "TORCH_HOME": str(data / "torch")}
        with serve("speech-to-speech", command, env) as server:
            yield server
