#include "wrappers/mpi/call_site_cache.h"

#include "wrappers/mpi/communicators.h"
#include "wrappers/mpi/datatypes.h"

void cached_call_learn_slowly(struct recorder *recorder, uint64_t return_address,
                              const struct cached_call_key *key)
{
    const struct chunk *chunk = &recorder->slot->chunk;
    const uint32_t place = row_signature(chunk->rows[chunk->row_count - 1]);
    const struct signature *signature = &chunk->signatures[place];
    if (recorder->cached_calls_frozen)
        return;
    const struct communicator *communicator = communicator_find(key->communicator);
    const struct datatype *datatype =
        key->has_data ? handle_map_find(&datatype_map, HANDLE_KEY(key->datatype)) : NULL;
    const uint64_t known = datatype ? PUBLISHED(datatype->known) : 0;

    /* Another thread may have freed either meanwhile. */
    if (!communicator || SHOWN(communicator->identity) != signature->object)
        return;
    if (signature->peer == PEER_ANY && communicator->peers) /* Its request must hold those. */
        return;
    if (key->count > 0 &&
        (!known || (signature->bytes && signature->bytes != (uint64_t)key->count * (known - 1))))
        return;
    static const uint64_t nothing;
    *cached_call_place(recorder, return_address, *key) = (struct cached_call){
        .return_address = return_address,
        .amount = cached_call_amount(*key),
        .envelope = cached_call_envelope(*key),
        .communicator = HANDLE_KEY(key->communicator),
        .datatype = HANDLE_KEY(key->datatype),
        .identity = &communicator->identity,
        .known = datatype ? &datatype->known : &nothing,
        .known_then = known,
        .signature = *signature,
        .place = place,
    };
}

int repeat_end_slowly(const struct cached_call *cached_call, uint64_t return_address,
                      uint64_t enter_ticks, uint64_t exit_ticks, int result, uint64_t bytes,
                      uint32_t flags)
{
    const struct signature *usual = &cached_call->signature;
    struct call call = {
        .recorder = this_thread.recorder,
        .return_address = return_address,
        .site = usual->site,
        .enter_ticks = enter_ticks,
        .object = usual->object,
        .peer = usual->peer,
        .tag = usual->tag,
        .id = usual->call,
    };
    if (call_stop_at(&call, exit_ticks, result) ||
        (usual->kind == EVENT_RECEIVE && call_took_effect(&call)))
        call_record_own(&call, usual->kind, flags, bytes);
    call_leave(&call);
    return result;
}

int repeat_end_request_slowly(struct cached_call *cached_call, uint64_t return_address,
                              uint64_t enter_ticks, uint64_t exit_ticks, int result,
                              const MPI_Request *handle)
{
    const struct repeat repeat = {this_thread.recorder, cached_call, return_address, enter_ticks};
    return repeat_end_posting(&repeat, exit_ticks, result,
                              result == MPI_SUCCESS &&
                                  request_store(*handle, repeat_request(&repeat)));
}
