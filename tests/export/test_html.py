"""The web page's listings and limits, and the ways from screen to screen."""


import re
import shutil

import pytest
from support import REPOSITORY, PerfData, recording_of
from support.stacks import USER_MARKER, chain_event
from support.web import export


@pytest.fixture(scope="module")
def matmul(module_workspace):
    """The page of a recording with stacks, in which the innermost loop has 100 of 110 samples."""
    workspace = module_workspace
    source = shutil.copy(REPOSITORY / "examples/matmul.c", workspace.path)
    program = workspace.compile(source, flags=["-fno-omit-frame-pointer"])
    data = PerfData(chain_event())
    base = data.load(program)
    code = workspace.run("objdump", "-d", "--no-show-raw-insn", program).stdout
    if not (hot := re.search(r"<multiply>:.*?(\w+):\s+mulss", code, re.S)):
        pytest.skip("the program is not x86 code")
    back = base + int(re.search(r"call .*<multiply>\n *(\w+):", code)[1], 16)
    for address, callers, count in (int(hot[1], 16), [back], 100), (
        program.address("main"),
        [],
        10,
    ):
        data.sample(base + address, callchain=[USER_MARKER, base + address, *callers], repeat=count)
    data.write(workspace / "perf.data")
    return export(workspace)


def words(text):
    return re.sub("[─│╭╰├┼┬┴▶]", " ", text).split()


def test_errors_and_requests_would_be_noticed(chromium, workspace):
    (workspace / "other.css").write_text("")
    markup = "<link rel=stylesheet href=other.css><script>missing()</script>"
    (workspace / "bad.html").write_text(markup)
    chromium.open(workspace / "bad.html")
    error, request = chromium.complaints()
    assert "missing is not defined" in error and request.endswith("other.css")


def test_errors_would_be_noticed_in_firefox(firefox, workspace):
    (workspace / "bad.html").write_text("<button onclick=missing()>Go</button>")
    firefox.open(workspace / "bad.html")
    firefox.click("button")
    assert firefox.complaints() == ["ReferenceError: missing is not defined"]


def test_clicks_lead_from_the_flame_graph_to_a_loop_and_its_listing(either, matmul):
    web = either
    web.open(matmul)
    web.click("header a", "Flame graph")
    web.click(".frame", "multiply")
    assert web.texts(".frame.above")[-1] == "main"
    assert "90.91% total" in web.texts(".details .aside")[0]
    web.click(".panel a", "loop 1.1.1")
    assert "mulss" in web.texts(".row.chosen")[0]
    assert web.texts(".flow h2") == ["Flow of loop 1.1.1"]
    assert len(web.texts(".arrows .repeats")) == 3
    assert "90.91%" in web.texts(".scope")[0]

    web.click(".flow .choices a", "1")
    assert len(web.texts(".graph .repeats")) == 3
    web.click(".row.is-instruction .costs")
    chosen, place = web.texts(".row.chosen"), web.evaluate("location.hash")
    web.open(matmul, place)
    assert web.texts(".row.chosen") == chosen and "mulss" not in chosen[0]


def test_the_keyboard_does_the_same(either, matmul):
    web = either
    web.open(matmul, "#flames")
    web.press("/", *"MULT")
    assert web.texts(".frame.match") == ["multiply"]
    assert web.texts("output") == ["90.91% matched"]
    web.press("TAB", *["DOWN"] * 4, "ENTER")
    assert web.texts(".details h2") == ["multiply"]
    web.press("ESCAPE")
    assert web.texts(".details") == []
    web.back()
    web.press("TAB", "ENTER")
    rows, [hottest] = web.texts(".row"), web.texts(".row.chosen")
    assert "mulss" in hottest
    web.press("DOWN")
    assert web.texts(".row.chosen") == [rows[rows.index(hottest) + 1]]
    web.press("TAB", "TAB")
    assert web.evaluate("document.activeElement.matches('.graph .block')")


def test_a_narrow_window_shows_every_screen_and_the_source(either, matmul):
    web = either
    web.resize(420, 800)
    web.open(matmul)
    for screen in web.texts("header a"):
        web.click("header a", screen)
        assert web.evaluate("document.documentElement.scrollWidth <= innerWidth"), screen
    web.click("header a", "Loops")
    web.click("td a", "loop 1.1.1")
    assert web.is_in_view(".row.chosen .content")
    assert web.evaluate(
        "all('.content').every((its) => its.getBoundingClientRect().right <= innerWidth)"
    )


