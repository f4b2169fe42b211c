/* Each worker takes a slab of time, the latest going to worker 0. It starts a walk on every
 * location at the slab's end; walks that meet go on as one. Then a single word passes from worker
 * to worker, to say which of those walks is the path. */

#include "analysis/waits/critical_path.h"

#include "util/common.h"

#define NOBODY UINT64_MAX

struct jump {
    uint64_t before_end_ns, location; /* The key, so that the latest comes first. */
    uint64_t cause;
};

/* A location, and the walk that starts on it. A walk is named by its place in the table. */
struct place {
    uint64_t location, number;
    uint64_t visitor; /* The walk that is on this location now. */
    uint64_t position;
    uint64_t joined; /* The walk that this one has become. */
};

/* A jump that a walk took, from one place to another. */
struct step_back {
    uint64_t from, to, ns;
};

static uint64_t slab_length_ns(const struct analysis *analysis)
{
    return analysis->wall_ns / analysis->worker->exchange->workers + 1;
}

HOT void deliver_jump(void *jumps, const void *jump)
{
    sorter_put_sized(jumps, jump, sizeof(struct jump), 2);
}

HOT void deliver_leg(void *legs, const void *leg)
{
    sorter_put_falling(legs, leg, sizeof(struct path_leg), 2);
}

DEFINE_ROW_TAKER(take_jumps, struct jump, deliver_jump)

DEFINE_ROW_TAKER(take_legs, struct path_leg, deliver_leg)

static void deal_by_time(const struct analysis *analysis, struct spool_reader *waits,
                         struct sorter *jumps)
{
    struct shuffle shuffle;
    uint64_t slab = 0;
    const uint64_t own_slab = analysis->worker->exchange->worker;
    const uint64_t wall_ns = analysis->wall_ns;
    const uint64_t length_ns = slab_length_ns(analysis);
    shuffle_open(&shuffle, analysis->worker, sizeof(struct jump), deliver_jump, jumps);
    shuffle_take_rows_by(&shuffle, take_jumps);
    SPOOL_EACH_ROW (row, waits) {
        const struct wait_span *wait = ROW_AS(struct wait_span, row);
        const struct jump jump = {wall_ns - wait->to_ns, wait->location, wait->cause};
        if (UNLIKELY(jump.before_end_ns - slab * length_ns >= length_ns))
            slab = jump.before_end_ns / length_ns;
        if (slab == own_slab)
            deliver_jump(jumps, &jump);
        else
            shuffle_send(&shuffle, (uint32_t)slab, &jump);
    }
    shuffle_close(&shuffle);
}

#define RECENT_PLACES 256

struct walks {
    struct table places;
    uint32_t recent[RECENT_PLACES]; /* Guesses at a location's place. */
    struct spool taken;             /* struct step_back */
};

static struct place *walk_at(const struct table *places, uint64_t number)
{
    return (struct place *)places->entries.items + number;
}

static struct place *look_up_place(struct table *places, uint64_t location)
{
    struct place *place = table_find(places, &location);
    if (!place && (place = table_get(places, &location)))
        *place = (struct place){location, places->entries.count - 1, places->entries.count - 1,
                                location, NOBODY};
    return place;
}

/* Valid until another is added. There must be one already. */
HOT struct place *place_of(struct walks *walks, uint64_t location)
{
    uint32_t *guess = &walks->recent[(location_rank(location) + 8 * location) % RECENT_PLACES];
    struct place *place = walk_at(&walks->places, *guess);
    if (UNLIKELY(place->location != location) && (place = look_up_place(&walks->places, location)))
        *guess = (uint32_t)place->number;
    return place;
}

/* Keeps the jump if any walk takes it. */
HOT void move_walk(struct walks *walks, const struct jump *jump, uint64_t ns)
{
    struct place *from = place_of(walks, jump->location);
    const uint64_t visitor = from ? from->visitor : NOBODY;
    if (visitor == NOBODY)
        return;
    const uint64_t from_number = from->number;
    from->visitor = NOBODY;
    struct place *to = place_of(walks, jump->cause);
    if (!to)
        return;
    walk_at(&walks->places, visitor)->position = to->location;
    if (to->visitor == NOBODY)
        to->visitor = visitor;
    else
        walk_at(&walks->places, visitor)->joined = to->visitor;
    spool_put(&walks->taken, &(struct step_back){from_number, to->number, ns});
}

