"""Our figures against the best peer's, row by row.

What was never shown counts as an endless wait, so that losing a sentence cannot pass for speed.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bench.results import Result
from bench.scoring import Score

ERROR_ALLOWANCE = 0.01


def percentile(waits_s: Sequence[float | None], fraction: float) -> float:
    """Interpolate at (n-1)p. It is infinite if it touches a sentence never shown."""
    ranked = sorted(math.inf if wait is None else wait for wait in waits_s) or [math.inf]
    rank = (len(ranked) - 1) * fraction
    low, high = ranked[math.floor(rank)], ranked[math.ceil(rank)]
    return high if math.isinf(high) else low + (high - low) * (rank % 1)


def milliseconds(seconds: float) -> str:
    return "never" if math.isinf(seconds) else f"{1000 * seconds:z.0f}"


@dataclass(frozen=True)
class Figures:
    """One captioner on some of a set's sentences. CPU and memory are of the whole set."""

    score: Score
    result: Result

    @property
    def cores(self) -> float:
        return self.result.run.cpu_s / (self.result.audio_s + self.result.run.padding_s)

    @property
    def mebibytes(self) -> float:
        return self.result.run.peak_bytes / 2**20

    def final_s(self, fraction: float = 0.5) -> float:
        return percentile([w.final_s for w in self.score.waits], fraction)


@dataclass(frozen=True)
class Verdict:
    ratio: str
    met: bool | None  # None when there is nothing to compare with


def times_better(factor: float) -> Callable[[float, float], Verdict]:
    def judge(ours: float, peer: float) -> Verdict:
        if math.isinf(ours):
            return Verdict("-", False)
        if math.isinf(peer) or peer <= 0:
            return Verdict("-", None)
        if ours <= 0:  # A final before the end of speech: that edge is not the last word's.
            return Verdict("no edge", None)
        # Rounded down, so that a miss never prints as the target.
        ratio = round(peer / ours, 9)
        return Verdict(f"{math.floor(round(10 * ratio, 6)) / 10:.1f}×", ratio >= factor)

    return judge


def last_word_sooner(ours: float, peer: float) -> Verdict:
    """Unlike a final, a word can be right before all of it is spoken."""
    if ours <= 0 < peer < math.inf:
        return Verdict("no wait", True)
    return times_better(10)(ours, peer)


def points(ours: float, peer: float) -> str:
    return f"{100 * (ours - peer):+.1f} points"


def nearly_as_few(ours: float, peer: float) -> Verdict:
    return Verdict(points(ours, peer), round(ours - peer, 9) <= ERROR_ALLOWANCE)


def fewer(ours: float, peer: float) -> Verdict:
    return Verdict(points(ours, peer), ours < peer)


@dataclass(frozen=True)
class Target:
    label: str
    goal: str
    judge: Callable[[float, float], Verdict]
    figure: Callable[[Figures], float]  # lower is better
    show: Callable[[float], str] = milliseconds

    def row(self, ours: Figures, peers: Mapping[str, Figures]) -> list[str]:
        best = min(peers, key=lambda name: self.figure(peers[name]))
        mine, theirs = self.figure(ours), self.figure(peers[best])
        verdict = self.judge(mine, theirs)
        met = {True: "met", False: "NOT MET", None: "no comparison"}[verdict.met]
        return [self.label, self.show(mine), self.show(theirs), best, verdict.ratio, self.goal, met]


def sooner(label: str, factor: int, figure: Callable[[Figures], float]) -> Target:
    return Target(f"{label}, ms", f"{factor}× sooner", times_better(factor), figure)


def errors(label: str, goal: str, judge: Callable[[float, float], Verdict]) -> Target:
    return Target(label, goal, judge, lambda f: f.score.error_rate, "{:.1%}".format)


DEFAULT_TARGETS = [
    sooner(
        "start of speech to first right word",
        7,
        lambda f: percentile([w.first_word_s for w in f.score.waits], 0.5),
    ),
    Target(
        "end of speech to last word shown, ms",
        "10× sooner",
        last_word_sooner,
        lambda f: percentile([w.last_word_s for w in f.score.waits], 0.5),
    ),
    sooner("end of speech to final", 10, Figures.final_s),
    sooner("end of speech to final, p90", 10, lambda f: f.final_s(0.9)),
    errors("errors", "at most 1 point more", nearly_as_few),
    Target("CPU per audio second", "5× less", times_better(5), lambda f: f.cores, "{:.2f}".format),
    Target("peak memory, MiB", "3× less", times_better(3), lambda f: f.mebibytes, "{:.0f}".format),
]
ACCURATE_TARGETS = [
    errors("accurate: errors", "fewer than every peer", fewer),
    sooner("accurate: end of speech to final", 3, Figures.final_s),
]
