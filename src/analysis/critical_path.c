/* Each worker takes a slab of time, the latest going to worker 0. It starts a walk on every strand
 * at the slab's end; walks that meet go on as one. Then a single word passes from worker to worker,
 * to say which of those walks is the path. */

#include "analysis/critical_path.h"

#include "util/common.h"

#define NOBODY UINT64_MAX

struct jump {
    uint64_t before_end_ns, strand; /* The key, so that the latest comes first. */
    uint64_t cause;
};

/* A strand, and the walk that starts on it. A walk is named by its place in the table. */
struct place {
    uint64_t strand, number;
    uint64_t visitor; /* The walk that is on this strand now. */
    uint64_t position;
    uint64_t joined; /* The walk that this one has become. */
};

/* These two name strands by their places, which pack much better. */
struct step_back {
    uint64_t from, to, ns;
};

struct placed_leg {
    uint64_t from_ns, length_ns, place;
};

static uint64_t slab_length_ns(const struct scene *scene)
{
    return scene->wall_ns / scene->worker->exchange->workers + 1;
}

static void deliver_jump(void *jumps, const void *jump)
{
    sorter_put_sized(jumps, jump, sizeof(struct jump), 2);
}

static void deliver_leg(void *legs, const void *leg)
{
    sorter_put_sized(legs, leg, sizeof(struct path_leg), 2);
}

static void deal_by_time(const struct scene *scene, struct spool_reader *waits,
                         struct sorter *jumps)
{
    struct shuffle shuffle;
    uint64_t steps = 0;
    uint64_t slab = 0;
    const uint64_t length_ns = slab_length_ns(scene);
    shuffle_open(&shuffle, scene->worker, sizeof(struct jump), deliver_jump, jumps);
    for (const struct wait_span *wait;
         worker_may_step(scene->worker, &steps) && (wait = spool_next(waits));) {
        struct jump jump = {scene->wall_ns - wait->to_ns, wait->strand, wait->cause};
        if (UNLIKELY(jump.before_end_ns - slab * length_ns >= length_ns))
            slab = jump.before_end_ns / length_ns;
        shuffle_put(&shuffle, (uint32_t)slab, &jump);
    }
    shuffle_close(&shuffle);
}

#define RECENT_PLACES 256

struct walks {
    struct table places;
    uint32_t recent[RECENT_PLACES]; /* Guesses at a strand's place. */
    struct spool taken;             /* struct step_back */
};

static struct place *walk_at(const struct table *places, uint64_t number)
{
    return (struct place *)places->entries.items + number;
}

/* Valid until another is added. */
HOT struct place *place_of(struct walks *walks, uint64_t strand)
{
    struct table *places = &walks->places;
    uint32_t *guess = &walks->recent[(strand_rank(strand) + 7 * strand) % RECENT_PLACES];
    if (LIKELY(*guess < places->entries.count && walk_at(places, *guess)->strand == strand))
        return walk_at(places, *guess);
    struct place *place = table_find(places, &strand);
    if (!place && (place = table_get(places, &strand)))
        *place = (struct place){strand, places->entries.count - 1, places->entries.count - 1,
                                strand, NOBODY};
    if (place)
        *guess = (uint32_t)(place - walk_at(places, 0));
    return place;
}

/* Keeps the jump if any walk takes it. */
static void move_walk(struct walks *walks, const struct jump *jump, uint64_t ns)
{
    struct place *from = place_of(walks, jump->strand);
    const uint64_t visitor = from ? from->visitor : NOBODY;
    if (visitor == NOBODY)
        return;
    const uint64_t from_number = from->number;
    from->visitor = NOBODY;
    struct place *to = place_of(walks, jump->cause);
    if (!to)
        return;
    walk_at(&walks->places, visitor)->position = to->strand;
    if (to->visitor == NOBODY)
        to->visitor = visitor;
    else
        walk_at(&walks->places, visitor)->joined = to->visitor;
    spool_put(&walks->taken, &(struct step_back){from_number, to->number, ns});
}

static uint64_t end_of_walk(const struct table *places, uint64_t strand)
{
    const struct place *walk = table_find(places, &strand);
    while (walk && walk->joined != NOBODY)
        walk = walk_at(places, walk->joined);
    return walk ? walk->position : strand;
}

/* Returns the strand on which the path enters the slab. */
static uint64_t walk_slab(const struct scene *scene, struct sorter *jumps, struct walks *walks)
{
    uint64_t steps = 0;
    for (const struct jump *jump;
         worker_may_step(scene->worker, &steps) && (jump = sorter_next(jumps));)
        move_walk(walks, jump, scene->wall_ns - jump->before_end_ns);

    struct exchange *exchange = scene->worker->exchange;
    const uint64_t strand = exchange_take_relay(exchange, strand_id(scene->last_rank, 0));
    exchange_pass_relay(exchange, end_of_walk(&walks->places, strand));
    return strand;
}

/* Puts the legs of the walk that starts at this place, the latest first. */
static void follow_walk(const struct scene *scene, struct spool *taken, uint64_t place,
                        struct spool *legs)
{
    const uint64_t length_ns = slab_length_ns(scene);
    const uint32_t slab = scene->worker->exchange->worker;
    uint64_t to_ns = scene->wall_ns - LESSER(slab * length_ns, scene->wall_ns);
    const uint64_t start_ns = to_ns - LESSER(length_ns, to_ns);
    struct spool_reader *reader = spool_read_all(taken);
    for (const struct step_back *step; (step = spool_next(reader));) {
        if (step->from != place)
            continue;
        if (step->ns < to_ns)
            spool_put(legs, &(struct placed_leg){step->ns, to_ns - step->ns, place});
        place = step->to;
        to_ns = step->ns;
    }
    if (start_ns < to_ns)
        spool_put(legs, &(struct placed_leg){start_ns, to_ns - start_ns, place});
}

static void deal_by_strand(const struct scene *scene, const struct table *places,
                           struct spool *latest_first, struct sorter *legs)
{
    struct shuffle shuffle;
    shuffle_open(&shuffle, scene->worker, sizeof(struct path_leg), deliver_leg, legs);
    struct spool_reader *reader = spool_read_all_backwards(latest_first);
    for (const struct placed_leg *leg;
         (leg = spool_next(reader)) && leg->place < places->entries.count;) {
        const uint64_t strand = walk_at(places, leg->place)->strand;
        shuffle_put(&shuffle, worker_owning(scene->worker, strand_rank(strand)),
                    &(struct path_leg){strand, leg->from_ns, leg->length_ns});
    }
    shuffle_close(&shuffle);
}

void critical_path_find(const struct scene *scene, struct spool *waits, struct sorter *legs)
{
    struct sorter jumps;
    struct walks walks = {TABLE_OF(struct place, 1)};
    struct spool latest_first;
    sorter_open(&jumps, scene->worker, sizeof(struct jump), 2);
    spool_open(&walks.taken, scene->worker, sizeof(struct step_back));
    spool_open(&latest_first, scene->worker, sizeof(struct placed_leg));
    sorter_open(legs, scene->worker, sizeof(struct path_leg), 2);

    deal_by_time(scene, spool_read_all_backwards(waits), &jumps);
    const struct place *first = place_of(&walks, walk_slab(scene, &jumps, &walks));
    sorter_close(&jumps);
    if (first)
        follow_walk(scene, &walks.taken, first->number, &latest_first);
    spool_close(&walks.taken);
    deal_by_strand(scene, &walks.places, &latest_first, legs);
    spool_close(&latest_first);
    table_free(&walks.places);
}
