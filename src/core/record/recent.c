#include "core/record/recent.h"

#include "core/process/state.h"

#define WINDOW_HEARTBEATS 5
#define TIMES TABLE_OF(struct recent_record, 2)

/* From one heartbeat to the next. */
struct interval {
    uint64_t from_ticks;
    struct table times;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table retired = TIMES; /* Since the start, as are the next two. */
static struct table counted = TIMES;
static struct table counted_before = TIMES;
static struct table sampled = TIMES; /* Since the latest heartbeat. */
static struct interval intervals[WINDOW_HEARTBEATS];
static uint64_t interval_count, latest_ticks;

static void add(struct table *times, enum recent_kind kind, uint64_t subject, int64_t time)
{
    struct recent_record *record = time ? table_get(times, (uint64_t[]){kind, subject}) : NULL;
    if (record)
        record->time += time;
}

static void add_all(struct table *times, const struct table *more, int64_t sign)
{
    TABLE_EACH (const struct recent_record, record, more)
        add(times, record->kind, record->subject, sign * record->time);
}

static void add_calls(struct table *times, const struct totals *totals)
{
    TABLE_EACH (const struct site_total, site, &totals->sites)
        add(times, RECENT_CALL, site->call, (int64_t)site->ticks);
}

static void add_finished(struct table *times, const struct totals *totals)
{
    add_calls(times, totals);
    add(times, RECENT_POLLING, 0, (int64_t)totals->thread.poll_gap_ticks);
    TABLE_EACH (const struct region_state, state, &totals->regions.states)
        add(times, RECENT_REGION, state->total.identity, (int64_t)state->total.self_ticks);
}

void recent_add_sample(const struct sample *sample)
{
    HOLD(&lock);
    if (sample->kind == SAMPLE_APPLICATION || sample->kind == SAMPLE_PROFILER)
        add(&sampled, RECENT_FUNCTION, sample->depth ? sample->frames[0] : 0,
            (int64_t)sample->cpu_ns);
}

void recent_retire(const struct totals *totals)
{
    HOLD(&lock);
    add_finished(&retired, totals);
}

void recent_count_begin(void)
{
    HOLD(&lock);
    table_copy(&counted, &retired);
}

void recent_count_thread(const struct totals *totals, const struct totals *continuation)
{
    HOLD(&lock);
    add_calls(&counted, totals);
    add_finished(&counted, continuation);
}

void recent_count(enum recent_kind kind, uint64_t subject, uint64_t ticks)
{
    HOLD(&lock);
    add(&counted, kind, subject, (int64_t)ticks);
}

uint64_t recent_write(uint64_t start_ticks, uint64_t now_ticks, struct buffer *out)
{
    HOLD(&lock);
    struct interval *interval = &intervals[interval_count++ % WINDOW_HEARTBEATS];
    table_free(&interval->times);
    *interval = (struct interval){MAX(latest_ticks, start_ticks), sampled};
    sampled = TIMES;
    add_all(&interval->times, &counted, 1);
    add_all(&interval->times, &counted_before, -1);
    table_copy(&counted_before, &counted);
    latest_ticks = now_ticks;

    SCOPED(table) window = TIMES;
    uint64_t from_ticks = now_ticks;
    for (size_t i = 0; i < MIN(interval_count, WINDOW_HEARTBEATS); i++) {
        add_all(&window, &intervals[i].times, 1);
        from_ticks = MIN(from_ticks, intervals[i].from_ticks);
    }
    TABLE_EACH (const struct recent_record, record, &window)
        if (record->time > 0)
            record_write(out, &recent_layout, record);
    return now_ticks - from_ticks;
}
