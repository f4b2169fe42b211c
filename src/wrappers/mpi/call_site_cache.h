/* The call-site cache: the shortest way through a wrapper, for a call that repeats an earlier one.
 *
 * The same arguments at the same site make the same event. So an entry, a struct cached_call, keeps
 * the arguments beside the event's signature, and a call that matches it looks nothing up. An entry
 * need not be invalidated when a handle comes to mean something else: it points into the tables of
 * handles, and each use checks those. Without the processor's counter, the cache stays empty. */
#pragma once

#include "wrappers/mpi/requests.h"

/* All that a call's event depends on, apart from its site and its results. */
struct cached_call_key {
    uint16_t call;
    MPI_Comm communicator;
    int rank, tag; /* For a collective, the root and whether it works in place. */
    bool has_data; /* The last two count. */
    MPI_Count count;
    MPI_Datatype datatype;
    bool is_open; /* Its results fill in the peer or the tag, so it is never cached. */
};

HOT uint64_t cached_call_envelope(struct cached_call_key key)
{
    return word_of((uint32_t)key.rank, (uint32_t)key.tag);
}

HOT uint64_t cached_call_amount(struct cached_call_key key)
{
    return (uint64_t)key.count << 16 | key.call;
}

HOT struct cached_call *cached_call_place(struct recorder *recorder, uint64_t return_address,
                                          struct cached_call_key key)
{
    const uint64_t mixed =
        (return_address << 8) + cached_call_envelope(key) + cached_call_amount(key);
    return &recorder->cached_calls[mixed * HASH_MULTIPLIER >> (64 - RECORDER_CACHED_CALL_BITS)];
}

void cached_call_learn_slowly(struct recorder *recorder, uint64_t return_address,
                              const struct cached_call_key *key);

/* For a call that has taken the usual steps, up to call_leave, and has added one event. An event
 * that is the first of its kind may well be the last. */
HOT void cached_call_learn(const struct call *call, struct cached_call_key key)
{
    struct recorder *recorder = call->recorder;
    if (!call->slow && call->uses_counter && call->result == MPI_SUCCESS && !recorder->found_new &&
        !key.is_open)
        cached_call_learn_slowly(recorder, call->return_address, &key);
    recorder->found_new = false;
}

/* A call in progress that was found in the cache. */
struct repeat {
    struct recorder *recorder;
    struct cached_call *cached_call;
    uint64_t return_address, enter_ticks;
};

HOT bool cached_call_fits(const struct cached_call *cached_call, uint64_t return_address,
                          struct cached_call_key key)
{
    return LIKELY(cached_call->return_address == return_address) &&
           LIKELY(cached_call->amount == cached_call_amount(key)) &&
           LIKELY(cached_call->envelope == cached_call_envelope(key)) &&
           LIKELY(cached_call->communicator == HANDLE_KEY(key.communicator)) &&
           LIKELY(SHOWN(*cached_call->identity) == cached_call->signature.object) &&
           (!key.has_data || (LIKELY(cached_call->datatype == HANDLE_KEY(key.datatype)) &&
                              LIKELY(SHOWN(*cached_call->known) == cached_call->known_then)));
}

/* Stands for all steps before the real function. False if the call is not in the cache. */
HOT bool repeat_start(struct repeat *repeat, struct caller caller, struct cached_call_key key)
{
    struct recorder *recorder = this_thread.ready;
    if (UNLIKELY(!recorder) || UNLIKELY(!is_recording()) || key.is_open)
        return false;
    struct cached_call *cached_call = cached_call_place(recorder, caller.return_address, key);
    __asm__("" : "+r"(cached_call)); /* Or gcc works the address out again for each field. */
    if (!cached_call_fits(cached_call, caller.return_address, key))
        return false;
    call_mark_entered(caller);
    const struct signature *usual = &cached_call->signature;
    *repeat = (struct repeat){recorder, cached_call, caller.return_address};
    repeat->enter_ticks = current_start(
        &recorder->slot->current,
        (struct current){0, usual->site, usual->object, usual->peer, usual->tag, key.call}, true);
    return true;
}

HOT uint64_t repeat_stop(const struct repeat *repeat)
{
    return current_stop(&repeat->recorder->slot->current, true);
}

