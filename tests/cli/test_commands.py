import json
import shutil

import pytest

from harness import Run, assert_all_linked


@pytest.fixture(scope="module")
def stored(site, tmp_path_factory):
    return site.profile(tmp_path_factory.mktemp("stored"), 3, site.build("traffic.c"), 5, 14)


@pytest.fixture
def unmerged(site, stored, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "a copy")
    for name in "summary.json", "summary.txt", "clocks", "symbols":
        (folder / name).unlink()
    return Run(site, folder)


def test_report_prints_what_finalize_stored(site, stored):
    text = site.command("report", f"{stored.folder}/").stdout
    assert text == (stored.folder / "summary.txt").read_text()
    as_json = site.command("report", "--format=JSON", stored.folder).stdout
    assert json.loads(as_json) == stored.summary
    for heading in "MPI call", "Call site", "Rank ", "Point-to-point size", "Point-to-point from":
        assert f"\n{heading}" in text


@pytest.mark.parametrize("ranks", [0, 2, 5])
def test_merge_gives_what_finalize_gave(site, stored, unmerged, ranks):
    command = [site.mpiprof, "merge", unmerged.folder]
    done = site.execute(site.launcher(ranks, *command) if ranks else command)
    assert unmerged.summary == stored.summary
    assert done.stdout.count("mpiprof: traffic, 3 ranks") == 1
    assert done.stdout.endswith(f"mpiprof report '{unmerged.folder}'\n"
                                f"Timeline: mpiprof view '{unmerged.folder}'\n")


def test_a_command_merges_by_itself(stored, unmerged):
    assert unmerged.dump("messages") == stored.dump("messages")
    assert unmerged.summary == stored.summary


def test_merge_can_be_left_for_later(site, tmp_path):
    run = site.profile(tmp_path, 2, "--merge", "no", site.build("life.c"), "ring")
    assert run.done.stderr.endswith("mpiprof merge run\n")
    assert not (run.folder / "summary.json").exists()
    site.command("merge", "run", folder=tmp_path)
    assert_all_linked(run, 20)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_names_outlive_the_binary(site, tmp_path, build_id):
    program = shutil.copy(site.build("life.c", f"-Wl,--build-id={build_id}"), tmp_path)
    run = site.profile(tmp_path, 1, program, "ring")
    shutil.copy(site.build("traffic.c", f"-Wl,--build-id={build_id}"), program)
    site.command("merge", run.folder)
    assert run.rows("sites", "call")["MPI_Send"]["function"] == "pass_round"
    (run.folder / "symbols").unlink()
    site.command("merge", run.folder)
    assert run.rows("sites", "call")["MPI_Send"]["function"].startswith("life+0x")
    assert run.warnings("rebuilt")


def test_every_list_of_the_json_can_be_dumped(site, stored):
    lists = {name: rows for name, rows in stored.summary.items() if isinstance(rows, list)}
    assert {"ranks", "calls", "sites", "regions", "functions", "warnings"} <= set(lists)
    for name, rows in lists.items():
        assert len(stored.dump(name)) == len(rows)
    for row, expected in zip(stored.dump("calls"), stored.summary["calls"]):
        assert (row["name"], int(row["calls"]), float(row["per_rank_max_s"])) == (
            expected["name"], expected["calls"], expected["per_rank"]["max_s"])
    assert site.command("dump", stored.folder, "messages").stdout.startswith(
        "sender,receiver,comm,tag,bytes,send_ns,post_ns,recv_ns,send_event,recv_event,")
    assert len(stored.dump("collectives")) == stored.summary["collectives"]["instances"]


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "Usage: mpiprof COMMAND"),
    (["reprot"], 2, "'reprot' is not a command. Did you mean report?\n"),
    (["help", "veiw"], 2, "Did you mean view?"),
    (["version"], 2, "Did you mean --version?"),
    (["frobnicate"], 2, "`mpiprof --help` lists them"),
    (["/bin/echo", "a b"], 2, "\n  mpiprof run /bin/echo 'a b'\n"),
    (["report", "a", "--fromat=json"], 2, "Did you mean --format?\n"),
    (["view", "a", "-ranks", "0"], 2, "Did you mean --ranks?"),
    (["run", "--sample_hz", "1", "true"], 2, "Did you mean --sample-hz?"),
    (["run", "-n", "4", "true"], 2, "options go before `mpiprof`"),
    (["report", "a", "--format", "jsno"], 2, "Did you mean json?"),
    (["dump", "a", "mesages"], 2, "Did you mean messages?"),
    (["export", "a", "-o", "b", "--format", "otf"], 2, "Did you mean otf2?"),
    (["prune", "a", "-o", "b", "--keep", "critical"], 2, "Did you mean critical-path?"),
    (["report"], 2, "RUN is missing"),
    (["report", "a", "b"], 2, "'b' is one argument too many"),
    (["report", "a", "--format"], 2, "--format needs a value"),
    (["report", "a", "--format", "xml"], 2, "'xml' is not text or json"),
    (["report", "a", "-x"], 2, "-x is not an option"),
    (["dump", "a", "nothing"], 2, "'nothing' is not one of events, messages"),
    (["run"], 2, "PROGRAM is missing"),
    (["run", "--paused", "./app"], 2, "PROGRAM is missing, since './app' is the value of --paused"),
    (["run", "--max-size", "lots", "true"], 2, "--max-size: 'lots' is not a size"),
    (["run", "./absent"], 1, "cannot run ./absent: no such file"),
    (["report", "absent"], 1, "cannot open absent: no such file"),
    (["merge", "."], 1, ". is not an mpiprof run"),
])
def test_mistakes_get_a_clear_error(site, tmp_path, arguments, status, message):
    done = site.command(*arguments, folder=tmp_path, status=status)
    assert message in done.stderr and done.stdout == ""


