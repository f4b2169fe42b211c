"""The pages agree with each other, and with the command."""

import os
import re
import shutil

import pytest

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = ["man1/mpiprof.1", "man3/mpiprof.3", "man7/mpiprof-settings.7"]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


@pytest.fixture(scope="module")
def helps(site):
    names = re.findall(r"^  (\w+)  ", site.command("--help").stdout, re.MULTILINE)
    return {name: site.command(name, "--help").stdout for name in names}


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    table = prose(PAGES[0]).split("## Docs")[1]
    assert set(re.findall(r"\(docs/(\S+\.md)\)", table)) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_commands_options_and_settings_in_prose_exist(page, helps):
    for name, rest in re.findall(r"`mpiprof\s+([a-z]+)([^`]*)`", prose(page)):
        for option in re.findall(r"--[\w-]+", rest):
            assert f"{option} " in helps[name], (name, option)
        assert name in helps
    macros = "".join(path.read_text() for path in [*ROOT.glob("include/*"),
                                                   ROOT / "src/bindings/mpiprof.hpp"])
    for variable in re.findall(r"MPIPROF_[A-Z_]+", page.read_text()):
        assert f"{variable}:" in helps["run"] or re.search(rf"\b{variable}\b", macros), variable


def test_the_tables_of_settings_and_commands_are_whole(helps):
    text = prose(ROOT / "docs/running.md")
    documented = {}
    for names, defaults in re.findall(r"^\| (`MPIPROF_.*?) \|.*\| (.*) \|$", text, re.MULTILINE):
        documented.update(zip(re.findall("`(.*?)`", names), re.findall("`(.*?)`", defaults)))
    assert documented == dict(re.findall(r"(MPIPROF_\w+): .*?(?:Default:|by default) (\S+)[.,;] ",
                                         " ".join(helps["run"].split())))
    table = text.split("## Commands")[1].split("##")[0]
    assert set(helps) <= set(re.findall(r"`(?:mpiprof )?(\w+)", table))


def test_help_ends_in_examples_of_its_command(site, helps):
    assert len(helps) > 10
    for name, text in helps.items():
        examples = text.split("\nExamples:\n")[1].splitlines()
        assert examples and all(f"mpiprof {name} " in line for line in examples)
        assert max(map(len, text.splitlines()[1:])) <= 80
        assert site.command("help", name).stdout == text


@pytest.mark.parametrize("page", MANUAL)
def test_manual_pages_are_sound(site, page):
    if not shutil.which("mandoc"):
        pytest.skip("needs mandoc")
    path = site.prefix / "share/man" / page
    site.execute(["mandoc", "-T", "lint", "-W", "warning", path])
    assert re.findall(r"^\.SH (.*)", path.read_text(), re.MULTILINE)[-1] == "EXAMPLES"


def test_manual_pages_leave_nothing_out(site, helps):
    def words(text):
        return re.findall(r"\w+", re.sub(r"\\f.|\\\(aq|^\.\w+", "", text, flags=re.MULTILINE))

    command, calls, settings = (set(words((site.prefix / "share/man" / page).read_text()))
                                for page in MANUAL)
    for name, text in helps.items():
        text = re.sub(r"^\w+:", "", text, flags=re.MULTILINE).replace("'", "")
        missing = set(words(text)) - command - (settings if name == "run" else set())
        assert not {word for word in missing if word.capitalize() not in settings}
    header = (site.prefix / "include/mpiprof.h").read_text()
    assert set(re.findall(r"(mpiprof_\w+)\(", header)) <= calls
