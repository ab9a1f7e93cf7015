"""Merging the raw profiles of many runs of a large instrumented program."""

import tempfile
from pathlib import Path

from ..environment import run
from ..job import Input, Job

FUNCTIONS, RUNS = 20_000, 500

# Each run takes its own path through a part of the functions, with calls through a table.
MAIN = """
int main(int count, char **words) {
    unsigned state = count;
    for (char *digit = words[1]; *digit; digit++) state = state * 31 + *digit;
    for (int i = 0; i < %(functions)d / 4; i++) {
        state = state * 1103515245 + 12345;
        table[(state >> 8) %% %(functions)d](state >> 4);
    }
}
"""


def name(number: int) -> str:
    """As long as a C++ method's."""
    return f"_ZN7project12component{number % 97 + 100}12SomeTemplateIiE11method{number:05}Ej"


def function(number: int) -> str:
    branches = "".join(f"if (x & {2 << bit}) sink += {bit};" for bit in range(number % 7))
    call = f"if (x & 1) table[(x % 3 + {number}) % {FUNCTIONS}](x & ~1);" * (number % 8 == 0)
    return f"void {name(number)}(unsigned x) {{ {branches} {call} }}\n"


def make_profiles(folder: Path) -> None:
    numbers = range(FUNCTIONS)
    with tempfile.TemporaryDirectory() as scratch:
        source, program = Path(scratch, "large.c"), Path(scratch, "large")
        source.write_text(
            "int sink; extern void (*table[])(unsigned);\n"
            + "".join(map(function, numbers))
            + f"void (*table[])(unsigned) = {{{', '.join(map(name, numbers))}}};\n"
            + MAIN % {"functions": FUNCTIONS},
            encoding="utf-8",
        )
        run("clang-19", "-O0", "-fprofile-generate", source, "-o", program)
        for number in range(RUNS):
            run("env", f"LLVM_PROFILE_FILE={folder}/{number}.profraw", program, str(number))


JOBS = [
    Job(
        "pgo/merge-500",
        [Input("raw-profiles", make_profiles)],
        "pgo merge -o merged.profdata {0}",
        ["llvm-profdata-19 merge -o merged.profdata {0}"],
        shows=name(FUNCTIONS - 1),
        floor=False,
        writes="merged.profdata",
    )
]
