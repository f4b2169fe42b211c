import re
import sys

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "src/wrappers/mpi"))

import prototypes  # noqa: E402

# What libmpi exports and the library does not, and why.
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


def test_every_c_function_is_wrapped(site):
    (libmpi,) = linked_libraries(site, site.library, "libmpi")
    theirs = functions_of(site, libmpi, r"P?MPI_\w+")
    assert len(theirs) > 800
    missing = theirs - functions_of(site, site.library, r"\w+")
    assert not [name for name in missing if not re.fullmatch("|".join(EXCEPTIONS), name)]


def test_every_fortran_binding_has_a_stub(site):
    program = site.build("same.F90", "-DINTERFACE=2008", "-Wl,--no-as-needed", "-Wl,-z,now")
    ours = functions_of(site, site.library, r"\w+")
    calls = {name.lower() for name in ours if name.startswith("MPI_")}
    bindings = {
        name
        for library in linked_libraries(site, program, "libmpi(?:fort|_mpifh|_usempif08)")
        for name in functions_of(site, library, r"mpi_\w+[^_]_")
        if re.sub(r"(_cptr|_f08(ts)?(_large)?)?_$", "", name) in calls}
    assert len(bindings) > 300
    assert not [name for name in bindings - ours if not re.search("_(f2f08|f082f)_", name)]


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
    assert functions_of(site, site.library, r"(?!P?MPI_|mpi_\w+_$)\w+") == {
        *declared, "mpiprof_own_check", "mpiprof_own_rank", "pthread_create", "dlclose",
        "ppoll", "__ppoll_chk", "pselect", "epoll_pwait", "sigsuspend"}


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
