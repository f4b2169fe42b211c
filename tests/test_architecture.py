"""The folders of src include each other only as the table in docs/architecture.md says.

Its last column names the folders that may be used, which brings all that those use, and single
headers as `folder/name.h`. What follows a semicolon holds only for the files that it names.
"""

import re
from pathlib import Path

from harness import ROOT

SOURCES = ROOT / "src"
TABLE = dict(re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$",
                        (ROOT / "docs/architecture.md").read_text(), re.MULTILINE))


def usable(text, users=()):
    """The folders and headers that a cell allows."""
    found = set(re.findall(r"`([\w/]+/\w+\.h)`", text))
    for folder in set(re.findall(r"\w+", re.sub("`.*?`", "", text))) & set(TABLE):
        assert folder not in users, f"{users} use each other in a circle"
        found |= {folder} | usable(TABLE[folder].split(";")[0], (*users, folder))
    return found


def usable_in(folder, name):
    general, *exceptions = TABLE[folder].split(";")
    own = [text for text in exceptions if f"`{Path(name).stem}.c`" in text]
    return {folder} | usable(" ".join([general, *own]), (folder,))


def includes():
    """The folder, the name and the included header, for each #include in src."""
    for path in SOURCES.rglob("*.[ch]"):
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
            yield path.relative_to(SOURCES).parts[0], path.name, header


def test_the_table_has_every_folder():
    assert set(TABLE) == {folder.name for folder in SOURCES.iterdir() if folder.is_dir()}


def test_folders_include_only_what_the_table_allows():
    own = [(folder, name, header) for folder, name, header in includes()
           if header.split("/")[0] in TABLE or header.startswith("..")]
    assert len(own) > 1000
    assert not [(folder, name, header) for folder, name, header in own
                if not {header, header.split("/")[0]} & usable_in(folder, name)]


def test_what_reads_runs_knows_mpi_in_one_place():
    assert {(folder, name) for folder, name, header in includes()
            if header == "mpi.h" and folder in usable_in("cli", "")
            } == {("analysis", "exchange_mpi.h")}
