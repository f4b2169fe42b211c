#include "core/call.h"

#include "core/loaded.h"
#include "core/threads.h"
#include "util/files.h"

#define MOST_NESTED 8

/* The calls that callbacks have interrupted, outermost first. */
static THREAD_LOCAL struct current interrupted[MOST_NESTED];
static THREAD_LOCAL unsigned nested;

static bool is_in_open_mpi_plugin(uint64_t address)
{
    struct loaded_object object;
    return loaded_find(address, &object) && strncmp(path_base(object.name), "mca_", 4) == 0;
}

/* Inside MPI, the application runs only in callbacks, and they use the MPI_ names. After a tail
 * call they seem to come from libmpi itself, so that address proves nothing. */
static bool is_from_callback(enum entry entry, uint64_t return_address)
{
    return entry == ENTRY_MPI && !this_thread.muted && !is_in_open_mpi_plugin(return_address);
}

struct admission call_enter_slowly(enum entry entry, uint16_t id, uint64_t return_address,
                                   uintptr_t frame)
{
    (void)id;
    struct admission admission = {.return_address = return_address};
    if (!is_recording() || this_thread.starting)
        return admission;
    /* An error handler may have thrown, or jumped, out of the call that seems to be in progress. */
    if (this_thread.frame && frame >= this_thread.frame) {
        this_thread.frame = 0;
        this_thread.muted = false;
        nested = 0;
    }
    if ((this_thread.frame || this_thread.finalizing) &&
        (!is_from_callback(entry, return_address) || nested == MOST_NESTED))
        return admission;

    admission.recorder = threads_attach();
    if (!admission.recorder)
        return admission;
    admission.site = recorder_locate(admission.recorder, return_address);
    if (this_thread.frame) {
        interrupted[nested++] = admission.recorder->slot->current;
        admission.flags = FLAG_NESTED;
    } else {
        this_thread.frame = frame;
    }
    return admission;
}

void call_leave_slowly(uint32_t flags)
{
    if (flags & FLAG_NESTED) {
        if (nested)
            this_thread.recorder->slot->current = interrupted[--nested];
        return;
    }
    this_thread.frame = 0;
    if (!this_thread.finalizing)
        this_thread.ready = this_thread.recorder;
}

bool error_is_truncation(int code)
{
    int class = MPI_SUCCESS;
    PMPI_Error_class(code, &class);
    return class == MPI_ERR_TRUNCATE;
}
