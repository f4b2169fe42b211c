"""Other libraries in the same process."""

import pytest

from harness import Run, assert_all_linked, line_of


@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_another_tool(site, tmp_path, ours_first):
    tool = site.build("tool.c", "-shared", "-fPIC", "-O0", name="tool.so")
    preload = f"{site.library}:{tool}" if ours_first else f"{tool}:{site.library}"
    job = site.launcher(2, *site.preloading(preload), site.build("life.c"), "ring")
    done = site.execute(job, tmp_path, {"MPIPROF_DIR": "run"})
    run = Run(site, tmp_path / "run", done)
    assert run.printed()["tool"] == [20]
    assert run.counts() == {"MPI_Send": 20, "MPI_Irecv": 20, "MPI_Wait": 20, "MPI_Barrier": 2,
                            "MPI_Comm_rank": 2, "MPI_Comm_size": 2}
    assert run.rows("sites", "call")["MPI_Send"]["line"] == line_of("life.c", "the ring's send")
    assert_all_linked(run, 20)


@pytest.mark.parametrize("linked", [False, True], ids=["preloaded", "linked"])
def test_the_wrong_mpi_is_named_in_one_line(site, tmp_path, linked):
    other = site.build("other_family.c", "-shared", "-fPIC", name="libmpi_other.so")
    program = site.build("life.c", "-Wl,--no-as-needed", other, linked=linked)
    loader = [] if linked else [site.mpiprof, "run"]
    done = site.execute(site.launcher(2, *loader, program, "ring"), tmp_path, status=None)
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("mpiprof")]
    assert "Open MPI" in line and "MPICH" in line and "MPICC" in line
    assert (done.returncode != 0, done.stdout) == ((True, "") if linked else (False, "done\n"))
    assert not list(tmp_path.iterdir())
