/* The graph's first nodes are the ranks. A rank is free once it can make another call. */

#include "live/hang.h"

#include "live/calls.h"
#include "live/wait_graph.h"
#include "util/common.h"
#include "util/memory.h"

/* A matched message is taken to have arrived once the slowest network would have carried it. */
#define SLOWEST_NS_PER_BYTE 1000

/* These follow the ranks. The last two are free unless it is assumed otherwise. */
enum fixed_node {
    ALWAYS,
    POLLER_GIVES_UP,
    OTHER_THREAD_CALLS,
};

struct builder {
    struct accounts *accounts;
    struct wait_graph graph;
    uint32_t ranks;
};

static uint32_t fixed(const struct builder *builder, enum fixed_node node)
{
    return builder->ranks + node;
}

static void link_all(struct builder *builder, uint32_t node, const struct array *ranks)
{
    ARRAY_EACH (const uint32_t, rank, ranks)
        wait_graph_link(&builder->graph, node, *rank);
}

static struct meeting *meeting_of(const struct accounts *accounts,
                                  const struct open_operation *operation)
{
    return operation->meeting ? array_at(&accounts->meetings.entries, operation->meeting - 1)
                              : NULL;
}

/* The node of those whose calls the operation depends on. Groups and meetings have theirs once. */
static uint32_t node_of_others(struct builder *builder, uint32_t rank,
                               const struct open_operation *operation)
{
    struct meeting *meeting = meeting_of(builder->accounts, operation);
    if (meeting) {
        const enum node_kind kind = operation->prospect == PROSPECT_NEEDS ? NEEDS_ALL : NEEDS_ANY;
        if (!meeting->nodes[kind]) {
            meeting->nodes[kind] = wait_graph_add(&builder->graph, kind);
            link_all(builder, meeting->nodes[kind], &meeting->absent);
            link_all(builder, meeting->nodes[kind], &meeting->differing);
        }
        return meeting->nodes[kind];
    }
    if (operation->record.peer != PEER_ANY && !operation->needs_any_member)
        return (uint32_t)operation->record.peer;
    struct group *group = accounts_group(builder->accounts, rank, operation->record.communicator);
    if (!group->node) {
        group->node = wait_graph_add(&builder->graph, NEEDS_ANY);
        link_all(builder, group->node, &group->ranks);
    }
    return group->node;
}

static bool lacks_other_side(const struct open_operation *operation)
{
    return operation->prospect == PROSPECT_NEEDS || operation->prospect == PROSPECT_MAY_NEED;
}

#define EACH_AWAITED(operation, builder, rank, current)                                            \
    ARRAY_EACH (const struct open_operation, operation,                                            \
                &(builder)->accounts->ranks[rank].operations)                                      \
        if ((operation)->record.awaited_by == (current)->thread + 1)

/* The call has not returned, so none of its operations is complete. */
static uint32_t node_of_any(struct builder *builder, uint32_t rank,
                            const struct current_record *current)
{
    const uint32_t node = wait_graph_add(&builder->graph, NEEDS_ANY);
    bool waits = false;
    EACH_AWAITED (operation, builder, rank, current) {
        wait_graph_link(&builder->graph, node,
                        lacks_other_side(operation) ? node_of_others(builder, rank, operation)
                                                    : fixed(builder, ALWAYS));
        waits = true;
    }
    return waits && !current->unfollowed ? node : fixed(builder, ALWAYS);
}

/* Each operation that needs another call holds it up. One that only may need it does so if nothing
 * else can be why the call has not returned; which of several such it is, nobody knows. */
static uint32_t node_of_all(struct builder *builder, uint32_t rank,
                            const struct current_record *current)
{
    struct wait_graph *graph = &builder->graph;
    double carrying_ns = 0;
    const uint32_t node = wait_graph_add(graph, NEEDS_ALL);
    const uint32_t reasons = wait_graph_add(graph, NEEDS_ANY);
    bool may_need = false;
    bool explained = !current->unfollowed;
    EACH_AWAITED (operation, builder, rank, current) {
        explained &= operation->prospect != PROSPECT_UNKNOWN;
        if (operation->prospect == PROSPECT_UNKNOWN ||
            (operation->record.peer == PEER_NONE && !operation->meeting))
            continue;
        const uint32_t others = node_of_others(builder, rank, operation);
        wait_graph_link(graph, reasons, others);
        may_need |= operation->prospect == PROSPECT_MAY_NEED;
        if (operation->prospect == PROSPECT_NEEDS)
            wait_graph_link(graph, node, others);
        if (operation->prospect == PROSPECT_MATCHED) {
            carrying_ns += (double)operation->moving_bytes * SLOWEST_NS_PER_BYTE;
            explained &= (double)operation->quiet_ns >= MIN_QUIET_NS + carrying_ns;
        }
    }
    if (may_need && explained)
        wait_graph_link(graph, node, reasons);
    return node;
}

