"""The library takes no symbol or library from the program, and gives it none."""

import re

import pytest

from harness import PROGRAMS, Run, assert_all_linked, complaints

FOREIGN = "json_string", "ZSTD_createCCtx", "unw_backtrace", "lzma_code", "dwfl_begin"


@pytest.fixture
def same(site, tmp_path):
    """Runs a job bare and profiled, and wants the same output and an ordinary summary."""
    def compare(*command, **options):
        bare = site.execute(site.launcher(2, *command), tmp_path, **options)
        run = site.profile(tmp_path, 2, *command, **options)
        assert sorted(run.done.stdout.splitlines()) == sorted(bare.stdout.splitlines())
        assert not complaints(run.done) and run.counts()["MPI_Barrier"] == 2
        assert_all_linked(run, run.counts().get("MPI_Send", 0))
        return run

    return compare


def bystander(site, *flags, name="bystander.so"):
    return site.build("bystander.c", "-shared", "-fPIC", *flags, name=name)


@pytest.mark.unsanitized("the sanitizers' runtimes are needed too")
def test_it_needs_only_the_c_library(site):
    needed = re.findall(r"NEEDED.*\[(.*)\]", site.execute(["readelf", "-d", site.library]).stdout)
    assert "libc.so.6" in needed
    assert all(re.match(r"ld-linux|lib(c|m|dl|rt|pthread)\.so", name) for name in needed)


@pytest.mark.parametrize("way", ["loaded", "linked", "built in"])
def test_functions_with_the_names_of_our_libraries(site, same, way):
    library = bystander(site, "-DSAME_NAMES")
    flags = {"loaded": [], "linked": ["-Wl,--no-as-needed", library],
             "built in": ["-DSAME_NAMES", "-rdynamic", PROGRAMS / "bystander.c"]}[way]
    run = same(site.build("host.c", *flags), library)
    assert "own json_string" in run.done.stdout
    assert run.rows("functions")["main"]["total_s"] > 0 and not run.warnings("callers")


def test_none_of_our_libraries_symbols_shows(site, same):
    same(site.build("host.c"), bystander(site, "-DSAME_NAMES"), *FOREIGN)


@pytest.mark.usefixtures("system_mpi")
@pytest.mark.parametrize("soname", ["libzstd.so.1", "libjansson.so.4", "libunwind.so.8",
                                    "liblzma.so.5"])
def test_the_program_gets_its_own_version_of_a_library(site, same, soname):
    newer = bystander(site, "-DNEWER_VERSION", f"-Wl,-soname,{soname}", name=soname)
    user = bystander(site, "-DNEEDS_NEWER_VERSION", newer, f"-Wl,-rpath,{newer.parent}")
    # hwloc's plugins, which Open MPI loads, would bring the system's.
    run = same(site.build("host.c"), user, variables={"HWLOC_PLUGINS_PATH": ""})
    assert run.done.stdout == 4 * "newer\n"


def test_the_merge_leaves_the_programs_jansson_alone(site, same):
    run = same(site.build("host.c"), bystander(site, "-ljansson"))
    assert sorted(run.printed()["allocations"]) == [2, 2, 4, 4]


@pytest.mark.usefixtures("system_mpi")
@pytest.mark.unsanitized("the program brings its own")
@pytest.mark.parametrize("way", ["run", "preloaded", "own options"])
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_with_a_sanitizer(site, tmp_path, sanitizer, way):
    options = tmp_path / "options.c"
    options.write_text('const char *__asan_default_options(void) { return "verbosity=0"; }')
    program = site.build("life.c", f"-fsanitize={sanitizer}", *[options][:way == "own options"])
    loader = site.preloading(site.library) if way == "preloaded" else [site.mpiprof, "run"]
    done = site.execute(site.launcher(2, *loader, program, "ring"), tmp_path, {
        "MPIPROF_DIR": "run", "LSAN_OPTIONS": "detect_leaks=0",
        "TSAN_OPTIONS": "report_bugs=0"})
    assert done.stdout == "done\n" and not complaints(done)
    assert_all_linked(Run(site, tmp_path / "run"), 20)
