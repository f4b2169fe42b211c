#include "analysis/profile/off_cpu.h"

#include <inttypes.h>

#include "analysis/engine/spool.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/kernel_time.h"
#include "trace/regions.h"
#include "util/whole.h"

#define MIN_GAP_NS (20 * NS_PER_US) /* A thread cannot leave the CPU and return in less. */
#define LEAST_OFF_CPU_NS (10 * NS_PER_MS)
#define MIN_PERCENT_OF_RUN 2

struct call_site {
    uint64_t call, site;
};

/* The time between the end of one call and the start of the next, within one region. With a cause,
 * it is only the part of that in which the thread was seen blocked for this cause. */
struct place {
    uint64_t region;
    struct call_site after, before; /* `before` is zero until that call is seen. */
    uint64_t cause;                 /* The key of a row from kernel_row, or zero. */
    uint64_t gap_ns, cpu_ns, blocked_ns;
};

#define PLACE_KEY_WORDS (offsetof(struct place, gap_ns) / sizeof(uint64_t))

struct timed_sample {
    uint64_t ticks, ns;
    uint64_t cause; /* Zero unless it was blocked. */
};

/* Of one thread. */
struct search {
    struct worker *worker;
    const struct rank *rank;
    uint64_t thread, min_gap_ticks, last_ticks;
    struct call_site last_call;
    struct regions regions;
    struct table open, places; /* The first are those since the last call. */
    struct table causes;       /* struct profile_row */
    struct frames *frames;
    struct spool samples;
    const struct timed_sample *next_sample;
};

static bool may_go_on(void *context)
{
    return worker_may_go_on(((struct search *)context)->worker);
}

static void keep_sample(void *context, const struct sample *sample)
{
    struct search *search = context;
    if (sample->thread != search->thread)
        return;
    if (sample->kind == SAMPLE_APPLICATION) {
        spool_put(&search->samples, &(struct timed_sample){sample->ticks, sample->cpu_ns});
    } else if (sample->kind == SAMPLE_BLOCKED) {
        struct profile_row cause = kernel_row(search->frames, sample);
        cause.key = profile_row_key(&cause);
        table_put(&search->causes, &cause);
        spool_put(&search->samples,
                  &(struct timed_sample){sample->ticks, sample->blocked_ns, cause.key});
    }
}

/* In a skip, only the time in which the thread was seen blocked is known to be off the CPU. */
static void add_gap(struct search *search, uint64_t until_ticks, bool is_skip)
{
    struct place place = {regions_innermost(&search->regions), search->last_call,
                          .gap_ns = rank_ns(search->rank, until_ticks - search->last_ticks)};
    for (const struct timed_sample *sample;
         (sample = search->next_sample) && sample->ticks < until_ticks;
         search->next_sample = spool_next(search->samples.reader)) {
        if (sample->ticks < search->last_ticks)
            continue;
        *(sample->cause ? &place.blocked_ns : &place.cpu_ns) += sample->ns;
        if (sample->cause)
            table_add_sums(&search->open,
                           &(struct place){place.region, place.after, .cause = sample->cause,
                                           .blocked_ns = sample->ns});
    }
    place.gap_ns = is_skip ? place.cpu_ns + place.blocked_ns : place.gap_ns;
    table_add_sums(&search->open, &place);
}

static void close_places(struct search *search, struct call_site before)
{
    TABLE_EACH (struct place, place, &search->open) {
        place->before = before;
        table_add_sums(&search->places, place);
    }
    table_free(&search->open);
}

HOT void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    if (signature->flags & (FLAG_PART | FLAG_NESTED))
        return;
    const uint64_t until_ticks =
        signature->kind == EVENT_PICK_UP ? event->exit_ticks : event->enter_ticks;
    if (until_ticks > search->last_ticks + search->min_gap_ticks &&
        gap_ending_after(&search->rank->pauses, search->last_ticks).from_ticks >= until_ticks)
        add_gap(search, until_ticks, false);
    if (UNLIKELY(signature->kind == EVENT_SKIP)) {
        close_places(search, search->last_call = (struct call_site){0});
        add_gap(search, MAX(event->exit_ticks, search->last_ticks), true);
        close_places(search, search->last_call);
    }
    search->last_ticks = MAX(search->last_ticks, event->exit_ticks);

    if (signature->kind == EVENT_BEGIN) {
        regions_begin(&search->regions, signature->object, event->enter_ticks, false);
    } else if (signature->kind == EVENT_END) {
        regions_end(&search->regions, signature->object, event->enter_ticks);
    } else if (is_mpi_call(signature) || signature->kind == EVENT_LIFE) {
        search->last_call = (struct call_site){signature->call, signature->site};
        if (search->open.entries.count)
            close_places(search, search->last_call);
    }
}

