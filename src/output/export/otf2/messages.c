/* write_communication: messages and collectives. */

#include <strings.h>

#include "output/export/otf2/otf2.h"

static bool skip(const char **name, const char *start)
{
    bool found = strncasecmp(*name, start, strlen(start)) == 0;
    *name += found ? strlen(start) : 0;
    return found;
}

/* Any other collective makes a communicator, a window or a file. */
static OTF2_CollectiveOp operation_named(const char *name)
{
    static const struct {
        const char *start; /* One that another starts with comes after it. */
        OTF2_CollectiveOp operation;
    } operations[] = {
        {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
        {"barrier", OTF2_COLLECTIVE_OP_BARRIER},
        {"bcast", OTF2_COLLECTIVE_OP_BCAST},
        {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
        {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
        {"reduce", OTF2_COLLECTIVE_OP_REDUCE},
        {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
        {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
        {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
        {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
        {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
        {"gatherv", OTF2_COLLECTIVE_OP_GATHERV},
        {"gather", OTF2_COLLECTIVE_OP_GATHER},
        {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
        {"scatter", OTF2_COLLECTIVE_OP_SCATTER},
        {"scan", OTF2_COLLECTIVE_OP_SCAN},
        {"exscan", OTF2_COLLECTIVE_OP_EXSCAN},
        {"file_close", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {"comm_disconnect", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {"win_allocate", OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE},
    };
    skip(&name, "MPI_");
    skip(&name, "i");
    skip(&name, "neighbor_");
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (skip(&name, operations[i].start))
            return operations[i].operation;
    return OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

static void write_start(struct otf2 *otf2, const struct action *action, const struct object *object,
                        OTF2_TimeStamp time)
{
    const struct event_link *link = &action->link;
    OTF2_EvtWriter *writer = otf2->writer;
    const bool blocks = link->role & LINK_COMPLETES;
    if (link->role & LINK_SEND) {
        uint32_t receiver = groups_place(&otf2->groups, object, link->peer);
        if (blocks)
            OTF2_EvtWriter_MpiSend(writer, NULL, time, receiver, object->communicator,
                                   (uint32_t)link->tag, link->bytes);
        else
            OTF2_EvtWriter_MpiIsend(writer, NULL, time, receiver, object->communicator,
                                    (uint32_t)link->tag, link->bytes, link->request);
    } else if (link->role & LINK_RECEIVE) {
        if (!blocks)
            OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, time, link->request);
    } else if (blocks) {
        OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, time);
    } else {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, time, link->request);
        table_put(&otf2->collectives, action);
    }
}

static void write_collective_end(struct otf2 *otf2, const struct action *action,
                                 const struct object *object, OTF2_TimeStamp time)
{
    const struct event_link *link = &action->link;
    const struct rank *rank = otf2->rank;
    const OTF2_CollectiveOp operation =
        operation_named(rank_collective(rank, link->call, link->communicator)->name);
    const uint32_t root = groups_place(&otf2->groups, object, link->peer);
    const bool blocks = link->role & LINK_POSTS;
    struct action *posted = blocks ? NULL : table_find(&otf2->collectives, &link->request);
    const struct collective_traffic traffic =
        collective_traffic(rank, operation, link, blocks ? action : posted);
    if (blocks)
        OTF2_EvtWriter_MpiCollectiveEnd(otf2->writer, NULL, time, operation, object->communicator,
                                        root, traffic.sent_bytes, traffic.received_bytes);
    else
        OTF2_EvtWriter_NonBlockingCollectiveComplete(otf2->writer, NULL, time, operation,
                                                     object->communicator, root, traffic.sent_bytes,
                                                     traffic.received_bytes, link->request);
    if (posted)
        table_remove(&otf2->collectives, posted);
}

static void write_finish(struct otf2 *otf2, const struct action *action,
                         const struct object *object, OTF2_TimeStamp time)
{
    const struct event_link *link = &action->link;
    OTF2_EvtWriter *writer = otf2->writer;
    const bool blocks = link->role & LINK_POSTS;
    if (link->role & LINK_COLLECTIVE) {
        write_collective_end(otf2, action, object, time);
        return;
    }
    if (link->role & LINK_SEND) {
        if (!blocks)
            OTF2_EvtWriter_MpiIsendComplete(writer, NULL, time, link->request);
        return;
    }
    uint32_t peer = groups_place(&otf2->groups, object, link->peer);
    if (link->role & LINK_AMBIGUOUS)
        OTF2_AttributeList_AddUint8(otf2->attributes, ATTRIBUTE_AMBIGUOUS, 1);
    if (blocks)
        OTF2_EvtWriter_MpiRecv(writer, otf2->attributes, time, peer, object->communicator,
                               (uint32_t)link->tag, link->bytes);
    else
        OTF2_EvtWriter_MpiIrecv(writer, otf2->attributes, time, peer, object->communicator,
                                (uint32_t)link->tag, link->bytes, link->request);
}

/* OTF2 has operations for a file's opening and closing, and none for its other collectives. */
static const struct object *object_of(const struct otf2 *otf2, const struct event_link *link,
                                      enum link_role role)
{
    const struct object *object =
        link->role & role ? groups_object(&otf2->groups, link->communicator, otf2->rank->number)
                          : NULL;
    if (!object || !(object->flags & COMMUNICATOR_FILE))
        return object;
    const char *name = rank_call(otf2->rank, link->call)->name;
    return strstr(name, "_open") || strstr(name, "_close") ? object : NULL;
}

void write_communication(struct otf2 *otf2, const struct call_records *call)
{
    const struct object *object;
    for (const struct action *action = call->first; action < call->end; action++)
        if ((object = object_of(otf2, &action->link, LINK_POSTS)))
            write_start(otf2, action, object, call->enter);
    for (const struct action *action = call->first; action < call->end; action++)
        if ((object = object_of(otf2, &action->link, LINK_COMPLETES)))
            write_finish(otf2, action, object, call->exit);
}
