"""What the command lines for clips and for talks share."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bench.clips import BenchError
from interop.install import QUIET, InteropError


def parse_with_saving(parser: argparse.ArgumentParser) -> argparse.Namespace:
    add = parser.add_argument
    add("--also", action="append", default=[], metavar="'FLAGS'", help="also run captions FLAGS")
    add("--save", type=Path, metavar="FOLDER", help="for runs and the report (default: a new one)")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--resume", action="store_true", help="skip the runs that the folder has")
    again("--rescore", action="store_true", help="run nothing; report on the folder")
    arguments = parser.parse_args()
    if not arguments.save and (arguments.resume or arguments.rescore):
        parser.error("--resume and --rescore need --save FOLDER")
    arguments.save = arguments.save or Path("bin", time.strftime("bench-%Y%m%d-%H%M%S"))
    return arguments


def say(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}", file=sys.stderr)


def run(main: Callable[[], list[str]]) -> None:
    """Call main, which returns the runs that failed, and exit."""
    os.environ.update(QUIET)
    try:
        if failed := ", ".join(main()):
            raise BenchError(f"{failed} failed, so the report lacks those runs or is stale")
    except (BenchError, InteropError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
