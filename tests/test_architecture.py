"""The folders of src include each other only as the table in docs/architecture.md says, and the
modules within a folder form no circle."""

import re
from fnmatch import fnmatch

from harness import ROOT

SOURCES = ROOT / "src"
SECTION = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
TABLE = {folder: re.findall(r"`(.*?)`", uses)
         for folder, uses in re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", SECTION, re.MULTILINE)}
INCLUDES = [(str(path.parent.relative_to(SOURCES)), path.name, header)
            for path in SOURCES.rglob("*.[ch]")
            for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)]


def may_use(user, used):
    above = list(TABLE)[:list(TABLE).index(user)]
    return used == user or used in above and any(
        fnmatch(used, pattern) for pattern in ("util", "trace", *TABLE[user]))


def uses():
    """Each direct use of one of our folders: the user, its file, and the folder."""
    return [(folder, name, header.rpartition("/")[0]) for folder, name, header in INCLUDES
            if "/" in header and (SOURCES / header.split("/")[0]).is_dir()]


def test_the_table_has_every_folder():
    assert set(TABLE) == {folder for folder, _, _ in INCLUDES}


def test_folders_include_only_what_the_table_allows():
    assert len(uses()) > 1000
    assert not [use for use in uses() if not may_use(use[0], use[2])]


def test_the_table_allows_nothing_that_is_not_used():
    assert not [(user, pattern) for user, patterns in TABLE.items() for pattern in patterns
                if not any(folder == user != used and fnmatch(used, pattern)
                           for folder, _, used in uses())]


def in_circles(edges):
    """What is left of the edges once those from a source and those to a sink are gone."""
    while True:
        starts, ends = {start for start, _ in edges}, {end for _, end in edges}
        inner = {(start, end) for start, end in edges if start in ends and end in starts}
        if inner == edges:
            return sorted(edges)
        edges = inner


def test_the_modules_of_a_folder_form_no_circle():
    """A module is a .c file with its header."""
    edges = {(f"{folder}/{name[:-2]}", header[:-2]) for folder, name, header in INCLUDES
             if header.rpartition("/")[0] == folder and header[:-2] != f"{folder}/{name[:-2]}"}
    first, second = min(edges)
    assert (second, first) in in_circles(edges | {(second, first)})
    assert not in_circles(edges)


def test_mpi_and_json_are_known_only_at_the_edges():
    def knowing(header):
        return {folder for folder, _, included in INCLUDES if included == header}

    assert knowing("mpi.h") <= {"wrappers/mpi", "bindings/mpe", "analysis/engine"}
    assert {name for folder, name, header in INCLUDES
            if header == "mpi.h" and folder == "analysis/engine"} == {"exchange_mpi.h"}
    assert all(folder.startswith("output/") for folder in knowing("jansson.h"))
