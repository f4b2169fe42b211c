#include "analysis/blame/sync_intervals.h"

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

struct search {
    const struct location *location;
    struct profiles *profiles;
    struct sorter *intervals;
    struct interval latest; /* Held back, since a collective gives many that are the same. */
    struct table peers;
    struct peer *peer; /* The latest. */
};

static void deliver(void *ended, const void *wait)
{
    sorter_put_sized(ended, wait, sizeof(struct ended_wait), KEY_WORDS);
}

void sync_intervals_open(struct sync_intervals *finder, const struct analysis *analysis,
                         struct spool *waits)
{
    struct worker *worker = analysis->worker;
    struct shuffle shuffle;
    uint64_t steps = 0;
    sorter_open(&finder->ended, worker, sizeof(struct ended_wait), KEY_WORDS);
    shuffle_open(&shuffle, worker, sizeof(struct ended_wait), deliver, &finder->ended);
    finder->own = spool_read_all(waits);
    for (const struct wait_span *wait;
         worker_may_step(worker, &steps) && (wait = spool_next(finder->own));)
        shuffle_put(&shuffle, worker_owning(worker, location_rank(wait->cause)),
                    &(struct ended_wait){wait->cause, wait->to_ns, wait->location, wait->from_ns,
                                         wait->path, wait->since_ns});
    shuffle_close(&shuffle);
    finder->own = spool_read_all(waits);
    finder->next_own = spool_next(finder->own);
    finder->next_ended = sorter_next(&finder->ended);
}

void sync_intervals_close(struct sync_intervals *finder)
{
    sorter_close(&finder->ended);
}

/* Both locations work this out, and must agree. So two waits that end together ignore each other.
 */
HOT uint64_t last_met_ns(struct search *search, uint64_t location, uint64_t all_met_ns,
                         uint64_t from_ns, uint64_t to_ns)
{
    struct peer *peer = search->peer;
    if (!peer || peer->location != location)
        peer = search->peer = table_get(&search->peers, &(uint64_t){location});
    if (!peer)
        return from_ns;
    if (peer->latest_ns < to_ns) {
        peer->earlier_ns = peer->latest_ns;
        peer->latest_ns = to_ns;
    }
    return MIN(MAX(all_met_ns, peer->earlier_ns), from_ns);
}

HOT void add_interval(struct search *search, uint64_t from_ns, uint64_t to_ns, size_t profile)
{
    struct interval *latest = &search->latest;
    if (to_ns == latest->to_ns && from_ns == latest->from_ns && profile == latest->profile) {
        latest->count++;
        return;
    }
    if (latest->from_ns < latest->to_ns)
        sorter_put_sized(search->intervals, latest, sizeof *latest, 1);
    *latest = (struct interval){from_ns, to_ns, profile, 1};
}

HOT void add_own(struct search *search, const struct wait_span *wait)
{
    const size_t position =
        profiles_get(search->profiles, PROFILE_WAITER,
                     (struct wait_group){location_rank(wait->cause), wait->path});
    struct profile *profile = profile_at(search->profiles, position);
    const uint64_t wait_ns = wait->to_ns - wait->from_ns;
    profile->waited_ns += search->location->is_relay ? 0 : wait_ns;
    if (UNLIKELY(wait_ns > occasion_ns(profile->longest_wait)))
        profile->longest_wait = (struct occasion){wait->location, wait->from_ns, wait->to_ns};
    add_interval(search,
                 last_met_ns(search, wait->cause, wait->since_ns, wait->from_ns, wait->to_ns),
                 wait->from_ns, position);
}

HOT void add_ended(struct search *search, const struct ended_wait *wait)
{
    const size_t position =
        profiles_get(search->profiles, PROFILE_LATE,
                     (struct wait_group){location_rank(wait->cause), wait->path});
    add_interval(search,
                 last_met_ns(search, wait->waiter, wait->since_ns, wait->from_ns, wait->to_ns),
                 wait->to_ns, position);
}

void sync_intervals_find(struct sync_intervals *finder, const struct location *location,
                         struct profiles *profiles, struct sorter *intervals)
{
    struct worker *worker = location->analysis->worker;
    const uint64_t id = location->id;
    const struct wait_span *own = finder->next_own;
    const struct ended_wait *ended = finder->next_ended;
    struct search search = {location, profiles, intervals, .peers = TABLE_OF(struct peer, 1)};
    sorter_open(intervals, worker, sizeof(struct interval), 1);
    while (own && own->location < id)
        own = spool_next(finder->own);
    while (ended && ended->cause < id)
        ended = sorter_next(&finder->ended);
    for (uint64_t steps = 0; worker_may_step(worker, &steps);) {
        const bool has_ended = ended && ended->cause == id;
        if (own && own->location == id && (!has_ended || own->to_ns < ended->to_ns)) {
            add_own(&search, own);
            own = spool_next(finder->own);
        } else if (has_ended) {
            add_ended(&search, ended);
            ended = sorter_next(&finder->ended);
        } else {
            break;
        }
    }
    add_interval(&search, 0, 0, 0);
    finder->next_own = own;
    finder->next_ended = ended;
    table_free(&search.peers);
}
