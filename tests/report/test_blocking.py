"""One rank is late to every call that can block, and the other's wait is held to their timers."""

import re
import sys

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "src/wrappers/mpi"))
import prototypes  # noqa: E402

pytestmark = pytest.mark.alone

# What the standard says returns without another process. A new call is in neither this nor the
# program, and fails the test until someone has decided.
LOCAL = """
    (T|Type|Info|Group|Status|Op|Errhandler|Attr|Keyval|Abi|Add|Remove|Error|Grequest|Aint)_.*
    .*_(c2f|f2c|c2f08|f082c|toint|fromint|errhandler|keyval|attr|name|init) .*[gG]et_[^a].*
    .*_get_(address|amode|atomicity) Get_address Address (Alloc|Free)_mem (Unp|P)ack.* Wti(me|ck)
    Cart_(coords|get|map|rank|shift) (Cart|Graph)dims?_get Graph_(get|map) .*_neighbors(_count)?
    Dims_create Topo_test Comm_(compare|group|rank|size|remote_.*|test_inter) Reduce_local
    Initialized Finalized Is_thread_main Query_thread Pcontrol Register_datarep (Open|Close)_port
    Cancel Request_free Start(all)? Test.* Pready.* Parrived .*[aA]ttach.* .*_iflush.*
    I([bsr]?send|m?recv|m?probe|sendrecv.*) Comm_idup_with_info
    Win_(detach|post|test|sync|shared_query) R?([pP]ut|[gG]et|[aA]ccumulate|[gG]et_accumulate)
    Fetch_and_op Compare_and_swap File_(delete|seek|i?(read|write)(_at|_shared)?)
""".split()
# These start or end a job, or meet another, and need a program of their own.
OF_JOBS = "Init(_thread)? Finalize Abort Session_.* Comm_(spawn.*|accept|connect|join)".split()
# Both ranks must have entered these before either can return.
SYNCHRONISING = "Barrier Allreduce Ssend Recv Comm_split Win_wait Comm_delete_attr".split()


@pytest.fixture(scope="module", params=["default", "without_hardware_access"])
def run(request, site, tmp_path_factory):
    settings = {"OMPI_MCA_osc": "^rdma,ucx"}
    if request.param == "default":
        settings = {}
    elif not re.search(r"Open ?(MPI|RTE)\) 4", site.version):
        pytest.skip("only Open MPI 4 has a component that needs the target")
    return site.profile(tmp_path_factory.mktemp("blocking"), 2,
                        site.build("blocking.c", linked=True), variables=settings)


def timers_of(run):
    rows = [line.split() for path in run.folder.parent.glob("timers.*")
            for line in path.read_text().splitlines()]
    return {step: (float(begun), float(ended)) for step, begun, ended in rows}


def test_the_program_makes_every_call_that_can_block(site, run, tmp_path):
    (tmp_path / "all.c").write_text("#include <mpi.h>\n")
    header = site.execute([site.tool("mpicc"), "-E", tmp_path / "all.c"]).stdout
    declared = {each.name.removesuffix("_c") for each in prototypes.parse(header)}
    made = {step.partition("/")[0] for step in timers_of(run)}
    exempt = re.compile("|".join(LOCAL + OF_JOBS))
    assert {name for name in declared - made if not exempt.fullmatch(name)} == set()


def test_a_call_that_was_held_up_has_that_wait(run):
    timers = timers_of(run)
    marks = {(row["name"], row["rank"], row["kind"]): int(row["enter_ns"])
             for row in run.dump("events") if row["kind"] in ("begin", "end")}
    waits = run.dump("wait_events")
    wrong, held = {}, set()
    for step in {name for name, _, _ in marks}:
        name, late = step.split("/")
        early = str(1 - int(late))
        (entered, left), (arrived, _) = timers[f"{step}/{early}"], timers[f"{step}/{late}"]
        begin_ns, end_ns = marks[step, early, "begin"], marks[step, early, "end"]
        wait_s = sum(int(row["to_ns"]) - int(row["from_ns"]) for row in waits
                     if row["rank"] == early and begin_ns <= int(row["from_ns"]) < end_ns) / 1e9
        true_s = arrived - entered if left > arrived else 0
        held |= {name} if left > arrived else set()
        if not 0.9 * true_s - 1e-4 <= wait_s <= (end_ns - begin_ns) / 1e9:
            wrong[step] = wait_s, true_s
    assert wrong == {}
    assert held >= set(SYNCHRONISING)
    collectives = run.summary["collectives"]
    assert (collectives["incomplete"], collectives["mismatched"]) == (0, 0)


def test_other_tools_accept_the_run(site, run, tmp_path):
    if "not in this build" in site.command("export", "--help").stdout:
        pytest.skip("needs a build with OTF2")
    site.command("export", run.folder, "--format", "otf2", "-o", tmp_path / "otf2")
    site.execute(["otf2-print", "--silent", "-Werror", tmp_path / "otf2/traces.otf2"])
