"""Cut a talk, and its references, at a pause between two sentences."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Levenshtein

from bench.clips import RATE, Audio, BenchError
from bench.talks.talk import Talk, Word, speech_level
from bench.talks.text import words_of

PAUSE = RATE // 5
PAUSE_LEVEL = 0.15  # of the speech's


def place_in(said: Sequence[str], heard: Sequence[str]) -> dict[int, int]:
    """Map words that were said to the ones heard in their place, which may be only the first."""
    ends = range(min(len(said), 2 * len(heard)) + 1)
    end = min(reversed(ends), key=lambda n: Levenshtein.distance(said[:n], heard))
    return {
        block.src_start + i: block.dest_start + i
        for block in Levenshtein.opcodes(said[:end], heard)
        if block.tag in ("equal", "replace")
        for i in range(block.src_end - block.src_start)
    }


def pause_between(audio: Audio, start_s: float, end_s: float, level: float) -> int | None:
    """Return the middle of the quietest 200 ms, if that is a pause."""
    start = max(0, round(start_s * RATE))
    energy = np.cumsum(audio[start : round(end_s * RATE)] ** 2)
    if len(energy) <= PAUSE:
        return None
    power = (energy[PAUSE:] - energy[:-PAUSE]) / PAUSE
    quietest = int(power.argmin())
    return start + quietest + PAUSE // 2 if power[quietest] < (PAUSE_LEVEL * level) ** 2 else None


def excerpt(talk: Talk, seconds: float, timed: Sequence[Word]) -> Talk:
    """Return the most whole sentences that fit. The timed words may be a recognizer's."""
    script, level = talk.script, speech_level(talk.audio)
    timed = [word for word in timed if word.start_s < seconds + 5]
    each = [words_of(sentence) for sentence in script.sentences]
    place = place_in([word for words in each for word in words], [word.text for word in timed])
    for count, bound in reversed(list(enumerate(accumulate(map(len, each)), 1))):
        last = place.get(bound - 1)
        if last is None or place.get(bound) != last + 1:
            continue
        # A recognizer often starts a word where the pause before it starts.
        cut = pause_between(talk.audio, timed[last].end_s - 0.1, timed[last + 1].end_s, level)
        if cut is not None and cut <= seconds * RATE:
            name = f"{script.name}, first {cut / RATE:.0f} s"
            words = script.words[: last + 1]
            kept = replace(script, name=name, sentences=script.sentences[:count], words=words)
            return Talk(kept, talk.audio[:cut])
    raise BenchError(
        f"no sentence of {script.name} ends in a pause within {seconds:g} s;"
        " give a longer --first, or --exclude the talk"
    )
