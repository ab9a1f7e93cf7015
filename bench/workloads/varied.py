"""Keeps CPython busy with varied work: varied.py PROCESSES CPU_SECONDS_EACH."""

import ast
import decimal
import difflib
import heapq
import json
import os
import pickle
import random
import re
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

TEXT = Path(difflib.__file__).read_text(encoding="utf-8")
WORDS = TEXT.split()


def compile_source() -> None:
    compile(ast.parse(TEXT), "source", "exec")


def serialise() -> None:
    rows = [{"id": i, "word": word, "share": i / 7} for i, word in enumerate(WORDS)]
    pickle.loads(pickle.dumps(json.loads(json.dumps(rows))))


def search() -> None:
    for pattern in (r"\b\w+ing\b", r"(\w+)\s*=\s*(\w+)", r"[A-Z][a-z]+"):
        Counter(re.findall(pattern, TEXT)).most_common(10)
    zlib.decompress(zlib.compress(TEXT.encode()))


def compare() -> None:
    difflib.SequenceMatcher(None, WORDS[:4000], WORDS[1000:5000]).ratio()


def order() -> None:
    numbers = [random.random() for _ in range(30000)]
    heapq.nsmallest(1000, numbers)
    ",".join(f"{number:.3f}" for number in sorted(numbers))


def calculate() -> None:
    sum(decimal.Decimal(i).sqrt() for i in range(1000))
    pow(3, 7**300, 11**300)


def work(seconds: float) -> None:
    while time.process_time() < seconds:
        for task in (compile_source, serialise, search, compare, order, calculate):
            task()


def main() -> None:
    processes, seconds = int(sys.argv[1]), float(sys.argv[2])
    for _ in range(processes):
        if os.fork() == 0:
            work(seconds)
            return
    for _ in range(processes):
        os.wait()


if __name__ == "__main__":
    main()
