"""Which functions of a program's own file are a standard library's."""

from support import PerfData

STANDARD = [
    "<usize>::checked_mul",
    "<[(u64, alloc::string::String)]>::sort",
    "<*mut app::Node>::add",
    "<u64 as core::fmt::Display>::fmt",
    "<(A, B) as core::cmp::PartialOrd>::lt",
    "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
]
OWN = [
    "<app::Node>::insert",
    "<app::Node as core::fmt::Display>::fmt",
    "<&app::Node as core::fmt::Debug>::fmt",
    "<u64 as app::Checksum>::add",
    "<[u8] as app::Checksum>::add",
    "sort.constprop.0",
]


def test_names_tell_the_standard_library_from_its_users(workspace):
    functions = [f'.type "{n}",@function; "{n}": nop; .size "{n}",1' for n in STANDARD + OWN]
    (workspace / "names.s").write_text(
        "\n".join([".globl main; main:", *functions, '.section .note.GNU-stack,"",@progbits\n'])
    )
    program = workspace.compile(workspace / "names.s", flags=["-g0"])
    data = PerfData()
    first = data.load(program) + program.address("main")
    for number in range(len(functions)):
        data.sample(first + number)
    data.write(workspace / "perf.data")
    rows = workspace.json("report", "--show", "@library")["rows"]
    assert {row["raw_symbol"] for row in rows} & {*STANDARD, *OWN} == set(STANDARD)
