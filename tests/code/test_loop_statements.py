"""A loop's line after the optimiser has moved its tests, in listings and across builds."""

import os
import re

import pytest
from support import PerfData, recording_of, require
from test_flow import read_functions

TRIANGLES_IN_C = """\
void fill(int n, double (*a)[256])
{
    for (int i = 0; i < n; i++) {       // loop 1
        for (int j = 0; j <= i; j++)    // loop 2
            a[i][j] = (double)(-j % n) / n + 1;
        for (int j = i + 1; j < n; j++)
            a[i][j] = 0;
        a[i][i] = 1;
    }
}
int main(void) { return 0; }
"""

MACROS = """\
#define REP(i, n) for (int i = 0; i < (n); i++)
#define rep REP
#define DRAIN(p) while (*(p)) ++(p)
volatile int sink;
void fill(int n, volatile char *text)
{
    for (int r = 0; r < n; r++) {       // loop 1
        REP(i, n) {                     // loop 2
            rep(j, n)                   // loop 3
                sink = j;
        }
    }
#pragma GCC unroll 2
    for (int r = 0; r < 2; r++) {
        DRAIN(text);                    // loop 1
        text++;
    }
}
int main(void) { return 0; }
"""

JAMMED = """\
subroutine fill(n, a, b, c)
  integer :: n, i, j, k
  real(8) :: a(n,n), b(n,n), c(n,n)
  columns: do j = 1, n                  ! loop 1
    do k = 1, n                         ! loop 2
      ! this is where we do it
      do i = 1, n                       ! loop 3
        c(i,j) = c(i,j) + a(i,k) * b(k,j)
      end do
    end do
  end do columns
  do j = 1, n                           ! loop 1
    a(:,j) = a(:,j) * b(j,1)            ! loop 2
  end do
end subroutine
end
"""

FIXED_FORM = """\
      SUBROUTINE FILL(N, A, X)
      DOUBLE PRECISION A(N,N), X(N), T
      DO 20 J = 1,N                     ! loop 1
          IF (X(J).NE.0) THEN
              X(J) = X(J)/A(J,J)
              T = X(J)
              DO 10 I = J + 1,N         ! loop 2
C     DO IT
                  X(I) = X(I) -
     +                   T*A(I,J)
   10         CONTINUE
          END IF
   20 CONTINUE
      END
      END
"""

WITHOUT_KEYWORDS = """\
#define SKIP(p) while (*(p) == ' ') ++(p)
#define REACHED 77
volatile int sink;
void fill(int n, volatile char *text, int count_each)
{
    for (int r = 0; r < n; r++) {       // loop 1
    again:
        sink = r * r + 7;
        if (*text++) goto again;        // loop 2
    }
    for (int r = 0; r < n; r++) {       // loop 1
        sink = r;
        if (sink) SKIP(text);           // loop 2
    }
    for (int r = 0; r < n; r++) {       // loop 1
        if (*text != '"') while (*text) {   // loop 2
            sink = *text++;
        }
    }
    for (;;) {                          // loop 1
        sink = 1;
        if (sink == count_each + REACHED) break;
    }
    for (;;) {                          // loop 1
        do {
            sink = 2;
            if (sink == n) return;
        } while (0);
    }
}
int main(void) { return 0; }
"""

GO_TO = """\
subroutine fill(a, n, k)
  real(8) :: a(n)
  do it = 1, k                          ! loop 1
    i = 2
10  a(i) = a(i-1) * .5d0 + 1
    i = i + 1
    if (i <= n) goto 10                 ! loop 2
    a(1) = it
  end do
end subroutine
end
"""

SOURCES = {
    "keywords.c": WITHOUT_KEYWORDS,
    "goto.f90": GO_TO,
    "triangles.c": TRIANGLES_IN_C,
    "macros.c": MACROS,
    "jam.f90": JAMMED,
    "old.f": FIXED_FORM,
}


@pytest.mark.parametrize("level", ["-O2", "-O3"])
@pytest.mark.parametrize("name", SOURCES)
def test_a_loop_has_its_own_statement(workspace, name, level):
    compiler = "gcc" if name.endswith(".c") else "gfortran"
    require(compiler)
    (workspace / name).write_text(SOURCES[name])
    binary = workspace.compile(workspace / name, compiler=compiler, flags=[level])
    functions = read_functions(workspace, binary)
    loops = (functions.get("fill") or functions["fill_"])["loops"]
    marks = [re.search(r"loop (\d)$", line) for line in SOURCES[name].splitlines()]
    expected = {(number, int(mark[1])) for number, mark in enumerate(marks, 1) if mark}
    assert {(loop["line"], loop["depth"]) for loop in loops} == expected


WALK = """\
volatile unsigned long seed = 1;
INLINING unsigned long walk(unsigned long x)
{
    for (;;) {
        x = x * 6364136223846793005UL + 1;
        if (x >> 37 == 0)
            break;
    }
    return x;
}
int main(void) { return walk(seed) == 0; }
"""
KEPT_WALK = WALK.replace("INLINING", "__attribute__((noinline))")


def record(workspace, name, source, function, flags=("-O2",), file="w.c"):
    """Builds w.c, and writes a recording with 10 samples on each instruction of the function."""
    path = workspace / file
    if not path.exists() or path.read_text() != source:
        path.write_text(source)
    binary = workspace.compile(path, flags=list(flags), output=f"{name}-build")
    recording_of(binary, {function: 1}).write(workspace / name)
    data = PerfData()
    base = data.load(binary)
    for found in workspace.json("annotate", "-i", name)["functions"][0]["instructions"]:
        data.sample(base + int(found["address"], 16), repeat=10)
    data.write(workspace / name)


