import re
import sys
from pathlib import Path

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "src/wrappers/mpi"))

import prototypes  # noqa: E402

# What libmpi exports and the adapter does not wrap, and why.
EXCEPTIONS = {
    r"P?MPI_[A-Z0-9_]+": "predefined callbacks and Fortran's upper-case names; MPI calls these",
    r"PMPI_\w+_(c2f|f2c|c2f08|f082c|f2f08|f082f|toint|fromint)": "converters, for the bindings",
}


def functions_of(site, library, pattern):
    listing = site.execute(["nm", "-D", "--defined-only", library]).stdout
    return {name for name in re.findall(r" [TWi] (\w+)", listing) if re.fullmatch(pattern, name)}


def linked_libraries(site, program, pattern):
    found = re.findall(rf"=> (\S*/{pattern}\.so\S*)", site.execute(["ldd", program]).stdout)
    assert found
    return found


def left_alone(site, tmp_path, program, libraries, names):
    """The names that, in a job, still lead into one of the libraries."""
    (tmp_path / "names").write_text("\n".join(names))
    show = site.build("where.c", "-shared", "-fPIC", name="where.so")
    listing = site.execute(site.profiled(1, site.build("host.c", *program), show), tmp_path).stdout
    places = dict(line.split() for line in listing.splitlines())
    assert set(places) == set(names)
    return {name for name, place in places.items() if place in libraries}


def test_every_c_function_is_wrapped(site, tmp_path):
    (libmpi,) = linked_libraries(site, site.build("host.c"), "libmpi")
    theirs = functions_of(site, libmpi, r"P?MPI_\w+")
    assert len(theirs) > 800
    missing = left_alone(site, tmp_path, [], [libmpi], theirs)
    assert missing
    assert not [name for name in missing if not re.fullmatch("|".join(EXCEPTIONS), name)]


def test_every_fortran_binding_has_a_stub(site, tmp_path):
    program = site.build("same.F90", "-DINTERFACE=2008", "-Wl,--no-as-needed", "-Wl,-z,now")
    (libmpi,) = linked_libraries(site, program, "libmpi")
    libraries = linked_libraries(site, program, "libmpi(?:fort|_mpifh|_usempif08)")
    calls = {name.lower() for name in functions_of(site, libmpi, r"MPI_[A-Z][a-z]\w*")}
    bindings = {name for library in libraries
                for name in functions_of(site, library, r"mpi_\w+[^_]_")
                if re.sub(r"(_cptr|_f08(ts)?(_large)?)?_$", "", name) in calls}
    assert len(bindings) > 300
    missing = left_alone(site, tmp_path, ["-Wl,--no-as-needed", *libraries], libraries, bindings)
    assert not [name for name in missing if not re.search("_(f2f08|f082f)_", name)]


def test_a_linked_fortran_program_exports_its_common_blocks(site):
    """Or else the bindings would not recognise MPI_IN_PLACE and its like."""
    program = site.build("same.F90", "-DINTERFACE=77", "-fallow-argument-mismatch", "-w",
                         "-Wl,--as-needed", linked=True)
    blocks, exported = (
        set(re.findall(r" B (mpi\w+_)\b", site.execute(["nm", *flags, program]).stdout))
        for flags in ([], ["-D"]))
    assert len(blocks) >= 5 and exported == blocks


def test_nothing_else_is_exported(site):
    header = (site.prefix / "include/mpiprof.h").read_text()
    declared = re.findall(r"^\w.*\b(mpiprof_\w+)\(", header, re.MULTILINE)
    exported = re.findall(r" [^A] (\w+)", site.execute(["nm", "-D", "--defined-only",
                                                        site.library]).stdout)
    (libc,) = linked_libraries(site, site.library, "libc")
    of_libc = {name for part in Path(libc).parent.glob("lib[cdp]*.so.?")
               if re.match(r"lib(c|dl|pthread)\.", part.name)
               for name in functions_of(site, part, r"\w+")}
    public = {name for name in exported if not re.match("mpiprof_own_|__odr_asan", name)}
    assert public - of_libc == {
        *declared, "__asan_default_options", "MPI_Init", "MPI_Init_thread", "mpi_init_",
        "mpi_init_thread_", "mpi_init_f08_", "mpi_init_thread_f08_", "ompt_start_tool"}


@pytest.mark.parametrize("declaration, parameters", [
    ("int MPI_Try(void);", []),
    ('__attribute__((visibility("default"))) extern int MPI_Try(const int a[], MPI_Comm *b)\n'
     '__attribute__((deprecated("use (something; else")));', ["const int new[]", "MPI_Comm *new"]),
    ("int MPI_Try (int ranges[][3], char **argv[], ...);", ["int new[][3]", "char **new[]"]),
    ("int MPI_Try(MPI_Comm, const int, const int [], void *);",
     ["MPI_Comm new", "const int new", "const int new[]", "void * new"]),
])
def test_declarations_are_parsed(declaration, parameters):
    noise = '# 1 "mpi.h"\ntypedef int (MPI_Y)(int);\nint MPI_DUP_FN(int a);\nstruct s { int a; };\n'
    (found,) = prototypes.parse(noise + declaration)
    assert (found.name, found.returns, found.variadic) == ("Try", "int", "..." in declaration)
    assert [" ".join(each.declared_as("new").split()) for each in found.parameters] == parameters
