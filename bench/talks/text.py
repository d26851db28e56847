"""Words as a viewer sees them, and sentences."""

import re
import unicodedata

# Kana and Han characters count one by one.
CHARACTER = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
WORD = re.compile(f"[{CHARACTER}]|[^\\s{CHARACTER}]+")
BETWEEN_WORDS = re.compile(r"[—–]|--|\.\.\.")
SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\b(?:Mr|Ms|Dr)\.)(?<!\bMrs\.)\s+|(?<=[。？！])|\n")


def words_of(text: str) -> list[str]:
    """Return the words without letter case or punctuation."""
    plain = BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return WORD.findall("".join(c for c in plain if not unicodedata.category(c).startswith("P")))


def sentences_of(text: str) -> list[str]:
    """Split at line ends, and after each full stop."""
    return [part.strip() for part in SENTENCE_END.split(text) if words_of(part)]
