"""Each link of the web page lands on what it names, and its figures are those of the JSON."""

import random
import re

import pytest
from support import PROGRAMS, REPOSITORY, PerfData, recording_of
from support.jit import CODE, XORING, Dump, jit_recording
from support.recorder import require_recorder
from support.stacks import USER_MARKER, chain_event
from support.web import export

MS = 10**6

SOURCE = """
static inline unsigned mix(const unsigned *words, int count)
{
    unsigned hash = 7;
    for (int i = 0; i < count; i++) {
        if (words[i] % 3)
            hash = hash * 31 + words[i] / (hash | 1);
        else
            hash ^= hash >> (words[i] & 7);
    }
    return hash;
}

static inline void fill(unsigned *words, int count, unsigned seed)
{
    while (count-- > 0) {
        seed = seed * 1103515245 + 12345;
        words[count] = seed >> 9;
    }
}

__attribute__((noinline)) unsigned work(unsigned *words, int count, int rounds)
{
    unsigned sum = words[0];
    for (int round = 0; round < rounds; round++) {
        fill(words, count, sum);
        if (sum % 5)
            sum += mix(words, count);
    }
    for (int i = 0; i < count; i++)
        sum -= words[i] % (i + 1);
    return sum;
}

int main(int count, char **words) { return work((unsigned *)words, count, count); }
"""


@pytest.fixture(scope="module")
def work(module_workspace):
    """Every instruction of `work` has another cost. They were sampled at random times."""
    workspace = module_workspace
    (workspace / "work.c").write_text(SOURCE)
    program = workspace.compile(workspace / "work.c")
    code = workspace.run("objdump", "-d", "--no-show-raw-insn", "--disassemble=work", program)
    addresses = [int(at, 16) for at in re.findall(r"(?m)^ +(\w+):", code.stdout)]
    seeded = random.Random(1)
    seeded.shuffle(addresses)
    sampled = [address for rank, address in enumerate(addresses) for _ in range(20 + rank)]
    seeded.shuffle(sampled)
    data = PerfData()
    base = data.load(program)
    for index, address in enumerate(sampled):
        data.sample(base + address, time=(1000 + index) * MS + (index > 0), period=MS)
    data.write(workspace / "perf.data")
    [function] = workspace.json("annotate", "work", "--all")["functions"]
    return export(workspace), function["instructions"], addresses, program


def costliest(instructions):
    return max(instructions, key=lambda instruction: instruction["samples"])


def instruction_chosen(web, href, instructions):
    web.evaluate("go(arguments[0])", href + "&view=assembly")
    return instructions[web.evaluate("all('.is-instruction').indexOf(all('.chosen')[0])")]


def loop_numbers(workspace):
    return {its["header"]: its["number"] for its in workspace.json("loops")["loops"]}


def test_every_loop_leads_to_its_costliest_instruction_and_graph(either, module_workspace, work):
    web, (page, instructions, *_) = either, work
    web.open(page, "#loops")
    links = web.evaluate("all('td a').map(({hash}) => hash)")
    numbers = loop_numbers(module_workspace)
    assert len(links) == len(numbers) >= 4
    for href in links:
        number = re.search(r"loop=([\d.]+)", href)[1]
        headers = [at for at, its in numbers.items() if f"{its}.".startswith(f"{number}.")]
        inside = [its for its in instructions if its["loop"] in headers]
        assert instruction_chosen(web, href, instructions) == costliest(inside)
        assert web.texts(".flow h2") == [f"Flow of loop {number}"]


def test_every_inlined_frame_leads_to_its_costliest_instruction(web, module_workspace, work):
    page, instructions, _, program = work
    for name in "mix", "fill":
        addresses = [its["address"] for its in instructions]
        named = module_workspace.run("addr2line", "-fe", program, *addresses).stdout.split("\n")
        inside = [its for its, own in zip(instructions, named[::2]) if own == name]
        web.open(page, "#flames")
        web.click(".frame", name)
        href = web.evaluate("all('#choice-listing')[0].hash")
        assert instruction_chosen(web, href, instructions) == costliest(inside)


def test_instructions_and_blocks_keep_their_lines_in_the_source(web, work):
    page, instructions, *_ = work
    web.open(page, "#functions")
    web.click("td a", "work")
    web.click("#choice-assembly")
    to_source = """go(all("#choice-source")[0].hash).then(() =>
        Number(all(".chosen .content")[0].textContent.match(/[0-9]+/)))"""
    picked = range(0, len(instructions), 7)
    lines = web.evaluate(
        f"""Promise.resolve(location.hash).then(async (start) => {{
            const lines = [];
            for (const index of arguments[0]) {{
                await go(start);
                all(".is-instruction .costs")[index].click();
                lines.push(await {to_source});
            }}
            return lines;
        }})""",
        list(picked),
    )
    assert lines == [instructions[index]["line"] for index in picked]

    web.evaluate("go(amended({loop: 1, view: 'mixed'}))")
    blocks = web.evaluate(
        "all('.block').map((its) => [its.firstChild.textContent, its.getAttribute('href')])"
    )
    blocks = [(title, href) for title, href in blocks if not title.startswith("loop")]
    assert len(blocks) > 3
    for title, href in blocks:
        assert title == f"line {web.evaluate(f'go(arguments[0]).then(() => {to_source})', href)}"


