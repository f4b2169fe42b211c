#include "query/replay.h"

#include "util/common.h"

/* A thread runs until it needs a call that another has not reached, and then that one runs. Times
 * are kept as shifts: the replayed time less the measured one. */
struct player {
    struct intervals intervals; /* One ahead of the call. */
    bool more;                  /* Its current interval has not been played. */
    bool inside, busy;          /* It has entered a call; it is on the stack. */
    bool communicates;
    uint64_t entered_end; /* The shifts of all positions before this are known. */
    uint64_t wanted;      /* The position that it runs to. */
    uint64_t next_edge;
    int64_t shift_ns, exit_ns;
    int64_t ready_ns, replayed_ready_ns; /* When the call had all that it needs. */
};

/* Stored for each arrival: the latest replayed time up to it, and at an instance's first, how
 * many of those are known. */
enum {
    ARRIVAL_LATEST,
    ARRIVAL_KNOWN,
    ARRIVAL_NUMBERS
};

struct replay {
    struct graph *graph;
    const struct shares *shares;
    const struct replay_changes *changes;
    struct array players, stack;
    struct pages numbers; /* A shift for each position, and then those of the arrivals. */
};

static void enter(struct replay *replay, struct player *player)
{
    const struct interval *interval = &player->intervals.current;
    const struct replay_changes *changes = replay->changes;
    if (changes->change_ns)
        player->shift_ns += changes->change_ns(changes->context, interval);
    player->communicates = node_communicates(&interval->node);
    player->ready_ns = interval->enter_ns;
    player->replayed_ready_ns = interval->enter_ns + player->shift_ns;
    do {
        for (; player->entered_end < interval->end; player->entered_end++)
            pages_set_number(&replay->numbers, player->entered_end, player->shift_ns);
        player->exit_ns = interval->exit_ns;
        player->more = intervals_next(&player->intervals);
    } while (player->more && shares_is_waiting(replay->shares, interval));
    player->inside = true;
}

static void run_to(struct replay *replay, struct player *player, uint64_t position)
{
    player->wanted = position;
    player->busy = true;
    if (!array_push(&replay->stack, &player))
        error_set(replay->graph->error, "out of memory");
}

/* False if the position's thread has to run first. A circle of calls that need each other comes
 * from a wrong link or clock, and is broken by taking the shift that the thread has so far. */
static bool find_shift(struct replay *replay, uint64_t position, int64_t *shift_ns)
{
    const struct graph_thread *first = replay->graph->threads.items;
    struct player *player =
        array_at(&replay->players, (size_t)(graph_thread_at(replay->graph, position) - first));
    if (position < player->entered_end) {
        *shift_ns = pages_number(&replay->numbers, position);
    } else if (player->busy || !player->more) {
        *shift_ns = player->shift_ns;
    } else {
        run_to(replay, player, position);
        return false;
    }
    return true;
}

/* All members of an instance share the work of finding the latest, so it stays linear. */
static bool find_latest_arrival(struct replay *replay, const struct edge *edge, int64_t *latest_ns)
{
    struct pages *numbers = &replay->numbers;
    const uint64_t base = replay->graph->header.nodes + edge->first_arrival * ARRIVAL_NUMBERS;
    for (uint64_t known;
         (known = (uint64_t)pages_number(numbers, base + ARRIVAL_KNOWN)) < edge->arrivals &&
         !error_is_set(replay->graph->error);) {
        struct arrival arrival = graph_arrival(replay->graph, edge->first_arrival + known);
        int64_t shift_ns;
        if (!find_shift(replay, arrival.position, &shift_ns))
            return false;
        uint64_t place = base + known * ARRIVAL_NUMBERS + ARRIVAL_LATEST;
        int64_t before_ns = known ? pages_number(numbers, place - ARRIVAL_NUMBERS) : INT64_MIN;
        pages_set_number(numbers, place, MAX(before_ns, arrival.enter_ns + shift_ns));
        pages_set_number(numbers, base + ARRIVAL_KNOWN, (int64_t)known + 1);
    }
    *latest_ns = pages_number(numbers, base + (edge->arrivals - 1) * ARRIVAL_NUMBERS);
    return true;
}

/* Leaves the call, unless another thread has to run first. */
static void try_to_leave(struct replay *replay, struct player *player)
{
    for (struct edge edge;
         (edge = graph_edge(replay->graph, player->next_edge)).target < player->entered_end &&
         !error_is_set(replay->graph->error);
         player->next_edge++) {
        if (edge.kind == EDGE_PROGRESS && replay->changes->ideal_network)
            continue;
        int64_t found_ns;
        if (edge.arrivals ? !find_latest_arrival(replay, &edge, &found_ns)
                          : !find_shift(replay, edge.source, &found_ns))
            return;
        int64_t source_ns = MIN(edge.source_ns, player->exit_ns);
        int64_t replayed_ns = edge.arrivals ? found_ns : source_ns + found_ns;
        player->ready_ns = MAX(player->ready_ns, source_ns);
        player->replayed_ready_ns = MAX(player->replayed_ready_ns, replayed_ns);
    }
    bool instant = replay->changes->ideal_network && player->communicates;
    player->shift_ns = player->replayed_ready_ns - (instant ? player->exit_ns : player->ready_ns);
    player->inside = false;
}

static void play(struct replay *replay, struct player *first)
{
    run_to(replay, first, NOWHERE);
    while (replay->stack.count && !error_is_set(replay->graph->error)) {
        struct player *player = *(struct player **)array_last(&replay->stack);
        if (player->wanted < player->entered_end || (!player->inside && !player->more)) {
            player->busy = false;
            replay->stack.count--;
        } else if (player->inside) {
            try_to_leave(replay, player);
        } else {
            enter(replay, player);
        }
    }
}

struct replay_result replay_run(struct graph *graph, const struct shares *shares,
                                const struct replay_changes *changes)
{
    struct replay replay = {graph, shares, changes, ARRAY_OF(struct player),
                            ARRAY_OF(struct player *)};
    pages_open_scratch(&replay.numbers, graph->run, graph->error);
    ARRAY_EACH (const struct graph_thread, thread, &graph->threads) {
        struct player player = {.intervals = intervals_of(graph, thread, changes->region),
                                .entered_end = thread->first,
                                .next_edge = graph_edges_from(graph, thread->first)};
        player.more = intervals_next(&player.intervals);
        if (!array_push(&replay.players, &player))
            error_set(graph->error, "out of memory");
    }
    struct replay_result result = {0};
    ARRAY_EACH (struct player, player, &replay.players) {
        play(&replay, player);
        result.measured_ns = MAX(result.measured_ns, player->exit_ns);
        result.predicted_ns = MAX(result.predicted_ns, player->exit_ns + player->shift_ns);
    }
    pages_close(&replay.numbers);
    array_free(&replay.players);
    array_free(&replay.stack);
    return result;
}
