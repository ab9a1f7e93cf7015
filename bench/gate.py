"""Usage: python3 -m bench.gate [--trials N] [--spread PERCENT]

How often `diff --run --fail-above 5` is wrong, with no change and with a regression of 10%.
Run it while the machine is busy with other work.
"""

import argparse
import json
import os
import statistics
import subprocess
from collections import Counter
from typing import Any

from .environment import BUILD, WORKLOADS, BenchError, enter, run

OLD_UNITS = 300
NEW_UNITS = {"no change": 300, "10% slower": 331}  # starting the program costs about ten units
VERDICTS = {0: "passed", 1: "grew", 3: "undecided"}

Answer = dict[str, Any]


def trial(new_units: int, spread: float) -> Answer:
    commands = [f"./adjustable {units} {spread}" for units in (OLD_UNITS, new_units)]
    options = ["--fail-above", "5", "--format", "json"]
    result = subprocess.run(
        [BUILD / "hotloop", "diff", "--run", *commands, *options], capture_output=True, text=True
    )
    if not result.stdout:
        raise BenchError(result.stderr)
    answer: Answer = json.loads(result.stdout)
    assert answer["gate"] == VERDICTS[result.returncode]
    return {**answer, "load": os.getloadavg()[0]}


def summary(name: str, answers: list[Answer]) -> str:
    verdicts = Counter(answer["gate"] for answer in answers)
    rounds = [answer["old_runs"] for answer in answers]
    change = statistics.mean(a["new_period"] / a["old_period"] - 1 for a in answers)
    run_time = statistics.median(answer["old_period"] for answer in answers) / 1e6
    load = statistics.mean(answer["load"] for answer in answers)
    return (
        f"{name}: {', '.join(f'{verdicts[v]} {v}' for v in VERDICTS.values())}; "
        f"mean change {change:+.1%}; {statistics.median(rounds):g} rounds, at most {max(rounds)}; "
        f"an old run takes {run_time:.0f} ms; load average {load:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--spread", type=float, default=0, help="how much each run's work varies")
    options = parser.parse_args()
    enter()
    run("gcc", "-O2", "-g", "-o", "adjustable", WORKLOADS / "adjustable.c")
    answers: dict[str, list[Answer]] = {name: [] for name in NEW_UNITS}
    for _ in range(options.trials):
        for name, units in NEW_UNITS.items():
            answers[name].append(trial(units, options.spread))
    for name in NEW_UNITS:
        print(summary(name, answers[name]))


if __name__ == "__main__":
    main()
