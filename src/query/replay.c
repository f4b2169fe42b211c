/* Each location runs until it needs a call that another has not reached. The one that is earliest
 * in the measured run then goes on, so all stay near each other in the trace. Times are kept as
 * shifts: the replayed time less the measured one. */

#include "query/replay.h"

#include "analysis/engine/pages.h"
#include "util/common.h"
#include "util/heap.h"

#define CALLS_PER_TURN 512
#define NOT_YET INT64_MIN

struct player {
    struct intervals intervals; /* One ahead of the call. */
    bool more;                  /* Its current interval has not been played. */
    bool inside;                /* It has entered a call. */
    bool is_instant;            /* The call costs nothing once it has all that it needs. */
    bool defers; /* The call tested in passing. The next waits or tests, and gets its edges. */
    uint64_t entered_end;              /* The shifts of all positions before this are known. */
    uint64_t next_position, next_edge; /* Of the call's edges, the first that it has yet to pass. */
    int64_t shift_ns, exit_ns;
    int64_t ready_ns, replayed_ready_ns; /* When the call had all that it needs. */
    int64_t blocked_until_ns;
};

/* A collective that some member has entered, and some member has yet to enter or to leave. */
struct open_instance {
    uint64_t rank, event; /* Of its first member. */
    struct array
        latest; /* For each place its replayed entry; below `known`, the latest up to it. */
    uint32_t known, needing;
    int64_t added_ns; /* To the entry of every member. */
};

struct turn {
    uint64_t order;
    struct player *player;
};

struct replay {
    struct analysed *trace;
    struct shares *shares;
    const struct replay_changes *changes;
    struct array players; /* One for each location. */
    struct array turns;   /* A heap. */
    struct array stalled; /* struct turn: had their turn, and still could not go on. */
    struct table instances;
    struct pages shifts; /* By position. */
    int64_t local_ns;
    bool may_wait; /* False for the turn that breaks a circle. */
};

static void close_if_done(struct replay *replay, struct open_instance *open)
{
    if (open->known < open->latest.count || open->needing)
        return;
    array_free(&open->latest);
    table_remove(&replay->instances, open);
}

static void arrive(struct replay *replay, const struct node_edge *membership, int64_t ns,
                   int64_t added_ns)
{
    const uint32_t size = membership_size(membership->value);
    struct open_instance *open =
        table_get(&replay->instances, (uint64_t[]){membership->rank, membership->event});
    if (!open)
        return;
    open->latest.item_size = sizeof ns;
    if (!open->latest.count && array_reserve(&open->latest, size))
        while (open->latest.count < size)
            ((int64_t *)open->latest.items)[open->latest.count++] = NOT_YET;
    int64_t *latest = open->latest.items;
    if (membership_place(membership->value) < open->latest.count)
        latest[membership_place(membership->value)] = ns;
    for (; open->known < open->latest.count && latest[open->known] != NOT_YET; open->known++)
        if (open->known)
            latest[open->known] = MAX(latest[open->known], latest[open->known - 1]);
    open->added_ns += added_ns;
    open->needing += !!(membership->flags & MEMBER_NEEDS_OTHERS);
    close_if_done(replay, open);
}

static void enter_collectives(struct replay *replay, const struct player *player,
                              const struct interval *interval, int64_t added_ns)
{
    for (uint64_t position = interval->position; position < interval->end; position++) {
        const struct node node = analysed_node(replay->trace, position);
        const struct node_edge *membership = node_edge_of(&node, EDGE_MEMBERSHIP);
        if (membership)
            arrive(replay, membership, node.enter_ns + player->shift_ns, added_ns);
    }
}

/* Takes out of the interval what its calls no longer cost. Returns whether that includes the call
 * that ends it. */
static bool drop_costs(struct replay *replay, struct player *player,
                       const struct interval *interval)
{
    const int64_t folded_ns = shares_folded_ns(replay->shares, interval);
    const bool is_local =
        !interval->communicates && !interval->last &&
        is_mpi_call(analysed_node(replay->trace, interval->position).event.signature);
    if (replay->changes->costs == COSTS_NONE) {
        player->shift_ns -= folded_ns;
        return interval->communicates || is_local;
    }
    replay->local_ns += folded_ns + (is_local ? interval->exit_ns - interval->enter_ns : 0);
    return interval->communicates;
}