/* A loop may poll for any of the rank's requests, and has seen those that can complete. */
static uint32_t node_of_polling(struct builder *builder, uint32_t rank)
{
    const uint32_t node = wait_graph_add(&builder->graph, NEEDS_ANY);
    bool waits = false;
    bool known = true;
    wait_graph_link(&builder->graph, node, fixed(builder, POLLER_GIVES_UP));
    ARRAY_EACH (const struct open_operation, operation,
                &builder->accounts->ranks[rank].operations) {
        if (lacks_other_side(operation))
            wait_graph_link(&builder->graph, node, node_of_others(builder, rank, operation));
        waits |= lacks_other_side(operation);
        known &= lacks_other_side(operation) || !operation->record.awaited_by;
    }
    return waits && known ? node : fixed(builder, ALWAYS);
}

static uint32_t node_of_thread(struct builder *builder, uint32_t rank,
                               const struct current_record *current)
{
    const struct watched *watched = &builder->accounts->watch->ranks[rank];
    if (current->polling)
        return current->heartbeats ? node_of_polling(builder, rank) : fixed(builder, ALWAYS);
    if (current->returned && watched_ns_since(watched, current->since_ticks) > HEARTBEAT_PERIOD_NS)
        return fixed(builder, OTHER_THREAD_CALLS);
    const enum blocking blocking = call_blocking(rank_call(&watched->rank, current->call));
    if (current->returned || !current->heartbeats || blocking == BLOCKS_NEVER)
        return fixed(builder, ALWAYS);
    return blocking == BLOCKS_ON_ANY_REQUEST ? node_of_any(builder, rank, current)
                                             : node_of_all(builder, rank, current);
}

static bool is_inside(const struct current_record *current)
{
    return !current->returned && !current->polling;
}

/* Unless calls may be concurrent, a thread inside MPI keeps all others out. */
static void add_rank(struct builder *builder, uint32_t rank)
{
    const struct watched *watched = &builder->accounts->watch->ranks[rank];
    size_t inside = 0;
    size_t polling = 0;
    TABLE_EACH (const struct current_record, current, &watched->threads) {
        inside += is_inside(current);
        polling += current->polling != 0;
    }
    const bool ended = watched_has_ended(watched);
    wait_node(&builder->graph, rank)->counts = !ended;
    if (!(watched->heartbeat.flags & HEARTBEAT_MESSAGES) || watched->moved ||
        builder->accounts->ranks[rank].outdated || (!ended && !inside && !polling)) {
        wait_graph_link(&builder->graph, rank, fixed(builder, ALWAYS));
        return;
    }
    const bool exclusive = !(watched->heartbeat.flags & HEARTBEAT_CONCURRENT) && inside == 1;
    TABLE_EACH (const struct current_record, current, &watched->threads)
        if (!ended && (!exclusive || is_inside(current)))
            wait_graph_link(&builder->graph, rank, node_of_thread(builder, rank, current));
    if (!ended && !exclusive && watched->heartbeat.threads != watched->threads.entries.count)
        wait_graph_link(&builder->graph, rank, fixed(builder, OTHER_THREAD_CALLS));
}

/* The best stuck rank that a node waits for, through nodes that are not ranks: one in a cycle with
 * `self`, else one that has ended, else `self`. */
static uint32_t next_rank(const struct builder *builder, uint32_t node, uint32_t self)
{
    const struct wait_graph *graph = &builder->graph;
    struct array pending = ARRAY_OF(uint32_t);
    struct table seen = TABLE_OF(uint64_t, 1);
    uint32_t best = self;
    for (bool found = false; !found;) {
        for (uint32_t edge = graph->awaited.starts[node];
             edge < graph->awaited.starts[node + 1] && !found; edge++) {
            const uint32_t next = graph->awaited.nodes[edge];
            const struct wait_node *state = wait_node(graph, next);
            if (!state->stuck || next == self || table_find(&seen, &(uint64_t){next}))
                continue;
            found = state->counts && state->component == wait_node(graph, self)->component;
            if (next >= builder->ranks && table_get(&seen, &(uint64_t){next}))
                array_push(&pending, &next);
            else if (next < builder->ranks && (found || (!state->counts && best == self)))
                best = next;
        }
        if (!pending.count)
            break;
        node = *(const uint32_t *)array_at(&pending, --pending.count);
    }
    array_free(&pending);
    table_free(&seen);
    return best;
}

