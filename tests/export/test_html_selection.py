"""The web page's timeline, tables and flame graph, against the samples that a test wrote."""

import random
import re
import struct
from collections import Counter, namedtuple

import pytest
from support import Event, PerfData
from support.carried import Carrier
from support.stacks import CUT, USER_MARKER, chain_event
from support.web import export

MS = 10**6
START = 10_000 * MS
TIMING = 12  # the record by which the recorder says that it times waits
SIGHTING, LOCK = 13, 2  # the one with the stack of a wait, and a kind of wait
NAMES = [f"f{number:04}" for number in range(1500)]

Sample = namedtuple("Sample", "time tid period stack")  # the outermost function first

ROWS = "all('tbody tr').map((row) => [...row.cells].map((cell) => cell.textContent))"
FRAMES = """all('.frame').map(({style, textContent}) => [textContent,
    ...['--depth', '--left', '--width'].map((name) => parseFloat(style.getPropertyValue(name)))])"""


@pytest.fixture(scope="module")
def program(module_workspace):
    """With the address in each function to which a call returns."""
    workspace = module_workspace
    calls = [f"void {name}(void) {{ next(); next(); }}" for name in NAMES]
    (workspace / "many.c").write_text("\n".join(["void (*next)(void);", *calls, "int main() {}"]))
    binary = workspace.compile(workspace / "many.c", flags=["-O0"])
    code = workspace.run("objdump", "-d", "--no-show-raw-insn", binary).stdout
    found = re.findall(r"<(f\d+)>:\n(?:.+\n)*?.*(?:call +\*|blr).*\n *(\w+):", code)
    return binary, {name: int(address, 16) for name, address in found}


def write(workspace, program, samples):
    binary, returns = program
    data = PerfData(chain_event())
    data.comm("many", exec=True)
    base = data.load(binary)
    for tid in sorted({sample.tid for sample in samples}):
        data.comm(f"t{tid}", tid=tid)
    for time, tid, period, stack in sorted(samples):
        chain = [base + returns[name] for name in reversed(stack)]
        values = {"time": START + time, "tid": tid, "period": period}
        data.sample(chain[0], callchain=[USER_MARKER, *chain], **values)
    data.write(workspace / "perf.data")


