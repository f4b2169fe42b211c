"""Other libraries in the same process."""

import pytest

from harness import Run, assert_all_linked, line_of


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("kind", ["BY_NAME", "BY_NAME -DMEDDLES", "BY_DLSYM"])
def test_beside_another_tool(site, tmp_path, ours_first, kind):
    tool = site.build("tool.c", "-shared", "-fPIC", "-O0", *f"-D{kind}".split(), name="tool.so")
    preload = f"{site.library}:{tool}" if ours_first else f"{tool}:{site.library}"
    job = site.launcher(2, *site.preloading(preload), site.build("life.c"), "ring")
    done = site.execute(job, tmp_path, {"MPIPROF_DIR": "run"})
    run = Run(site, tmp_path / "run", done)
    assert run.printed()["tool"] == [20]
    assert run.counts() == {"MPI_Send": 20, "MPI_Irecv": 20, "MPI_Wait": 20, "MPI_Barrier": 2,
                            "MPI_Comm_rank": 2, "MPI_Comm_size": 2}
    assert run.rows("sites", "call")["MPI_Send"]["line"] == line_of("life.c", "the ring's send")
    assert_all_linked(run, 20)