def test_a_full_output_is_a_failure(site, stored):
    script = '"$0" dump "$1" events > /dev/full'
    done = site.execute(["sh", "-c", script, site.mpiprof, stored.folder], status=1)
    assert "cannot write the output" in done.stderr


def test_a_prefix_can_be_moved(site, tmp_path):
    moved = shutil.copytree(site.prefix, tmp_path / "new place", symlinks=True)
    shutil.rmtree(moved / "libexec")
    (moved / "libexec/mpiprof").mkdir(parents=True)
    shutil.copy("/bin/false", moved / "libexec/mpiprof/mpiprof-symbols")
    command = moved / "bin/mpiprof", "run", "--dir", "run", site.build("life.c"), "ring"
    site.execute(site.launcher(1, *command), tmp_path)
    run = Run(site, tmp_path / "run")
    assert_all_linked(run, 10)
    assert run.warnings(f"{moved}/libexec/mpiprof/mpiprof-symbols failed")


@pytest.mark.parametrize("typed, meant", [
    ("srun -N2 -p test env a=b", "srun -N2 -p test mpiprof run env a=b"),
    ("mpiexec.hydra -n 1 true : -n 2 /bin/ls ls",
     "mpiexec.hydra -n 1 mpiprof run true : -n 2 mpiprof run /bin/ls ls"),
    ("mpirun --oversubscribe sh /bin/ls", "mpirun --oversubscribe mpiprof run sh /bin/ls"),
    ("mpirun --mca agent env -n 2 true", "mpirun --mca agent env -n 2 mpiprof run true"),
    ("srun --reservation test --mpi=pmix true",
     "srun --reservation test --mpi=pmix mpiprof run true"),
    ("srun -o env -n 2 true", "srun ... mpiprof run PROGRAM"),
    ("mpirun -n 1 true : -n 1 absent true", "mpirun ... mpiprof run PROGRAM"),
])
def test_the_command_is_put_before_the_program(site, typed, meant):
    assert site.command(*typed.split(), status=2).stderr.endswith(f"\n  {meant}\n")


@pytest.mark.unsanitized("the launcher itself would run under the sanitizer")
def test_the_wrong_order_works_and_says_what_to_type(site, tmp_path):
    program = site.build("life.c")
    done = site.command("run", "--dir", "run", "mpirun", "-n", 2, program, "ring", folder=tmp_path)
    assert f"type:\n  mpirun -n 2 mpiprof run --dir run {program} ring\n" in done.stderr
    assert_all_linked(Run(site, tmp_path / "run"), 20)


@pytest.mark.unsanitized("the launcher itself would run under the sanitizer")
def test_the_command_is_not_put_in_twice(site, tmp_path):
    line = ["mpirun", "-n", "1", str(site.mpiprof), "run", "true"]
    assert f"type:\n  {' '.join(line)}\n" in site.command("run", *line, folder=tmp_path).stderr


def test_a_program_in_the_working_folder_is_found_as_by_mpirun(site, tmp_path):
    shutil.copy(site.build("life.c"), tmp_path / "nearby")
    shutil.copy("/bin/false", tmp_path / "true")
    assert_all_linked(site.profile(tmp_path, 2, "nearby", "ring"), 20)
    site.command("run", "true", folder=tmp_path, status=0)
