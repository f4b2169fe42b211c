"""PETSc installs handlers for many signals, and ends the job when one of them arrives."""

import json

import pytest

from apps.comparison import assert_profiles_unchanged
from harness import Run

pytestmark = pytest.mark.usefixtures("system_mpi", "open_mpi")


def test_petsc_from_c(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("petsc", numbered=False)
    assert_profiles_unchanged(site, "petsc", folder)


@pytest.mark.alone
def test_a_solver_whose_calls_are_closer_together_than_samples(site, tmp_path):
    assert_profiles_unchanged(site, "petsc", tmp_path)
    run = Run(site, tmp_path / "profiled/run")
    done = site.command("whatif", run.folder, "--speedup=KSPSolve=2", "--format=json")
    answer = json.loads(done.stdout)
    assert answer["total_s"] == pytest.approx(run.rows("functions")["KSPSolve"]["total_s"], rel=0.2)
    assert not [warning for warning in answer["warnings"] if "slept" in warning]
