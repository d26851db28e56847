"""Has OpenAI's and Deepgram's own Python packages, unmodified, talk to `captions serve`."""

import secrets
import tomllib
from functools import partial
from pathlib import Path

from interop import install, servers
from interop.install import run

ROOT = Path(__file__).parent.parent


def check(client: str, model: str) -> str:
    """Runs a function of sdk_clients.py against a server of its own."""
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]["sdk"]
    python = install.environment("sdk", *packages) / "python"
    captions, token = ROOT / "bin/captions", secrets.token_hex()
    run(captions, "setup", "--model", model)
    command: list[str | Path] = [captions, "serve", "--listen", f"{servers.HOST}:{{port}}"]
    command += ["--model", model, "--max-upload", "2000000"]
    with servers.serve("sdk", command, {"CAPTIONS_TOKEN": token}, "/healthz") as server:
        address = f"{servers.HOST}:{server.port}"
        return run(python, "-m", "interop.sdk_clients", client, address, stdin=token).strip()


CHECKS = {
    f"sdk-{client.replace('_', '-')}": partial(check, client)
    for client in (
        *("file", "file_stream", "translation", "refusals"),
        *("realtime", "realtime_commit", "realtime_beta", "listen", "listen_container"),
    )
}