struct place {
    uint64_t rank, in_chain;
};

static void find_chain(const struct builder *builder, uint32_t rank, struct array *chain)
{
    struct table places = TABLE_OF(struct place, 1);
    const struct place *met = NULL;
    while (array_push(chain, &rank) && wait_node(&builder->graph, rank)->counts &&
           !(met = table_find(&places, &(uint64_t){rank})) && chain->count <= builder->ranks) {
        table_put(&places, &(struct place){rank, chain->count - 1});
        rank = next_rank(builder, rank, rank);
    }
    if (met) {
        chain->count -= met->in_chain;
        memmove(chain->items, array_at(chain, met->in_chain), chain->count * sizeof rank);
    }
    table_free(&places);
}

static bool solve(struct builder *builder, bool pollers_give_up, bool threads_call,
                  struct deadlock *deadlock)
{
    struct wait_graph *graph = &builder->graph;
    wait_node(graph, fixed(builder, POLLER_GIVES_UP))->kind =
        pollers_give_up ? NEEDS_ALL : NEEDS_ANY;
    wait_node(graph, fixed(builder, OTHER_THREAD_CALLS))->kind =
        threads_call ? NEEDS_ALL : NEEDS_ANY;
    if (!wait_graph_solve(graph))
        return false;
    for (uint32_t rank = 0; rank < builder->ranks; rank++) {
        const struct wait_node *node = wait_node(graph, rank);
        if (node->stuck && node->counts)
            array_push(node->is_cause ? &deadlock->ranks : &deadlock->blocked, &rank);
    }
    if (deadlock->ranks.count)
        find_chain(builder, *(const uint32_t *)deadlock->ranks.items, &deadlock->chain);
    return deadlock->ranks.count;
}

static void note_waiting(struct builder *builder, uint32_t rank)
{
    const struct watched *watched = &builder->accounts->watch->ranks[rank];
    TABLE_EACH (const struct current_record, current, &watched->threads) {
        EACH_AWAITED (operation, builder, rank, current) {
            struct meeting *meeting = meeting_of(builder->accounts, operation);
            const uint32_t *last = meeting ? array_last(&meeting->waiting) : NULL;
            if (meeting && (!last || *last != rank))
                array_push(&meeting->waiting, &rank);
            if (meeting && current->heartbeats)
                meeting->longest_ns =
                    MAX(meeting->longest_ns, watched_ns_since(watched, current->since_ticks));
        }
    }
}

void hang_find(struct hang *hang, const struct watch *watch)
{
    const struct deadlock none = {ARRAY_OF(uint32_t), ARRAY_OF(uint32_t), ARRAY_OF(uint32_t)};
    *hang = (struct hang){.proven = none, .suspected = none};
    struct builder builder = {&hang->accounts, .ranks = watch->run.ranks};
    accounts_open(&hang->accounts, watch);
    wait_graph_init(&builder.graph);
    for (uint32_t node = 0; node <= fixed(&builder, OTHER_THREAD_CALLS); node++)
        wait_graph_add(&builder.graph, node < builder.ranks ? NEEDS_ANY : NEEDS_ALL);
    const bool ready = hang->accounts.ranks && !builder.graph.failed;
    for (uint32_t rank = 0; ready && rank < builder.ranks; rank++) {
        add_rank(&builder, rank);
        note_waiting(&builder, rank);
    }
    /* Accounts with holes prove nothing. */
    const bool whole = !memory_ran_out() && ready;
    if (!whole)
        memory_note_failure();

    /* With as few assumptions as will do. */
    if (whole && !solve(&builder, true, true, &hang->proven)) {
        for (unsigned assumed = 1; assumed <= 3 && !hang->suspected.ranks.count; assumed++) {
            hang->unless_polling = assumed & 1;
            hang->unless_threads = assumed & 2;
            solve(&builder, !hang->unless_polling, !hang->unless_threads, &hang->suspected);
        }
    }
    wait_graph_free(&builder.graph);
}

static void deadlock_free(struct deadlock *deadlock)
{
    array_free(&deadlock->ranks);
    array_free(&deadlock->blocked);
    array_free(&deadlock->chain);
}

void hang_free(struct hang *hang)
{
    accounts_close(&hang->accounts);
    deadlock_free(&hang->proven);
    deadlock_free(&hang->suspected);
}
