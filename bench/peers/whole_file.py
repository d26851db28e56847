"""Usage: whole_file MODEL LANGUAGE text|words. Runs faster-whisper on all of stdin.

It runs in WhisperLive's environment, and prints the text, or a table of timed words.
"""

import sys

import numpy as np
from faster_whisper import WhisperModel


def main(model: str, language: str, output: str) -> None:
    audio = np.frombuffer(sys.stdin.buffer.read(), "<i2").astype(np.float32) / 32768
    whisper = WhisperModel(model, device="cpu", compute_type="int8")
    segments, _ = whisper.transcribe(audio, language=language, word_timestamps=output == "words")
    if output == "text":
        print(*(segment.text for segment in segments), sep="\n")
        return
    print("start_s\tend_s\tword")
    for word in (word for segment in segments for word in segment.words):
        print(f"{word.start:.2f}\t{word.end:.2f}\t{word.word.strip()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
