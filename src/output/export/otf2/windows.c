/* write_one_sided: accesses, locks, epochs and fences.
 *
 * The accesses to one target share an id until the next call that completes them all. */

#include "output/export/otf2/otf2.h"

#define ALL_TARGETS OTF2_UNDEFINED_UINT32
#define FULL_SYNC (OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY)

static void write_access(struct otf2 *otf2, const struct call_records *call, uint32_t target)
{
    const OTF2_RmaWinRef window = call->object->number;
    struct access *access = table_get(&otf2->accesses, (uint64_t[]){window, target});
    if (!access)
        return;
    if (!access->id)
        access->id = call->first->event + 1;
    uint64_t put = 0;
    uint64_t got = 0;
    for (const struct action *action = call->first; action < call->end; action++)
        *(action->signature.kind == EVENT_PUT ? &put : &got) += action->signature.bytes;

    OTF2_RmaAtomicType type = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
    if (strstr(call->name, "Compare"))
        type = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
    else if (call->end[-1].signature.kind == EVENT_GET)
        type = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
    if (strstr(call->name, "ccumulate") || strstr(call->name, "_and_"))
        OTF2_EvtWriter_RmaAtomic(otf2->writer, NULL, call->enter, window, target, type, put, got,
                                 access->id);
    else if (call->first->signature.kind == EVENT_PUT)
        OTF2_EvtWriter_RmaPut(otf2->writer, NULL, call->enter, window, target, put, access->id);
    else
        OTF2_EvtWriter_RmaGet(otf2->writer, NULL, call->enter, window, target, got, access->id);
}

static void complete_access(struct otf2 *otf2, const struct call_records *call,
                            struct access *access)
{
    if (!access || access->window != call->object->number)
        return;
    OTF2_EvtWriter_RmaOpCompleteNonBlocking(otf2->writer, NULL, call->exit, call->object->number,
                                            access->id);
    table_remove(&otf2->accesses, access);
}

static void complete_accesses(struct otf2 *otf2, const struct call_records *call, uint32_t target)
{
    if (target != ALL_TARGETS)
        complete_access(otf2, call,
                        table_find(&otf2->accesses, (uint64_t[]){call->object->number, target}));
    for (size_t i = otf2->accesses.entries.count; target == ALL_TARGETS && i--;)
        complete_access(otf2, call, array_at(&otf2->accesses.entries, i));
}

static void write_collective(struct otf2 *otf2, const struct call_records *call)
{
    const bool is_whole = call->first->link.role;
    const bool frees = strstr(call->name, "free");
    if (is_whole)
        OTF2_EvtWriter_RmaCollectiveBegin(otf2->writer, NULL, call->enter);
    complete_accesses(otf2, call, ALL_TARGETS);
    if (is_whole)
        OTF2_EvtWriter_RmaCollectiveEnd(otf2->writer, NULL, call->exit,
                                        frees ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
                                              : OTF2_COLLECTIVE_OP_BARRIER,
                                        frees ? OTF2_RMA_SYNC_LEVEL_PROCESS : FULL_SYNC,
                                        call->object->number, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
}

/* The parts of the call that opens the epoch name its peers. */
static void write_group_epoch(struct otf2 *otf2, const struct call_records *call)
{
    const struct signature *signature = &call->first->signature;
    const bool opens = signature->kind == EVENT_EPOCH_OPEN;
    struct epoch opened = {call->object->number, (signature->flags & FLAG_EXPOSURE) != 0};
    if (opens) {
        SCOPED(array) members = ARRAY_OF(uint64_t);
        for (const struct action *part = call->first + 1; part < call->end; part++) {
            uint64_t number = groups_number(&otf2->groups, part->signature.peer);
            if (number != NOT_EXPORTED)
                array_push(&members, &number);
        }
        opened.group = groups_add(&otf2->groups, &members);
        table_put(&otf2->epochs, &opened);
    } else if (!opened.is_exposure) {
        complete_accesses(otf2, call, ALL_TARGETS);
    }
    const struct epoch *epoch = table_find(&otf2->epochs, &opened);
    if (epoch)
        OTF2_EvtWriter_RmaGroupSync(otf2->writer, NULL, call->exit,
                                    opens ? OTF2_RMA_SYNC_LEVEL_NONE : FULL_SYNC,
                                    call->object->number, epoch->group);
}

static void write_locking(struct otf2 *otf2, const struct call_records *call, uint32_t target)
{
    const unsigned kind = call->first->signature.kind;
    const OTF2_RmaWinRef window = call->object->number;
    struct access lock = {window, target};
    struct access *held = table_find(&otf2->locks, &lock);
    if (kind == EVENT_EPOCH_OPEN) {
        table_put(&otf2->locks, &lock);
        OTF2_EvtWriter_RmaRequestLock(
            otf2->writer, NULL, call->enter, window, target, 0,
            call->first->signature.flags & FLAG_EXCLUSIVE ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
        return;
    }
    complete_accesses(otf2, call, target);
    if (kind == EVENT_EPOCH_CLOSE && held) {
        table_remove(&otf2->locks, held);
        OTF2_EvtWriter_RmaReleaseLock(otf2->writer, NULL, call->exit, window, target, 0);
    }
}

void write_one_sided(struct otf2 *otf2, const struct call_records *call)
{
    const struct signature *signature = &call->first->signature;
    const uint32_t target = groups_place(&otf2->groups, call->object, signature->peer);
    switch (signature->kind) {
    case EVENT_COLLECTIVE:
        if (!strstr(call->name, "info"))
            write_collective(otf2, call);
        break;
    case EVENT_PUT:
    case EVENT_GET:
        if (target != NOT_EXPORTED)
            write_access(otf2, call, target);
        break;
    case EVENT_EPOCH_OPEN:
    case EVENT_EPOCH_CLOSE:
    case EVENT_FLUSH:
        if (signature->peer == PEER_ANY || target != NOT_EXPORTED)
            write_locking(otf2, call, signature->peer == PEER_ANY ? ALL_TARGETS : target);
        else if (signature->peer == PEER_NONE && !strstr(call->name, "lock") &&
                 signature->kind != EVENT_FLUSH)
            write_group_epoch(otf2, call);
        break;
    default:
        break;
    }
}
