#include "core/record/reentry_filter.h"

#include "core/loader/loaded.h"
#include "core/modules/modules.h"
#include "core/modules/python.h"
#include "core/record/other_tool.h"
#include "core/record/pausing.h"
#include "core/record/threads.h"
#include "core/stream/stream.h"
#include "core/unwind/unwinder.h"
#include "util/files.h"
#include "util/text.h"

#define MAX_NESTED 8

struct call_catalog call_catalog;
THREAD_LOCAL struct binding this_binding;

/* The calls that callbacks have interrupted, outermost first. */
static THREAD_LOCAL struct current interrupted[MAX_NESTED];
static THREAD_LOCAL unsigned nested;

void reentry_filter_start(struct call_catalog calls)
{
    call_catalog = calls;
    other_tool_find();
    python_start();
}

static unsigned depth(void)
{
    return this_thread.frame ? 1 + nested : 0;
}

static bool is_under_binding(void)
{
    return this_binding.return_address && this_binding.depth == depth();
}

/* Whether a wrapper lies further out on the stack than the one that is asking. The way there may
 * lead through a plugin that MPI has only just loaded. */
static bool is_under_wrapper(void)
{
    SHIELD;
    loaded_refresh();
    uint64_t *frames = this_thread.recorder->stack;
    size_t count = unwinder_walk(NULL, frames, COUNT_OF(this_thread.recorder->stack));
    if (!count)
        return true;
    for (size_t i = 1; i < count; i++)
        if (is_own_code(frames[i]) && !is_in_own_library(frames[i]) && !is_own_code(frames[i - 1]))
            return true;
    return false;
}

static void note_lost_receive(struct recorder *recorder)
{
    const struct current *lost = nested ? &interrupted[0] : &recorder->slot->current;
    const uint64_t class = call_catalog.calls[lost->call].class;
    if (recorder->cached_calls_frozen || !lost->inside ||
        (class != CLASS_RECEIVE && class != CLASS_SEND_RECEIVE))
        return;
    stream_put_note(
        "an error handler seems to have left a receive by a jump or an exception. If that "
        "took a message, later links and waits on its channel are wrong.");
}

static void set_nested(unsigned count)
{
    nested = count;
    SHOW(this_thread.recorder->in_callback, count != 0);
}

void reentry_filter_abandon(void)
{
    note_lost_receive(this_thread.recorder);
    this_thread.frame = 0;
    this_thread.muted = false;
    this_thread.recorder->cached_calls_frozen = true;
    this_binding.return_address = 0;
    set_nested(0);
}

/* An error handler may have thrown, or jumped, out of what seems to be in progress. */
static void forget_abandoned(uintptr_t frame, uint64_t return_address)
{
    if (frame > this_binding.frame)
        this_binding.return_address = 0;
    if (!this_thread.frame || !this_thread.recorder)
        return;
    if (frame >= this_thread.frame || (!is_mpi_code(return_address) && !is_under_wrapper()))
        reentry_filter_abandon();
}

static void reopen_quick_way(void)
{
    if (!this_thread.frame && !this_thread.finalizing && !this_binding.return_address)
        this_thread.ready = this_thread.recorder;
}

static bool is_in_open_mpi_plugin(uint64_t address)
{
    struct loaded_object object;
    return loaded_find(address, &object) && text_starts_with(path_base(object.name), "mca_");
}

/* Inside MPI, the application runs only in callbacks, and they use the MPI_ names. After a tail
 * call they seem to come from libmpi itself, like the clean-up of its own I/O layer. There, only
 * calls that have a part in communication are believed. */
static bool is_from_callback(enum entry entry, uint16_t id, uint64_t return_address)
{
    if (entry != ENTRY_MPI && !other_tool_holds(return_address))
        return false;
    return !is_mpi_code(return_address) ||
           (call_catalog.calls[id].class != CLASS_LOCAL && !is_in_open_mpi_plugin(return_address));
}

/* Only a signal handler can call while a wrapper is at its own work. What it recorded would
 * overwrite that work, which matters unless the job ends here. */
static bool interrupts_wrapper(const struct recorder *recorder, uint16_t id)
{
    return this_thread.frame && !recorder->slot->current.inside &&
           strcmp(call_catalog.calls[id].name, "MPI_Abort") != 0;
}

