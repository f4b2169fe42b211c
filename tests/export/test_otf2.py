"""What only OTF2 has: collectives, communicators, one-sided calls and I/O."""

import re
from collections import Counter

from export_readers import number_after

ENDS = "MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"


def records(exported, *kinds, rank=None):
    return [one for one in exported.records if one.kind in kinds and rank in (None, one.rank)]


def operation_of(record):
    return re.search(r"Operation: (\w+)", record.text)[1]


def groups_by_communicator(exported):
    """The members of each, as numbers within the archive."""
    text = exported.definitions
    groups = {group: [int(member) for member in re.findall(r"(\d+) \(", members)]
              for group, members in re.findall(r"(?m)^GROUP +(\d+) .* Members?(.*)", text)}
    return {name: groups[group] for name, group in re.findall(
        r'(?m)^COMM +\d+ +Name: "(.*?)" <\d+>, Group: "" <(\d+)>', text)}


def sizes_of(record):
    return number_after("Sent", record.text), number_after("Received", record.text)


def test_collectives_have_their_operation_root_and_bytes(record, export):
    run = record(4, "collectives.c")
    exported = export(run, "otf2")
    made = {re.sub("MPI_I?(NEIGHBOR_)?|_INIT$|_C$", "", name.upper())
            for name, sizes in run.printed().items() if name != "MPI_Start" and sum(sizes)}
    sent, received = Counter(), Counter()
    for end in records(exported, *ENDS):
        operation = operation_of(end)
        sent[operation] += sizes_of(end)[0]
        received[operation] += sizes_of(end)[1]
        has_root = re.fullmatch("BCAST|REDUCE|(GATHER|SCATTER)V?", operation)
        assert end.peer == (1 if has_root else None) or "MPI_COMM_WORLD" not in end.text
    assert made == set(+sent) and len(made) == 16 and sent == received
    first = [sizes_of(next(end for end in records(exported, *ENDS, rank=rank)))
             for rank in range(4)]
    assert first == [(0, 20), (80, 20), (0, 20), (0, 20)]  # Rank 1 broadcasts 5 ints.
    assert len(records(exported, *ENDS)) == sum(
        int(row["members"]) for row in run.dump("collectives"))
    assert len(records(exported, "NON_BLOCKING_COLLECTIVE_REQUEST")) == len(
        records(exported, ENDS[1])) > 0


def test_each_collective_has_the_sizes_that_score_p_gives(record, export):
    run = record(4, "sizes.c", 7, 600)
    exported = export(run, "otf2")
    for rank in range(4):
        lines = (run.folder.parent / str(rank)).read_text().splitlines()
        found = [sizes_of(end) for end in records(exported, *ENDS, rank=rank)
                 if operation_of(end) != "CREATE_HANDLE"]
        assert len(lines) == 600 and found == [tuple(map(int, line.split())) for line in lines]


def test_communicators_have_their_members_in_order(record, export):
    run = record(4, "traffic.c", 5, 14)
    members = {}
    for row in sorted(run.dump("members"), key=lambda row: int(row["rank_in_comm"])):
        members.setdefault(row["comm"], []).append(row)
    chosen = [0, 2, 3]
    groups = groups_by_communicator(export(run, "otf2", "--ranks=0,2,3"))
    assert [2, 1, 0] in groups.values()
    for name, rows in members.items():
        ranks = [int(row["rank"]) for row in rows]
        expected = [chosen.index(rank) for rank in ranks if rank in chosen]
        is_inter = len({row["rank_in_comm"] for row in rows}) < len(rows)
        if expected and rows[0]["members"] != "1":
            assert groups[name] == (sorted(expected) if is_inter else expected)


def test_every_member_of_a_part_has_the_same_collectives(record, export):
    run = record(4, "collectives.c")
    rows = run.dump("collectives")
    middle_s = int(rows[len(rows) // 2]["last_enter_ns"]) / 1e9
    exported = export(run, "otf2", "--ranks=0,2,3", f"--from={middle_s:.9f}")
    lists = [[end.text.split("Root")[0] for end in records(exported, *ENDS, rank=rank)
              if "SELF" not in end.text] for rank in (0, 2, 3)]
    assert lists[0] == lists[1] == lists[2] and 0 < len(lists[0]) < len(rows)


def test_one_sided_calls(record, export):
    exported = export(record(2, "edges.c", "one_sided"), "otf2")
    accesses = [(one.kind, one.peer, *map(int, re.findall(r"(?:Bytes|Sent|Received): (\d+)",
                                                          one.text)))
                for one in records(exported, "RMA_PUT", "RMA_GET", "RMA_ATOMIC", rank=0)]
    assert accesses == [("RMA_PUT", 1, 12), ("RMA_GET", 1, 20), ("RMA_ATOMIC", 1, 8, 0),
                        ("RMA_ATOMIC", 1, 0, 4), ("RMA_PUT", 0, 28), ("RMA_PUT", 1, 4)]

    def calls_with(kind):
        return " ".join(one.around[8:] for one in records(exported, kind, rank=0))

    assert calls_with("RMA_OP_COMPLETE_NON_BLOCKING") == "fence unlock flush_all complete"
    assert calls_with("RMA_COLLECTIVE_END") == "fence fence free"
    assert calls_with("RMA_REQUEST_LOCK") == "lock lock_all"
    assert calls_with("RMA_RELEASE_LOCK") == "unlock unlock_all"
    assert calls_with("RMA_GROUP_SYNC") == "post start complete wait"
    assert all('Window: "halo"' in one.text for one in records(exported, "RMA_PUT", "RMA_GET"))


def test_files(record, export):
    run = record(2, "edges.c", "files")
    exported = export(run, "otf2")
    moved = Counter()
    for begin in records(exported, "IO_OPERATION_BEGIN"):
        assert 'Handle: "out, put.dat"' in begin.text
        moved[re.search(r"Mode: (\w+)", begin.text)[1]] += number_after("Request", begin.text)
    assert moved == {"WRITE": (run.folder.parent / "out, put.dat").stat().st_size, "READ": 2 * 80}
    assert [one.kind[3:] for one in records(
        exported, "IO_CREATE_HANDLE", "IO_OPERATION_COMPLETE", "IO_DESTROY_HANDLE", rank=1)] == [
        "CREATE_HANDLE", *["OPERATION_COMPLETE"] * 3, "DESTROY_HANDLE",
        "CREATE_HANDLE", "OPERATION_COMPLETE", "DESTROY_HANDLE"]
    assert exported.definitions.count("\nIO_REGULAR_FILE") == 1


def test_sends_with_one_handle_are_not_left_open(site, tmp_path, export):
    mock = site.build("sharing.c", "-DMOCK", "-shared", "-fPIC", name="libsharing.so")
    run = site.profile(tmp_path, 2, site.build("sharing.c", mock), "single", "all")
    exported = export(run, "otf2")

    def requests(kind):
        return sorted((record.rank, number_after("Request", record.text))
                      for record in records(exported, kind))

    assert len(records(exported, "MPI_SEND", "MPI_ISEND")) == 200
    assert requests("MPI_ISEND") == requests("MPI_ISEND_COMPLETE")
