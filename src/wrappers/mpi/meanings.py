"""What each MPI call means. A call that is not here is still counted and timed.

A row names the call's parameters by position, since libraries name them differently, and says which
helper of this folder runs before the call and which after it. A large-count form shares its row.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Tuple

from prototypes import Prototype


@dataclass(frozen=True)
class Meaning:
    kind: str  # An enum call_class, without "CLASS_".
    roles: str = ""  # The leading parameters; "_" is one that no helper needs.
    before: str = ""
    after: str = ""
    even_if_failed: bool = False  # Else `after` runs only when the call succeeded.
    always: str = ""  # Runs first, also for a call that is not recorded.
    cached_call: str = ""  # Its key in the call-site cache, after the call's id, if it has one.
    ending: str = "repeat_end(&repeat, result)"  # Of wrappers/mpi/call_site_cache.h.


Rows = Iterator[Tuple[str, Meaning]]


def point_to_point() -> Rows:
    envelope = "ENVELOPE envelope = envelope_before(&call, comm, peer, tag)"

    def row(kind: str, roles: str, after: str, even_if_failed: bool = False) -> Meaning:
        return Meaning(kind, roles, envelope, after, even_if_failed)

    message = "_ count type peer tag comm"
    expected = "comm, peer, tag"
    sent = f"{expected}, true, count, type"
    posted = "repeat_end_request(&repeat, result, request)"
    for mode, flags in (
        ("send", "0"), ("rsend", "0"), ("bsend", "FLAG_BUFFERED"), ("ssend", "FLAG_SYNCHRONOUS"),
    ):
        what = f"&call, &envelope, {flags}, count, type"
        name = mode.capitalize()
        yield name, replace(row("SEND", message, f"send_after({what})"), cached_call=sent)
        yield f"I{mode}", replace(
            row("SEND", f"{message} request",
                f"request_post(&call, send_request({what}), *request)"),
            cached_call=sent, ending=posted)
        yield f"{name}_init", row(
            "OTHER", f"{message} request", f"request_prepare(send_request({what}), *request)")

    for name in "Buffer_{}", "Comm_{}_buffer", "Session_{}_buffer":
        for verb in "detach", "flush":
            yield name.format(verb), Meaning(
                "OTHER", after="call_record_own(&call, EVENT_DRAIN, 0, 0)")

    receive = "receive_request(&call, &envelope)"
    yield "Recv", replace(
        row("RECEIVE", f"{message} status", "receive_after(&call, &envelope, status)", True),
        cached_call=f"{expected}, .is_open = peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG",
        ending="repeat_end_receive(&repeat, result, status)")
    yield "Irecv", replace(
        row("RECEIVE", f"{message} request", f"request_post(&call, {receive}, *request)"),
        cached_call=expected, ending=posted)
    yield "Recv_init", row("OTHER", f"{message} request", f"request_prepare({receive}, *request)")

    both = "&call, &envelope, to, count, type"
    halves = (f"{envelope}; "
              "struct destination to = destination_before(&call, &envelope, to_rank, to_tag)")
    for suffix, buffers in ("", "_ _ _ "), ("_replace", ""):
        roles = f"_ count type to_rank to_tag {buffers}peer tag comm"
        yield f"Sendrecv{suffix}", Meaning(
            "SEND_RECEIVE", f"{roles} status", halves, f"send_receive_after({both}, status)", True)
        yield f"Isendrecv{suffix}", Meaning(
            "SEND_RECEIVE", f"{roles} request", halves,
            f"start_send_receive_after({both}, *request)")

    partitioned = "_ partitions count type peer tag comm _ request"
    send = "send_request(&call, &envelope, 0, partitions * count, type)"
    for name, request in ("Psend_init", send), ("Precv_init", receive):
        yield name, row(
            "OTHER", partitioned, f"partitioned_prepare(&envelope, {request}, *request)")

    for plain, matched, flag, found in (
        ("Probe", "Mprobe", "", "true"),
        ("Iprobe", "Improbe", "flag", "*flag"),
    ):
        yield plain, row(
            "PROBE", f"peer tag comm {flag} status",
            f"probe_after(&call, &envelope, {found}, status)")
        yield matched, row(
            "PROBE", f"peer tag comm {flag} message status",
            f"matched_probe_after(&call, &envelope, {found}, message, status)")

    take = "struct request matched = matched_receive_before(&call, message)"
    yield "Mrecv", Meaning(
        "RECEIVE", "_ _ _ message status", take,
        "matched_receive_after(&call, &matched, status)", True)
    yield "Imrecv", Meaning(
        "RECEIVE", "_ _ _ message request", take, "request_store(*request, matched)")


def requests() -> Rows:
    yield "Start", Meaning("START", "request", "", "request_start_after(&call, 1, request)")
    yield "Startall", Meaning(
        "START", "count handles", "", "request_start_after(&call, count, handles)")
    copy = "struct request copy = request_before(&call, request)"
    yield "Cancel", Meaning("OTHER", "request", copy, "request_cancel_after(&call, &copy)")
    copy = "struct request copy = request_free_before(&call, request)"
    yield "Request_free", Meaning("OTHER", "request", copy, "request_free_after(&call, &copy)")
    yield "Parrived", Meaning("PROBE", "_ _ flag", "", "poll_after(&call, *flag)")


def completions() -> Rows:
    def row(roles: str, before: str, after: str) -> Meaning:
        return Meaning("COMPLETION", roles, before, after, True)

    one = "struct completion completion = completion_before(&call, {})"
    yield "Request_get_status", row(
        "request flag status", one.format("&request"),
        "inspection_after(&call, &completion, flag, status)")
    for name, flag in ("Wait", ""), ("Test", "flag"):
        yield name, row(
            f"request {flag} status", one.format("request"),
            f"completion_after(&call, &completion, {flag or 'NULL'}, status)")

    for name, flag, frees in (
        ("Wait", "", "true"),
        ("Test", "flag", "true"),
        ("Request_get_status_", "flag", "false"),
    ):
        batch = "struct batch batch = batch_before(&call, count, handles, {}, " + frees + ")"
        done = flag or "NULL"
        yield f"{name}all", row(
            f"count handles {flag} statuses", batch.format("&statuses"),
            f"batch_all_after(&call, &batch, {done})")
        yield f"{name}any", row(
            f"count handles index {flag} status", batch.format("NULL"),
            f"batch_any_after(&call, &batch, index, {done}, status)")
        yield f"{name}some", row(
            "count handles done_count indices statuses", batch.format("&statuses"),
            "batch_some_after(&call, &batch, done_count, indices)")


ONE = "count, type"
PAIR = "buffer count type _ receive_count receive_type"
PAIR_V = "buffer count type _ receive_counts _ receive_type"
EACH = "buffer counts _ type _ receive_counts _ receive_type comm"

# Name, class, parameters, and the enum pattern of wrappers/mpi/volumes.h. Without one, a rank gives
# `count` items. `buffer` is the one that may be MPI_IN_PLACE.
COLLECTIVES = (
    ("Barrier", "BARRIER", "comm", ""),
    ("Bcast", "ONE_TO_ALL", "_ count type root comm", "BROADCAST"),
    ("Scatter", "ONE_TO_ALL", "_ count type buffer _ _ root comm", "SCATTER"),
    ("Scatterv", "ONE_TO_ALL", "_ counts _ type buffer receive_count receive_type root comm",
     "SCATTER"),
    ("Reduce", "ALL_TO_ONE", "buffer _ count type _ root comm", "GATHER"),
    ("Gather", "ALL_TO_ONE", f"{PAIR} root comm", "GATHER"),
    ("Gatherv", "ALL_TO_ONE", f"{PAIR_V} root comm", "GATHER"),
    ("Allreduce", "ALL_TO_ALL", "buffer _ count type _ comm", ""),
    ("Allgather", "ALL_TO_ALL", f"{PAIR} comm", "ALL_GATHER"),
    ("Allgatherv", "ALL_TO_ALL_V", f"{PAIR_V} comm", "ALL_GATHER"),
    ("Alltoall", "ALL_TO_ALL", f"{PAIR} comm", "ALL_TO_ALL"),
    ("Alltoallv", "ALL_TO_ALL_V", EACH, "ALL_TO_ALL"),
    ("Alltoallw", "ALL_TO_ALL_V", EACH, "ALL_TO_ALL"),
    ("Reduce_scatter", "ALL_TO_ALL_V", "buffer _ counts type _ comm", "REDUCE_SCATTER"),
    ("Reduce_scatter_block", "ALL_TO_ALL", "buffer _ count type _ comm", "REDUCE_SCATTER"),
    ("Scan", "PREFIX", "buffer _ count type _ comm", ""),
    ("Exscan", "PREFIX", "_ _ count type _ comm", ""),
    ("Neighbor_allgather", "NEIGHBOURS", f"{PAIR} comm", "NEIGHBOUR_GATHER"),
    ("Neighbor_allgatherv", "NEIGHBOURS", f"{PAIR_V} comm", "NEIGHBOUR_GATHER"),
    ("Neighbor_alltoall", "NEIGHBOURS", f"{PAIR} comm", "NEIGHBOUR_ALL_TO_ALL"),
    ("Neighbor_alltoallv", "NEIGHBOURS", EACH, "NEIGHBOUR_ALL_TO_ALL"),
    ("Neighbor_alltoallw", "NEIGHBOURS", EACH, "NEIGHBOUR_ALL_TO_ALL"),
)


def blocks(name: str, roles: str, side: str) -> str:
    """The struct blocks of one side. A call with one datatype has the same on both."""
    side = side if f"{side}type" in roles else ""
    count = f"COUNTS({side}counts)" if f"{side}counts" in roles.split() else f".count = {side}count"
    return f"&(struct blocks){{{count}, .datatype{'s' * name.endswith('w')} = {side}type}}"


def collectives() -> Rows:
    for name, kind, roles, pattern in COLLECTIVES:
        root = "root" if "root" in roles else "NO_ROOT"
        in_place = "buffer == MPI_IN_PLACE" if "buffer" in roles else "0"
        before = (f"struct collective collective = collective_before(&call, comm, {root}); "
                  f"collective.in_place = {in_place}")
        volume = f"datatype_bytes({ONE})" if "type" in roles else ""
        moved = (f"(&collective, PATTERN_{pattern}, {blocks(name, roles, '')}, "
                 f"{blocks(name, roles, 'receive_')})")
        given = f"given_bytes{moved}" if pattern else volume or "0"
        then = ", neighbours_define(&collective)" if kind == "NEIGHBOURS" else ""
        part, kept = "", "NULL"
        if "counts" in roles or kind == "NEIGHBOURS":
            part = f", traffic_record(&call, traffic_of{moved})"
            kept = f"(struct collective_traffic[]){{traffic_of{moved}}}"
        blocking = Meaning(
            kind, roles, before, f"collective_after(&call, &collective, {given}, NULL){part}{then}")
        simple = name in ("Barrier", "Bcast", "Reduce", "Allreduce", "Scan", "Exscan")
        key = f"comm, {root}, {in_place}" + (f", true, {ONE}" if volume else "")
        yield name, replace(blocking, cached_call=key if simple else "")
        yield f"I{name.lower()}", replace(
            blocking, roles=f"{roles} request",
            after=f"collective_after(&call, &collective, {given}, request){part}{then}")
        yield f"{name}_init", replace(
            blocking, roles=f"{roles} _ request",
            after=f"collective_prepare(&call, NAME, &collective, {given}, {kept}, *request){then}")


# Tells a constructor that never returns which ranks it waits for.
ON_PARENT = "communicator_before(&call, comm, MPI_PROC_NULL)"


def communicators() -> Rows:
    def rows(after: str, **roles_by_name: str) -> Rows:
        for name, roles in roles_by_name.items():
            filled = after.format(
                info="info" if "info" in roles else "MPI_INFO_NULL",
                request="request" if "request" in roles else "NULL")
            over_parent = after.startswith(("duplicate_", "constructor_"))
            yield name, Meaning("CONSTRUCTOR", roles, ON_PARENT if over_parent else "", filled)

    yield from rows(
        "duplicate_after(&call, NAME, comm, *made, {info}, {request})",
        Comm_dup="comm made",
        Comm_dup_with_info="comm info made",
        Comm_idup="comm made request",
        Comm_idup_with_info="comm info made request")
    yield from rows(
        "constructor_after(&call, NAME, comm, *made, {info})",
        Comm_create="comm _ made",
        Comm_split="comm _ _ made",
        Comm_split_type="comm _ _ info made",
        Cart_create="comm _ _ _ _ made",
        Cart_sub="comm _ made",
        Graph_create="comm _ _ _ _ made",
        Dist_graph_create="comm _ _ _ _ _ info _ made",
        Dist_graph_create_adjacent="comm _ _ _ _ _ _ info _ made",
        Intercomm_merge="comm _ made")
    yield from rows(
        "members_constructor_after(&call, NAME, constructor_key(comm, tag), *made, {info})",
        Comm_create_group="comm _ tag made")
    yield from rows(
        "members_constructor_after(&call, NAME, hash_text(0, tag), *made, {info})",
        Comm_create_from_group="_ tag info _ made",
        Intercomm_create_from_groups="_ _ _ _ tag info _ made")
    yield from rows(
        "members_constructor_after(&call, NAME, 0, *made, {info})",
        Intercomm_create="_ _ _ _ _ made",
        Comm_accept="_ _ _ _ made",
        Comm_connect="_ _ _ _ made",
        Comm_join="_ made")
    spawned = "members_constructor_after(&call, NAME, 0, *made, MPI_INFO_NULL)"
    yield "Comm_spawn", Meaning(
        "CONSTRUCTOR", "command words _ info root comm made",
        "SCOPED(spawn) spawn = spawn_before(comm, root, &command, &words, &info)", spawned)
    yield "Comm_spawn_multiple", Meaning(
        "CONSTRUCTOR", "count commands words _ infos root comm made",
        "SCOPED(spawn) spawn = spawn_multiple_before(comm, root, count, &commands, &words, &infos)",
        spawned)

    doomed = "struct doomed_communicator doomed = communicator_free_before(&call, comm)"
    yield "Comm_free", Meaning("OTHER", "comm", doomed, "communicator_free_after(&doomed)")
    yield "Comm_disconnect", Meaning(
        "OTHER", "comm", doomed, "collective_free_after(&call, &doomed)")
    yield "Comm_set_name", Meaning(
        "OTHER", "comm name", "", "communicator_rename_after(comm, name)")
    yield "Comm_set_info", Meaning(
        "OTHER", "comm info", "", "communicator_set_info_after(comm, info)")


def windows() -> Rows:
    def row(kind: str, roles: str, after: str) -> Meaning:
        target = "target" if "target" in roles else "MPI_PROC_NULL"
        return Meaning(kind, roles, f"window_before(&call, window, {target})", after)

    for name, roles in (
        ("create", "_ _ _ _"), ("allocate", "_ _ _"), ("allocate_shared", "_ _ _"),
        ("create_dynamic", "_"),
    ):
        yield f"Win_{name}", Meaning(
            "CONSTRUCTOR", f"{roles} comm {'_' if 'allocate' in name else ''} window", ON_PARENT,
            "window_create_after(&call, NAME, comm, *window)")
    yield "Win_set_name", Meaning("OTHER", "window name", "", "window_rename_after(window, name)")
    yield "Win_free", Meaning(
        "WINDOW_SYNC", "window",
        "struct doomed_communicator doomed = window_free_before(&call, window)",
        "collective_free_after(&call, &doomed)")

    nothing = "-1, MPI_DATATYPE_NULL"
    fetches = "op == MPI_NO_OP || op == MPI_REPLACE"
    for name, roles, moved, can_poll, has_request_form in (
        ("Put", "_ count type target at _ _", f"{ONE}, {nothing}", "false", True),
        ("Get", "_ count type target at _ _", f"{nothing}, {ONE}", "true", True),
        ("Accumulate", "_ count type target at _ _ _", f"{ONE}, {nothing}", "false", True),
        ("Get_accumulate", "_ count type _ got got_type target at _ _ op",
         "op == MPI_NO_OP ? -1 : count, type, got, got_type", fetches, True),
        ("Fetch_and_op", "_ _ type target at op", "op == MPI_NO_OP ? -1 : 1, type, 1, type",
         fetches, False),
        ("Compare_and_swap", "_ _ _ type target at", "2, type, 1, type", "true", False),
    ):
        after = (f"window_note_read(&call, {can_poll}, at), "
                 f"window_access_after(&call, {moved}, {{}})")
        yield name, row("ONE_SIDED", f"{roles} window", after.format("NULL"))
        if has_request_form:
            yield f"R{name.lower()}", row(
                "ONE_SIDED", f"{roles} window request", after.format("request"))

    for name, roles, kind, peer in (
        ("fence", "_", "COLLECTIVE", "PEER_NONE"),
        ("unlock", "target", "EPOCH_CLOSE", "call.peer"),
        ("unlock_all", "", "EPOCH_CLOSE", "PEER_ANY"),
        ("complete", "", "EPOCH_CLOSE", "PEER_NONE"),
        ("flush", "target", "FLUSH", "call.peer"),
        ("flush_local", "target", "FLUSH", "call.peer"),
        ("flush_all", "", "FLUSH", "PEER_ANY"),
        ("flush_local_all", "", "FLUSH", "PEER_ANY"),
    ):
        yield f"Win_{name}", row(
            "WINDOW_SYNC", f"{roles} window", f"window_sync_after(&call, EVENT_{kind}, {peer})")
    yield "Win_set_info", row("WINDOW_SYNC", "window", "collective_record(&call)")
    yield "Win_lock", row(
        "WINDOW_SYNC", "lock_type target _ window",
        "window_lock_after(&call, lock_type == MPI_LOCK_EXCLUSIVE ? FLAG_EXCLUSIVE : 0, call.peer)")
    yield "Win_lock_all", row("WINDOW_SYNC", "_ window", "window_lock_after(&call, 0, PEER_ANY)")
    yield "Win_sync", row("OTHER", "window", "window_refresh_after(&call)")
    for name, flags in ("start", "0"), ("post", "FLAG_EXPOSURE"):
        yield f"Win_{name}", row(
            "WINDOW_SYNC", "group _ window", f"window_open_group_after(&call, group, {flags})")
    for name, flag in ("wait", ""), ("test", "flag"):
        yield f"Win_{name}", row(
            "WINDOW_SYNC", f"window {flag}", f"window_end_exposure_after(&call, {flag or 'NULL'})")


def file_row(roles: str, after: str, file: str = "file") -> Meaning:
    return Meaning("FILE", roles, f"file_before(&call, {file})", after, True)


def files() -> Rows:
    yield "File_open", file_row(
        "comm name _ _ file", "file_open_after(&call, comm, name, file)", "MPI_FILE_NULL")
    yield "File_delete", file_row("", "file_after(&call)", "MPI_FILE_NULL")
    together = ", collective_record(&call)"
    meeting = f"file_after(&call){together}"
    yield "File_close", file_row("file", meeting, "file ? *file : MPI_FILE_NULL")
    for name in (
        "sync", "set_view", "set_size", "set_info", "set_atomicity", "preallocate", "seek_shared",
    ):
        yield f"File_{name}", file_row("file", meeting)
    for verb in "read", "write":
        moved = f"file_transfer_after(&call, EVENT_{verb.upper()}, status)"
        started = f"file_start_after(&call, EVENT_{verb.upper()}, {{}}, request)"
        for form in "", "_at", "_shared", "_all", "_at_all", "_ordered":
            data = "file _ _ _ _" if "_at" in form else "file _ _ _"
            is_collective = form.endswith(("_all", "_ordered"))
            yield f"File_{verb}{form}", file_row(f"{data} status", moved + together * is_collective)
            yield f"File_i{verb}{form}", file_row(
                f"{data} request", started.format(int(is_collective)))
            # A library may make the members meet in either half of a split collective.
            yield f"File_{verb}{form}_begin", file_row("file", meeting)
            yield f"File_{verb}{form}_end", file_row("file _ status", moved + together)


def others() -> Rows:
    for name, is_session in ("Init", "false"), ("Init_thread", "false"), ("Session_init", "true"):
        yield name, Meaning(
            "LIFE", "", "lifecycle_enter(&call)",
            f"lifecycle_open_after(&call, {is_session}, result)")
    yield "Session_finalize", Meaning(
        "LIFE", "", "lifecycle_close_before(&call)", "lifecycle_close_after(&call)")
    yield "Finalize", Meaning(
        "LIFE", "", "lifecycle_finalize_before(call)", "lifecycle_finalize_after()")
    yield "Pcontrol", Meaning("LOCAL", "level", always="lifecycle_control(level)")
    yield "Abort", Meaning("LOCAL", before="call_start(&call); flush_thread_write_now()")
    yield "Wtime", Meaning("CLOCK", after="call_fold(&call, 0)")
    yield "Type_commit", Meaning("LOCAL", "type", after="datatype_commit_after(*type)")
    yield "Type_dup", Meaning("LOCAL", "_ type", after="datatype_commit_after(*type)")
    yield "Type_free", Meaning("LOCAL", "type", always="datatype_free_before(type)")


MEANINGS = {
    name: meaning
    for rows in (
        point_to_point, requests, completions, collectives, communicators, windows, files, others)
    for name, meaning in rows()
}


def family_of(name: str) -> str:
    return name[:-2] if name.endswith("_c") else name


def meaning_of(prototype: Prototype) -> Meaning:
    """The call's row, or else what follows from its prototype alone."""
    types = [parameter.type for parameter in prototype.parameters]
    if family_of(prototype.name) in MEANINGS:
        return MEANINGS[family_of(prototype.name)]
    if types[:1] == ["MPI_File"] and prototype.returns == "int" and not is_converter(prototype):
        return file_row("file", "file_after(&call)")
    if types[-1:] == ["MPI_Request*"]:
        roles = "_ " * (len(types) - 1) + "request"
        return Meaning("OTHER", roles, after="request_untracked_after(request)")
    return Meaning("LOCAL")


def is_converter(prototype: Prototype) -> bool:
    """The Fortran bindings call these by their PMPI_ names all the time, on nobody's behalf."""
    return prototype.name.rpartition("_")[2] in (
        "c2f", "f2c", "c2f08", "f082c", "f2f08", "f082f", "toint", "fromint")
