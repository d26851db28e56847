"""Stream a folder of talks through captions and its peers; compare word waits and errors."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from bench import command_line, drivers
from bench.clips import RATE, BenchError
from bench.command_line import say
from bench.results import digest
from bench.talks import report, saved
from bench.talks.captioners import BASELINE, NAMES, WHOLE_FILE, Captioners, heard_words
from bench.talks.excerpt import excerpt
from bench.talks.talk import Talk, decode, find_noise, find_talks, in_noise, padded, read_talk

NO_NOISE = "none"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.talks", description=__doc__)
    add = parser.add_argument
    add("talks", type=Path, help="folder of audio or video files, each beside NAME.txt")
    add("--include", nargs="+", action="extend", default=[], metavar="GLOB", help="only these")
    add("--exclude", nargs="+", action="extend", default=[], metavar="GLOB", help="not these")
    add("--first", type=float, metavar="SECONDS", help="only the sentences that fit in this time")
    add(
        "--noise",
        nargs="+",
        default=[NO_NOISE],
        metavar="NAME",
        help=f"play each talk in each: a file, a recording in the folder, or {NO_NOISE}",
    )
    add("--snr", type=float, default=10, metavar="DB", help="speech over noise (default 10)")
    add("--language", help="tell every captioner this (default: that of each transcript)")
    add("--only", nargs="*", choices=NAMES, help="run only these captioners")
    add("--binary", type=Path, default=drivers.BINARY, help="the captions to measure")
    add("--baseline", type=Path, metavar="BINARY", help="another captions, to compare with")
    arguments = command_line.parse_with_saving(parser)
    if arguments.first is not None and not 0 < arguments.first < float("inf"):
        parser.error("--first needs a positive number of seconds")
    return arguments


def chosen_talks(arguments: argparse.Namespace) -> Iterator[Talk]:
    seconds = arguments.first
    noises = [find_noise(arguments.talks, name) for name in arguments.noise if name != NO_NOISE]
    for path in find_talks(arguments.talks, arguments.include, arguments.exclude):
        talk = read_talk(path, arguments.language)
        if seconds and seconds < len(talk.audio) / RATE:
            timed = talk.script.words or heard_words(talk, seconds, arguments.save)
            talk = excerpt(talk, seconds, timed)
        talk = padded(talk)
        if NO_NOISE in arguments.noise:
            yield talk
        for noise in noises:
            yield in_noise(talk, noise.stem, decode(noise), arguments.snr)


def plan(arguments: argparse.Namespace) -> list[tuple[str, Talk]]:
    """Return the captioner and the talk of each run. Runs that are compared are neighbors."""
    talks, earlier = list(chosen_talks(arguments)), saved.load(arguments.save)
    for talk in talks:
        saved.check_comparable(earlier, talk.script, digest(talk.recording))
    done = {(result.captioner, result.script.title) for result in earlier if arguments.resume}
    every = [name for name in NAMES if name != BASELINE or arguments.baseline]
    also = [f"{drivers.OURS} {flags}" for flags in arguments.also]
    names = dict.fromkeys([*(every if arguments.only is None else arguments.only), *also])
    return [(n, talk) for talk in talks for n in names if (n, talk.script.title) not in done]


def measure(arguments: argparse.Namespace) -> list[str]:
    """Save each run as it ends, and return those that failed."""
    arguments.save.mkdir(parents=True, exist_ok=True)
    archive = arguments.save / "ledgers"
    captioners = Captioners(arguments.binary, arguments.baseline, arguments.language, archive)
    runs, failed = plan(arguments), []
    for name, talk in runs:
        captioners.prepare(name, talk.script.language)
    minutes = sum(len(talk.audio) for name, talk in runs if name not in WHOLE_FILE) / RATE / 60
    say(f"{len(runs)} runs, {minutes:.1f} minutes at real-time pace, saved in {arguments.save}")
    for name, talk in runs:
        say(f"{name}: {talk.script.title} ({talk.script.language})")
        try:
            saved.save(captioners.run(name, talk), arguments.save)
        except BenchError as error:
            say(f"{name} failed: {error}")
            failed.append(f"{name} on {talk.script.title}")
    return failed


def main() -> list[str]:
    arguments = parse_arguments()
    failed = [] if arguments.rescore else measure(arguments)
    if not (results := saved.load(arguments.save)):
        raise BenchError(f"{arguments.save} has no saved run")
    text = report.markdown(results)
    print(text)
    (arguments.save / "talks.md").write_text(text + "\n", encoding="utf-8")
    say(f"wrote talks.md in {arguments.save}")
    return failed


if __name__ == "__main__":
    command_line.run(main)
