"""Compares what `hotloop why` says of the costliest spot with what was planted."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ..environment import run
from .program import Program
from .recording import HOTLOOP, Recording, Truth

# If the cure gains less, the compiler has removed the cause or ignored the cure.
LEAST_GAIN = 1.3
# These cures also save a branch or an instruction, which gains a little without any vectors.
LEAST_GAINS = {"not-vectorised": 2.0, "build-flags": 2.0}
TOLERANCE = 0.1
FINDING_OUTCOMES = ("right", "wrong", "silent", "cause absent", "still found when cured")
MEASURES = ("line", "stride", "name", "trips", "ns_per_iteration")
MEASURE_OUTCOMES = ("right", "wrong", "null")

Json = dict[str, Any]


def gain(planted: Recording, cured: Recording) -> float:
    return planted.truth().round_ns / cured.truth().round_ns


def first_spot(recording: Recording) -> Json:
    report = run(HOTLOOP, "why", "--format=json", "-i", recording.path(".data")).stdout
    spots: list[Json] = json.loads(report)["spots"]
    return spots[0] if spots else {"findings": [], "accesses": []}


def last_identifier(name: str) -> str:
    """One field has many right names: `node->next`, `first->next`, `nodes[].next`."""
    return "".join(re.findall(r"\w+", re.sub(r"\[.*?\]", "", name))[-1:])


def print_table(heading: str, columns: Sequence[str], rows: dict[str, Counter[str]]) -> None:
    width = max(map(len, [heading, *rows]))
    print(f"\n| {heading:{width}} | {' | '.join(map(str.capitalize, columns))} |")
    print(f"|{'-' * (width + 2)}|{'|'.join('-' * (len(each) + 1) + ':' for each in columns)}|")
    for title, counts in rows.items():
        cells = (f"{counts[column]:{len(column)}}" for column in columns)
        print(f"| {title:{width}} | {' | '.join(cells)} |")


class Score:
    def __init__(self) -> None:
        self.findings: dict[str, Counter[str]] = defaultdict(Counter)
        self.measures: dict[str, Counter[str]] = {measure: Counter() for measure in MEASURES}
        self.misses: list[str] = []

    def add(self, planted: Recording, cured: Recording) -> None:
        program, name = planted.build.program, planted.build.name
        counts = self.findings[program.code]
        if gain(planted, cured) < LEAST_GAINS.get(program.code, LEAST_GAIN):
            counts["cause absent"] += 1
            return

        spot = first_spot(planted)
        codes = [finding["code"] for finding in spot["findings"]]
        outcome = "silent" if not codes else "right" if codes[0] == program.code else "wrong"
        counts[outcome] += 1
        if outcome != "right":
            self.misses.append(
                f"{outcome}: {name}: {', '.join(codes) or 'nothing'} for {program.code}"
                f" (the cure gains {gain(planted, cured):.1f}x)"
            )
        elif program.lines:
            file, line = spot["findings"][0]["file"], spot["findings"][0]["line"]
            is_right = line in program.lines and file.endswith(program.source.name)
            self._measure(name, "line", line and f"{file}:{line}", sorted(program.lines), is_right)
        self._add_access(name, program, spot)
        self._add_counts(name, planted.truth(), spot)

        if any(finding["code"] == program.code for finding in first_spot(cured)["findings"]):
            counts["still found when cured"] += 1
            self.misses.append(f"still found: {cured.path().name}: {program.code}")

    def _add_access(self, name: str, program: Program, spot: Json) -> None:
        """The access that the first finding is about, or else the costliest."""
        blamed = [finding.get("address") for finding in spot["findings"][:1]]
        ranked = sorted(spot["accesses"], key=lambda access: access.get("address") not in blamed)
        judged = ranked[0] if ranked else {}
        if program.stride is not None:
            stride = judged.get("stride")
            self._measure(name, "stride", stride, program.stride, stride == program.stride)
        if program.data_name:
            said = judged.get("name")
            is_right = last_identifier(said or "") == last_identifier(program.data_name)
            self._measure(name, "name", said, program.data_name, is_right)

    def _add_counts(self, name: str, truth: Truth, spot: Json) -> None:
        iteration_ns = truth.iterations and truth.round_ns / truth.iterations
        for measure, true in (("trips", truth.trips), ("ns_per_iteration", iteration_ns)):
            if true:
                said = spot.get(measure)
                is_right = said is not None and abs(said / true - 1) <= TOLERANCE
                self._measure(name, measure, said, round(true, 3), is_right)

    def _measure(self, name: str, measure: str, said: object, true: object, is_right: bool) -> None:
        outcome = "null" if said is None else "right" if is_right else "wrong"
        self.measures[measure][outcome] += 1
        if outcome == "wrong":
            self.misses.append(f"{measure}: {name}: {said} for {true}")

    def show(self) -> None:
        print("\n".join(sorted(self.misses)))
        total = sum(self.findings.values(), Counter[str]())
        rows = dict(sorted(self.findings.items()), all=total)
        print_table("First finding", FINDING_OUTCOMES, rows)
        print_table("Measure", MEASURE_OUTCOMES, self.measures)
        verdicts = FINDING_OUTCOMES[:3]
        if judged := sum(total[each] for each in verdicts):
            shares = ", ".join(f"{total[each] / judged:.1%} {each}" for each in verdicts)
            print(f"\nOf {judged} builds that have their cause: {shares}.")
