"""Tells words that a new connection lost or doubled from ordinary errors of recognition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# A fault this many words from a change of connection is laid to that change.
REACH = 4


def words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


@dataclass(frozen=True)
class Difference:
    """A stretch where the captions depart from what was said, and its place among their words."""

    said: str
    heard: str
    start: int
    end: int

    def changes_length(self) -> bool:
        """False for a word misheard, and for one that is only split or joined."""
        if not self.said or not self.heard:
            return True
        letters = len(self.said.replace(" ", "")) - len(self.heard.replace(" ", ""))
        return len(self.said.split()) != len(self.heard.split()) and abs(letters) > 1

    def near(self, seams: Sequence[int]) -> bool:
        return any(self.start - REACH <= seam <= self.end + REACH for seam in seams)


def differences(said: Sequence[str], heard: Sequence[str]) -> Iterator[Difference]:
    """Aligns by least edits, as difflib's longest matches go astray where sentences repeat."""
    rest = [
        [len(said) - i + len(heard) - j for j in range(len(heard) + 1)]
        for i in range(len(said) + 1)
    ]
    for i in reversed(range(len(said))):
        for j in reversed(range(len(heard))):
            both = rest[i + 1][j + 1] + (said[i] != heard[j])
            rest[i][j] = min(both, rest[i + 1][j] + 1, rest[i][j + 1] + 1)
    i = j = from_i = from_j = 0
    while True:
        remain, ended = i < len(said) and j < len(heard), (i, j) == (len(said), len(heard))
        if ended or (remain and said[i] == heard[j]):
            if (from_i, from_j) != (i, j):
                yield Difference(" ".join(said[from_i:i]), " ".join(heard[from_j:j]), from_j, j)
            if ended:
                return
            from_i, from_j = i, j = i + 1, j + 1
        elif remain and rest[i][j] == rest[i + 1][j + 1] + 1:
            i, j = i + 1, j + 1
        elif i < len(said) and rest[i][j] == rest[i + 1][j] + 1:
            i += 1
        else:
            j += 1


@dataclass(frozen=True)
class Stream:
    said: list[str]
    heard: list[str]
    # How many words had been heard at each change of connection.
    seams: list[int]


def judge(streams: Sequence[Stream]) -> tuple[list[Difference], list[Difference]]:
    """Returns the words lost or added at seams, and the ordinary errors.

    A difference at a seam is ordinary if it keeps the number of words, or if the
    recognizer makes the very same one away from any seam.
    """
    found = [(d, d.near(s.seams)) for s in streams for d in differences(s.said, s.heard)]
    usual = {(d.said, d.heard) for d, near in found if not near}
    faults: list[Difference] = []
    ordinary: list[Difference] = []
    for d, _ in found:
        (faults if d.changes_length() and (d.said, d.heard) not in usual else ordinary).append(d)
    return faults, ordinary
