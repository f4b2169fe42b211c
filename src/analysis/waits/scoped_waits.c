#include "analysis/waits/scoped_waits.h"

#include "analysis/waits/waits.h"
#include "util/hash.h"

struct narrowing {
    const struct scope *scope;
    struct spool_reader *reader;
    const struct wait_span *next;
    struct spool *narrowed;
};

/* Waits are blamed in groups, by their path. Those left out must not blur the others' group. */
static void narrow_location(void *context, struct location *location)
{
    struct narrowing *work = context;
    const struct analysis *analysis = location->analysis;
    SCOPED(chosen_time) chosen =
        chosen_time_of(work->scope, analysis->worker->run, &analysis->facts->timeline,
                       location->rank, location->facts);
    for (; work->next && work->next->location <= location->id;
         work->next = spool_next(work->reader)) {
        struct wait_span wait = *work->next;
        const uint64_t ns = chosen_ns_between(&chosen, (int64_t)wait.from_ns, (int64_t)wait.to_ns);
        if (!ns || scope_cuts_time(work->scope))
            wait.extra_ns = (int64_t)(ns - (wait.to_ns - wait.from_ns));
        wait.path = ns ? wait.path : hash_word(wait.path, 0);
        spool_put(work->narrowed, &wait);
    }
}

static void end_rank(void *context, uint32_t rank)
{
    (void)context;
    (void)rank;
}

void waits_narrow(const struct analysis *analysis, const struct scope *scope, struct spool *waits)
{
    struct spool all = *waits;
    spool_open(waits, analysis->worker, sizeof(struct wait_span));
    struct narrowing work = {scope, spool_read_all(&all), .narrowed = waits};
    work.next = spool_next(work.reader);
    locations_each(analysis, narrow_location, end_rank, &work);
    spool_close(&all);
}
