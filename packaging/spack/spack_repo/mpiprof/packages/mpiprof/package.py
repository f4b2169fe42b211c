from pathlib import Path

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import EnvironmentModifications, depends_on, license, requires, variant, version


class Mpiprof(AutotoolsPackage):
    """A profiler for MPI programs, which says what made the ranks wait."""

    # The clone that holds this file. In a copy of the file, name the repository.
    git = (Path(__file__).resolve().parent / "../../../../../..").resolve().as_uri()

    license("MIT")

    version("main", branch="main")

    variant("mpi", default=True, description="Record runs, and not only read them")
    variant("otf2", default=True, description="Export to OTF2")
    variant("papi", default=False, when="+mpi", description="Count PAPI's events in regions")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # Its library demangles names.
    depends_on("autoconf@2.69:", type="build")
    depends_on("automake@1.14:", type="build")
    depends_on("libtool", type="build")
    depends_on("m4", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.7:", type="build")
    depends_on("cmocka", type="test")

    depends_on("elfutils")
    depends_on("jansson@2.11:")
    depends_on("zlib-api")
    depends_on("zstd@1.4:")
    depends_on("mpi@3:", when="+mpi")
    depends_on("hwloc@2.1:", when="+mpi")
    # Not any provider of "unwind": the library is opened by its name, at run time.
    depends_on("libunwind", when="+mpi target=x86_64:")
    depends_on("otf2@3:", when="+otf2")
    depends_on("papi@5:", when="+papi")

    sanity_check_is_file = ["bin/mpiprof", "libexec/mpiprof/mpiprof-symbols"]

    def configure_args(self) -> "list[str]":
        arguments = [f"--{'with' if self.spec.satisfies(f'+{name}') else 'without'}-{name}"
                     for name in ("mpi", "otf2", "papi")]
        if self.spec.satisfies("+mpi"):
            arguments.append(f"MPICC={self.spec['mpi'].mpicc}")
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+mpi"):
            env.append_path("PYTHONPATH", self.prefix.share.mpiprof.python)
