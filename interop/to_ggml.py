"""Usage: to_ggml.py MODEL_FOLDER OUT. Converts Whisper for whisper.cpp.

The file holds a magic number, the sizes, the mel filters, the tokens, and then tensors to its end.
"""

# It runs in the converters' environment, which mypy does not see.
# mypy: disable-error-code="import-not-found"

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from safetensors.numpy import load_file

MAGIC = 0x67676D6C
F32, F16 = 0, 1
# Parts of a tensor's name in transformers, and in whisper.cpp. The order matters.
RENAMED = {
    "model.": "",
    "layers": "blocks",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def tokens(folder: Path) -> list[bytes]:
    """Returns the bytes of each text token. The server names the special ones by itself."""
    # The vocabulary spells a printable byte as itself, and numbers the others from U+0100.
    unprintable = [byte for byte in range(256) if byte == 32 or not chr(byte).isprintable()]
    spelling = dict(enumerate(unprintable, 0x100))
    ids = json.loads((folder / "vocab.json").read_bytes())
    texts = sorted(ids, key=ids.get)[: ids["<|endoftext|>"]]
    return [text.translate(spelling).encode("latin-1") for text in texts]


def parts(folder: Path) -> Iterator[bytes]:
    config = json.loads((folder / "config.json").read_bytes())
    yield integers(MAGIC, config["vocab_size"])
    for half, side in (("encoder", "source"), ("decoder", "target")):
        yield integers(config[f"max_{side}_positions"], config["d_model"])
        yield integers(config[f"{half}_attention_heads"], config[f"{half}_layers"])
    yield integers(config["num_mel_bins"], F16)

    filters = json.loads((folder / "preprocessor_config.json").read_bytes())["mel_filters"]
    yield integers(len(filters), len(filters[0]))
    yield from (struct.pack(f"<{len(row)}f", *row) for row in filters)

    texts = tokens(folder)
    yield integers(len(texts))
    yield from (integers(len(text)) + text for text in texts)

    for original, weight in load_file(folder / "model.safetensors").items():
        name = original
        for old, new in RENAMED.items():
            name = name.replace(old, new)
        kind = F16 if weight.ndim > 1 and name.endswith(".weight") else F32
        shape = (len(weight), 1) if name.endswith(("conv1.bias", "conv2.bias")) else weight.shape
        yield integers(len(shape), len(name), kind, *reversed(shape)) + name.encode()
        yield weight.astype("<f2" if kind == F16 else "<f4").tobytes()


if __name__ == "__main__":
    with Path(sys.argv[2]).open("wb") as out:
        out.writelines(parts(Path(sys.argv[1])))