def random_samples(count, threads, names, depth):
    """Over four seconds, from their very start."""
    seeded = random.Random(count)
    weights = [1 / (rank + 1) for rank in range(len(names))]
    return [
        Sample(
            index and seeded.randrange(4000 * MS),
            seeded.randrange(100, 100 + threads),
            seeded.randrange(MS // 2, MS),
            tuple(seeded.choices(names, weights, k=seeded.randint(1, depth))),
        )
        for index in range(count)
    ]


@pytest.fixture(scope="module")
def small(module_workspace, program):
    samples = random_samples(2000, 4, NAMES[:40], 4)
    write(module_workspace, program, samples)
    return export(module_workspace).rename(module_workspace / "small.html"), samples


def choose(web, samples, seeded):
    """The details of a URL that select some tracks and times, and the samples in them."""
    timeline = web.evaluate("JSON.parse(all('#data')[0].textContent).timeline")
    tracks = seeded.sample(range(len(timeline["tracks"])), seeded.randint(1, 3))
    first, end = sorted(seeded.sample(range(0, timeline["slices"], 20), 2))
    tids = [timeline["tracks"][track]["tid"] for track in tracks]
    chosen = [s for s in samples if s.tid in tids and first <= s.time // timeline["width"] < end]
    return f"tracks={'.'.join(map(str, tracks))}&from={first}&to={end}", chosen


def shares(samples, keys_of):
    sums = Counter()
    for sample in samples:
        sums.update(dict.fromkeys(keys_of(sample.stack), sample.period))
    whole = sum(sample.period for sample in samples)
    return Counter({key: 100 * period / whole for key, period in sums.items()})


def near(value, within=0.0051):
    return pytest.approx(value, abs=within)


def number(text):
    return float(re.search(r"[\d.]+", text.replace(",", ""))[0])


def assert_functions_agree(web, samples, within=0.0051):
    own, totals = shares(samples, lambda stack: stack[-1:]), shares(samples, set)
    rows = [row for row in web.evaluate(ROWS) if row[3] in NAMES]
    for self, total, _, name, _ in rows:
        assert (number(self), number(total)) == near((own[name], totals[name]), within), name
    assert {name for name, _ in own.most_common(5)} <= {row[3] for row in rows}
    return rows


def test_every_row_of_functions_is_that_of_the_selection(either, small):
    web, (page, samples), seeded = either, small, random.Random(1)
    web.open(page)
    for details, chosen in [("", samples), *(choose(web, samples, seeded) for _ in range(2))]:
        web.evaluate(f"go('#functions?{details}')")
        rows = assert_functions_agree(web, chosen)
        counts = {row[3]: number(row[2]) for row in rows if row[2] != "0"}
        assert counts == Counter(sample.stack[-1] for sample in chosen)


@pytest.mark.parametrize("direction", ["", "&inverted=1"])
def test_every_frame_is_as_wide_as_its_stacks(web, small, direction):
    (page, samples), seeded = small, random.Random(2)
    web.open(page)
    for details, chosen in [("", samples), choose(web, samples, seeded)]:
        web.evaluate(f"go('#flames?{details}{direction}')")
        turned = [s._replace(stack=(CUT, *s.stack)[:: -1 if direction else 1]) for s in chosen]
        truth = shares(turned, lambda stack: [stack[:end] for end in range(len(stack) + 1)])
        placed, drawn = [], Counter()
        for name, depth, left, width in web.evaluate(FRAMES):
            above = [
                p
                for p, d, start, end in placed
                if d == depth - 1 and start <= left + width / 2 < end
            ]
            path = (*above[0], name) if depth else ()
            placed.append((path, depth, left, left + width))
            if " small " not in name:
                assert width == near(truth[path]), path
            drawn[path[:-1]] += width * (depth > 0)
        # What is left blank under a frame is its own cost, and nothing else.
        own = shares(turned, lambda stack: [stack])
        for path in filter(lambda path: path in truth, (path for path, *_ in placed)):
            assert drawn[path] == near(truth[path] - own[path], 0.03), path
        assert len(placed) > 50


def test_a_search_gives_true_shares_and_ways_on(web, small):
    page, samples = small
    web.open(page, "#flames?find=f001")
    matched = shares(samples, lambda stack: {name[:4] for name in stack})["f001"]
    assert number(web.texts("output")[0]) == near(matched)
    totals = shares(samples, set)
    found = dict(zip(web.texts(".shares .name"), map(number, web.texts(".shares .faint"))))
    assert found == near({name: totals[name] for name in NAMES[10:20]})
    assert web.texts(".frame.small.match")

    web.click(".shares .name", "f0012")
    assert number(web.texts(".details .aside")[0]) == near(totals["f0012"])
    web.click("#choice-listing")
    assert web.texts("h2.code") == ["f0012"]


def test_a_drag_selects_and_so_does_the_keyboard(either, small):
    web, (page, samples) = either, small
    web.open(page, "#functions")
    left, top, right, _ = web.box(".track:nth-child(3) .lane")
    web.drag(*((left + (right - left) * part, top + 5) for part in (0.251, 0.4, 0.499)))
    assert web.evaluate("all('.selection input').map(({value}) => Number(value))") == [1, 2]
    assert web.texts(".selection b") == ["t101"]
    assert_functions_agree(web, [s for s in samples if s.tid == 101 and s.time // (1000 * MS) == 1])

    web.click("header a", "Flame graph")
    assert web.texts(".selection b") == ["t101"]
    web.click("#reset")
    web.evaluate("all('#from')[0].select() ?? all('#from')[0].focus()")
    web.press("3", "ENTER", "TAB", "TAB", "TAB", "DOWN", "DOWN", "ENTER")
    web.click("header a", "Functions")
    assert_functions_agree(web, [s for s in samples if s.tid == 102 and s.time >= 3000 * MS])


def test_tables_are_sorted_and_searched(web, small):
    web.open(small[0], "#functions")
    rows = web.evaluate(ROWS)
    web.click("th a", "Total")
    assert [row[1] for row in web.evaluate(ROWS)] == sorted(
        (row[1] for row in rows), key=number, reverse=True
    )
    web.press("/", *"F002")
    web.click("th a", "Function")
    assert web.texts("td a") == NAMES[20:30]
    web.press("ENTER")
    assert web.texts("td a") == NAMES[29:19:-1]


def test_back_returns_to_the_place_that_was_left(either, small):
    web = either
    web.open(small[0], "#functions")
    web.click("td a", "f0039")
    assert web.texts("h2.code") == ["f0039"]
    web.back()
    assert web.evaluate("scrollY") > 300 and web.is_in_view("td a", "f0039")
    assert web.evaluate("document.activeElement.textContent") == "f0039"


def test_many_small_calls_are_one_block_that_lists_them(web, workspace, program):
    samples = [Sample(time, 100, MS, (NAMES[0], name)) for time, name in enumerate(NAMES[1:])]
    write(workspace, program, samples + [Sample(2000, 100, 1499 * MS, (NAMES[0],))])
    web.open(export(workspace), "#flames")
    assert web.evaluate(FRAMES)[-1] == ["1,499 small calls", 3, 0, 50]
    web.click(".frame.small")
    web.click(".shares .name", "f0007")
    assert web.texts("#zoomed") == ["f0007"]


def test_too_many_stacks_are_sampled_fairly_and_the_page_says_so(web, workspace, program):
    samples = random_samples(12000, 3, NAMES, 24)
    write(workspace, program, samples)
    page = export(workspace)
    assert page.stat().st_size < 5_000_000
    web.open(page, "#functions")
    assert len(assert_functions_agree(web, samples)) == 500
    web.evaluate("go('#flames?find=f0003')")
    assert web.texts("output") == [f"{shares(samples, set)['f0003']:.2f}% matched"]
    assert "sample of the stacks" in web.texts(".footnote")[0]
    outermost = shares(samples, lambda stack: stack[:1])
    for name, depth, _, width in web.evaluate(FRAMES):
        assert depth != 2 or name not in NAMES or width == near(outermost[name], 0.1)

    web.evaluate("go('#functions?tracks=1')")
    assert "estimated" in web.texts("main .status")[0]
    chosen = [sample for sample in samples if sample.tid == 101]
    assert_functions_agree(web, chosen, within=4)
    assert web.evaluate("costsOf(selected(), 0).weight") == sum(s.period for s in chosen)
    assert all(
        web.evaluate(
            "routines.filter((its) => figuresOf(its, 0).self > 0.01 * "
            "costsOf(EVERYTHING, 0).weight).map((its) => !!listingOf(its.functionId))"
        )
    )


def test_threads_that_do_little_share_a_track(web, workspace, program):
    busy = [Sample(time * MS, 150, MS, ("f0001",)) for time in range(900)]
    quiet = [Sample(tid * MS, tid, MS, ("f0002",)) for tid in range(100, 150)]
    write(workspace, program, busy + quiet)
    web.open(export(workspace), "#functions")
    assert web.texts(".track-name span") == ["t150", "150", "t100", "50 threads"]
    web.click(".track-name", "50 threads")
    assert_functions_agree(web, quiet)


def test_steady_work_has_nothing_that_stands_out(web, small):
    web.open(small[0])
    assert web.texts(".episodes") == []


def test_waits_are_in_the_tracks_and_in_the_selection(web, workspace, trio):
    data = PerfData(Event("cpu-clock"))
    alpha = data.load(trio) + trio.address("alpha")
    Carrier(data).add(TIMING, START, True)
    for time in [*range(1000), *range(2001, 4000)]:
        data.sample(alpha, time=START + time * MS, period=MS)
    for time, is_out in (0, False), (1000, True), (2000, False):
        data.switch(is_out, time=START + time * MS)
    data.write(workspace / "perf.data")
    web.open(export(workspace), "#waits")
    assert web.texts(".legend > span") == ["Own code", "Waiting"]
    assert web.evaluate(ROWS)[0][1:3] == ["1.000", "[waiting]"]
    web.evaluate("go('#waits?from=150&to=300')")
    assert web.evaluate(ROWS)[0][1:3] == ["0.500", "[waiting]"]
    web.evaluate("go('#overview')")
    assert web.texts(".episodes b") == ["1.00 to 2.00 s"]
    assert web.texts(".episodes b + span")[0].endswith(" waited")


def test_the_chief_findings_are_about_what_was_selected(web, workspace, trio):
    """One thread runs `alpha` throughout. Another waits in `beta` for one second."""
    data = PerfData(Event("cpu-clock"))
    base, carrier = data.load(trio), Carrier(data)
    carrier.add(TIMING, START, True)
    for time in range(4000):
        tid = 100 if 1001 <= time < 1999 else 101
        data.sample(base + trio.address("alpha"), tid=tid, time=START + time * MS, period=MS)
    data.sample(base + trio.address("alpha"), tid=101, time=START + 1000 * MS, period=MS)
    for time, is_out in (0, False), (1005, True), (1995, False):
        data.switch(is_out, tid=101, time=START + time * MS)
    chain = struct.pack("<3Q", USER_MARKER, USER_MARKER, base + trio.address("beta"))
    carrier.add(SIGHTING, 100, 101, START + 1500 * MS, START + 1501 * MS, LOCK, content=chain)
    data.write(workspace / "perf.data")
    web.open(export(workspace))
    assert web.texts(".spot h3 a") == ["alpha", "beta"]
    web.click(".episodes a", "waited")
    assert web.texts(".spot h3 a")[0] == "beta"
    web.evaluate("go('#overview?to=101')")
    assert web.texts(".spot h3 a") == ["alpha"]
    web.evaluate("go('#overview?tracks=1&from=120&to=180')")
    assert web.texts(".caption h2") == ["Findings", "Longest waits"]
    web.click("header a", "Flame graph")
    assert "[waiting: lock]" in web.texts(".frame")


@pytest.mark.parametrize(
    "options, words", [(["-c", "t101"], "t101"), (["--time", "+1,+2"], "1.000 s to 2.000 s")]
)
def test_a_filtered_page_says_so_on_every_screen(web, workspace, program, options, words):
    write(workspace, program, random_samples(200, 2, NAMES[:3], 2))
    web.open(export(workspace))
    assert web.texts(".filter") == []
    page = export(workspace, *options)
    for place in "#overview", "#flames", "#code":
        web.open(page, place)
        assert web.is_in_view(".filter", words)


def test_the_busiest_threads_have_the_first_tracks(web, workspace, program):
    busy = [Sample(time * MS, 120, MS, ("f0001",)) for time in range(900)]
    quiet = [Sample(tid * MS, tid, MS, ("f0002",)) for tid in range(100, 115)]
    write(workspace, program, busy + quiet)
    web.open(export(workspace))
    assert web.texts(".track-name span")[:4] == ["t120", "120", "t100", "100"]
