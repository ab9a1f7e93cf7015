"""What one compilation tells of another: loops to merge, and the scripts of inlined lines."""

from support.files import put
from support.jit import ADDING, CODE, LOOP, XORING, Dump, jit_recording
from support.perf_data import PID
from test_jit_dumps import V8, ask, start


def test_a_loop_is_one_row_for_all_processes(workspace):
    inputs = []
    for number, (samples, line) in enumerate([(30, 2), (40, 2), (50, 7)]):
        data = jit_recording()
        folder = workspace / str(number)
        folder.mkdir()
        dump = Dump(data, folder / f"jit-{PID}.dump")
        dump.lines(CODE, [(0, 1, b"a.js"), (LOOP, line, b"a.js"), (11, 9, b"a.js")])
        dump.load(CODE, "add", ADDING)
        dump.load(CODE + 0x40, f"other{number}", XORING)
        data.sample(CODE + LOOP, repeat=samples)
        data.sample(CODE + 0x40 + LOOP)
        dump.write()
        inputs += ["-i", data.write(folder / "perf.data")]
    loops = workspace.json("loops", *inputs)["loops"]
    found = [(loop["line"], loop["samples"], loop["compilations"]) for loop in loops]
    assert found == [(2, 70, 2), (7, 50, 1), *[(None, 1, 1)] * 3]
    assert loops[0]["dso"].endswith(f"1/jit-{PID}.dump")
    (only,) = workspace.json("loops", *inputs, "--percent-limit", "50")["loops"]
    assert only["samples"] == 70


def test_lines_inlined_from_a_script_with_as_long_a_name(workspace):
    app = put(workspace / "app.js", "function add() {\n  while (n--) mix();\n}")
    lib = put(workspace / "lib.js", "\n" * 76 + "function mix() {}\n")
    garbage = (b"q\x16\x03\0\0\0\0\0\xbf\xe1V~" * 50)[: len(str(app))]
    data, dump = start(workspace, padding=V8)

    def compile_at(address, name, *lines):
        entries = zip((0, LOOP, 11), lines)
        dump.lines(address, [(0x40 + offset, line, garbage, 5) for offset, line in entries])
        dump.load(address, name, ADDING)

    compile_at(CODE + 0x100, f"JS:^add {app}:1:13", 1, 2, 3)
    compile_at(CODE + 0x200, f"JS:^mix {lib}:77:13", 77)
    compile_at(CODE, f"JS:*add {app}:1:13", 1, 77, 3)
    data.sample(CODE + LOOP)
    answer = ask(workspace, dump, "annotate")
    places = [(entry["file"], entry["line"]) for entry in answer["functions"][0]["instructions"]]
    assert places == [(str(app), 1), *[(str(lib), 77)] * 3, (str(app), 3)]
    assert not workspace.hotloop("annotate").stderr
