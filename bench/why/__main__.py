"""Judges `hotloop why` on programs whose causes of slowness are planted.

`record` builds and records each program with and without its cause. On the kept recordings,
`score` runs `hotloop why`, and `gains` lists how much faster each cure is.
"""

import argparse
import itertools
import sys
from pathlib import Path

from .. import environment
from .program import COMPILERS, LEVELS, Build, all_programs, builds_of
from .recording import Recording
from .score import Score, gain


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.why", description=__doc__)
    parser.add_argument("step", choices=("record", "score", "gains"))
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of a file's name or a code")
    parser.add_argument("--compiler", action="append", choices=COMPILERS)
    parser.add_argument("--level", action="append", type=int, choices=LEVELS)
    parser.add_argument("--sample", type=int, metavar="N", help="only N builds of each program")
    parser.add_argument("--seed", type=int, default=1, help="decides which builds those are")
    parser.add_argument("--again", action="store_true", help="replace recordings that exist")
    parser.add_argument("--folder", type=Path, default=environment.FOLDER / "why")
    return parser.parse_intermixed_args()


def chosen_builds(options: argparse.Namespace) -> list[Build]:
    """Every program's first build comes first, so that an interrupted run covers them all."""
    by_program = [
        [
            build
            for build in builds_of(program, options.seed)
            if build.compiler in (options.compiler or COMPILERS)
            and build.level in (options.level or LEVELS)
        ][: options.sample]
        for program in all_programs()
        if any(name in f"{program.source.name} {program.code}" for name in options.names or [""])
    ]
    return [build for builds in itertools.zip_longest(*by_program) for build in builds if build]


def main() -> None:
    options = parse_options()
    folder = options.folder.resolve()
    pairs = [
        (Recording(folder, build, cured=False), Recording(folder, build, cured=True))
        for build in chosen_builds(options)
    ]
    if not pairs:
        raise environment.BenchError("no build matches")

    if options.step == "record":
        folder.mkdir(parents=True, exist_ok=True)
        for planted, cured in pairs:
            for recording in (planted, cured):
                if options.again or not recording.exists():
                    recording.make()
            print(f"{gain(planted, cured):8.1f}x  {planted.build.name}", flush=True)
        return

    pairs = [(planted, cured) for planted, cured in pairs if planted.exists() and cured.exists()]
    if not pairs:
        raise environment.BenchError(f"{folder} has no such recordings; run the step `record`")
    if options.step == "gains":
        for planted, cured in sorted(pairs, key=lambda pair: pair[0].build.name):
            print(f"{gain(planted, cured):8.1f}x  {planted.build.name}")
        return

    score = Score()
    for pair in pairs:
        score.add(*pair)
    score.show()


if __name__ == "__main__":
    try:
        main()
    except environment.BenchError as error:
        sys.exit(f"bench: {error}")
