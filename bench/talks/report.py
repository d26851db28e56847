"""The tables on talks, in Markdown: the targets, each talk, the ledger, and what was lost."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bench.drivers import OURS
from bench.report import table
from bench.scoring import by_character
from bench.talks.captioners import BASELINE, FASTER_WHISPER, NAMES, SAME_WEIGHTS
from bench.talks.figures import Pooled, Scored, score
from bench.talks.saved import WAITS, TalkResult
from bench.talks.talk import Script
from bench.targets import ERROR_ALLOWANCE, points

WAIT_TARGETS_MS = {"word_to_shown": (150, 450), "word_to_final": (800, 2000)}
ERASURE_TARGET = 0.2
CHARACTER_ERRORS_TARGET = 0.12
SHARE_OF_BASELINE_ERRORS = 0.75
TIMED_TARGET = 0.95
CLOCK_TOLERANCE_MS = 80

LOST, ERRORS, ERASURE = "sentences lost", "errors", "erasure"
NOTES = f"""\
Waits are p50 / p90 in ms, of the words that the finals have right; they need a word table.
Errors are by word, or by character in Chinese and Japanese. Short sentences have one or two words.
{OURS} has its default settings.
{SAME_WEIGHTS} has the peers' weights and, like them, is told the language."""


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def verdict(met: bool) -> str:
    return "met" if met else "NOT MET"


def cells(figures: Pooled) -> dict[str, str]:
    sentences = sum(talk.errors.sentences for talk in figures.talks)
    short = f", {figures.lost_short} short" if figures.lost_short else ""
    waits = {
        name: " / ".join(number(figures.wait_ms(name, p), "z.0f") for p in (0.5, 0.9))
        for name in WAITS
    }
    return {
        LOST: f"{figures.lost} of {sentences}{short}",
        ERRORS: f"{figures.error_rate:.1%}",
        ERASURE: number(figures.erasure, ".2f"),
        **(waits if figures.timed else dict.fromkeys(waits, "-")),
        "words timed": str(figures.timed or "-"),
        "cores": number(figures.cores, ".2f"),
    }


def targets(columns: Mapping[str, Pooled], language: str) -> dict[str, str]:
    """Return each row's target, and whether our default meets it."""
    if not (ours := columns.get(OURS)):
        return {}
    rows = {LOST: f"none: {verdict(ours.lost + ours.lost_short == 0)}"}
    if ours.erasure is not None:
        rows[ERASURE] = f"{ERASURE_TARGET}: {verdict(ours.erasure <= ERASURE_TARGET)}"
    for name, (most_p50, most_p90) in WAIT_TARGETS_MS.items():
        p50, p90 = ours.wait_ms(name, 0.5), ours.wait_ms(name, 0.9)
        if p50 is not None and p90 is not None:
            rows[name] = f"{most_p50} / {most_p90}: {verdict(p50 <= most_p50 and p90 <= most_p90)}"
    if by_character(language):
        most = CHARACTER_ERRORS_TARGET
    elif BASELINE in columns:
        most = SHARE_OF_BASELINE_ERRORS * columns[BASELINE].error_rate
    else:
        return rows | {ERRORS: "a quarter below --baseline"}
    return rows | {ERRORS: f"{most:.1%}: {verdict(ours.error_rate <= most)}"}


def comparison(columns: Mapping[str, Pooled], language: str) -> str:
    goals, each = targets(columns, language), [cells(figures) for figures in columns.values()]
    rows = [
        [label, *(column[label] for column in each), goals.get(label, "")]
        for label in each[0]
        if any(column[label] != "-" for column in each)
    ]
    text = table([["", *columns, f"target for {OURS}"], *rows])
    if SAME_WEIGHTS in columns and FASTER_WHISPER in columns:
        live, whole = columns[SAME_WEIGHTS].error_rate, columns[FASTER_WHISPER].error_rate
        met = verdict(round(live - whole, 9) <= ERROR_ALLOWANCE)
        text += f"\n\n{SAME_WEIGHTS}, live, against {FASTER_WHISPER} on the whole file: "
        text += f"{points(live, whole)}; at most +1: {met}."
    return text


def kind_of(script: Script) -> tuple[str, bool, str]:
    """Talks of one kind are pooled."""
    return script.noise, not script.words, script.language


def comparisons(scored: Sequence[Scored]) -> Iterator[str]:
    """Compare captioners only on the same talks: one table for each choice of talks that ran."""
    for kind in sorted({kind_of(talk.result.script) for talk in scored}):
        runs: dict[str, dict[str, Scored]] = defaultdict(dict)
        for talk in scored:
            if kind_of(talk.result.script) == kind:
                runs[talk.result.captioner][talk.result.script.name] = talk
        noise, _, language = kind
        choices = {tuple(sorted(talks)) for talks in runs.values()}
        for names in sorted(choices, key=lambda names: (-len(names), names)):
            columns = {
                captioner: Pooled([talks[name] for name in names])
                for captioner, talks in runs.items()
                if talks.keys() >= set(names)
            }
            yield f"### {'; '.join(names)} ({language}{', in ' + noise if noise else ''})"
            yield comparison(columns, language)


def talks_table(scored: Sequence[Scored]) -> str:
    rows = []
    for talk in sorted(scored, key=lambda talk: talk.result.script.title):
        result = talk.result
        rows.append(
            {
                "talk": result.script.title,
                "captioner": result.captioner,
                **cells(Pooled([talk])),
                "model": result.ledger.model if result.ledger else "",
                "worst slip, ms": f"{1000 * result.run.worst_slip_s:.0f}" if result.run else "-",
                "ended": result.finished,
            }
        )
    return table([list(rows[0]), *(list(row.values()) for row in rows)])


def ledger_row(talk: Scored) -> list[str]:
    result, ledger = talk.result, talk.result.ledger
    assert ledger
    if not ledger.medians_ms:
        return [result.script.title, result.captioner, "none", *["-"] * len(WAITS), "no word waits"]
    share = ledger.words_timed / max(talk.final_words, 1)
    pairs = [(ledger.medians_ms.get(name), Pooled([talk]).wait_ms(name, 0.5)) for name in WAITS]
    close = all(
        a is not None and b is not None and abs(a - b) <= CLOCK_TOLERANCE_MS for a, b in pairs
    )
    return [
        result.script.title,
        result.captioner,
        f"{ledger.words_timed} of {talk.final_words}, {share:.0%}",
        *(" / ".join(number(median, "z.0f") for median in pair) for pair in pairs),
        verdict(close and share >= TIMED_TARGET) if talk.waits else "no word table",
    ]


def markdown(results: Sequence[TalkResult]) -> str:
    def order(result: TalkResult) -> int:
        return NAMES.index(result.captioner) if result.captioner in NAMES else 1

    scored = [score(result) for result in sorted(results, key=order)]
    blocks = ["## Targets", *comparisons(scored), "## Each talk", talks_table(scored), NOTES]
    if rows := [ledger_row(talk) for talk in scored if talk.result.ledger]:
        goal = f"{TIMED_TARGET:.0%}, within {CLOCK_TOLERANCE_MS} ms"
        blocks += [
            "## The ledger's medians / this clock's, in ms",
            table([["talk", "captioner", "words the ledger timed", *WAITS, goal], *rows]),
        ]
    if lost := [
        f"- {talk.result.captioner}, {talk.result.script.title}: {' | '.join(sentences)}"
        for talk in scored
        if (sentences := talk.errors.lost + talk.errors.lost_short)
    ]:
        blocks += ["## Sentences lost", "\n".join(lost)]
    return "\n\n".join(blocks)
