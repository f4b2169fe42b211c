import pytest


@pytest.fixture(scope="session")
def pkg_config(site):
    def ask(*arguments):
        variables = {"PKG_CONFIG_PATH": str(site.prefix / "lib/pkgconfig")}
        return site.execute(["pkg-config", *arguments], variables=variables).stdout.split()
    return ask


@pytest.fixture(scope="session")
def mpe_flags(pkg_config):
    return pkg_config("--cflags", "--libs", "mpiprof-mpe")


@pytest.fixture(scope="session")
def fortran_flags(site, pkg_config, tmp_path_factory):
    """For a program that uses the module, which must be clean Fortran 2003."""
    folder = tmp_path_factory.mktemp("module")
    site.execute([site.tool("mpif90"), "-O2", "-std=f2003", "-Wall", "-Wextra", "-pedantic",
                  "-Werror", "-c", *pkg_config("--variable=fortran_module", "mpiprof")], folder)
    return [f"-I{folder}", folder / "mpiprof.o", "-ldl"]
