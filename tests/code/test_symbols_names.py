"""Demangling, against c++filt, and shortening."""

import random
import re

import pytest
from support import require


def shown(workspace, names, *shortening):
    text = "".join(f"{name}\n" for name in names).encode()
    return workspace.tool("dump_names", *shortening, input=text).stdout.split("\n")[:-1]


@pytest.fixture(scope="module")
def library_names(module_workspace):
    require("g++")
    library = module_workspace.run("g++", "-print-file-name=libstdc++.so").stdout.strip()
    listing = module_workspace.run("nm", "-D", library).stdout
    return sorted(set(re.findall(r" [TW] (_Z\w+)", listing)))


def test_the_cxx_library_is_demangled_as_cxxfilt_does(workspace, library_names):
    expected = workspace.run("c++filt", "--no-verbose", input="\n".join(library_names).encode())
    assert len(library_names) > 3000
    assert shown(workspace, library_names) == expected.stdout.splitlines()


def test_suffixes_stay_and_hashes_go(workspace):
    cases = {
        "main": "main",
        "_Z": "_Z",
        "_Rubbish": "_Rubbish",
        "_Z1fi.cold": "f(int).cold",
        "_Z1fd@plt": "f(double)@plt",
        "_ZL1fv.llvm.1234.cold": "f().cold",
        "_ZL1fv.__uniq.1234": "f()",
        "_ZN3app17has_seventeen_charEv": "_ZN3app17has_seventeen_charEv",
        "_ZN3app17has_seventeen_chaEv.isra.0": "app::has_seventeen_cha().isra.0",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_ZN4core3fmt5write17h0123456789abcdefE.llvm.987": "core::fmt::write",
        "_ZN33_$LT$a..B$u20$as$u20$core..Eq$GT$2eq17h0123456789abcdefE@plt": (
            "<a::B as core::Eq>::eq@plt"
        ),
        "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
        "_RINvCs1234_7mycrate3barjE.llvm.55": "mycrate::bar::<usize>",
    }
    assert shown(workspace, cases) == list(cases.values())


def test_other_languages(workspace):
    cases = {
        "_GLOBAL__I_setup": "global constructors keyed to setup",
        "_Z4nextPZ4nextlE14_Z4nextl.Frame.actor.cold": "next(long).actor.cold",
        "_D3std5stdio7writelnFiZv": "std.stdio.writeln(int)",
        "__solver_MOD_step._omp_fn.0": "solver::step._omp_fn.0",
        "_QMsolverFstepPinner": "solver::step::inner",
        "camlStdlib__List__map_12": "Stdlib.List.map_12",
        "camlVector.$2b$21_83": "Vector.+!_83",
        "Ljava/lang/String;indexOf([[ILjava/util/Map;)I": (
            "java.lang.String.indexOf(int[][], java.util.Map)"
        ),
    }
    plain = ["_", "_DYNAMIC", "_QQmain", "__hash_MOD_", "caml_alloc", "uv__io_poll", "Lcut;f(L"]
    assert shown(workspace, [*cases, *plain]) == [*cases.values(), *plain]


def test_a_name_that_would_explode_stays_mangled(workspace):
    doublings = "".join(
        f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    )
    name = f"_Z1f1AIiiE{doublings}"
    assert shown(workspace, [name[:30]]) != [name[:30]]
    assert shown(workspace, [name]) == [name]


def test_very_long_names_are_demangled_or_left_alone(workspace):
    assert shown(workspace, ["_Z1f" + "8LongName" * 300]) == [
        "f(" + ", ".join(["LongName"] * 300) + ")"
    ]
    deep = ["_Z1f" + "P" * 8000 + "i", "_Z1f" + "1AI" * 2000 + "i" + "E" * 2000, "_Z" + "Z" * 8000]
    deep += ["_Z1fIiEv" + "1AIRT_E" * 1100, "_Z1f" + "P" * 100000, "_R" + "Nv" * 100000]
    assert shown(workspace, deep) == deep


VECTOR = "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >"


