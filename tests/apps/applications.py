"""The applications that are run bare and profiled, as Debian packages them.

As a program, it prints the name and packages of each, before pytest may have been installed.
"""

import re
import shutil
from pathlib import Path
from typing import Callable, NamedTuple, Optional

INPUTS = Path(__file__).resolve().parent / "inputs"
CAVITY = "/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity"
OPENFOAM = {"WM_PROJECT_DIR": "/usr/share/openfoam"}
TWO_PARTS = """FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2;
method simple;
coeffs { n (2 1 1); }
"""


class Application(NamedTuple):
    kind: str
    packages: str
    command: str  # Its words that name a file in INPUTS get a copy of that file.
    call: str  # One that it is known to make.
    results: str = r"^result .*"  # The lines of its output that must not change.
    result_files: tuple = ()  # Nor must these.
    prepare: Optional[Callable] = None  # Takes the site and the folder to run in.
    variables: Optional[dict] = None
    threads: int = 1  # That compute, in each rank.


def build_poisson(site, folder):
    flags = site.execute(["pkg-config", "--cflags", "--libs", "petsc"]).stdout.split()
    shutil.copy(site.build(INPUTS / "poisson.c", *flags), folder)


def mesh_cavity(site, folder):
    shutil.copytree(CAVITY, folder, dirs_exist_ok=True)
    (folder / "system/decomposeParDict").write_text(TWO_PARTS)
    for name, old, new in [("blockMeshDict", r"\(20 20 1\)", "(80 80 1)"),
                           ("controlDict", r"deltaT .*", "deltaT 0.001;"),
                           ("controlDict", r"(?m)^endTime .*", "endTime 0.06;")]:
        path = folder / "system" / name
        path.write_text(re.sub(old, new, path.read_text()))
    for tool in "blockMesh", "decomposePar":
        site.execute([tool], folder, OPENFOAM)


def fill_box_with_water(site, folder):
    shutil.copy(INPUTS / "water.top", folder / "topol.top")
    site.execute(["gmx", "solvate", "-cs", "-box", 3.2, 3.2, 3.2, "-o", "conf.gro", "-p"], folder)
    site.execute(["gmx", "grompp", "-f", INPUTS / "water.mdp"], folder)


APPLICATIONS = {
    "petsc": Application(
        "Sparse solver, C", "libpetsc-real-dev",
        "./poisson", "MPI_Allreduce", prepare=build_poisson),
    "petsc4py": Application(
        "Newton solver, Python callbacks", "python3-petsc4py python3-petsc4py-real",
        "/usr/bin/python3 bratu.py", "MPI_Allreduce"),
    "h5py": Application(
        "Parallel HDF5, Python", "python3-h5py-mpi",
        "/usr/bin/python3 snapshots.py", "MPI_File_write_at_all"),
    "openfoam": Application(
        "Fluid dynamics, C++", "openfoam openfoam-examples",
        "icoFoam -parallel", "MPI_Waitall", results=r"^.*Solving for .*",
        result_files=("processor0/0.06/U", "processor1/0.06/U"),
        prepare=mesh_cavity, variables=OPENFOAM),
    "espresso": Application(
        "Plane waves, Fortran", "quantum-espresso quantum-espresso-data",
        "pw.x -in silicon.pwi", "MPI_Alltoall", results=r"^.*total energy += .*"),
    "gromacs": Application(
        "Molecular dynamics, OpenMP", "gromacs",
        "gmx_mpi mdrun -ntomp 2 -reprod -pin off", "MPI_Sendrecv", results="",
        result_files=("confout.gro",), prepare=fill_box_with_water, threads=2,
        variables={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive",
                   "OMPI_MCA_mpi_yield_when_idle": "1"}),
    "lammps": Application(
        "Molecular dynamics, unbalanced", "lammps",
        "lmp -in slab.lmp", "MPI_Send"),
    "nwchem": Application(
        "Chemistry, one-sided", "nwchem-openmpi",
        "nwchem.openmpi water.nw", "MPI_Fetch_and_op",
        # Tasks go to whichever rank is free, so the last digits of their sum may vary.
        results=r"Total DFT energy = +-\d+\.\d{6}"),
    "meep": Application(
        "Electromagnetics, Guile", "meep-openmpi",
        "meep waveguide.ctl", "MPI_Isend"),
    "freefem": Application(
        "Finite elements, own language", "freefem++",
        "FreeFem++-mpi -v 0 -nw membrane.edp", "MPI_Allreduce"),
    "rmpi": Application(
        "Master and worker, R", "r-cran-rmpi",
        "Rscript bootstrap.R", "MPI_Probe"),
    "yorick": Application(
        "Array interpreter", "yorick-mpy-openmpi",
        "mpy.openmpi -j integral.i -batch quit.i", "MPI_Recv"),
}

if __name__ == "__main__":
    for name, application in APPLICATIONS.items():
        print(name, application.packages)
