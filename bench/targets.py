"""How fast each job should be."""

USUAL_RATIO = 10

# Against the fastest peer, for the jobs of which more than the usual ratio is asked.
RATIOS = {
    "report/python-750k": 40,
    "report/python-4k": 25,
    "srcline/python-750k": 35,
    "children/node-fp": 35,
    "children/build-fp": 20,
    "children/python-dwarf": 12,
    "annotate/python-750k": 12,
    "annotate/python-4k": 12,
    "record/to-answer": 20,
    "record/to-answer-inline": 20,
}

# How many times as fast a second core should make the large jobs.
TWO_CORE_GAIN = 1.7
LARGE_JOBS = [
    "report/python-750k",
    "children/node-fp",
    "children/build-fp",
    "children/python-dwarf",
]


def target_ratio(job_name: str) -> int:
    return RATIOS.get(job_name, USUAL_RATIO)


def verdict(figure: float, target: float) -> str:
    return f"{target}x {'met' if figure >= target else 'missed'}"
