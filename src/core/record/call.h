/* The steps that every wrapper takes:
 *
 *     call_enter, the call's own `_before` helper, call_start,
 *     the real function,
 *     call_stop, the call's own `_after` helper, call_leave.
 *
 * An adapter's own calls of PMPI_ functions go straight to the library, and are not recorded. */
#pragma once

#include "core/process/clock.h"
#include "core/record/reentry_filter.h"

struct call {
    struct recorder *recorder;
    uint64_t return_address, site;
    uint64_t enter_ticks, exit_ticks;
    uint64_t object;
    int32_t peer, tag;
    uint32_t flags; /* For all of its events. */
    uint16_t id;
    bool slow; /* It came in through reentry_filter_begin(). */
    bool uses_counter;
    int result; /* Zero for success. */
};

/* Who called a wrapper, and how. */
struct caller {
    uint64_t return_address;
    uintptr_t frame; /* An address in the wrapper's own stack frame. */
};

#define CALLER_OF_WRAPPER                                                                          \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

/* The thread's recorder if the call can take the quick way in, else NULL. */
HOT struct recorder *call_quick_way(struct caller caller)
{
    struct recorder *recorder = this_thread.ready;
    return LIKELY(recorder) && LIKELY(is_recording()) &&
                   LIKELY(recorder_site(recorder, caller.return_address)->address ==
                          caller.return_address)
               ? recorder
               : NULL;
}

HOT void call_mark_entered(struct caller caller)
{
    this_thread.ready = NULL;
    this_thread.frame = caller.frame;
}

HOT void call_mark_left(struct recorder *recorder)
{
    this_thread.frame = 0;
    this_thread.ready = recorder;
}

/* False if the call is not to be recorded. `quick` is what call_quick_way returned. */
HOT bool call_enter(struct call *call, enum entry entry, uint16_t id, struct caller caller,
                    struct recorder *quick)
{
    call->object = 0;
    call->peer = PEER_NONE;
    call->tag = TAG_NONE;
    call->id = id;
    call->slow = !quick;
    call->uses_counter = clock_uses_counter;
    if (UNLIKELY(!quick)) {
        const struct filtered_call filtered =
            reentry_filter_begin(entry, id, caller.return_address, caller.frame);
        call->recorder = filtered.recorder;
        call->return_address = filtered.return_address;
        call->site = filtered.site;
        call->flags = filtered.flags;
        return call->recorder != NULL;
    }
    call->recorder = quick;
    call->return_address = caller.return_address;
    call->site = recorder_site(quick, caller.return_address)->code_address;
    call->flags = 0;
    call_mark_entered(caller);
    return true;
}

HOT void call_start(struct call *call)
{
    call->enter_ticks = current_start(
        &call->recorder->slot->current,
        (struct current){0, call->site, call->object, call->peer, call->tag, call->id},
        call->uses_counter);
}

HOT bool call_stop_at(struct call *call, uint64_t now, int result)
{
    call->exit_ticks = MAX(now, call->enter_ticks);
    call->result = result;
    if (UNLIKELY(result != 0))
        call->flags |= FLAG_FAILED;
    return result == 0;
}

/* True if the call succeeded. */
HOT bool call_stop(struct call *call, int result)
{
    return call_stop_at(call, current_stop(&call->recorder->slot->current, call->uses_counter),
                        result);
}

/* With the object, peer and tag that the call now has. */
HOT struct signature own_signature(const struct call *call, enum event_kind kind, uint32_t flags,
                                   uint64_t bytes)
{
    return (struct signature){.object = call->object,
                              .bytes = bytes,
                              .peer = call->peer,
                              .tag = call->tag,
                              .kind = kind,
                              .flags = flags};
}

HOT void call_record_how(struct call *call, struct signature signature, bool quickly)
{
    bool part = call->flags & FLAG_PART;
    uint64_t enter_ticks = part ? call->exit_ticks : call->enter_ticks;
    signature.site = call->site;
    signature.call = call->id;
    signature.flags |= call->flags;
    if (quickly && part)
        recorder_add_part(call->recorder, signature, call->exit_ticks);
    else if (quickly)
        recorder_add(call->recorder, signature, enter_ticks, call->exit_ticks - enter_ticks);
    else
        recorder_add_slowly(call->recorder, signature, enter_ticks, call->exit_ticks - enter_ticks);
    call->flags |= FLAG_PART;
}

/* Adds an event to the call. The first carries the times, and later ones are its parts. */
HOT void call_record(struct call *call, struct signature signature)
{
    call_record_how(call, signature, true);
}

/* The same in less code, for where a few nanoseconds do not matter. */
HOT void call_record_slowly(struct call *call, struct signature signature)
{
    call_record_how(call, signature, false);
}

HOT void call_record_own(struct call *call, enum event_kind kind, uint32_t flags, uint64_t bytes)
{
    call_record(call, own_signature(call, kind, flags, bytes));
}

/* For a call that may be one of millions, and leaves nothing to link. */
HOT void call_fold(struct call *call, uint32_t flags)
{
    if (UNLIKELY(call->flags)) {
        call_record_slowly(call, own_signature(call, EVENT_POLL, flags, 0));
        return;
    }
    recorder_poll(call->recorder, call->site, call->id, flags, call->enter_ticks, call->exit_ticks);
    call->flags |= FLAG_PART;
}

/* For a call that found nothing. */
HOT void call_record_poll(struct call *call)
{
    call_fold(call, FLAG_POLLING);
}

/* For a test that the trace follows no further. */
HOT void poll_after(struct call *call, bool found)
{
    if (!found)
        call_record_poll(call);
}

HOT void call_leave(struct call *call)
{
    struct recorder *recorder = call->recorder;
    if (!(call->flags & FLAG_PART))
        call_record_slowly(call, own_signature(call, EVENT_CALL, 0, 0));
    if (UNLIKELY(call->exit_ticks - call->enter_ticks >= recorder->extras_ticks))
        recorder_add_extras(recorder, call->return_address, call->enter_ticks, call->exit_ticks);
    if (UNLIKELY(call->slow))
        reentry_filter_end(call->flags);
    else
        call_mark_left(recorder);
}
