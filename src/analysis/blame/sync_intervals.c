#include "analysis/blame/sync_intervals.h"

#include "util/common.h"

#define KEY_WORDS 2

#define PERIODS_OF_LATELY UINT64_C(4)

struct ended_wait {
    uint64_t cause, to_ns; /* The key. */
    uint64_t waiter, from_ns, path, since_ns, weight, skip_end_ns;
};

#define OWN(row, field) ROW_FIELD(row, struct wait_span, field)
#define ENDED(row, field) ROW_FIELD(row, struct ended_wait, field)

/* When the last two waits between the location and this one ended. */
struct peer {
    uint64_t location, latest_ns, earlier_ns;
};

struct search {
    struct profiles *profiles;
    struct sorter *intervals;
    uint64_t latest_ns; /* The end of the latest interval. */
    struct table *peers;
    struct peer *peer; /* The latest, or one that is nobody. */
    uint64_t lately_ns;
};

void sync_intervals_open(struct sync_intervals *finder, const struct analysis *analysis,
                         struct spool *waits)
{
    struct worker *worker = analysis->worker;
    struct shuffle shuffle;
    sorter_open(&finder->ended, worker, sizeof(struct ended_wait), KEY_WORDS);
    shuffle_open(&shuffle, worker, sizeof(struct ended_wait), sorter_put_rows, &finder->ended);
    struct spool_reader *reader = spool_read_all(waits);
    SPOOL_EACH_ROW (row, reader) {
        const struct wait_span *wait = ROW_AS(struct wait_span, row);
        shuffle_to_rank(&shuffle, location_rank(wait->cause),
                        &(struct ended_wait){wait->cause, wait->to_ns, wait->location,
                                             wait->from_ns, wait->path, wait->since_ns,
                                             wait_weight(wait), wait->skip_end_ns});
    }
    shuffle_close(&shuffle);
    finder->own = spool_read_all(waits);
    finder->next_own = spool_next_row(finder->own);
    finder->next_ended = sorter_next_row(&finder->ended);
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
    if (UNLIKELY(all_met_ns & MET_EXACTLY))
        return MIN(all_met_ns & ~MET_EXACTLY, from_ns);
    if (UNLIKELY(peer->location != location)) {
        peer = table_get(search->peers, &(uint64_t){location});
        if (!peer)
            return from_ns;
        search->peer = peer;
    }
    if (peer->latest_ns < to_ns) {
        peer->earlier_ns = peer->latest_ns;
        peer->latest_ns = to_ns;
    }
    return MIN(MAX(all_met_ns, peer->earlier_ns), from_ns);
}

/* Two that have met lately also meet in skips, so blame looks back no further than the latest. */
HOT uint64_t past_skip(const struct search *search, uint64_t met_ns, uint64_t skip_end_ns,
                       uint64_t from_ns)
{
    return UNLIKELY(met_ns < skip_end_ns) && met_ns && skip_end_ns - met_ns < search->lately_ns
               ? MIN(skip_end_ns, from_ns)
               : met_ns;
}

/* A collective gives many that are the same. */
HOT void add_interval(struct search *search, uint64_t from_ns, uint64_t to_ns, size_t profile,
                      uint64_t weight)
{
    uint64_t *latest =
        UNLIKELY(to_ns == search->latest_ns) ? sorter_latest_row(search->intervals) : NULL;
    search->latest_ns = to_ns;
    if (latest &&
        are_same_words(ROW_AS(struct interval, latest), &(struct interval){from_ns, to_ns, profile},
                       offsetof(struct interval, count)))
        ROW_FIELD(latest, struct interval, count) += weight;
    else if (LIKELY(from_ns < to_ns))
        sorter_put(search->intervals, &(struct interval){from_ns, to_ns, profile, weight});
}

HOT void add_own(struct search *search, const struct wait_span *wait)
{
    const size_t position = profiles_get(search->profiles, PROFILE_WAITER,
                                         (struct wait_group){wait->cause, wait->path});
    struct profile *profile = profile_at(search->profiles, position);
    const uint64_t wait_ns = wait->to_ns - wait->from_ns;
    profile->waited_ns += wait->is_idle ? 0 : wait_counted_ns(wait);
    if (UNLIKELY(wait_ns > occasion_ns(profile->longest_wait))) {
        profile->longest_wait = (struct occasion){wait->location, wait->from_ns, wait->to_ns};
        profile->waits_among_threads = wait_is_among_threads(wait->kind);
    }
    const uint64_t met_ns =
        last_met_ns(search, wait->cause, wait->since_ns, wait->from_ns, wait->to_ns);
    add_interval(search, past_skip(search, met_ns, wait->skip_end_ns, wait->from_ns), wait->from_ns,
                 position, wait_weight(wait));
}

HOT void add_ended(struct search *search, const struct ended_wait *wait)
{
    const size_t position =
        profiles_get(search->profiles, PROFILE_LATE, (struct wait_group){wait->cause, wait->path});
    const uint64_t met_ns =
        last_met_ns(search, wait->waiter, wait->since_ns, wait->from_ns, wait->to_ns);
    add_interval(search, past_skip(search, met_ns, wait->skip_end_ns, wait->from_ns), wait->to_ns,
                 position, wait->weight);
}

/* These two give UINT64_MAX once the rows of the location have ended. */
HOT uint64_t end_of_own(const uint64_t *row, uint64_t location)
{
    return LIKELY(row && OWN(row, location) == location) ? OWN(row, to_ns) : UINT64_MAX;
}

HOT uint64_t end_of_ended(const uint64_t *row, uint64_t location)
{
    return LIKELY(row && ENDED(row, cause) == location) ? ENDED(row, to_ns) : UINT64_MAX;
}

void sync_intervals_find(struct sync_intervals *finder, const struct location *location,
                         struct profiles *profiles, struct sorter *intervals)
{
    struct worker *worker = location->analysis->worker;
    const uint64_t id = location->id;
    const uint64_t *own = finder->next_own;
    const uint64_t *ended = finder->next_ended;
    SCOPED(table) peers = TABLE_OF(struct peer, 1);
    struct search search = {profiles, intervals, .peers = &peers, &(struct peer){UINT64_MAX}};
    search.lately_ns = PERIODS_OF_LATELY << worker->thinning.period_bits;
    sorter_open(intervals, worker, sizeof(struct interval), 1);
    while (own && OWN(own, location) < id)
        own = spool_next_row(finder->own);
    while (ended && ENDED(ended, cause) < id)
        ended = sorter_next_row(&finder->ended);
    uint64_t own_ns = end_of_own(own, id);
    uint64_t ended_ns = end_of_ended(ended, id);
    for (;;) {
        if (own_ns < ended_ns) {
            add_own(&search, ROW_AS(struct wait_span, own));
            own_ns = end_of_own(own = spool_next_row(finder->own), id);
        } else if (LIKELY(ended_ns != UINT64_MAX)) {
            add_ended(&search, ROW_AS(struct ended_wait, ended));
            ended_ns = end_of_ended(ended = sorter_next_row(&finder->ended), id);
        } else {
            break;
        }
    }
    finder->next_own = own;
    finder->next_ended = ended;
}
