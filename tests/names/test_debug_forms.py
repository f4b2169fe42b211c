"""Each form of debug information gives the same names, or the true reason why it does not."""

import re
import shutil
import struct

import pytest

from harness import PROGRAMS, line_of

SOURCE = "inlined.c"
ZSTD = "objcopy --compress-debug-sections=zstd"
SPLIT = ["-gsplit-dwarf"]

# The flags, and what is done to the files afterwards.
READABLE = {
    "split": (SPLIT, "true"),
    "split, version 4": ([*SPLIT, "-gdwarf-4"], "true"),
    "zstd": ([], f"{ZSTD} app"),
    "split, zstd": (SPLIT, f"{ZSTD} app; {ZSTD} *.dwo"),
    "separate, zstd": ([], f"{ZSTD} --only-keep-debug app app.debug; strip app; "
                           "objcopy --add-gnu-debuglink=app.debug app"),
}


def build(site, folder, flags, commands):
    if "zstd" in commands and "zstd" not in site.execute(["objcopy", "--help"]).stdout:
        pytest.skip("needs binutils 2.40")
    site.execute([site.tool("mpicc"), "-O2", "-g", *flags, PROGRAMS / SOURCE, "-o", "app",
                  *site.runtime_flags], folder, {"LD_PRELOAD": ""})
    site.execute(["sh", "-ec", commands], folder)


def doctor_on_names(site, folder):
    text = site.command("doctor", "./app", folder=folder).stdout
    return " ".join(" ".join(re.findall(r"^\w+ +Names .*(?:\n .*)*", text, re.MULTILINE)).split())


def place(row):
    return row["file"], row["line"]


def marked(mark):
    return str(PROGRAMS / SOURCE), line_of(SOURCE, mark)


def assert_has_all_names(site, folder, run):
    barrier = run.rows("sites", "call")["MPI_Barrier"]
    assert (barrier["function"], place(barrier)) == ("meet", marked("// meets"))
    assert place(run.rows("functions")["work"]) == marked("// defines work")
    assert not run.warnings("are lost")
    assert doctor_on_names(site, folder).startswith("ok Names Debug information gives")


def assert_both_say(site, folder, run, reason):
    (warning,) = run.warnings("are lost")
    advice = doctor_on_names(site, folder)
    assert re.search(reason, warning) and re.search(reason, advice)
    assert advice.startswith("note") and "Add -g" not in advice
    site.command("merge", run.folder)
    assert run.warnings("are lost") == [warning]


@pytest.mark.parametrize("form", READABLE)
def test_a_form_that_can_be_read(site, tmp_path, form):
    build(site, tmp_path, *READABLE[form])
    assert_has_all_names(site, tmp_path, site.profile(tmp_path, 1, "./app"))


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_split_file_that_is_gone_or_stale(site, tmp_path, is_stale):
    build(site, tmp_path, SPLIT, "mv app kept")
    build(site, tmp_path, [*SPLIT, "-Dmeet=greet"], "mv kept app" + "; rm *.dwo" * (not is_stale))
    run = site.profile(tmp_path, 1, "./app")
    barrier = run.rows("sites", "call")["MPI_Barrier"]
    assert (barrier["function"], place(barrier)) == ("main", marked("// meets"))
    assert_both_say(site, tmp_path, run,
                    rf"{re.escape(str(tmp_path))}/\S*inlined\.dwo, .* is missing or from another")


def test_a_package_of_split_files(site, tmp_path):
    if not shutil.which("dwp"):
        pytest.skip("needs dwp")
    build(site, tmp_path, [*SPLIT, "-gdwarf-4"], "dwp -e app; rm *.dwo")
    run = site.profile(tmp_path, 1, "./app")
    if run.rows("sites", "call")["MPI_Barrier"]["function"] == "meet":
        assert_has_all_names(site, tmp_path, run)
    else:
        assert_both_say(site, tmp_path, run, r"elfutils 0\.(1[0-8]\d|190) cannot read a \.dwp file")


@pytest.mark.parametrize("packing, offset, reason", [
    ("zlib", 0, "the way its debug information is compressed"),
    ("none", 4, r"its debug information \(.*version")])
def test_a_form_of_the_future(site, tmp_path, packing, offset, reason):
    """The number of the compression, or of the version, lies at this offset in the section."""
    build(site, tmp_path, [], f"objcopy --compress-debug-sections={packing} app")
    sections = site.execute(["readelf", "--sections", "--wide", "app"], tmp_path).stdout
    with open(tmp_path / "app", "r+b") as program:
        program.seek(int(re.search(r"\.debug_info +\w+ +\w+ +(\w+)", sections)[1], 16) + offset)
        program.write(struct.pack("<H", 9))
    run = site.profile(tmp_path, 1, "./app")
    barrier = run.rows("sites", "call")["MPI_Barrier"]
    assert (barrier["function"], barrier["line"]) == ("main", None)
    assert_both_say(site, tmp_path, run, rf"elfutils [\d.]+ cannot read {reason}")
