#include "wrappers/mpi/mpi_io.h"

#define CHANNEL_OF_FILES 2

/* Each entry is an identity. */
static struct handle_map files = HANDLE_MAP_OF(uint64_t);

void file_before(struct call *call, MPI_File file)
{
    const uint64_t *identity = handle_map_find(&files, HANDLE_KEY(file));
    call->object = identity ? *identity : 0;
    this_thread.muted = true;
}

bool file_after(const struct call *call)
{
    this_thread.muted = false;
    return call->result == MPI_SUCCESS;
}

/* The call is a collective of the file, not of its parent, so that its time counts for the file. */
void file_open_after(struct call *call, MPI_Comm parent, const char *name, const MPI_File *file)
{
    uint64_t *identity = file_after(call) ? handle_map_get(&files, HANDLE_KEY(*file)) : NULL;
    if (!identity)
        return;
    struct communicator channel = communicator_next_channel(
        communicator_adopt(parent), CHANNEL_OF_FILES, false, "MPI_File_open");
    channel.flags |= COMMUNICATOR_FILE;
    communicator_define(&channel, name);
    call->object = *identity = channel.identity;
    call_record_own(call, EVENT_COLLECTIVE, 0, 0);
}

void file_transfer_after(struct call *call, enum event_kind kind, const MPI_Status *status)
{
    if (file_after(call))
        call_record_own(call, kind, 0, status_bytes(status));
}

void file_start_after(struct call *call, enum event_kind kind, bool is_collective,
                      const MPI_Request *request)
{
    if (!file_after(call))
        return;
    struct request transfer =
        request_of_call(call, kind, is_collective && call->object ? FLAG_REQUEST : 0, 0);
    transfer.active = true;
    request_store(*request, transfer);
    if (transfer.flags)
        call_record_own(call, EVENT_COLLECTIVE, FLAG_REQUEST, 0);
}
