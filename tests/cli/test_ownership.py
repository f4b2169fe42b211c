"""Nothing is written through a link, into another user's folder, or over another's file."""

import json
import os
import stat

import pytest

from harness import Run, assert_all_linked, complaints

STRANGER = 4321
PRECIOUS = "precious\n"
RESULTS = "symbols", "clocks", "summary.txt", "summary.json"
WRITERS = {"view": ["view"], "folded": ["export", "--format=folded"],
           "perfetto": ["export", "--format=perfetto"]}


@pytest.fixture
def give_away(tmp_path):
    def give(*paths):
        for path in paths:
            try:
                os.lchown(path, STRANGER, STRANGER)
            except OSError:
                pytest.skip("needs the right to give files away")
    return give


@pytest.fixture
def private(tmp_path):
    """A file that must come through the test unchanged."""
    path = tmp_path / "private"
    path.write_text(PRECIOUS)
    yield path
    assert path.read_text() == PRECIOUS


def state_of(folder):
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns)
            for path in [folder, *folder.rglob("*")]}


def profile_with(site, folder, when, command):
    """Runs the shell command just before a rank creates the file `when`."""
    planter = site.build("planter.c", "-shared", "-fPIC", name="planter.so", with_mpi=False)
    job = site.launcher(2, *site.preloading(planter), site.mpiprof, "run", "--dir=run",
                        "--mapping=folder", site.build("weathering.c"), 1, 9999, "middle")
    return Run(site, folder / "run", site.execute(job, folder, {"PLANT_AT": when,
                                                                "PLANT": command}))


@pytest.mark.parametrize("name", ["0.live", "1.tail"])
@pytest.mark.parametrize("plant", ['ln -s "$PWD/private"', 'ln -s "$PWD/absent"', "ln private"])
def test_a_link_that_appears_among_a_ranks_files(site, tmp_path, private, name, plant):
    run = profile_with(site, tmp_path, name, f"{plant} run/ranks/0/{name}")
    assert not (tmp_path / "absent").exists() and not complaints(run.done)
    assert run.counts()["MPI_Isend"] == 2 * 21
    if "-s" in plant:
        assert_all_linked(run, 2 * 21)
        assert sorted(os.listdir(run.folder / "ranks/0")) == ["0.stream", "1.stream"]
    else:
        assert (run.folder / "ranks/0" / name).samefile(private)


@pytest.mark.parametrize("name", RESULTS)
def test_a_file_that_the_program_writes_into_the_runs_folder(site, tmp_path, private, name):
    run = profile_with(site, tmp_path, "0.live", f"cp private run/{name}")
    assert (run.folder / name).read_text() == PRECIOUS
    (warning,) = complaints(run.done)
    assert f"{name} is not a file that mpiprof made" in warning and "MPI_Wait" in run.done.stderr
    assert run.report()["messages"]["linked"] == 2 * 21


@pytest.mark.parametrize("name", ["analysed", "pruned"])
def test_a_folder_with_a_name_that_a_run_would_take_for_its_own(site, tmp_path, name):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text(PRECIOUS)
    job = site.profiled(2, "--dir=run", site.build("weathering.c"), 1, 9999, "middle")
    (warning,) = complaints(site.execute(job, tmp_path))
    assert "under the names of a run" in warning and "run.1" in warning
    assert os.listdir(tmp_path / "run") == [name]


@pytest.mark.parametrize("name", [*RESULTS, "analysed"])
@pytest.mark.parametrize("kind", ["file", "link", "json"])
def test_commands_keep_what_else_has_the_name_of_a_result(site, relay, private, name, kind):
    path = relay.folder / name
    path.unlink(missing_ok=True)
    text = '{"schema": 1, "energy": -3.5}' if kind == "json" else PRECIOUS
    if kind == "link":
        path.symlink_to(private)
    else:
        path.write_text(text)
    assert relay.report()["messages"]["linked"] == 23
    site.command("view", relay.folder, "-o", "-")
    done = site.command("merge", relay.folder, status=int(name != "analysed"))
    assert name == "analysed" or "move it away" in done.stderr
    assert path.read_text() == text and path.is_symlink() == (kind == "link")


def test_another_users_run_is_read_and_not_written(site, relay, tmp_path, give_away):
    (relay.folder / "summary.json").unlink()
    give_away(relay.folder, *relay.folder.rglob("*"))
    relay.folder.chmod(0o777)
    before = state_of(relay.folder)
    assert relay.report()["messages"]["linked"] == 23
    for words in WRITERS.values():
        site.command(*words, relay.folder, "-o", tmp_path / "out")
    site.command("prune", relay.folder, "--ranks=0-2", "-o", tmp_path / "copy")
    assert json.loads((tmp_path / "copy/summary.json").read_text())["messages"]["linked"] == 23
    done = site.command("merge", relay.folder, status=1)
    assert "another user's" in done.stderr and "MPI_Recv" in done.stdout
    assert state_of(relay.folder) == before


def test_a_run_in_a_colleagues_project_folder_is_the_users_own(site, relay, tmp_path, give_away):
    (tmp_path / "scratch").symlink_to(".")
    give_away(tmp_path, tmp_path / "scratch")
    tmp_path.chmod(0o2775)
    relay.folder.chmod(0o2775)
    site.command("merge", tmp_path / "scratch/relay")
    site.command("view", "scratch/relay", "-o", "scratch/page.html", folder=tmp_path)
    assert (relay.folder / "analysed").exists() and (tmp_path / "page.html").exists()


@pytest.mark.parametrize("words", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("output", ["link", "mine", "file", "pipe", "public/link/private"])
def test_an_output_that_another_user_prepared(site, relay, tmp_path, private, give_away, words,
                                              output):
    (tmp_path / "public").mkdir()
    (tmp_path / "public").chmod(0o1777)
    (tmp_path / "public/link").symlink_to(tmp_path)
    (tmp_path / "link").symlink_to(private)
    (tmp_path / "mine").symlink_to("link")
    (tmp_path / "file").write_text(PRECIOUS)
    os.mkfifo(tmp_path / "pipe")
    give_away(*(tmp_path / name for name in ("link", "file", "pipe", "public/link")))
    done = site.command(*words, relay.folder, "-o", output, folder=tmp_path, status=1)
    assert "another user's" in done.stderr and (tmp_path / "file").read_text() == PRECIOUS


def test_a_job_makes_nothing_through_a_strangers_link(site, tmp_path, give_away):
    (tmp_path / "home").mkdir()
    (tmp_path / "link").symlink_to("home")
    give_away(tmp_path / "link")
    tmp_path.chmod(0o1777)
    done = site.execute(site.profiled(2, "--dir=link/run", site.build("relay.c"), 1, 0), tmp_path)
    (warning,) = complaints(done)
    assert "cannot write link/run" in warning and not os.listdir(tmp_path / "home")


def test_pipes_and_devices_are_written(site, relay):
    assert site.command("view", relay.folder, "-o", "/dev/stdout").stdout.startswith("<!DOCTYPE")
    site.command("view", relay.folder, "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_the_usual_name_replaces_only_a_page(site, relay, tmp_path, private):
    page = tmp_path / "relay.html"
    for plant in page.symlink_to, lambda _: page.write_text(PRECIOUS):
        plant(private)
        assert "-o" in site.command("view", "relay", folder=tmp_path, status=1).stderr
        assert page.read_text() == PRECIOUS
        page.unlink()
    site.command("view", "relay", folder=tmp_path)
    whole = page.read_text()
    site.command("view", "relay", "--ranks=0", folder=tmp_path)
    assert page.read_text() != whole
