#include "wrappers/mpi/windows.h"

#define CHANNEL_OF_WINDOWS 1

static struct handle_map windows = HANDLE_MAP_OF(struct communicator);

static struct communicator *find(MPI_Win handle)
{
    struct communicator *window = handle_map_find(&windows, HANDLE_KEY(handle));
    return window && window->identity ? window : NULL;
}

void window_create_after(struct call *call, const char *name, MPI_Comm parent, MPI_Win window)
{
    struct collective collective = collective_before(call, parent, NO_ROOT);
    collective_after(call, &collective, 0, NULL);
    struct communicator *entry = handle_map_get(&windows, HANDLE_KEY(window));
    if (!entry)
        return;
    *entry = communicator_next_channel(collective.communicator, CHANNEL_OF_WINDOWS, false, name);
    entry->flags |= COMMUNICATOR_WINDOW;
    rank_map_retain(entry->peers);
    communicator_define(entry, "");
}

void window_rename_after(MPI_Win window, const char *name)
{
    if (find(window))
        communicator_define(find(window), name);
}

void window_before(struct call *call, MPI_Win window, int target)
{
    const struct communicator *known = find(window);
    if (known) {
        call->object = known->identity;
        call->peer = rank_map_translate(known->peers, target);
    }
}

void window_note_read(struct call *call, bool can_poll, MPI_Aint displacement)
{
    struct rereading *before = &call->recorder->rereading;
    const uint64_t place =
        can_poll ? hash_word(hash_word(call->object, (uint64_t)call->peer), (uint64_t)displacement)
                 : 0;
    const bool repeats = place && place == before->place && before->is_complete;
    *before = (struct rereading){place, .is_repeated = repeats};
    call->flags |= repeats && call->peer != PEER_NONE ? FLAG_POLLING : 0;
}

void window_access_after(struct call *call, MPI_Count put_count, MPI_Datatype put_type,
                         MPI_Count get_count, MPI_Datatype get_type, const MPI_Request *request)
{
    if (request)
        request_untracked_after(request);
    if (call->peer != PEER_NONE && put_count >= 0)
        call_record_own(call, EVENT_PUT, 0, datatype_bytes(put_count, put_type));
    if (call->peer != PEER_NONE && get_count >= 0)
        call_record_own(call, EVENT_GET, 0, datatype_bytes(get_count, get_type));
}

void window_sync_after(struct call *call, enum event_kind kind, int32_t peer)
{
    struct rereading *read = &call->recorder->rereading;
    const bool is_passive = peer != PEER_NONE;
    const bool polls = is_passive && read->is_repeated && !read->is_complete;
    *read = (struct rereading){is_passive ? read->place : 0, 0, true, polls};
    call->peer = peer;
    call_record_own(call, kind, polls ? FLAG_POLLING : 0, 0);
}

void window_lock_after(struct call *call, uint32_t flags, int32_t peer)
{
    struct rereading *read = &call->recorder->rereading;
    call->peer = peer;
    call_record_own(call, EVENT_EPOCH_OPEN,
                    flags | (read->is_repeated && read->is_complete ? FLAG_POLLING : 0), 0);
    read->is_repeated = false;
}

void window_refresh_after(struct call *call)
{
    struct rereading *read = &call->recorder->rereading;
    call->peer = rank_maps_own_rank();
    call_record_own(call, EVENT_CALL,
                    call->object && read->synced == call->object ? FLAG_POLLING : 0, 0);
    read->synced = call->object;
}

void window_open_group_after(struct call *call, MPI_Group group, uint32_t flags)
{
    int size = 0;
    PMPI_Group_size(group, &size);
    call_record_own(call, EVENT_EPOCH_OPEN, flags, 0);
    for (int rank = 0; rank < size; rank++) {
        call->peer = group_world_rank(group, rank);
        call_record_own(call, EVENT_EPOCH_OPEN, flags, 0);
    }
}

void window_end_exposure_after(struct call *call, const int *done)
{
    if (done && !*done)
        call_record_poll(call);
    else
        call_record_own(call, EVENT_EPOCH_CLOSE, FLAG_EXPOSURE, 0);
}

struct doomed_communicator window_free_before(struct call *call, const MPI_Win *window)
{
    struct doomed_communicator doomed = {.entry = window ? find(*window) : NULL};
    if (doomed.entry) {
        doomed.was = *doomed.entry;
        call->object = doomed.was.identity;
    }
    return doomed;
}