static uint64_t end_of_walk(const struct table *places, uint64_t location)
{
    const struct place *walk = table_find(places, &location);
    while (walk && walk->joined != NOBODY)
        walk = walk_at(places, walk->joined);
    return walk ? walk->position : location;
}

/* Returns the location on which the path enters the slab. */
static uint64_t walk_slab(const struct analysis *analysis, struct sorter *jumps,
                          struct walks *walks)
{
    const uint64_t last = location_id(analysis->last_rank, 0);
    const bool has_memory = look_up_place(&walks->places, last);
    const uint64_t wall_ns = analysis->wall_ns;
    while (has_memory && worker_may_go_on(analysis->worker) && sorter_next_rows(jumps)) {
        for (struct row_list rows = jumps->rows; rows.next < rows.end; rows.next++) {
            const struct jump *jump = ROW_AS(struct jump, *rows.next);
            move_walk(walks, jump, wall_ns - jump->before_end_ns);
        }
    }

    struct exchange *exchange = analysis->worker->exchange;
    const uint64_t location = exchange_take_relay(exchange, last);
    exchange_pass_relay(exchange, end_of_walk(&walks->places, location));
    return location;
}

HOT void send_leg(struct worker *worker, struct shuffle *shuffle, uint64_t location,
                  uint64_t from_ns, uint64_t to_ns)
{
    const struct path_leg leg = {location, from_ns, to_ns - from_ns};
    if (from_ns >= to_ns)
        return;
    if (worker_owns(worker, location_rank(location)))
        deliver_leg(shuffle->context, &leg);
    else
        shuffle_send(shuffle, worker_owning(worker, location_rank(location)), &leg);
}

/* Sends the legs of the walk that starts at this place to their workers, the latest first. */
static void follow_walk(const struct analysis *analysis, struct walks *walks, uint64_t place,
                        struct shuffle *shuffle)
{
    const uint64_t length_ns = slab_length_ns(analysis);
    const uint32_t slab = analysis->worker->exchange->worker;
    uint64_t to_ns = analysis->wall_ns - MIN(slab * length_ns, analysis->wall_ns);
    const uint64_t start_ns = to_ns - MIN(length_ns, to_ns);
    struct spool_reader *reader = spool_read_all_as(&walks->taken, SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader) {
        const struct step_back *step = ROW_AS(struct step_back, row);
        if (step->from != place || step->to >= walks->places.entries.count)
            continue;
        send_leg(analysis->worker, shuffle, walk_at(&walks->places, place)->location, step->ns,
                 to_ns);
        place = step->to;
        to_ns = step->ns;
    }
    send_leg(analysis->worker, shuffle, walk_at(&walks->places, place)->location, start_ns, to_ns);
}

void critical_path_find(const struct analysis *analysis, struct spool *waits, struct sorter *legs)
{
    struct sorter jumps;
    struct walks walks = {TABLE_OF(struct place, 1)};
    struct shuffle shuffle;
    sorter_open(&jumps, analysis->worker, sizeof(struct jump), 2);
    spool_open(&walks.taken, analysis->worker, sizeof(struct step_back));
    sorter_open(legs, analysis->worker, sizeof(struct path_leg), 2);

    deal_by_time(analysis, spool_read_all_as(waits, SPOOL_BACKWARDS), &jumps);
    const struct place *first = look_up_place(&walks.places, walk_slab(analysis, &jumps, &walks));
    sorter_close(&jumps);
    shuffle_open(&shuffle, analysis->worker, sizeof(struct path_leg), deliver_leg, legs);
    shuffle_take_rows_by(&shuffle, take_legs);
    if (first)
        follow_walk(analysis, &walks, first->number, &shuffle);
    shuffle_close(&shuffle);
    spool_close(&walks.taken);
    table_free(&walks.places);
}