/* `bytes` and `flags` are the event's, and count only if the call took effect. */
int repeat_end_slowly(const struct cached_call *cached_call, uint64_t return_address,
                      uint64_t enter_ticks, uint64_t exit_ticks, int result, uint64_t bytes,
                      uint32_t flags);

HOT int repeat_end_as(const struct repeat *repeat, uint64_t exit_ticks, int result, uint64_t bytes,
                      uint32_t flags)
{
    struct recorder *recorder = repeat->recorder;
    struct chunk *chunk = &recorder->slot->chunk;
    const struct cached_call *cached_call = repeat->cached_call;
    const uint64_t ticks = exit_ticks - repeat->enter_ticks; /* Huge if the clock went back. */
    if (LIKELY(result == MPI_SUCCESS) && LIKELY(ticks < recorder->extras_ticks) &&
        LIKELY(cached_call->return_address) && LIKELY(bytes == cached_call->signature.bytes) &&
        LIKELY(flags == cached_call->signature.flags) &&
        LIKELY(chunk->row_count < recorder->row_limit)) {
        chunk_append(chunk, row_of(cached_call->place, repeat->enter_ticks, ticks));
        call_mark_left(recorder);
        return MPI_SUCCESS;
    }
    return repeat_end_slowly(cached_call, repeat->return_address, repeat->enter_ticks, exit_ticks,
                             result, bytes, flags);
}

/* Each of these stands for all steps after the real function, and returns its result. */

HOT int repeat_end(const struct repeat *repeat, int result)
{
    const uint64_t exit_ticks = repeat_stop(repeat);
    const struct signature *usual = &repeat->cached_call->signature;
    return repeat_end_as(repeat, exit_ticks, result, usual->bytes, usual->flags);
}

HOT int repeat_end_receive(const struct repeat *repeat, int result, const MPI_Status *status)
{
    const uint64_t exit_ticks = repeat_stop(repeat);
    const bool received = LIKELY(result == MPI_SUCCESS) || error_is_truncation(result);
    return repeat_end_as(repeat, exit_ticks, result, received ? status_bytes(status) : 0,
                         repeat->cached_call->signature.flags);
}

/* The request that a repeat has posted. */
HOT struct request repeat_request(const struct repeat *repeat)
{
    const struct signature *usual = &repeat->cached_call->signature;
    return (struct request){.event = recorder_next_event(repeat->recorder),
                            .object = usual->object,
                            .bytes = usual->bytes,
                            .peer = usual->peer,
                            .tag = usual->tag,
                            .flags = (uint16_t)(usual->flags & ~(uint32_t)FLAG_REQUEST),
                            .kind = (uint8_t)usual->kind,
                            .active = true};
}

HOT int repeat_end_posting(const struct repeat *repeat, uint64_t exit_ticks, int result,
                           bool pending)
{
    const struct signature *usual = &repeat->cached_call->signature;
    return repeat_end_as(repeat, exit_ticks, result, usual->bytes,
                         (usual->flags & ~(uint32_t)FLAG_REQUEST) | (pending ? FLAG_REQUEST : 0));
}

int repeat_end_request_slowly(struct cached_call *cached_call, uint64_t return_address,
                              uint64_t enter_ticks, uint64_t exit_ticks, int result,
                              const MPI_Request *handle);

/* Makes no call that it returns from, so that little has to be kept on the stack. */
HOT int repeat_end_request(const struct repeat *repeat, int result, const MPI_Request *handle)
{
    const uint64_t exit_ticks = repeat_stop(repeat);
    struct request *entry =
        LIKELY(result == MPI_SUCCESS) ? handle_map_peek(&requests, HANDLE_KEY(*handle)) : NULL;
    if (LIKELY(entry) && SHOWN(entry->sharing) == SHARING_CERTAIN)
        return repeat_end_posting(repeat, exit_ticks, result, false);
    if (UNLIKELY(!entry) || !request_entry_is_free(entry))
        return repeat_end_request_slowly(repeat->cached_call, repeat->return_address,
                                         repeat->enter_ticks, exit_ticks, result, handle);
    request_put(entry, repeat_request(repeat));
    return repeat_end_posting(repeat, exit_ticks, result, true);
}