static void add_chunk(void *search, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, add_event, search);
}

static void find_places(struct search *search, const struct thread_facts *thread)
{
    const struct run *run = search->worker->run;
    regions_init(&search->regions);
    spool_open(&search->samples, search->worker, sizeof(struct timed_sample));
    thread_walk_samples(run, search->rank, thread, keep_sample, search);
    search->next_sample = spool_next(spool_read_all(&search->samples));
    thread_walk_events(run, search->rank, thread,
                       &(struct walker){add_event, may_go_on, search, .visit_chunk = add_chunk});
    close_places(search, (struct call_site){0});
    spool_close(&search->samples);
    regions_free(&search->regions);
}

static const char *describe(const struct rank *rank, struct symbols *symbols, struct call_site call)
{
    if (!call.site)
        return "";
    struct symbol symbol;
    symbols_find(symbols, rank, code_address_of_call(call.site, call.call), 0, &symbol);
    const char *name = rank_call(rank, call.call)->name;
    if (!symbol.line)
        return pool_format(&symbols->pool, "%s (%s)", name, symbol.function);
    return pool_format(&symbols->pool, "%s (%s:%" PRIu64 ")", name, path_base(symbol.file),
                       symbol.line);
}

static uint64_t uncovered_ns(const struct place *place)
{
    return place->gap_ns - MIN(place->cpu_ns, place->gap_ns);
}

/* Of the time off the CPU, where all that samples leave uncovered is scaled to fit that. */
static double place_ns(const struct search *search, const struct place *place, double scale)
{
    const struct place *whole =
        table_find(&search->places, &(struct place){place->region, place->after, place->before});
    if (!whole)
        return 0;
    const double ns = (double)uncovered_ns(whole) * scale;
    if (!place->cause)
        return ns - (double)place->blocked_ns;
    return (double)place->blocked_ns * MIN(ns / (double)MAX(whole->blocked_ns, 1), 1);
}

static void add_rows(const struct search *search, uint64_t off_cpu_ns, struct symbols *symbols,
                     struct profile_table *table)
{
    const struct rank *rank = search->rank;
    uint64_t all_uncovered_ns = 0;
    TABLE_EACH (const struct place, place, &search->places)
        all_uncovered_ns += uncovered_ns(place);
    const double scale = MIN((double)off_cpu_ns / (double)MAX(all_uncovered_ns, 1), 1);
    TABLE_EACH (const struct place, place, &search->places) {
        const double ns = place_ns(search, place, scale);
        if (ns <= 0)
            continue;
        const struct profile_row *cause = table_find(&search->causes, &place->cause);
        struct profile_row row = cause ? *cause : (struct profile_row){0};
        row.kind = ROW_OFF_CPU;
        row.name = place->region ? rank_region_name(rank, place->region) : "";
        row.after = describe(rank, symbols, place->after);
        row.before = describe(rank, symbols, place->before);
        row.total_ns = whole_up_to(ns, MAX_NS);
        profile_table_add(table, row);
    }
}

void profile_off_cpu(struct worker *worker, const struct rank *rank, struct symbols *symbols,
                     struct profile_table *table)
{
    const uint64_t run_ns = rank_ns(rank, rank->end_ticks - rank->process.start_ticks);
    const uint64_t min_ns = MAX((uint64_t)LEAST_OFF_CPU_NS, run_ns / 100 * MIN_PERCENT_OF_RUN);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        const uint64_t off_cpu_ns = outside_time_of(rank, thread).off_cpu_ns;
        if (rank->limited || off_cpu_ns < min_ns)
            continue;
        struct frames frames;
        frames_open(&frames, rank, symbols);
        struct search search = {worker,
                                rank,
                                thread->thread,
                                (uint64_t)((double)MIN_GAP_NS / rank->ns_per_tick),
                                thread->sampled_from_ticks,
                                .open = TABLE_OF(struct place, PLACE_KEY_WORDS),
                                TABLE_OF(struct place, PLACE_KEY_WORDS),
                                TABLE_OF(struct profile_row, 1),
                                &frames};
        find_places(&search, thread);
        if (worker_may_go_on(worker))
            add_rows(&search, off_cpu_ns, symbols, table);
        table_free(&search.places);
        table_free(&search.causes);
        frames_close(&frames);
    }
}
