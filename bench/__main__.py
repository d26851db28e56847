"""Stream a folder of clips through captions and its peers, and compare errors, waits and cost."""

import argparse
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from bench import command_line, drivers, plot, report, results, sets
from bench.clips import BenchError, Recording, find_clips
from bench.command_line import say
from bench.stream import stream


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("clips", type=Path, help="folder of 16 kHz mono NAME.wav files, each beside NAME.txt")
    add("--include", action="append", default=[], metavar="GLOB", help="use only these clips")
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave these clips out")
    add("--spontaneous", action="append", metavar="GLOB", help="unscripted clips (default mfa-*)")
    add("--sets", nargs="+", choices=sets.SETS, default=sets.SETS, help="play only these sets")
    add("--noise", type=float, default=10, metavar="DB", help="SNR of the noisy set (default 10)")
    add("--seed", type=int, default=1, help="seed of the noise (default 1)")
    add("--language", default="en", help="language of the clips (default en)")
    add("--only", nargs="+", choices=drivers.NAMES, help="run only these captioners")
    add("--presets", action="store_true", help="also run --preset fast and --preset accurate")
    return command_line.parse_with_saving(parser)


def chosen_recordings(arguments: argparse.Namespace) -> dict[str, Recording]:
    clips = find_clips(arguments.clips, arguments.include, arguments.exclude)
    spontaneous = arguments.spontaneous or ["mfa-*"]
    every = sets.recordings(clips, spontaneous, arguments.noise, arguments.seed)
    return {name: recording for name, recording in every.items() if name in arguments.sets}


def plan(arguments: argparse.Namespace, played: Mapping[str, Recording]) -> list[tuple[str, str]]:
    """Return the captioner and the set of each run. Runs that are compared are neighbors."""
    saved = results.load(arguments.save)
    for name, recording in played.items():
        results.check_comparable(saved, name, results.digest(recording), arguments.language)
    done = {(r.captioner, r.set_name) for r in saved if arguments.resume}
    captioners = [
        *(arguments.only or [drivers.OURS, *drivers.PEERS]),
        *([drivers.FAST, drivers.ACCURATE] if arguments.presets else []),
        *(f"{drivers.OURS} {flags}" for flags in arguments.also),
    ]
    return [(c, s) for s in played for c in dict.fromkeys(captioners) if (c, s) not in done]


def measure(arguments: argparse.Namespace, scratch: Path) -> list[str]:
    """Save each run as it ends, and return those that failed.

    Each set gets a new process, so neither backlog nor peak memory carries over.
    """
    played, language = chosen_recordings(arguments), arguments.language
    runs, failed = plan(arguments, played), []
    # Whatever must be installed is, and a bad flag is refused, before anything is timed.
    commands = {name: drivers.command(name, language, scratch) for name in dict(runs)}
    arguments.save.mkdir(parents=True, exist_ok=True)
    minutes = sum(played[set_name].seconds for _, set_name in runs) / 60
    say(f"{len(runs)} runs, {minutes:.1f} minutes of audio, saved in {arguments.save}")
    for name, set_name in runs:
        audio = played[set_name]
        say(f"{name}: {set_name}, {len(audio.sentences)} clips, {audio.seconds:.0f} s")
        try:
            run = stream(commands[name], audio.pcm)
        except BenchError as error:
            say(f"{name} failed: {error}")
            failed.append(f"{name} on {set_name}")
            continue
        now, digest = time.strftime("%Y-%m-%d %H:%M"), results.digest(audio)
        result = results.Result(
            name, set_name, language, now, digest, audio.seconds, audio.sentences, run
        )
        results.save(result, arguments.save)
    return failed


def write_report(folder: Path) -> None:
    parts = report.by_part(results.load(folder))
    if not parts:
        raise BenchError(f"{folder} has no saved run")
    text = report.markdown(parts)
    print(text)
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    plotted = sets.HELD_OUT if sets.HELD_OUT in parts else next(iter(parts))
    plot.draw(f"Latency against errors: {plotted}", parts[plotted], folder / "latency-errors.svg")
    say(f"wrote report.md and latency-errors.svg in {folder}")


def main() -> list[str]:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        failed = [] if arguments.rescore else measure(arguments, Path(scratch))
    write_report(arguments.save)
    return failed


if __name__ == "__main__":
    command_line.run(main)