def test_the_loops_of_a_selection_are_those_of_the_same_filter(web, module_workspace, work):
    web.open(work[0])
    width = web.evaluate("profile.timeline.width") / 1e9
    web.evaluate("go('#loops?from=10&to=30')")
    span = f"+{10 * width},+{30 * width}"
    loops = module_workspace.json("loops", "--time", span)["loops"]
    rows = web.evaluate(
        """all('tbody tr').map((row) => [
            new URLSearchParams(row.querySelector('a').hash).get('loop'),
            parseFloat(row.cells[0].textContent), Number(row.cells[1].textContent)])"""
    )
    assert rows == [
        [its["number"], pytest.approx(its["percent"], abs=0.0051), its["samples"]] for its in loops
    ]


def test_findings_are_those_of_why_and_lead_to_their_loops(web, module_workspace, work):
    spots = module_workspace.json("why", "--percent-limit", "0.2")["spots"]
    web.open(work[0], "#findings")
    assert web.texts(".spot h3 .source") == [f"work.c:{spot['line']}" for spot in spots]
    shares = [float(text.split("%")[0]) for text in web.texts(".amount span")]
    assert shares == pytest.approx([spot["percent"] for spot in spots], abs=0.51)
    links = web.evaluate("all('.spot h3 a').map(({hash}) => hash)")
    loops = loop_numbers(module_workspace)
    for spot, href in zip(spots, links):
        web.evaluate("go(arguments[0])", href)
        assert not spot["loop"] or web.texts(".flow h2") == [
            f"Flow of loop {loops[spot['header']]}"
        ]


def test_a_slow_second_leads_to_its_thread_its_finding_and_its_code(web, workspace):
    source = workspace / "server.c"
    source.write_text((REPOSITORY / "examples/server.c").read_text())
    program = workspace.compile(source, flags=["-pthread"])
    listing = workspace.run("objdump", "-d", "--no-show-raw-insn", program).stdout
    code = {
        name: re.search(rf"<{name}\S*>:\n(.*?)\n\n", listing, re.S)[1]
        for name in ("answer", "rebuild_index")
    }
    # The first branch back in each is that of its inner loop.
    inner = {
        name: next(
            int(to, 16)
            for at, to in re.findall(r"(\w+):\t[jb]\S+ +(?:\w+, )?(\w+) <", text)
            if int(to, 16) < int(at, 16)
        )
        for name, text in code.items()
    }
    data = PerfData()
    base = data.load(program)
    for tid in range(101, 105):
        data.comm(f"worker-{tid - 100}", tid=tid)
    for time in range(0, 6000, 4):
        for tid in range(101, 105):
            name = "rebuild_index" if tid == 103 and 2000 <= time < 3000 else "answer"
            data.sample(base + inner[name], tid=tid, time=(1000 + time) * MS, period=4 * MS)
    data.write(workspace / "perf.data")

    web.open(export(workspace))
    assert web.texts(".episodes b, .episodes b + span") == [
        "2.00 to 3.00 s",
        "worker-3 ran rebuild_index",
    ]
    assert web.texts(".spot h3 a")[0] == "answer"
    web.click(".episodes a")
    assert web.texts(".spot h3 a") == ["rebuild_index"]
    assert web.texts(".amount span") == ["100% of cpu-clock"]
    web.click(".spot h3 a")
    assert web.texts("h2.code") == ["rebuild_index"]
    assert "not only the selection" in web.texts(".scope")[0]


def test_a_listing_of_one_compilation_accounts_for_the_tables_figure(web, workspace):
    data = jit_recording()
    dump = Dump(data, workspace / "jit-100.dump")
    for offset, name, count in (
        (0, "JS:^work a.js:1:1", 5),
        (64, "JS:*work a.js:1:1", 34),
        (128, "other", 61),
    ):
        dump.load(CODE + offset, name, XORING)
        data.sample(CODE + offset, repeat=count)
    dump.write()
    data.write(workspace / "perf.data")
    web.open(export(workspace), "#functions")
    assert web.texts("tbody tr:nth-child(2) td")[0] == "39.00%"
    web.click("td a", "work")
    assert re.findall(r"[\d.]+%", web.texts(".scope")[0]) == ["34.00%", "39.00%", "5.00%"]
    web.click(".scope a")
    assert re.findall(r"[\d.]+%", web.texts(".scope")[0]) == ["5.00%", "39.00%", "34.00%"]


