"""What `why` measures of randomly made loops is what their source says, or null."""

import os
import random
from collections import Counter
from dataclasses import dataclass

import pytest
from support import PROGRAMS
from support.recorder import require_recorder

SEED = int(os.environ.get("HOTLOOP_SEED", 1))
LOOP_COUNT = 10
MILLISECONDS = 60  # for each loop
SIZES = {"unsigned char": 1, "short": 2, "unsigned": 4, "long": 8, "float": 4, "double": 8}
BODIES = ["sum += a[{at}];", "a[{at}] = a[{at}] * 3 + 1;", "b[{at}] = a[{at}] + 1;"]


@dataclass
class Loop:
    name: str
    element: str
    counter: str
    body: str
    step: int  # in elements
    is_step_hidden: bool
    is_descending: bool
    trips: int
    passes: int  # for each call

    @classmethod
    def choose(cls, name, choice):
        trips = choice.choice([24, 100, 777, 4096, 20000]) + choice.randrange(3)
        return cls(
            name,
            element=choice.choice(list(SIZES)),
            counter=choice.choice(["int", "long"]),
            body=choice.choice(BODIES),
            step=choice.choice([1, 1, 1, 2, 3, 17, 40]),
            is_step_hidden=choice.random() < 0.3,
            is_descending=choice.random() < 0.25,
            trips=trips,
            passes=10_000_000 // trips,
        )

    @property
    def stride(self):
        return self.step * SIZES[self.element] * (-1 if self.is_descending else 1)

    def definition(self):
        """It is weak, so that the compiler knows nothing of its arguments."""
        step = "step" if self.is_step_hidden else self.step
        bounds = "n - 1; i >= 0; i--" if self.is_descending else "0; i < n; i++"
        return f"""
            __attribute__((weak)) {self.element} {self.name}({self.element} *restrict a,
                {self.element} *restrict b, {self.counter} n, {self.counter} step, long passes)
            {{
                {self.element} sum = 0;
                for (long pass = 0; pass < passes; pass++) {{
                    for ({self.counter} i = {bounds})
                        {self.body.format(at=f"i * {step}")}
                    __asm__ volatile("" :: "r"(a), "r"(b) : "memory");
                }}
                return sum;
            }}"""

    def use(self):
        return f"""
            calls = 0;
            REPEAT_FOR({MILLISECONDS}) {{
                {self.name}(memset(a, 0, BYTES), b, {self.trips}, {self.step}, {self.passes});
                calls++;
            }}
            printf("{self.name} %ld\\n", calls * {self.passes} * {self.trips});"""


def write_program(workspace, loops):
    (workspace / "loops.c").write_text(
        f"""#include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include "{PROGRAMS / "spin.h"}"
        #define BYTES (8 << 20)
        {"".join(loop.definition() for loop in loops)}
        int main(void) {{
            void *a = malloc(BYTES), *b = memset(malloc(BYTES), 1, BYTES);
            long calls;
            {"".join(loop.use() for loop in loops)}
        }}"""
    )
    return workspace / "loops.c"


def judge(workspace, loops, iterations):
    """Counts what was measured, all of which must be right."""
    spots = workspace.json("why")["spots"]
    measured = Counter()
    for loop in loops:
        own = [spot for spot in spots if spot["symbol"] == loop.name]
        spot, period = own[0], sum(spot["period"] for spot in own)
        if spot["period"] < 0.92 * period:  # set-up and remainders take the rest
            continue
        for access in spot["accesses"]:
            if access["stride"]:
                assert access["stride"] == loop.stride, loop
        measured["stride"] += any(access["stride"] for access in spot["accesses"])
        if spot["trips"]:
            assert spot["trips"] == pytest.approx(loop.trips, rel=0.1), loop
            measured["trips"] += 1
        if spot["ns_per_iteration"]:
            expected = period / iterations[loop.name]
            assert spot["ns_per_iteration"] == pytest.approx(expected, rel=0.2), loop
            measured["time"] += 1
    return measured


def random_loops(*key):
    choice = random.Random(f"{SEED} {key}")
    return [Loop.choose(f"loop{i}", choice) for i in range(LOOP_COUNT)]


def iterations_in(output):
    return {name: int(count) for name, count in map(str.split, output.splitlines())}


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("flags", ["-O1", "-O2", "-O3", "-O3 -march=native", "-O2 -g0"])
def test_strides_trips_and_times(workspace, compiler, flags):
    require_recorder()
    loops = random_loops(compiler, flags)
    program = workspace.compile(
        write_program(workspace, loops), compiler=compiler, flags=flags.split()
    )
    output = workspace.hotloop("record", "--registers", program).stdout
    measured = judge(workspace, loops, iterations_in(output))
    assert measured["stride"] >= 4 and measured["trips"] >= 3 and measured["time"] >= 2


@pytest.mark.parametrize("option", ["--user-regs", "--call-graph=dwarf,512"])
def test_registers_that_perf_recorded(workspace, option):
    loops = random_loops(option)
    program = workspace.compile(write_program(workspace, loops), flags=["-O1"])
    options = [option] if "dwarf" in option else [f"{option}=ax,bx,cx,dx,si,di,r8,r9,r10,r11"]
    workspace.record("sh", "-c", f"{program} > counts", options=options)
    measured = judge(workspace, loops, iterations_in((workspace / "counts").read_text()))
    assert measured["stride"] >= 8 and measured["trips"] >= 4
