"""Makes the stored runs of a new format version. Usage, as root: make.py PREFIX NAME

It writes NAME.tar.xz beside itself. The jobs run under a host name and in folders of their own, so
that the archive tells nothing of the machine."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path("/opt/example")
PREFIX = Path("/opt/mpiprof")
MPIPROF = PREFIX / "bin/mpiprof"
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "HOME": str(WORK), "OMPI_ALLOW_RUN_AS_ROOT": "1",
               "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1",
               "OMPI_MCA_mpi_yield_when_idle": "1"}

# The name, the number of ranks, and what follows `mpiprof run`.
JOBS = [
    ("finished", 2, "./endings finalize all 5"),
    ("annotations", 2, "./annotated everything"),
    ("deadlocked", 3, "--mapping folder ./hangs missed_collective 5"),
    ("deadlocked-remote", 2, "--mapping memory ./hangs halo_without_a_receive 5"),
    ("killed-profile", 2, "--mapping memory --mode profile ./endings kill one 5000"),
]


def run(*command):
    return subprocess.run(command, cwd=WORK, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE)


def settle_in(prefix):
    subprocess.check_call(["hostname", "node0"])
    subprocess.check_call(["mount", "-t", "tmpfs", "none", "/opt"])
    shutil.copytree(prefix, PREFIX, symlinks=True)
    shutil.copytree(HERE.parent / "programs", WORK)
    run("strip", "--strip-debug", PREFIX / "lib/libmpiprof.so")
    for program in "annotated", "endings", "hangs":
        run("mpicc", "-O1", "-g", "-D_GNU_SOURCE", "-pthread", "-rdynamic", f"-I{PREFIX}/include",
            "-o", program, f"{program}.c", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib",
            "-lmpiprof", "-lm")


def record(name, ranks, arguments):
    job = subprocess.Popen(
        ["mpirun", "-n", str(ranks), MPIPROF, "run", "--dir", name, *arguments.split()],
        cwd=WORK, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    time.sleep(6 if "hangs" in arguments or "kill" in arguments else 1)
    (WORK / "end").touch()
    if "hangs" in arguments:
        job.terminate()
    job.wait()
    (WORK / "end").unlink()
    print(name, json.loads(run(MPIPROF, "report", name, "--format", "json").stdout)["warnings"])
    (WORK / name / "summary.txt").unlink()


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main():
    prefix, name = sys.argv[1:3]
    if len(sys.argv) == 3:
        os.execvp("unshare", ["unshare", "--uts", "--mount", sys.executable, *sys.argv, "inside"])
    settle_in(prefix)
    with tarfile.open(HERE / f"{name}.tar.xz", "x:xz") as archive:
        for job in JOBS:
            record(*job)
            archive.add(WORK / job[0], f"{name}/{job[0]}", filter=anonymous)


if __name__ == "__main__":
    main()
