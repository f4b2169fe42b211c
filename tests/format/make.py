"""Stores runs, with what the same build says of them. Usage, as root:

    make.py PREFIX NAME [RUN...]

It writes NAME.tar.xz beside itself. If runs are named, it has only those, and only their
summaries. The jobs run under a host name and in folders of their own, so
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
sys.path.insert(0, str(HERE.parent))

from format.answers import QUESTIONS, Asker  # noqa: E402
from harness import Site  # noqa: E402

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
    ("varied", 3, "./viewed"),
    ("flows", 2, "./queues sleep"),
    ("one-sided", 2, "./late post"),
    ("killed", 2, "--mapping folder ./endings kill one 5"),
    ("thinned", 2, "--max-size 256K ./long_run finish 40000"),
    ("quick", 1, "./life ring 24000"),
    ("killed-profile", 2, "--mapping memory --mode profile ./endings kill one 5000"),
]
# The name, the run that it is cut from, and the options of `mpiprof prune`.
COPIES = [("pruned", "varied", "--ranks 0-1 --from 50ms"),
          ("pruned-killed", "killed", "--to 500ms")]


def run(*command):
    return subprocess.run(command, cwd=WORK, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE)


def settle_in(prefix):
    subprocess.check_call(["hostname", "node0"])
    subprocess.check_call(["mount", "-t", "tmpfs", "none", "/opt"])
    shutil.copytree(prefix, PREFIX, symlinks=True)
    shutil.copytree(HERE.parent / "programs", WORK)
    run("strip", "--strip-debug", PREFIX / "lib/libmpiprof.so")
    for program in "annotated endings hangs late life long_run queues viewed".split():
        run("mpicc", "-O1", "-g", "-D_GNU_SOURCE", "-pthread", "-rdynamic", f"-I{PREFIX}/include",
            "-o", program, f"{program}.c", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib",
            "-lmpiprof", "-lm", "-DLAST_CALLS=10")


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


def ask_all(name):
    """Asks of a copy, so that the run stays as it is."""
    site = Site(PREFIX, Path("/usr/bin"), WORK, None)
    site.environment = ENVIRONMENT
    scratch = WORK / "asked" / name
    for needed in {name, "finished"}:
        shutil.copytree(WORK / needed, scratch / needed)
    asker = Asker(site, scratch / name, scratch)
    return {question: getattr(asker, question)() for question in QUESTIONS}


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main():
    prefix, name, *chosen = (word for word in sys.argv[1:] if word != "inside")
    if "inside" not in sys.argv:
        os.execvp("unshare", ["unshare", "--uts", "--mount", sys.executable, *sys.argv, "inside"])
    settle_in(prefix)
    names = chosen or [row[0] for row in JOBS + COPIES]
    for job in JOBS:
        if job[0] in names:
            record(*job)
    if not chosen:
        for copy, original, options in COPIES:
            run(MPIPROF, "prune", original, "-o", copy, *options.split())
        (WORK / "answers.json").write_text(json.dumps({each: ask_all(each) for each in names}))
        names.append("answers.json")
    with tarfile.open(HERE / f"{name}.tar.xz", "x:xz", preset=9) as archive:
        for each in names:
            archive.add(WORK / each, f"{name}/{each}", filter=anonymous)


if __name__ == "__main__":
    main()