@pytest.mark.parametrize(
    "view, options",
    [
        ("mixed", []),
        ("assembly", ["--view", "asm"]),
        ("source", ["--view", "source"]),
        ("unfolded", ["--all"]),
    ],
)
def test_listings_say_what_the_text_says(web, module_workspace, matmul, view, options):
    text = module_workspace.hotloop("annotate", "multiply", *options).stdout
    web.open(matmul, "#functions")
    web.click("td a", "multiply")
    web.click(f"#choice-{view}")
    assert words(" ".join(web.texts("h2.code, .whereabouts, .titles, .row"))) == words(text)


def test_the_table_of_loops_says_what_the_text_says(web, module_workspace, matmul):
    web.open(matmul, "#loops")
    text = module_workspace.hotloop("loops").stdout.split("\n", 1)[1]
    assert words(" ".join(web.texts("th, td"))) == words(text)


def test_a_wrong_url_does_no_harm(web, matmul):
    for place in (
        "#nowhere",
        "#flames?zoom=length&focus=length&small=-1&waiting",
        "#code?function=constructor",
        "#code",
        "#loops?from=9e9&to=-1&tracks=length.7&sort=none",
        "#waits",
    ):
        web.open(matmul, place)
        assert web.texts("main")[0]


def test_without_stacks_objects_hold_their_functions(web, workspace, trio):
    recording_of(trio, {"alpha": 3, "beta": 1}).write(workspace / "perf.data")
    web.open(export(workspace, "--no-inline"), "#flames")
    assert web.texts(".frame") == ["all", "trio", "alpha", "beta"]
    web.click(".frame", "beta")
    web.click("#choice-listing")
    assert web.texts("h2.code") == ["beta"]


def test_names_and_source_stay_text(web, workspace):
    markup = "</script><!--<script><b>&amp;é"
    (workspace / "odd.c").write_text(f"int main(void) {{ return 0; }} // {markup}\n")
    program = workspace.compile(workspace / "odd.c", output="<b>odd")
    workspace.run("objcopy", "--redefine-sym", f"main={markup}", program)
    recording_of(program, {markup: 1}).write(workspace / "<b>.data")
    web.open(export(workspace, "<b>.data", env={"LANG": "C"}))
    web.click("td a", markup)
    assert web.texts("h1, h2.code") == ["<b>.data", markup]
    assert web.texts(".row.is-source")[0].endswith(markup)
    assert web.texts("main b") == []


def visit_everything(web, page):
    web.open(page)
    for screen in web.texts("header a"):
        web.click("header a", screen)
    listed = web.evaluate("Object.keys(profile.listingOf)")
    for function in listed[:2]:
        web.open(page, f"#code?function={function}")
        assert web.texts(".row")
    return listed


def test_a_recording_without_samples_gives_a_page_that_says_so(web, workspace):
    PerfData().write(workspace / "perf.data")
    assert visit_everything(web, export(workspace)) == []
    assert "no samples" in web.texts(".notes")[0]


def test_a_recording_whose_binaries_are_absent(web, workspace, recordings):
    assert visit_everything(web, export(workspace, recordings / "perf/callgraph-3.8.data"))


def test_any_number_of_workers_writes_the_same_page(module_workspace, matmul):
    for jobs in 1, 3:
        page = module_workspace.hotloop("export", "--to", "html", "-j", jobs).stdout
        assert page == matmul.read_text()


def test_a_long_list_of_bare_addresses_leaves_room_for_real_code(web, workspace, trio):
    data = recording_of(trio, {"alpha": 100})
    data.mmap(0x100000, 0x100000, "//anon")
    for offset in range(30000):
        data.sample(0x100000 + 4 * offset)
    data.write(workspace / "perf.data")
    page = export(workspace)
    assert page.stat().st_size < 200_000
    web.open(page, "#functions")
    assert web.texts("td a:not(.faint)") == ["alpha"]
    web.click("td a.faint")
    assert "long list of addresses" in web.texts(".reason")[0]


def test_an_export_lists_every_note_on_request(workspace, trio):
    data = PerfData()
    for pid in range(10, 15):
        base = data.load(trio, path=f"/gone/trio{pid}", pid=pid)
        data.sample(base + trio.address("alpha"), pid=pid, tid=pid)
    arguments = ["export", "--to", "html", data.write(workspace / "perf.data")]
    assert workspace.hotloop(*arguments).stderr.count("not found") == 1
    assert workspace.hotloop(*arguments, "--format", "json").stderr.count("not found") == 5
