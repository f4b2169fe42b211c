#include "analysis/blame/delays.h"

#include "util/common.h"

#define KEY_WORDS 2

struct ended_wait {
    uint64_t cause, to_ns; /* The key. */
    uint64_t waiter, from_ns, path, since_ns;
};

/* When the last two waits between the location and this one ended. */
struct peer {
    uint64_t location, latest_ns, earlier_ns;
};

struct peers {
    struct table all;
    struct peer *latest;
};

static void deliver(void *ended, const void *wait)
{
    sorter_put_sized(ended, wait, sizeof(struct ended_wait), KEY_WORDS);
}

void delays_open(struct delays *delays, const struct analysis *analysis, struct spool *waits)
{
    struct worker *worker = analysis->worker;
    struct shuffle shuffle;
    uint64_t steps = 0;
    sorter_open(&delays->ended, worker, sizeof(struct ended_wait), KEY_WORDS);
    shuffle_open(&shuffle, worker, sizeof(struct ended_wait), deliver, &delays->ended);
    delays->own = spool_read_all(waits);
    for (const struct wait_span *wait;
         worker_may_step(worker, &steps) && (wait = spool_next(delays->own));)
        shuffle_put(&shuffle, worker_owning(worker, location_rank(wait->cause)),
                    &(struct ended_wait){wait->cause, wait->to_ns, wait->location, wait->from_ns,
                                         wait->path, wait->since_ns});
    shuffle_close(&shuffle);
    delays->own = spool_read_all(waits);
    delays->next_own = spool_next(delays->own);
    delays->next_ended = sorter_next(&delays->ended);
}

void delays_close(struct delays *delays)
{
    sorter_close(&delays->ended);
}

/* Both locations work this out, and must agree. So two waits that end together ignore each other.
 */
HOT uint64_t last_met_ns(struct peers *peers, uint64_t location, uint64_t all_met_ns,
                         uint64_t from_ns, uint64_t to_ns)
{
    struct peer *peer = peers->latest;
    if (!peer || peer->location != location)
        peer = peers->latest = table_get(&peers->all, &(uint64_t){location});
    if (!peer)
        return from_ns;
    if (peer->latest_ns < to_ns)
        *peer = (struct peer){location, to_ns, peer->latest_ns};
    return MIN(MAX(all_met_ns, peer->earlier_ns), from_ns);
}

HOT void mark_own(const struct wait_span *wait, struct peers *peers, struct questions *questions,
                  struct sorter *marks)
{
    const uint64_t met_ns =
        last_met_ns(peers, wait->cause, wait->since_ns, wait->from_ns, wait->to_ns);
    const struct wait_group group = {location_rank(wait->cause), wait->path};
    const struct mark mark = {met_ns, wait->from_ns - met_ns,
                              questions_ask(questions, QUESTION_WAITER, group),
                              wait->to_ns - wait->from_ns};
    sorter_put_sized(marks, &mark, sizeof mark, 1);
}

HOT void mark_ended(const struct ended_wait *wait, struct peers *peers, struct questions *questions,
                    struct sorter *marks)
{
    const uint64_t met_ns =
        last_met_ns(peers, wait->waiter, wait->since_ns, wait->from_ns, wait->to_ns);
    const struct wait_group group = {location_rank(wait->cause), wait->path};
    const struct mark mark = {met_ns, wait->to_ns - met_ns,
                              questions_ask(questions, QUESTION_LATE, group)};
    sorter_put_sized(marks, &mark, sizeof mark, 1);
}

void delays_mark(struct delays *delays, const struct location *location,
                 struct questions *questions, struct sorter *marks)
{
    const uint64_t id = location->id;
    const struct wait_span *own = delays->next_own;
    const struct ended_wait *ended = delays->next_ended;
    struct peers peers = {TABLE_OF(struct peer, 1)};
    sorter_open(marks, location->analysis->worker, sizeof(struct mark), 1);
    while (own && own->location < id)
        own = spool_next(delays->own);
    while (ended && ended->cause < id)
        ended = sorter_next(&delays->ended);
    for (uint64_t steps = 0; worker_may_step(location->analysis->worker, &steps);) {
        const bool has_ended = ended && ended->cause == id;
        if (own && own->location == id && (!has_ended || own->to_ns < ended->to_ns)) {
            mark_own(own, &peers, questions, marks);
            own = spool_next(delays->own);
        } else if (has_ended) {
            mark_ended(ended, &peers, questions, marks);
            ended = sorter_next(&delays->ended);
        } else {
            break;
        }
    }
    delays->next_own = own;
    delays->next_ended = ended;
    table_free(&peers.all);
}
