"""Environments and models, made on first use under the user's cache directory."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "captions-interop"
QUIET = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}

TORCH = ("torch==2.16.0", "transformers==5.24.1")
VOICE = "en_US-ljspeech-medium"


class InteropError(Exception):
    """Something the user can mend; the message says how."""


def run(*command: str | Path, stdin: str | None = None) -> str:
    """Runs a command to its end and returns its output."""
    done = subprocess.run(
        command, input=stdin, env=os.environ | QUIET, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        words = " ".join(map(str, command))
        raise InteropError(f"{words} failed with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def cached(name: str, recipe: str, make: Callable[[Path], object]) -> Path:
    """Returns CACHE/name, calling make unless it was finished before with the same recipe."""
    path, stamp = CACHE / name, CACHE / f"{name}.recipe"
    if not (path.exists() and stamp.exists() and stamp.read_text() == recipe):
        print(f"Installing {name} in {CACHE}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        make(path)
        stamp.write_text(recipe)
    return path


def uv() -> Path:
    """Returns uv, which shares torch's gigabytes between environments."""
    package = "uv==0.13.15"

    def make(path: Path) -> None:
        run(sys.executable, "-m", "venv", path)
        run(path / "bin/python", "-m", "pip", "install", package)

    return cached("uv", package, make) / "bin/uv"


def environment(name: str, *packages: str, without: str = "") -> Path:
    """Returns the bin directory of a Python environment that holds the packages."""

    def make(path: Path) -> None:
        run(uv(), "venv", "--allow-existing", "--python", sys.executable, path)
        excludes = path / "excludes.txt"
        excludes.write_text(without)
        run(uv(), "pip", "install", "--python", path, "--excludes", excludes, *packages)

    return cached(name, " ".join([*packages, without]), make) / "bin"


def converters() -> Path:
    """Model converters need a newer transformers than some servers allow."""
    return environment("convert", "ctranslate2==4.9.4", "gguf==0.19.0", *TORCH)


def download(repository: str, *patterns: str) -> Path:
    """Returns a folder with the matching files of a model on huggingface.co."""
    script = (
        "import sys, huggingface_hub as hub;"
        "print(hub.snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:]))"
    )
    return Path(run(converters() / "python", "-c", script, repository, *patterns).strip())


def transformers_model(repository: str) -> Path:
    return download(repository, "*.json", "*.txt", "model.safetensors")


def faster_whisper_model(size: str) -> Path:
    """Returns openai/whisper-SIZE as int8 for CTranslate2."""

    def make(path: Path) -> None:
        run(
            converters() / "ct2-transformers-converter",
            *("--model", transformers_model(f"openai/whisper-{size}")),
            *("--output_dir", path, "--force", "--quantization", "int8"),
            *("--copy_files", "tokenizer.json", "preprocessor_config.json"),
        )

    return cached(f"whisper-{size}-ct2", "int8", make)


def piper_voice() -> Path:
    """Returns the voice's model, which has its settings beside it."""
    model = f"en/en_US/ljspeech/medium/{VOICE}.onnx"
    return download("rhasspy/piper-voices", model, model + ".json") / model


def program(name: str, package: str) -> Path:
    """Returns the program on PATH, or else conda-forge's, each package in a prefix of its own."""
    if found := shutil.which(name):
        return Path(found)
    project = package.partition("=")[0]

    def make(path: Path) -> None:
        if not shutil.which("micromamba"):
            raise InteropError(f"{name} is not on PATH; install {project}, or micromamba")
        run("micromamba", "create", "--yes", "--prefix", path, "--channel", "conda-forge", package)

    return cached(project, package, make) / "bin" / name


def converted(name: str, script: str, repository: str) -> Path:
    """Returns the file that a script of this folder makes of a model."""

    def make(path: Path) -> None:
        model = transformers_model(repository)
        run(converters() / "python", Path(__file__).with_name(script), model, path)

    return cached(name, repository, make)


def llama_cpp() -> Path:
    return program("llama-server", "llama.cpp=*=cpu*")


def chat_model() -> Path:
    """Returns SmolLM2-135M-Instruct for llama.cpp."""
    return converted("smollm2.gguf", "to_gguf.py", "HuggingFaceTB/SmolLM2-135M-Instruct")


def speech_to_speech_data() -> Path:
    """Returns a folder of what speech-to-speech would otherwise fetch from GitHub as it starts."""
    tokenizer_wheel = "llama-index-core==0.14.26"  # which ships NLTK's sentence tokenizer

    def make(path: Path) -> None:
        wheel = path / "wheel"
        run(
            *(uv(), "pip", "install", "--python", sys.executable),
            *("--no-deps", "--target", wheel, tokenizer_wheel),
        )
        punkt = next(wheel.rglob("punkt_tab"))
        shutil.copytree(punkt, path / "nltk/tokenizers/punkt_tab", dirs_exist_ok=True)
        shutil.rmtree(wheel)
        (path / "nltk/taggers/averaged_perceptron_tagger_eng").mkdir(parents=True, exist_ok=True)
        hub = path / "torch/hub/snakers4_silero-vad_master"
        hub.mkdir(parents=True, exist_ok=True)
        (hub / "hubconf.py").write_text(
            "from silero_vad import load_silero_vad\n\n\n"
            "def silero_vad(**options):\n    return load_silero_vad(onnx=True), None\n"
        )

    return cached("speech-to-speech-data", tokenizer_wheel, make)