def lose_old_source(workspace):
    """Makes the old build older than the source, as after an edit."""
    os.utime(workspace / "old-build", (1e9, 1e9))


def compared_loops(workspace):
    rows = workspace.json("diff", "old", "new", "--by", "loop")["rows"]
    return sorted((row["old_line"] or 0, row["new_line"] or 0) for row in rows)


@pytest.mark.parametrize("inlining, function", [("static inline", "main"), ("", "walk")])
def test_the_source_view_heads_a_statement_that_made_no_code(workspace, inlining, function):
    record(workspace, "run", WALK.replace("INLINING", inlining), function)
    lines = workspace.hotloop("annotate", "-i", "run", "--view", "source").stdout.splitlines()
    (heading,) = [number for number, line in enumerate(lines) if "loop 1" in line]
    assert "for (;;)" in lines[heading + 1]


def test_a_loop_is_matched_without_the_old_source(workspace):
    record(workspace, "old", KEPT_WALK, "walk")
    record(workspace, "new", "int unrelated;\n" * 5 + KEPT_WALK, "walk")
    lose_old_source(workspace)
    assert compared_loops(workspace) == [(6, 9)]


COLLATZ = """\
long count(long x)
{
    long steps = 0;
    while (x != 1) {
        if (x & 1)
            x = 3 * x + 1;
        else
            x /= 2;
        steps++;
    }
    return steps;
}
int main(void) { return 0; }
"""


@pytest.mark.parametrize(
    "source, function, count", [(COLLATZ, "count", 1), (TRIANGLES_IN_C, "fill", 2)]
)
def test_losing_the_source_changes_no_loop(workspace, source, function, count):
    record(workspace, "old", source, function)
    record(workspace, "new", "\n" + source, function)
    lose_old_source(workspace)
    rows = workspace.json("diff", "old", "new", "--by", "loop")["rows"]
    assert [row["change_percent"] for row in rows] == [0] * count


ROUNDS = """\
volatile unsigned long s = 1; volatile int two = 2;
int main(void)
{
    for (int r = 0; r < ROUNDS; r++)
        for (int i = 0; i < 100000000; i++)
            s = s * 3 + 1;
}
"""


def test_a_loop_is_matched_when_the_one_around_it_is_unrolled(workspace):
    record(workspace, "old", ROUNDS, "main", ["-O3", "-DROUNDS=two"])
    record(workspace, "new", ROUNDS, "main", ["-O3", "-DROUNDS=2"])
    assert compared_loops(workspace) == [(4, 0), (5, 5)]
    rows = workspace.json("diff", "old", "new", "--by", "loop")["rows"]
    (gone,) = (row for row in rows if not row["new_line"])
    (outer,) = (loop for loop in workspace.json("loops", "-i", "old")["loops"] if loop["line"] == 4)
    assert gone["old_period"] == outer["self_period"] < outer["period"]
    lines = workspace.hotloop("diff", "old", "new", "main").stdout.splitlines()
    (title,) = [line for line in lines if "loop 1.1" in line]
    assert re.search(r"5 +loop 1\.1 .* w\.c:5 +loop [12] ", title)


def test_two_statements_on_one_line_keep_their_rows(workspace):
    source = ROUNDS.replace("r++)\n", "r++)")
    record(workspace, "old", source, "main", ["-O1", "-DROUNDS=two"])
    record(workspace, "new", source, "main", ["-O2", "-DROUNDS=two"])
    assert compared_loops(workspace) == [(4, 4), (4, 4)]


def test_a_loop_is_matched_when_its_own_statement_is_edited(workspace):
    source = ROUNDS.replace("ROUNDS", "two")
    edited = source.replace("        for (int i = 0; i < 100000000; i++)\n", EDITED_STATEMENT)
    record(workspace, "old", source, "main")
    record(workspace, "new", edited.replace("+ 1;\n", "+ 1;\n    }\n"), "main")
    lose_old_source(workspace)
    assert compared_loops(workspace) == [(4, 4), (5, 7)]


EDITED_STATEMENT = """\
    {
        s ^= s / two;
        for (int i = 0; i < two * two; i++)
"""


BODIES = {"a": "s = s * 31 + i;", "b": "s = s % (i + 77) + 1;", "c": "s ^= s >> i; s++;"}


def alike_loops(names):
    """Loops with one head, at lines 4, 7 and so on. A capital's head is another."""
    loops = [
        f"    for (int i = {int(name.isupper())}; i < n; i++) {{\n"
        f"        {BODIES[name.lower()]}\n    }}\n"
        for name in names
    ]
    return "volatile unsigned s;\nint main(int n, char **v)\n{\n" + "".join(loops) + "}\n"


@pytest.mark.parametrize("has_old_source", [True, False])
@pytest.mark.parametrize(
    "old, new", [("ab", "b"), ("ab", "cab"), ("ab", "ba"), ("abc", "cba"), ("ab", "B")]
)
def test_loops_that_begin_alike_are_matched_by_their_bodies(workspace, old, new, has_old_source):
    for name, loops in ("old", old), ("new", new):
        (workspace / f"{name}-source").mkdir()
        record(workspace, name, alike_loops(loops), "main", ["-O1"], f"{name}-source/w.c")
    if not has_old_source:
        lose_old_source(workspace)
    lines = [{name: 4 + 3 * i for i, name in enumerate(side.lower())} for side in (old, new)]
    expected = [(lines[0].get(name, 0), lines[1].get(name, 0)) for name in lines[0] | lines[1]]
    assert compared_loops(workspace) == sorted(expected)
