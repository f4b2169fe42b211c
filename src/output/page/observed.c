#include "output/page/observed.h"

#include "analysis/steps/observer.h"
#include "query/prune.h"

static void keep_wait(void *context, const struct wait_span *wait)
{
    struct wait_span kept = *wait;
    kept.path = kept.since_ns = 0;
    spool_put(&((struct observed *)context)->waits.spool, &kept);
}

static void keep_leg(void *context, uint64_t location, uint64_t from_ns, uint64_t to_ns)
{
    spool_put(&((struct observed *)context)->legs.spool,
              &(struct wait_span){.location = location, .from_ns = from_ns, .to_ns = to_ns});
}

void observed_open(struct observed *observed, struct worker *worker, const struct merged *merged)
{
    spool_open(&observed->waits.spool, worker, sizeof(struct wait_span));
    spool_open(&observed->legs.spool, worker, sizeof(struct wait_span));
    observed->complete = summary_has_events(merged->summary) && !run_is_pruned(worker->run) &&
                         observe_run(worker->run, &(struct observer){keep_wait, keep_leg, observed},
                                     &worker->error) == 0;
    observed->waits.all = spool_cut(&observed->waits.spool);
    observed->legs.all = spool_cut(&observed->legs.spool);
}

void observed_close(struct observed *observed)
{
    spool_close(&observed->waits.spool);
    spool_close(&observed->legs.spool);
}

void feed_open(struct feed *feed, struct replayable *records)
{
    spool_read(&feed->reader, &records->spool, records->all);
    feed_advance(feed);
}

void feed_advance(struct feed *feed)
{
    feed->next = spool_next(&feed->reader);
}

const void *feed_peek(struct feed *feed, uint64_t location)
{
    while (feed->next && *feed->next < location)
        feed_advance(feed);
    return feed->next && *feed->next == location ? feed->next : NULL;
}
