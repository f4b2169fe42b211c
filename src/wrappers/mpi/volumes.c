#include "wrappers/mpi/volumes.h"

static MPI_Count count_at(const struct blocks *blocks, int index)
{
    if (blocks->narrow_counts)
        return blocks->narrow_counts[index];
    return blocks->wide_counts ? blocks->wide_counts[index] : blocks->count;
}

static uint64_t block_bytes(const struct blocks *blocks, int index)
{
    MPI_Count count = count_at(blocks, index);
    if (count <= 0)
        return 0;
    return datatype_bytes(count, blocks->datatypes ? blocks->datatypes[index] : blocks->datatype);
}

static uint64_t all_bytes(const struct blocks *blocks, int block_count)
{
    if (!blocks->narrow_counts && !blocks->wide_counts)
        return datatype_bytes(blocks->count * block_count, blocks->datatype);
    uint64_t total = 0;
    for (int i = 0; i < block_count; i++)
        total += blocks->datatypes ? block_bytes(blocks, i) : (uint64_t)count_at(blocks, i);
    return blocks->datatypes ? total : datatype_bytes((MPI_Count)total, blocks->datatype);
}

static bool is_root(const struct collective *collective, const struct communicator *group)
{
    return collective->root == (group->flags & COMMUNICATOR_INTER ? MPI_ROOT : group->rank);
}

/* Leaves out the blocks for neighbours beyond the edge of a Cartesian grid. */
static uint64_t neighbours_bytes(const struct collective *collective, const struct blocks *blocks,
                                 bool incoming)
{
    const struct neighbourhood around = neighbourhood_of(collective);
    if (around.topology != MPI_CART)
        return all_bytes(blocks, incoming ? around.sources : around.destinations);
    uint64_t total = 0;
    for (int i = 0; i < around.sources; i++)
        total += grid_neighbour(collective, i) == MPI_PROC_NULL ? 0 : block_bytes(blocks, i);
    return total;
}

uint64_t given_bytes(const struct collective *collective, enum pattern pattern,
                     const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = collective_group(collective);
    const struct blocks *given = collective->in_place ? received : sent;
    switch (pattern) {
    case PATTERN_BROADCAST:
        return is_root(collective, group) ? block_bytes(sent, 0) : 0;
    case PATTERN_SCATTER:
        return is_root(collective, group) ? all_bytes(sent, group->peer_count) : 0;
    case PATTERN_GATHER: /* On an intercommunicator, the root's own group gives nothing to it. */
        return collective->root >= 0 ? block_bytes(given, group->rank) : 0;
    case PATTERN_ALL_GATHER:
        return block_bytes(given, group->rank);
    case PATTERN_ALL_TO_ALL:
        return all_bytes(given, group->peer_count);
    case PATTERN_REDUCE_SCATTER:
        return all_bytes(sent, group->size);
    case PATTERN_NEIGHBOUR_GATHER:
        return block_bytes(sent, 0);
    default:
        return neighbours_bytes(collective, sent, false);
    }
}

static bool works_in_place(const struct collective *collective)
{
    return collective->in_place && !(collective_group(collective)->flags & COMMUNICATOR_INTER);
}

/* The block that stays in place does not travel. */
static uint64_t moved_bytes(const struct collective *collective, const struct blocks *blocks,
                            int count)
{
    return all_bytes(blocks, count) - (works_in_place(collective)
                                           ? block_bytes(blocks, collective_group(collective)->rank)
                                           : 0);
}

struct collective_traffic traffic_of(const struct collective *collective, enum pattern pattern,
                                     const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = collective_group(collective);
    const bool in_place = works_in_place(collective);
    const bool is_leaf =
        collective->root >= 0 && !in_place; /* It has a block for the root, or from it. */
    const int peers = group->peer_count;
    const uint64_t others = (uint64_t)peers - in_place;
    const struct blocks *given = in_place ? received : sent;
    uint64_t out;
    uint64_t in;
    if (pattern == PATTERN_GATHER) {
        out = is_leaf ? block_bytes(sent, 0) : 0;
        in = is_root(collective, group) ? moved_bytes(collective, received, peers) : 0;
    } else if (pattern == PATTERN_SCATTER) {
        out = is_root(collective, group) ? moved_bytes(collective, sent, peers) : 0;
        in = is_leaf ? block_bytes(received, 0) : 0;
    } else if (pattern == PATTERN_ALL_GATHER) {
        out = others * block_bytes(given, group->rank);
        in = moved_bytes(collective, received, peers);
    } else if (pattern == PATTERN_ALL_TO_ALL) {
        in = moved_bytes(collective, received, peers);
        out = in_place ? in : moved_bytes(collective, sent, peers);
    } else if (pattern == PATTERN_REDUCE_SCATTER) {
        out = moved_bytes(collective, sent, group->size);
        in = others * block_bytes(received, group->rank);
    } else {
        out = neighbours_bytes(collective, sent, false);
        in = neighbours_bytes(collective, received, true);
    }
    return (struct collective_traffic){out, in};
}

void traffic_record(const struct call *call, struct collective_traffic traffic)
{
    const uint64_t values[] = {traffic.sent_bytes, traffic.received_bytes};
    recorder_add_values(call->recorder, plain_signature(EVENT_TRAFFIC, FLAG_PART | FLAG_VALUES),
                        call->exit_ticks, 0, values, COUNT_OF(values));
}
