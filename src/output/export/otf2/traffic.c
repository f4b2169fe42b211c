/* The bytes that a member of a collective sent and received, as Score-P counts them: as if each
 * block went straight to each rank that needs it, which is the sender too unless it works in place.
 */

#include "output/export/otf2/otf2.h"

struct share {
    uint64_t given;  /* By this rank, as the report counts it. */
    uint64_t pooled; /* By all. */
    uint64_t ranks;  /* In this rank's group. */
    uint64_t remote; /* In the other group of an inter-communicator. */
    uint64_t place;
    bool in_place, is_root, is_idle;
};

static struct collective_traffic both(uint64_t bytes)
{
    return (struct collective_traffic){bytes, bytes};
}

static struct collective_traffic one_to_all(struct share share, uint64_t block)
{
    if (!share.is_root)
        return (struct collective_traffic){0, block};
    return (struct collective_traffic){(share.ranks - share.in_place) * block,
                                       share.in_place ? 0 : block};
}

static struct collective_traffic within_group(OTF2_CollectiveOp operation, struct share share)
{
    const uint64_t given = share.given;
    const uint64_t others = share.ranks - share.in_place;
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
        return one_to_all(share, share.pooled);
    case OTF2_COLLECTIVE_OP_SCATTER:
        return one_to_all(share, share.pooled / share.ranks);
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
        return (struct collective_traffic){share.in_place ? 0 : given,
                                           share.is_root ? others * given : 0};
    case OTF2_COLLECTIVE_OP_GATHERV:
        return (struct collective_traffic){given, share.is_root ? share.pooled : 0};
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
        return both(others * given);
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        return (struct collective_traffic){share.ranks * given, share.pooled};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return both(others * (given / share.ranks));
    case OTF2_COLLECTIVE_OP_SCAN:
        return (struct collective_traffic){(others - share.place) * given,
                                           (share.place + !share.in_place) * given};
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return (struct collective_traffic){(share.ranks - share.place - 1) * given,
                                           share.place * given};
    default:
        return (struct collective_traffic){given, 0};
    }
}

/* All ranks of a group give the same, so what is left of the pool is the other group's. */
static struct collective_traffic between_groups(OTF2_CollectiveOp operation, struct share share)
{
    const uint64_t given = share.given;
    const uint64_t theirs = share.pooled - MIN(share.ranks * given, share.pooled);
    const bool is_leaf = !share.is_root && !share.is_idle;
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
        return (struct collective_traffic){share.remote * given, is_leaf ? share.pooled : 0};
    case OTF2_COLLECTIVE_OP_SCATTER:
        return (struct collective_traffic){given, is_leaf ? share.pooled / share.ranks : 0};
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
        return (struct collective_traffic){given, share.is_root ? share.pooled : 0};
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
        return both(share.remote * given);
    case OTF2_COLLECTIVE_OP_ALLGATHER:
        return (struct collective_traffic){share.remote * given, theirs};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
        return (struct collective_traffic){given, theirs / share.ranks};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return both(given);
    default:
        return (struct collective_traffic){given, 0};
    }
}

struct collective_traffic collective_traffic(const struct rank *rank, OTF2_CollectiveOp operation,
                                             const struct event_link *link,
                                             const struct action *posted)
{
    const struct communicator_record *group = table_find(&rank->communicators, &link->communicator);
    if (posted && posted->has_traffic)
        return posted->traffic;
    if (group && group->has_traffic)
        return group->traffic;
    const bool is_inter = group && group->flags & COMMUNICATOR_INTER;
    if (!group || group->rank >= group->members || (is_inter && !group->remote) ||
        rank_collective(rank, link->call, link->communicator)->class == CLASS_NEIGHBOURS)
        return (struct collective_traffic){link->bytes, 0};
    const bool is_closed = is_inter && !(group->flags & COMMUNICATOR_OPEN);
    const struct share share = {
        .given = link->bytes,
        .pooled = link->pooled_bytes,
        .ranks = group->members - (is_closed ? MIN(group->remote, group->members - 1) : 0),
        .remote = group->remote,
        .place = group->rank,
        .in_place = posted && posted->signature.flags & FLAG_IN_PLACE,
        .is_root = link->peer == rank->number,
        .is_idle = link->peer == PEER_NONE,
    };
    return is_inter ? between_groups(operation, share) : within_group(operation, share);
}
