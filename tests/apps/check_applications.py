"""For scripts/check-apps, which installs the applications. By its name, pytest does not find it."""

import pytest

from apps.applications import APPLICATIONS
from apps.comparison import assert_profiles_unchanged

pytestmark = pytest.mark.usefixtures("system_mpi", "open_mpi")


@pytest.mark.parametrize("name", [name for name in APPLICATIONS if name != "petsc"])
def test_application(site, tmp_path_factory, name):
    assert_profiles_unchanged(site, name, tmp_path_factory.mktemp(name, numbered=False))
