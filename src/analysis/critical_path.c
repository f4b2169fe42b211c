/* Walks back from the last rank to finish, and at the end of each wait jumps to what ended it.
 *
 * Each worker takes a slab of time, the latest going to worker 0. It starts a walk on every strand
 * at the slab's end; walks that meet go on as one. Then a single word passes from worker to worker,
 * to say which of those walks is the path. */

#include "analysis/marks.h"
#include "util/common.h"

#define NOBODY UINT64_MAX

struct jump {
    uint64_t before_end_ns, strand; /* The key, so that the latest comes first. */
    uint64_t cause;
};

/* A strand, and the walk that starts on it. A walk is named by its place in the table. */
struct place {
    uint64_t strand;
    uint64_t visitor; /* The walk that is on this strand now. */
    uint64_t position;
    uint64_t joined; /* The walk that this one has become. */
};

static uint64_t slab_length_ns(const struct scene *scene)
{
    return scene->wall_ns / scene->worker->exchange->workers + 1;
}

static void deal_by_time(const struct scene *scene, struct spool_reader *waits,
                         struct sorter *jumps)
{
    struct shuffle shuffle;
    uint64_t steps = 0;
    const uint64_t length_ns = slab_length_ns(scene);
    shuffle_open(&shuffle, scene->worker->exchange, sizeof(struct jump), sorter_deliver, jumps);
    for (const struct wait *wait;
         worker_may_step(scene->worker, &steps) && (wait = spool_next(waits));) {
        struct jump jump = {scene->wall_ns - wait->to_ns, wait->strand, wait->cause};
        shuffle_put(&shuffle, (uint32_t)(jump.before_end_ns / length_ns), &jump);
    }
    shuffle_close(&shuffle);
}

/* Valid until another is added. */
static struct place *place_of(struct table *places, uint64_t strand)
{
    struct place *place = table_find(places, &strand);
    if (!place && (place = table_get(places, &strand)))
        *place = (struct place){strand, places->entries.count - 1, strand, NOBODY};
    return place;
}

static struct place *walk_at(const struct table *places, uint64_t number)
{
    return (struct place *)places->entries.items + number;
}

/* Returns whether any walk takes the jump. */
static bool move_walk(struct table *places, const struct jump *jump)
{
    struct place *from = place_of(places, jump->strand);
    const uint64_t visitor = from ? from->visitor : NOBODY;
    if (visitor == NOBODY)
        return false;
    from->visitor = NOBODY;
    struct place *to = place_of(places, jump->cause);
    if (!to)
        return false;
    walk_at(places, visitor)->position = to->strand;
    if (to->visitor == NOBODY)
        to->visitor = visitor;
    else
        walk_at(places, visitor)->joined = to->visitor;
    return true;
}

static uint64_t end_of_walk(const struct table *places, uint64_t strand)
{
    const struct place *walk = table_find(places, &strand);
    while (walk && walk->joined != NOBODY)
        walk = walk_at(places, walk->joined);
    return walk ? walk->position : strand;
}

static void mark_slab(const struct scene *scene, struct spool *taken, uint64_t strand,
                      struct sorter *marks)
{
    struct exchange *exchange = scene->worker->exchange;
    const uint64_t length_ns = slab_length_ns(scene);
    uint64_t to_ns = scene->wall_ns - LESSER(exchange->worker * length_ns, scene->wall_ns);
    const uint64_t start_ns = to_ns - LESSER(length_ns, to_ns);
    struct shuffle shuffle;
    struct spool_reader reader;
    shuffle_open(&shuffle, exchange, sizeof(struct mark), sorter_deliver, marks);
    spool_read(&reader, taken, spool_cut(taken));
    for (const struct jump *jump; (jump = spool_next(&reader));) {
        if (jump->strand != strand)
            continue;
        const uint64_t ns = scene->wall_ns - jump->before_end_ns;
        mark_send(&shuffle, scene, (struct mark){strand, ns, MARK_PATH, to_ns - ns});
        strand = jump->cause;
        to_ns = ns;
    }
    mark_send(&shuffle, scene, (struct mark){strand, start_ns, MARK_PATH, to_ns - start_ns});
    shuffle_close(&shuffle);
}

void mark_critical_path(const struct scene *scene, struct spool *waits, struct segment all,
                        struct sorter *marks)
{
    struct spool_reader reader;
    struct sorter jumps;
    spool_read(&reader, waits, all);
    sorter_open(&jumps, scene->worker, sizeof(struct jump), 2);
    deal_by_time(scene, &reader, &jumps);

    struct table places = TABLE_OF(struct place, 1);
    struct spool taken;
    uint64_t steps = 0;
    spool_open(&taken, scene->worker, sizeof(struct jump));
    for (const struct jump *jump;
         worker_may_step(scene->worker, &steps) && (jump = sorter_next(&jumps));)
        if (move_walk(&places, jump))
            spool_put(&taken, jump);
    sorter_close(&jumps);

    struct exchange *exchange = scene->worker->exchange;
    uint64_t strand = exchange_take_relay(exchange, strand_id(scene->last_rank, 0));
    exchange_pass_relay(exchange, end_of_walk(&places, strand));
    table_free(&places);
    mark_slab(scene, &taken, strand, marks);
    spool_close(&taken);
}