@pytest.mark.parametrize(
    "name, width, expected",
    [
        ("fits(int)", 9, "fits(int)"),
        (f"{VECTOR}::clear()", 60, "std::vector<std::pair<…>, std::allocator<…> >::clear()"),
        (f"{VECTOR}::clear()", 40, "std::vector<std::pair<…>, …>::clear()"),
        (f"{VECTOR}::clear()", 24, "std::vector<…>::clear()"),
        ("v8::internal::compiler::Graph::Visit(Node*) const", 24, "…Graph::Visit(…) const"),
        ("unsigned long long ns::parse<char>(char*)", 26, "ns::parse<char>(char*)"),
        (f"{VECTOR} ns::make<char>(char*)", 21, "ns::make<char>(char*)"),
        ("Big::operator<<(std::ostream&, int)", 20, "Big::operator<<(…)"),
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", 28, "<…Vec<T> as …Drop>::drop"),
        (
            "a::Pool::run(int)::{lambda()#2}::operator()() const",
            32,
            "a::Pool::run(…)::{lambda()#2}…",
        ),
        ("a_plain_and_rather_long_function", 15, "a_plain…unction"),
        ("v8::StringSearch<char>::BoyerMooreSearch(int)", 24, "…Str…BoyerMooreSearch(…)"),
        ("JS:parse /srv/app/lib/index.js:10:8", 28, "JS:parse …/lib/index.js:10:8"),
        ("JS: /srv/app/lib/index.js:10:8", 20, "JS: …/index.js:10:8"),
        ("List::text[abi:cxx11](bool) const", 24, "List::text…(bool) const"),
        ("std::__introsort_loop<Iterator>(int)", 25, "st…__introsort_loop<…>(…)"),
        ("github.com/a/tsdb/enc.(*xorIterator).Next", 26, "…/enc.(*xorIterator).Next"),
        ("github.com/a/tsdb/enc.(*xorIterator).Next", 20, "…(*xorIterator).Next"),
        ("net/http.(*conn).serve.func1", 20, "…(*conn).serve.func1"),
        ("py::Decoder.decode:/usr/lib/json/decoder.py", 32, "py::Decoder.decode:…/decoder.py"),
        ("py::Decoder.decode:/usr/lib/json/decoder.py", 20, "…Decoder.decode…"),
        ("int java.util.concurrent.HashMap.get(java.lang.Object)", 16, "…HashMap.get(…)"),
        ("alloc::search::<impl alloc::node::Node<K,V>>::find", 18, "…<…Node<…>>::find"),
        ("ns::Box::put(int, long) [+2 folded]", 25, "…Box::put(…) [+2 folded]"),
        ("long ns::operator-<int*, Big>(It<int*> const&, int)", 20, "ns::operator-<…>(…)"),
        ("bool ns::operator==<int*, Big>(It<int*> const&, int)", 20, "ns::operator==<…>(…)"),
        ("Big::operator/(Big const&, int)", 20, "Big::operator/(…)"),
    ],
)
def test_what_says_least_goes_first(workspace, name, width, expected):
    assert shown(workspace, [name], width, "…") == [expected]


def test_what_tells_names_apart_stays(workspace):
    names = [
        f"sort<Wrapper<Holder<Box<{kind}> > >, Less>(Range&)" for kind in ("Cat", "Dog", "Cat")
    ]
    expected = ["sort<…Cat…>(…)", "sort<…Dog…>(…)", "sort<…Cat…>(…)"]
    assert shown(workspace, names, 16, "…") == expected


def test_a_return_type_stays_where_nothing_else_differs(workspace):
    names = ["Cat make<Animal>(int, int)", "Dog make<Animal>(int, int)"]
    assert shown(workspace, names, 22, "…") == ["Cat make<…>(…)", "Dog make<…>(…)"]


@pytest.mark.parametrize("width, ellipsis", [(20, "…"), (40, "..."), (80, "…")])
def test_real_names_fit_and_stay_distinct(workspace, library_names, width, ellipsis):
    full = shown(workspace, library_names)
    short = shown(workspace, library_names, width, ellipsis)
    assert max(map(len, short)) <= width
    assert len(set(zip(full, short))) == len(set(full)) == len(set(short))
    assert all(a == b for a, b in zip(full, short) if len(a) <= width)


@pytest.mark.parametrize("width", [0, 1, 2, 5, 16])
def test_any_text_fits_and_stays_valid(workspace, width):
    chance = random.Random(width)
    pieces = [*"<>()[]{}, .-é漢", "::", "operator", "}::operator()", "name", " as "]
    names = ["".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(3000)]
    short = shown(workspace, [*names, "<" * 5000, "(" * 300 + ")" * 300], width, "…")
    assert max(len(name) + name.count("漢") for name in short) <= width
