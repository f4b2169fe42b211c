"""PETSc installs handlers for many signals, and ends the job when one of them arrives."""

import pytest

from apps.comparison import assert_profiles_unchanged

pytestmark = pytest.mark.usefixtures("system_mpi", "open_mpi")


def test_petsc_from_c(site, tmp_path_factory):
    assert_profiles_unchanged(site, "petsc", tmp_path_factory.mktemp("petsc", numbered=False))
