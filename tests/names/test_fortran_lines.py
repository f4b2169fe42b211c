"""A Fortran call has its own line or none, whichever line gfortran gave it."""

import re
import shutil

import pytest

from harness import PROGRAMS, Run

SOURCE = PROGRAMS / "borrowed_lines.f90"
TEXT = SOURCE.read_text()
MARKED = {re.search(r"call (MPI_\w+)\(", line)[1]: number
          for number, line in enumerate(TEXT.splitlines(), 1) if "! marked" in line}
BARRIERS = [number for number, line in enumerate(TEXT.splitlines(), 1) if "MPI_Barrier" in line]


def as_fixed_form(text):
    """The same lines, with labels, continuations and comments in their old columns."""
    lines, is_continued = [], False
    for line in text.splitlines():
        label, code = re.match(r"(\d*) *([^!&]*)", line).groups()
        lines.append(f"{label:5}{'+' if is_continued else ' '}{code}" if code else "C")
        is_continued = line.endswith("&")
    return "\n".join(lines) + "\n"


def record(site, folder, name, text, *flags):
    (folder / name).write_text(text)
    site.execute([site.tool("mpif90"), "-g", *flags, name, "-o", "app", *site.runtime_flags],
                 folder, {"LD_PRELOAD": ""})
    return site.profile(folder, 1, "--merge", "off", "./app")


def lines_of(summary):
    """The lines of the marked calls, and those of the barriers."""
    sites = summary["sites"]
    return ({row["call"]: row["line"] for row in sites if row["call"] in MARKED},
            [row["line"] for row in sites if row["call"] == "MPI_Barrier"])


@pytest.mark.parametrize("name, flags", [
    ("app.f90", ["-O0"]), ("app.f90", ["-O2"]), ("app.f90", ["-O2", "-gsplit-dwarf"]),
    ("app.f", ["-O2", "-ffixed-line-length-none"])])
def test_the_source_tells_the_line(site, tmp_path, name, flags):
    run = record(site, tmp_path, name, as_fixed_form(TEXT) if name == "app.f" else TEXT, *flags)
    marked, barriers = lines_of(run.report())
    assert marked == MARKED and len(MARKED) == 11
    assert sorted(barriers) == BARRIERS


def test_a_source_that_is_gone_or_has_changed(site, tmp_path):
    recorded = record(site, tmp_path, "app.f90", TEXT, "-O2")
    for number, text in enumerate(["! A new line.\n" + TEXT, None]):
        if text:
            (tmp_path / "app.f90").write_text(text)
        else:
            (tmp_path / "app.f90").unlink()
        summary = Run(site, shutil.copytree(recorded.folder, tmp_path / f"run{number}")).report()
        assert lines_of(summary) == (dict.fromkeys(MARKED), [None] * 4)
        assert [text for text in summary["warnings"] if "app.f90 is missing or has changed" in text]