/* The return address in the application, or zero if the call is not the application's. */
static uint64_t application_address(struct recorder *recorder, enum entry entry, uint16_t id,
                                    uint64_t return_address)
{
    if (is_under_binding()) {
        if (this_binding.served || this_binding.family != call_catalog.families[id])
            return 0;
        this_binding.served = true;
        return this_binding.return_address;
    }
    if ((this_thread.frame || this_thread.finalizing) &&
        (!is_from_callback(entry, id, return_address) || interrupts_wrapper(recorder, id)))
        return 0;
    if (other_tool_holds(return_address))
        return other_tool_caller(&call_catalog.calls[id], return_address, recorder->stack,
                                 COUNT_OF(recorder->stack));
    return return_address;
}

/* False if mpi4py made the call for its own ends. */
HOT bool place_in_python(struct filtered_call *filtered, uint16_t id)
{
    uint64_t site = python_call_site();
    if (call_catalog.calls[id].class == CLASS_LOCAL) {
        filtered->site = site;
        filtered->return_address = 0; /* A stack would keep it from being taken back. */
        return site && !python_communicates(site);
    }
    if (site) {
        python_mark_communicating(site);
        recorder_take_back(filtered->recorder, site, call_catalog.calls);
    }
    filtered->site = site ? site : code_address_now(filtered->return_address);
    return true;
}

/* A call that ends the function of an OpenMP construct seems to come from wrappers/openmp. */
static uint64_t past_own_library(uint64_t return_address)
{
    return this_thread.outlined && is_in_own_library(return_address) ? this_thread.outlined + 1
                                                                     : return_address;
}

struct filtered_call reentry_filter_begin(enum entry entry, uint16_t id, uint64_t return_address,
                                          uintptr_t frame)
{
    const struct filtered_call refusal = {0};
    return_address = past_own_library(return_address);
    /* A tail call inside MPI seems to come from the adapter. So does that of a binding, from its
     * stub. */
    if (!is_recording() || this_thread.starting ||
        (is_own_code(return_address) && !is_under_binding()))
        return refusal;
    forget_abandoned(frame, return_address);
    if (this_thread.muted || nested == MAX_NESTED ||
        (this_thread.internal && is_mpi_code(return_address)))
        return refusal;
    struct filtered_call filtered = {.recorder = threads_attach()};
    if (!filtered.recorder)
        return refusal;
    filtered.return_address = application_address(filtered.recorder, entry, id, return_address);
    if (!filtered.return_address)
        return refusal;
    if (!python_is_caller(filtered.return_address))
        filtered.site = recorder_locate(filtered.recorder, filtered.return_address);
    else if (!place_in_python(&filtered, id))
        return refusal;

    pausing_note_caller();
    this_thread.ready = NULL;
    if (this_thread.frame) {
        interrupted[nested] = filtered.recorder->slot->current;
        set_nested(nested + 1);
        filtered.flags = FLAG_NESTED;
    } else {
        this_thread.frame = frame;
    }
    return (struct filtered_call){filtered.recorder, filtered.return_address, filtered.site,
                                  filtered.flags};
}

void reentry_filter_end(uint32_t flags)
{
    if (!(flags & FLAG_NESTED)) {
        this_thread.frame = 0;
    } else if (nested) {
        struct current *current = &this_thread.recorder->slot->current;
        set_nested(nested - 1);
        current_show(current, interrupted[nested]);
        SHOW(current->enter_ticks, interrupted[nested].enter_ticks);
    }
    reopen_quick_way();
}

struct binding binding_enter(uint16_t family, void *return_address, uintptr_t frame)
{
    forget_abandoned(frame, (uintptr_t)return_address);
    struct binding outer = this_binding;
    /* One binding may be built on another, such as mpi_f08 on mpif.h. */
    if (is_under_binding() && outer.family == family)
        return outer;
    this_binding = (struct binding){past_own_library((uintptr_t)return_address), frame, depth(),
                                    family, false};
    this_thread.ready = NULL;
    return outer;
}

void binding_leave(struct binding outer)
{
    this_binding = outer;
    reopen_quick_way();
}

void binding_served(void)
{
    this_binding.depth = depth();
}

uint64_t binding_dismiss(uint64_t return_address)
{
    uint64_t caller = this_binding.return_address ? this_binding.return_address : return_address;
    this_binding.return_address = 0;
    return caller;
}