def test_a_warning_on_most_stacks_is_in_view_on_every_screen(web, workspace, trio):
    data = PerfData(chain_event())
    alpha = data.load(trio) + trio.address("alpha")
    data.sample(alpha, callchain=[USER_MARKER, alpha, 0x1234], repeat=97)
    data.write(workspace / "perf.data")
    [note] = [its for its in workspace.json("calls")["notes"] if "cut" in its["code"]]
    web.open(export(workspace))
    for screen in web.texts("header a"):
        web.click("header a", screen)
        assert web.is_in_view(".warnings li", note["message"])


def test_a_note_on_one_functions_code_stands_beside_its_listing(web, workspace):
    (workspace / "gone.c").write_text("int main(void) { return 0; }")
    recording_of(workspace.compile(workspace / "gone.c"), {"main": 9}).write(
        workspace / "perf.data"
    )
    (workspace / "gone.c").unlink()
    web.open(export(workspace), "#functions")
    assert web.texts(".warnings") == []
    web.click("td a", "main")
    assert web.is_in_view(".warnings li", "gone.c: not found")


def test_listings_name_the_data(web, work):
    web.open(work[0], "#functions")
    web.click("td a", "work")
    web.click("#choice-assembly")
    named = [its for its in zip(web.texts(".is-instruction"), work[1]) if its[1]["data"]]
    assert named and all(instruction["data"] in row for row, instruction in named)


def test_a_loop_among_thousands_is_not_hidden_in_a_fold(web, workspace):
    loops = "".join(f"for (i = 0; i < n; i++) v = {number};\n" for number in range(1500))
    (workspace / "loops.c").write_text(f"volatile int v; int main(int n) {{ int i;\n{loops}}}")
    program = workspace.compile(workspace / "loops.c", flags=["-O0"])
    table = workspace.run("objdump", "--dwarf=decodedline", program).stdout
    starts = {int(line): int(at, 16) for line, at in re.findall(r"\.c +(\d+) +(0x\w+)", table)}
    data = PerfData()
    base = data.load(program)
    for line in range(2, 1500, 2):
        data.sample(base + starts[line])
    data.write(workspace / "perf.data")
    web.open(export(workspace), "#loops")
    links = web.evaluate("all('td a').map(({hash}) => hash)")
    assert len(links) == 300
    for href in links[::100]:
        web.evaluate("go(arguments[0])", href)
        assert web.texts(".chosen.is-instruction")


def test_a_librarys_cost_goes_to_the_same_spots_as_in_why(web, workspace):
    """One call of strlen is in a loop, and counts for that. The other stays with the library."""
    require_recorder()
    (workspace / "lengths.c").write_text(
        f"""#include <string.h>
        #include "{PROGRAMS / "spin.h"}"
        char text[1 << 26];
        size_t (*volatile length)(const char *) = strlen;
        #define TEN(call) call; call; call; call; call; call; call; call; call; call
        int main(void) {{
            memset(text, 1, sizeof text - 1);
            TEN(TEN(length(text)));
            REPEAT_FOR(200) length(text);
        }}"""
    )
    program = workspace.compile(workspace / "lengths.c")
    workspace.hotloop("record", "-e", "cpu-clock:u", program)
    spots = workspace.json("why", "--percent-limit", "0.2")["spots"]
    web.open(export(workspace), "#findings")
    shares = [float(text.split("%")[0]) for text in web.texts(".amount span")]
    assert shares == pytest.approx([spot["percent"] for spot in spots], abs=0.51)


def test_a_wait_leads_to_its_call_and_has_its_own_remedy(web, workspace):
    require_recorder()
    (workspace / "naps.c").write_text(
        f"""#include <unistd.h>
        #include "{PROGRAMS / "spin.h"}"
        #define NAP __attribute__((noipa)) void
        #define COLD asm volatile(".rept 30; inc %%eax; .endr" ::: "eax")
        NAP first(void) {{ COLD; usleep(200000); COLD; }}
        NAP second(void) {{ COLD; usleep(300000); COLD; }}
        int main(void) {{ first(); spin(100); second(); }}"""
    )
    workspace.hotloop("record", "--off-cpu", workspace.compile(workspace / "naps.c"))
    assert "the same as" in workspace.hotloop("why").stdout
    web.open(export(workspace), "#findings")
    assert sum("sleep less" in text for text in web.texts(".spot")) == 2
    web.click(".spot h3 a", "first")
    assert "usleep" in web.texts(".chosen")[0]


def test_lost_samples_are_a_share_of_all_that_were_taken(web, workspace, trio):
    data = recording_of(trio, {"alpha": 300})
    data.lost(100)
    data.write(workspace / "perf.data")
    web.open(export(workspace))
    assert "100 samples, 25%" in web.texts(".warnings")[0]
