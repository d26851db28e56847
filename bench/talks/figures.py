"""One captioner's figures on one talk or several, with every word weighing the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.talks.errors import Errors, count_errors
from bench.talks.saved import WAITS, TalkResult
from bench.talks.screen import WordWaits, follow, word_waits
from bench.targets import percentile


@dataclass(frozen=True)
class Scored:
    result: TalkResult
    errors: Errors
    waits: list[WordWaits]
    erased: int
    final_words: int  # 0 when nothing was streamed


def score(result: TalkResult) -> Scored:
    script, screen = result.script, follow(result.run.shown if result.run else [])
    errors = count_errors(script.sentences, result.text, script.language)
    waits = word_waits(screen, script.words)
    return Scored(result, errors, waits, screen.erased, len(screen.words))


@dataclass(frozen=True)
class Pooled:
    talks: Sequence[Scored]

    @property
    def error_rate(self) -> float:
        words = sum(talk.errors.reference for talk in self.talks)
        return sum(talk.errors.edits for talk in self.talks) / max(words, 1)

    @property
    def lost(self) -> int:
        return sum(len(talk.errors.lost) for talk in self.talks)

    @property
    def lost_short(self) -> int:
        return sum(len(talk.errors.lost_short) for talk in self.talks)

    @property
    def timed(self) -> int:
        return sum(len(talk.waits) for talk in self.talks)

    @property
    def erasure(self) -> float | None:
        words = sum(talk.final_words for talk in self.talks)
        return sum(talk.erased for talk in self.talks) / words if words else None

    @property
    def cores(self) -> float | None:
        runs = [(talk.result.run, talk.result.audio_s) for talk in self.talks if talk.result.run]
        seconds = sum(audio_s + run.padding_s for run, audio_s in runs)
        return sum(run.cpu_s for run, _ in runs) / seconds if runs else None

    def wait_ms(self, name: str, fraction: float) -> float | None:
        """Take one of WAITS."""
        index = WAITS.index(name)
        waits = [(w.shown_s, w.stable_s, w.final_s)[index] for t in self.talks for w in t.waits]
        return 1000 * percentile(waits, fraction) if waits else None
