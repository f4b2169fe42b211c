#include "wrappers/mpi/traffic.h"

static bool is_inter(const struct collective *collective)
{
    return collective_group(collective)->flags & COMMUNICATOR_INTER;
}

static bool works_in_place(const struct collective *collective)
{
    return collective->in_place && !is_inter(collective);
}

static uint64_t own_bytes(const struct collective *collective, struct blocks blocks)
{
    return block_bytes(&blocks, collective_group(collective)->rank);
}

/* The block that stays in place does not travel. */
static uint64_t moved_bytes(const struct collective *collective, struct blocks blocks, int count)
{
    return all_bytes(blocks, count) -
           (works_in_place(collective) ? own_bytes(collective, blocks) : 0);
}

static uint64_t peers_bytes(const struct collective *collective, struct blocks blocks)
{
    return moved_bytes(collective, blocks, collective_group(collective)->peer_count);
}

static uint64_t other_ranks(const struct collective *collective)
{
    return (uint64_t)collective_group(collective)->peer_count - works_in_place(collective);
}

struct collective_traffic gatherv_traffic(const struct collective *collective, struct blocks sent,
                                          struct blocks received)
{
    const bool sends = collective->root >= 0 && !works_in_place(collective);
    return (struct collective_traffic){sends ? block_bytes(&sent, 0) : 0,
                                       is_root(collective) ? peers_bytes(collective, received) : 0};
}

struct collective_traffic scatterv_traffic(const struct collective *collective, struct blocks sent,
                                           struct blocks received)
{
    const struct blocks towards_root = received;
    const struct blocks at_root = sent;
    const struct collective_traffic reverse = gatherv_traffic(collective, towards_root, at_root);
    return (struct collective_traffic){reverse.received_bytes, reverse.sent_bytes};
}

struct collective_traffic allgatherv_traffic(const struct collective *collective,
                                             struct blocks sent, struct blocks received)
{
    const uint64_t block = own_bytes(collective, works_in_place(collective) ? received : sent);
    return (struct collective_traffic){other_ranks(collective) * block,
                                       peers_bytes(collective, received)};
}

struct collective_traffic alltoallv_traffic(const struct collective *collective, struct blocks sent,
                                            struct blocks received)
{
    const uint64_t bytes = peers_bytes(collective, received);
    return (struct collective_traffic){
        works_in_place(collective) ? bytes : peers_bytes(collective, sent), bytes};
}

struct collective_traffic reduce_scatter_traffic(const struct collective *collective,
                                                 struct blocks received)
{
    return (struct collective_traffic){
        moved_bytes(collective, received, collective_group(collective)->size),
        other_ranks(collective) * own_bytes(collective, received)};
}

struct collective_traffic neighbor_traffic(const struct collective *collective, struct blocks sent,
                                           struct blocks received)
{
    return (struct collective_traffic){neighbor_bytes(collective, sent, false),
                                       neighbor_bytes(collective, received, true)};
}

void traffic_record(const struct call *call, struct collective_traffic traffic)
{
    const uint64_t values[] = {traffic.sent_bytes, traffic.received_bytes};
    recorder_add_values(call->recorder, plain_signature(EVENT_TRAFFIC, FLAG_PART | FLAG_VALUES),
                        call->exit_ticks, 0, values, COUNT_OF(values));
}