static void enter(struct replay *replay, struct player *player)
{
    const struct interval *interval = &player->intervals.current;
    const struct replay_changes *changes = replay->changes;
    bool is_waiting = false;
    player->is_instant = changes->costs != COSTS_MEASURED && drop_costs(replay, player, interval);
    player->ready_ns = interval->enter_ns;
    const bool tests = interval->tests;
    player->next_position = player->defers ? player->next_position : NOWHERE;
    do {
        const struct interval_change change =
            changes->change ? changes->change(changes->context, interval, is_waiting)
                            : (struct interval_change){0};
        player->shift_ns += change.own_ns;
        for (; player->entered_end < interval->end; player->entered_end++)
            pages_set_number(&replay->shifts, player->entered_end, player->shift_ns);
        if (interval->has_edges)
            player->next_position = MIN(player->next_position, interval->position);
        if (interval->has_members || interval->is_barrier)
            enter_collectives(replay, player, interval, change.team_ns);
        player->exit_ns = interval->exit_ns;
        player->more = intervals_next(&player->intervals);
        is_waiting = player->more && UNLIKELY(interval->between_polls) &&
                     shares_is_waiting(replay->shares, interval);
    } while (is_waiting);
    player->defers = tests && player->more && interval->completes;
    player->replayed_ready_ns = player->ready_ns + player->shift_ns;
    player->inside = true;
}

/* These two say when the cause is entered in the replay, or return false if it has not been yet. */
static bool find_cause(struct replay *replay, const struct node_edge *edge, int64_t *ns)
{
    const struct analysed *trace = replay->trace;
    const uint64_t position = analysed_position(trace, edge->rank, edge->event);
    if (position == NOWHERE) {
        *ns = NOT_YET;
        return true;
    }
    const struct analysed_location *location =
        analysed_location_of(trace, edge->rank, event_thread(edge->event));
    const struct player *player =
        array_at(&replay->players,
                 (size_t)(location - (const struct analysed_location *)trace->locations.items));
    const bool is_known = position < player->entered_end;
    *ns += is_known ? pages_number(&replay->shifts, position) : player->shift_ns;
    return is_known || !replay->may_wait;
}

static bool find_last_member(struct replay *replay, uint32_t rank, const struct node *node,
                             const struct node_edge *edge, int64_t *ns)
{
    struct analysed *trace = replay->trace;
    const struct node posted = analysed_posting(trace, rank, node);
    const struct node_edge *membership = node_edge_of(&posted, EDGE_MEMBERSHIP);
    struct open_instance *open =
        membership
            ? table_find(&replay->instances, (uint64_t[]){membership->rank, membership->event})
            : NULL;
    const uint32_t needed = !open                       ? 0
                            : edge->flags & EDGE_PREFIX ? membership_place(membership->value) + 1
                                                        : (uint32_t)open->latest.count;
    if (!needed || open->known < needed)
        return !replay->may_wait && find_cause(replay, edge, ns);
    *ns += ((const int64_t *)open->latest.items)[needed - 1] + open->added_ns - edge->ns;
    open->needing--;
    close_if_done(replay, open);
    return true;
}

static bool pass_edge(struct replay *replay, struct player *player, const struct node *node,
                      const struct node_edge *edge)
{
    if (edge->kind >= WAIT_KINDS || !(edge->flags & EDGE_BINDS) ||
        (edge->kind == WAIT_LATE_PROGRESS && replay->changes->costs != COSTS_MEASURED) ||
        (edge->kind == WAIT_THREAD_LOCK && replay->changes->frees_locks))
        return true;
    const uint32_t rank = (uint32_t)player->intervals.current.location->rank;
    const int64_t cause_ns = MIN(edge->ns, player->exit_ns);
    int64_t replayed_ns = cause_ns;
    player->blocked_until_ns = MAX(edge->ns, player->exit_ns);
    if (edge->flags & (EDGE_ALL | EDGE_PREFIX)
            ? !find_last_member(replay, rank, node, edge, &replayed_ns)
            : !find_cause(replay, edge, &replayed_ns))
        return false;
    replay->may_wait = true;
    if (replayed_ns != NOT_YET &&
        (node->call == CALL_OMP_IDLE || node->call == CALL_THREAD_START)) {
        /* The thread has nothing to do before it is given work. */
        player->ready_ns = cause_ns;
        player->replayed_ready_ns = replayed_ns;
    } else if (replayed_ns != NOT_YET) {
        player->ready_ns = MAX(player->ready_ns, cause_ns);
        player->replayed_ready_ns = MAX(player->replayed_ready_ns, replayed_ns);
    }
    return true;
}

