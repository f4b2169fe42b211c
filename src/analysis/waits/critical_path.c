/* Each worker takes a slab of time, the latest going to worker 0. It starts a walk on every
 * location at the slab's end; walks that meet go on as one. Then a single word passes from worker
 * to worker, to say which of those walks is the path. */

#include "analysis/waits/critical_path.h"

#include "util/common.h"

#define NOBODY UINT64_MAX
#define RECENT_PLACES 256

struct jump {
    uint64_t before_end_ns, location; /* The key, so that the latest comes first. */
    uint64_t cause;
};

/* A location, and the walk that starts on it. A walk is named by its place in the table. */
struct place {
    uint64_t location;
    uint64_t visitor;              /* The walk that is on this location now. */
    uint64_t joined, joined_after; /* The walk that this one has become, after so many jumps. */
    uint64_t is_path_after;        /* From so many jumps on. NOBODY if it never is. */
};

/* A jump that a walk took. */
struct taken_jump {
    uint64_t before_end_ns, location, walk;
};

struct slab {
    const struct analysis *analysis;
    uint64_t length_ns;
    struct table places;
    uint32_t recent[RECENT_PLACES]; /* Guesses at a location's place. */
    struct spool taken;
    uint64_t taken_count;
};

static void deal_by_time(const struct slab *slab, struct spool_reader *waits, struct sorter *jumps)
{
    struct shuffle shuffle;
    const uint64_t wall_ns = slab->analysis->wall_ns;
    const uint64_t length_ns = slab->length_ns;
    uint64_t owner = 0;
    shuffle_open(&shuffle, slab->analysis->worker, sizeof(struct jump), sorter_put_rows, jumps);
    SPOOL_EACH_ROW (row, waits) {
        const struct wait_span *wait = ROW_AS(struct wait_span, row);
        const struct jump jump = {wall_ns - wait->to_ns, wait->location, wait->cause};
        if (UNLIKELY(jump.before_end_ns - owner * length_ns >= length_ns))
            owner = jump.before_end_ns / length_ns;
        shuffle_put(&shuffle, (uint32_t)owner, &jump);
    }
    shuffle_close(&shuffle);
}

static struct place *place_at(const struct slab *slab, uint64_t number)
{
    return (struct place *)slab->places.entries.items + number;
}

/* Without memory it gives the first, and the result of the analysis is thrown away. */
static uint32_t look_up_place(struct slab *slab, uint64_t location)
{
    const size_t count = slab->places.entries.count;
    struct place *place = table_get(&slab->places, &location);
    if (slab->places.entries.count > count)
        *place = (struct place){location, count, NOBODY, .is_path_after = NOBODY};
    return place ? (uint32_t)(place - place_at(slab, 0)) : 0;
}

/* Valid until another is added. There must be one already. */
HOT struct place *place_of(struct slab *slab, uint64_t location)
{
    uint32_t *guess = &slab->recent[(location_rank(location) + 8 * location) % RECENT_PLACES];
    if (UNLIKELY(place_at(slab, *guess)->location != location))
        *guess = look_up_place(slab, location);
    return place_at(slab, *guess);
}

/* Keeps the jump if any walk takes it. */
HOT void move_walk(struct slab *slab, const struct jump *jump)
{
    struct place *from = place_of(slab, jump->location);
    const uint64_t walk = from->visitor;
    if (walk == NOBODY)
        return;
    from->visitor = NOBODY;
    slab->taken_count++;
    struct place *to = place_of(slab, jump->cause);
    if (LIKELY(to->visitor == NOBODY)) {
        to->visitor = walk;
    } else {
        place_at(slab, walk)->joined = to->visitor;
        place_at(slab, walk)->joined_after = slab->taken_count;
    }
    spool_put(&slab->taken, &(struct taken_jump){jump->before_end_ns, jump->location, walk});
}

/* Marks the walks that the path is made of, if it enters the slab on this location. Returns the
 * location on which it leaves. */
static uint64_t mark_path(struct slab *slab, uint64_t location)
{
    struct place *walk = table_find(&slab->places, &location);
    if (!walk)
        return location;
    for (walk->is_path_after = 0; walk->joined != NOBODY; walk = place_at(slab, walk->joined))
        place_at(slab, walk->joined)->is_path_after = walk->joined_after;
    TABLE_EACH (const struct place, place, &slab->places)
        if (place->visitor == (uint64_t)(walk - place_at(slab, 0)))
            location = place->location;
    return location;
}

/* Returns the location that the path is on at the slab's earliest moment. */
static uint64_t walk_slab(struct slab *slab, struct sorter *jumps)
{
    struct worker *worker = slab->analysis->worker;
    const uint64_t last = location_id(slab->analysis->last_rank, 0);
    look_up_place(slab, last);
    while (slab->places.entries.count && sorter_next_rows(jumps))
        for (struct row_list rows = jumps->rows; rows.next < rows.end; rows.next++)
            move_walk(slab, ROW_AS(struct jump, *rows.next));
    const uint64_t location = mark_path(slab, exchange_take_relay(worker->exchange, last));
    exchange_pass_relay(worker->exchange, location);
    return location;
}

HOT void send_leg(struct shuffle *shuffle, uint64_t location, uint64_t from_ns, uint64_t to_ns)
{
    if (from_ns < to_ns)
        shuffle_to_rank(shuffle, location_rank(location),
                        &(struct path_leg){location, from_ns, to_ns - from_ns});
}

/* Follows the path forwards from this location, and sends its legs to their workers. */
static void send_legs(struct slab *slab, uint64_t location, struct sorter *legs)
{
    struct worker *worker = slab->analysis->worker;
    const uint64_t wall_ns = slab->analysis->wall_ns;
    const uint64_t end_ns = wall_ns - MIN(worker->exchange->worker * slab->length_ns, wall_ns);
    uint64_t from_ns = end_ns - MIN(slab->length_ns, end_ns);
    uint64_t earlier_jumps = slab->taken_count;
    struct shuffle shuffle;
    shuffle_open(&shuffle, worker, sizeof(struct path_leg), sorter_put_rows, legs);
    struct spool_reader *reader =
        spool_read_all_as(&slab->taken, SPOOL_BACKWARDS | SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader) {
        const struct taken_jump *jump = ROW_AS(struct taken_jump, row);
        if (jump->walk >= slab->places.entries.count ||
            --earlier_jumps < place_at(slab, jump->walk)->is_path_after)
            continue;
        send_leg(&shuffle, location, from_ns, wall_ns - jump->before_end_ns);
        location = jump->location;
        from_ns = wall_ns - jump->before_end_ns;
    }
    send_leg(&shuffle, location, from_ns, end_ns);
    shuffle_close(&shuffle);
}

void critical_path_find(const struct analysis *analysis, struct spool *waits, struct sorter *legs)
{
    struct worker *worker = analysis->worker;
    struct slab slab = {analysis, analysis->wall_ns / worker->exchange->workers + 1,
                        TABLE_OF(struct place, 1)};
    struct sorter jumps;
    sorter_open(&jumps, worker, sizeof(struct jump), 2);
    spool_open(&slab.taken, worker, sizeof(struct taken_jump));
    sorter_open(legs, worker, sizeof(struct path_leg), 2);

    deal_by_time(&slab, spool_read_all_as(waits, SPOOL_BACKWARDS), &jumps);
    const uint64_t location = walk_slab(&slab, &jumps);
    sorter_close(&jumps);
    send_legs(&slab, location, legs);
    spool_close(&slab.taken);
    table_free(&slab.places);
}
