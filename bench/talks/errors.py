"""Errors and lost sentences, without fillers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from bench.scoring import Tokenizer, tokenizer
from bench.talks.text import sentences_of

# Whisper's English normalizer drops um, uh, hmm, mm, mmm and mhm itself. In German, um is a word.
FILLERS = {
    "en": {"er", "erm", "hm", "uhm", "umm"},
    "de": {"äh", "ähm", "hm"},
    "es": {"eh", "em"},
    "fr": {"euh"},
    "zh": {"嗯", "呃"},
}
SPELLINGS = {"ok": "okay"}
SHORT = 2  # words; the loss of "Yes." is counted apart from that of a longer sentence


@dataclass(frozen=True)
class Errors:
    edits: int
    reference: int
    sentences: int  # longer than SHORT
    lost: list[str]
    lost_short: list[str]


def without_fillers(language: str) -> Tokenizer:
    tokenize, fillers = tokenizer(language), FILLERS.get(language.split("-")[0].lower(), set())
    return lambda text: [SPELLINGS.get(t, t) for t in tokenize(text) if t not in fillers]


def count_errors(sentences: Sequence[str], text: str, language: str) -> Errors:
    """A sentence is lost when over half of it is missing, and at most a quarter is right."""
    tokenize = without_fillers(language)
    each = [tokenize(sentence) for sentence in sentences]
    said = [token for tokens in each for token in tokens]
    heard = [token for sentence in sentences_of(text) for token in tokenize(sentence)]
    fates = ["equal"] * len(said)
    edits = Levenshtein.editops(said, heard)
    for edit in edits:
        if edit.tag != "insert":
            fates[edit.src_pos] = edit.tag
    lost: list[str] = []
    lost_short: list[str] = []
    start = 0
    for sentence, tokens in zip(sentences, each, strict=True):
        fate = Counter(fates[start : start + len(tokens)])
        start += len(tokens)
        if fate["delete"] > len(tokens) / 2 and fate["equal"] <= len(tokens) / 4:
            (lost if len(tokens) > SHORT else lost_short).append(sentence)
    longer = sum(len(tokens) > SHORT for tokens in each)
    return Errors(len(edits), len(said), longer, lost, lost_short)
