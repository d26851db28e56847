"""Follow each word on the screen, which holds every utterance's latest text in order.

Words are followed across utterances, so a word that moves from one to the next has stayed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import LCSseq, Levenshtein, Prefix

from bench.scoring import Shown
from bench.talks.talk import Word
from bench.talks.text import words_of

REFRESH_S = 0.02  # Updates this close reach a viewer as one.
MATCH_WORTH = 3  # in words passed over to reach it


@dataclass
class Stay:
    """A time for which a word was on the screen without a break."""

    since_s: float
    until_s: float = float("inf")
    final_s: float | None = None


@dataclass
class Screen:
    words: list[str]  # as the finals leave them
    stays: list[list[Stay]] = field(default_factory=list)  # of each word
    erased: int = 0


@dataclass(frozen=True)
class WordWaits:
    shown_s: float
    stable_s: float
    final_s: float


def refreshes(updates: Sequence[Shown]) -> Iterator[list[Shown]]:
    group: list[Shown] = []
    for update in updates:
        if group and update.at_s - group[0].at_s > REFRESH_S:
            yield group
            group = []
        group.append(update)
    if group:
        yield group


def fit(unsettled: Sequence[str], ahead: Sequence[str]) -> dict[int, int]:
    """Map the words still to be settled to their places in text that holds only the first few."""
    ends = range(len(ahead) + 1)
    end = min(ends, key=lambda n: n - MATCH_WORTH * LCSseq.similarity(ahead[:n], unsettled))
    blocks = LCSseq.editops(ahead[:end], unsettled).as_matching_blocks()
    return {block.a + i: block.b + i for block in blocks for i in range(block.size)}


def follow(updates: Sequence[Shown]) -> Screen:
    last_finals = {update.utterance: update for update in updates if update.final}
    screen = Screen([w for _, final in sorted(last_finals.items()) for w in words_of(final.text)])
    screen.stays = [[] for _ in screen.words]
    awaited = sorted(last_finals, reverse=True)
    ended: set[int] = set()
    # Only what can still change is looked at: the words from `settled` on.
    texts: dict[int, Shown] = {}
    before: list[str] = []
    present: set[int] = set()
    settled, newest_final = 0, -1
    for group in refreshes(updates):
        at_s = group[-1].at_s
        for update in group:
            if update.utterance not in ended:
                texts[update.utterance] = update
            if update.final:
                newest_final = max(newest_final, update.utterance)
            if update is last_finals.get(update.utterance):
                ended.add(update.utterance)
        # A partial that never gets its final goes when a later final comes.
        texts = {u: text for u, text in texts.items() if u in last_finals or u > newest_final}
        now = [(word, texts[u].final) for u in sorted(texts) for word in words_of(texts[u].text)]
        words = [word for word, _ in now]
        screen.erased += len(before) - Prefix.similarity(before, words)

        newly_settled = 0
        while awaited and awaited[-1] in ended:
            newly_settled += len(words_of(texts.pop(awaited.pop()).text))
        before, start = words[newly_settled:], settled + newly_settled
        ahead = screen.words[start : start + MATCH_WORTH * len(before)]
        in_final = dict.fromkeys(range(settled, start), True)
        in_final |= {start + i: now[newly_settled + j][1] for i, j in fit(before, ahead).items()}

        for position in present - in_final.keys():
            screen.stays[position][-1].until_s = at_s
        for position, final in in_final.items():
            if position not in present:
                screen.stays[position].append(Stay(at_s))
            if final and screen.stays[position][-1].final_s is None:
                screen.stays[position][-1].final_s = at_s
        settled, present = start, {position for position in in_final if position >= start}
    screen.erased += len(before)
    return screen


def word_waits(screen: Screen, spoken: Sequence[Word]) -> list[WordWaits]:
    """Return the waits of each word of the finals that is right."""
    waits = []
    edits = Levenshtein.editops([word.text for word in spoken], screen.words)
    for block in edits.as_matching_blocks():
        for i in range(block.size):
            word = spoken[block.a + i]
            *earlier, last = screen.stays[block.b + i]
            # What came and went before the word began was another word.
            first = next((stay for stay in earlier if stay.until_s > word.start_s), last)
            assert last.final_s is not None
            times = (first.since_s, last.since_s, last.final_s)
            waits.append(WordWaits(*(at_s - word.end_s for at_s in times)))
    return waits