/* False if another location has to run first. */
static bool leave(struct replay *replay, struct player *player)
{
    for (; !player->defers && player->next_position < player->entered_end;
         player->next_position++, player->next_edge = 0) {
        const struct node node = analysed_node(replay->trace, player->next_position);
        for (; node.edges + player->next_edge < node.edges_end; player->next_edge++)
            if (!pass_edge(replay, player, &node, node.edges + player->next_edge))
                return false;
    }
    player->shift_ns =
        player->replayed_ready_ns - (player->is_instant ? player->exit_ns : player->ready_ns);
    player->inside = false;
    return true;
}

/* At the same moment, those that can run come before those that are blocked. */
static struct turn next_turn_of(struct player *player)
{
    const int64_t ns =
        player->inside ? player->blocked_until_ns : player->intervals.current.enter_ns;
    return (struct turn){order_of_ns(2 * MAX(MIN(ns, MAX_NS), -MAX_NS) + player->inside), player};
}

static void take_turn(struct replay *replay, struct player *player)
{
    unsigned calls = 0;
    if (player->inside && !leave(replay, player)) {
        array_push(&replay->stalled, &(struct turn){next_turn_of(player).order, player});
        return;
    }
    while (player->more && calls++ < CALLS_PER_TURN) {
        enter(replay, player);
        if (!leave(replay, player))
            break;
    }
    if (player->more || player->inside) {
        const struct turn turn = next_turn_of(player);
        heap_push(&replay->turns, &turn, sizeof turn);
    }
    ARRAY_EACH (const struct turn, turn, &replay->stalled)
        heap_push(&replay->turns, turn, sizeof *turn);
    replay->stalled.count = 0;
}

/* A circle of calls that need each other comes from a wrong link or clock. It is broken by taking
 * the shift that the cause's location has so far. */
static void play(struct replay *replay)
{
    while ((replay->turns.count || replay->stalled.count) && !error_is_set(replay->trace->error)) {
        struct turn turn;
        if ((replay->may_wait = replay->turns.count)) {
            turn = *(const struct turn *)replay->turns.items;
            heap_pop(&replay->turns, sizeof turn);
        } else {
            struct turn *stalled = replay->stalled.items;
            turn = *stalled;
            memmove(stalled, stalled + 1, --replay->stalled.count * sizeof turn);
        }
        take_turn(replay, turn.player);
    }
}

/* A relay ends when the others tell it to, often in a way that is not recorded. So it keeps its
 * distance from their end. Workers and helpers matter only as far as they are waited for. */
static struct replay_result result_of(const struct replay *replay)
{
    struct replay_result result = {.local_ns = replay->local_ns};
    int64_t worked_ns = 0;
    ARRAY_EACH (const struct player, player, &replay->players) {
        const struct analysed_location *location = player->intervals.current.location;
        if (location && (location->role == ROLE_TEAM_WORKER || location->role == ROLE_HELPER))
            continue;
        result.measured_ns = MAX(result.measured_ns, player->exit_ns);
        if (!location || location->role == ROLE_RELAY)
            continue;
        worked_ns = MAX(worked_ns, player->exit_ns);
        result.predicted_ns = MAX(result.predicted_ns, player->exit_ns + player->shift_ns);
    }
    result.predicted_ns += result.measured_ns - worked_ns;
    return result;
}

struct replay_result replay_run(struct shares *shares, const struct replay_changes *changes)
{
    struct analysed *trace = shares->trace;
    struct replay replay = {trace,
                            shares,
                            changes,
                            ARRAY_OF(struct player),
                            ARRAY_OF(struct turn),
                            ARRAY_OF(struct turn),
                            TABLE_OF(struct open_instance, 2)};
    pages_open(&replay.shifts, trace->source.run, trace->error);
    if (!array_reserve(&replay.players, trace->locations.count))
        error_set(trace->error, "out of memory");
    ARRAY_EACH (const struct analysed_location, location, &trace->locations) {
        struct player *player =
            array_push(&replay.players, &(struct player){.entered_end = location->first});
        if (!player || error_is_set(trace->error) || !location_is_replayed(location))
            continue;
        player->intervals = intervals_of(trace, location, shares->region);
        player->more = intervals_next(&player->intervals);
        const struct turn turn = next_turn_of(player);
        heap_push(&replay.turns, &turn, sizeof turn);
    }
    play(&replay);
    const struct replay_result result = result_of(&replay);
    TABLE_EACH (struct open_instance, open, &replay.instances)
        array_free(&open->latest);
    table_free(&replay.instances);
    pages_close(&replay.shifts);
    array_free(&replay.players);
    array_free(&replay.turns);
    array_free(&replay.stalled);
    return result;
}
