/* Marks, for each wait, the time since its two strands last synchronised.
 *
 * They did so when either ended a wait of the other, or when all ranks met. Both stretches begin
 * at that moment, so the late one is longer by exactly the wait. */

#include "analysis/marks.h"
#include "util/common.h"
#include "util/hash.h"

struct meeting {
    uint64_t pair, to_ns, strand; /* The key. The first is a hash of the two strands. */
    uint64_t cause, from_ns, path, since_ns;
};

static void deal_by_pair(const struct scene *scene, struct spool_reader *waits,
                         struct sorter *meetings)
{
    struct exchange *exchange = scene->worker->exchange;
    struct shuffle shuffle;
    uint64_t steps = 0;
    shuffle_open(&shuffle, exchange, sizeof(struct meeting), sorter_deliver, meetings);
    for (const struct wait *wait;
         worker_may_step(scene->worker, &steps) && (wait = spool_next(waits));) {
        const uint64_t pair =
            hash_word(LESSER(wait->strand, wait->cause), GREATER(wait->strand, wait->cause));
        shuffle_put(&shuffle, (uint32_t)(pair % exchange->workers),
                    &(struct meeting){pair, wait->to_ns, wait->strand, wait->cause, wait->from_ns,
                                      wait->path, wait->since_ns});
    }
    shuffle_close(&shuffle);
}

void mark_delays(const struct scene *scene, struct spool *waits, struct segment all,
                 struct sorter *marks)
{
    struct spool_reader reader;
    struct sorter meetings;
    spool_read(&reader, waits, all);
    sorter_open(&meetings, scene->worker, sizeof(struct meeting), 3);
    deal_by_pair(scene, &reader, &meetings);

    struct shuffle shuffle;
    struct meeting previous = {0};
    uint64_t steps = 0;
    shuffle_open(&shuffle, scene->worker->exchange, sizeof(struct mark), sorter_deliver, marks);
    for (const struct meeting *wait;
         worker_may_step(scene->worker, &steps) && (wait = sorter_next(&meetings));) {
        uint64_t since_ns = wait->since_ns;
        if (previous.pair == wait->pair)
            since_ns = GREATER(since_ns, previous.to_ns);
        since_ns = LESSER(since_ns, wait->from_ns);
        previous = *wait;
        struct wait_group group = {strand_rank(wait->cause), wait->path};
        mark_send(&shuffle, scene,
                  (struct mark){wait->cause, since_ns, MARK_LATE, wait->to_ns - since_ns, group});
        mark_send(&shuffle, scene,
                  (struct mark){wait->strand, since_ns, MARK_WAITER, wait->from_ns - since_ns,
                                group, wait->to_ns - wait->from_ns});
    }
    shuffle_close(&shuffle);
    sorter_close(&meetings);
}
