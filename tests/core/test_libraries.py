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


@pytest.mark.usefixtures("system_mpi")
@pytest.mark.unsanitized("the program brings its own")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_that_end_under_thread_sanitizer(site, tmp_path, compiler):
    site.execute([site.tool("mpicc"), "-g", "-D_GNU_SOURCE", "-fsanitize=thread",
                  PROGRAMS / "workers.c"], tmp_path, {"OMPI_CC": compiler})
    run = site.profile(tmp_path, 2, "./a.out", "work", variables={"TSAN_OPTIONS": "report_bugs=0"})
    assert run.counts()["MPI_Barrier"] == 2 and run.warnings("under ThreadSanitizer")


@pytest.mark.usefixtures("system_mpi")
@pytest.mark.unsanitized("the program brings its own")
def test_a_program_with_memory_sanitizer_and_no_mpi(site, tmp_path):
    (tmp_path / "plain.c").write_text("int main(void) { return 7; }")
    site.execute(["clang", "-fsanitize=memory", "plain.c"], tmp_path)
    done = site.execute([*site.preloading(site.library), "./a.out"], tmp_path, status=7)
    assert not done.stderr


@pytest.mark.usefixtures("system_mpi")
@pytest.mark.unsanitized("Valgrind cannot run a sanitizer")
def test_valgrind_finds_no_fault_of_ours(site, tmp_path):
    run = site.profile(tmp_path, 1, "valgrind", "-q", site.build("workers.c"), "work")
    assert run.counts()["MPI_Barrier"] == 1 and run.warnings("under Valgrind")
    assert not re.search(r"^==\d+==.*(sample|signal|unw|switching stacks)", run.done.stderr, re.M)


@pytest.mark.unsanitized("a sanitizer needs terabytes of addresses")
def test_threads_under_a_limit_on_addresses(site, tmp_path):
    command = "prlimit", f"--as={8 << 30}", site.build("workers.c"), "gather"
    bare = Run(site, None, site.execute(site.launcher(1, *command))).printed()["kib_each"]
    profiled = site.profile(tmp_path, 1, *command).printed()["kib_each"]
    assert profiled[0] - bare[0] < 1200


@pytest.mark.unsanitized("AddressSanitizer's own locks do not survive a fork")
def test_a_fork_beside_dlsym_can_load_a_library(site, tmp_path):
    library = bystander(site, "-DSAME_NAMES")
    run = site.profile(tmp_path, 1, site.build("workers.c"), "fork", library)
    assert run.printed()["stuck"] == [0]
