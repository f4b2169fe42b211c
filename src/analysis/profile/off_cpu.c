#include "analysis/profile/off_cpu.h"

#include <inttypes.h>

#include "analysis/engine/sorter.h"
#include "analysis/profile/functions.h"
#include "trace/regions.h"
#include "trace/sample.h"
#include "trace/walk.h"
#include "util/common.h"
#include "util/whole.h"

#define MIN_GAP_NS (20 * NS_PER_US) /* A thread cannot leave the CPU and return in less. */
#define LEAST_OFF_CPU_NS (10 * NS_PER_MS)
#define MIN_PERCENT_OF_RUN 2

struct call_site {
    uint64_t call, site;
};

/* The time between the end of one call and the start of the next, within one region. */
struct place {
    uint64_t thread, region;
    struct call_site after, before; /* `before` is zero until that call is seen. */
    uint64_t gap_ns, cpu_ns;
};

#define PLACE_KEY_WORDS (offsetof(struct place, gap_ns) / sizeof(uint64_t))

/* A gap or a sample. Sorted, each sample follows the gap that it lies in. */
struct item {
    uint64_t thread, ticks, is_sample;
    uint64_t length; /* Ticks of a gap; CPU time of a sample. */
    uint64_t region;
    struct call_site after;
    uint64_t ends_at_call; /* Not a gap, but the call that ends those before it. */
};

struct thread {
    uint64_t number;
    uint64_t off_cpu_ns, uncovered_ns;
    uint64_t last_ticks;
    struct call_site last_call;
    bool has_open_gaps;
    struct regions regions;
};

struct search {
    struct worker *worker;
    const struct rank *rank;
    uint64_t min_gap_ticks;
    struct table threads, places;
    struct thread *thread; /* That of the latest event. */
    struct sorter items;
};

static bool may_go_on(void *context)
{
    return worker_may_go_on(((struct search *)context)->worker);
}

HOT void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    if (!search->thread || search->thread->number != event_thread(event->id))
        search->thread = table_find(&search->threads, &(uint64_t){event_thread(event->id)});
    struct thread *thread = search->thread;
    if (!thread || signature->flags & (FLAG_PART | FLAG_NESTED))
        return;
    const uint64_t until_ticks =
        signature->kind == EVENT_PICK_UP ? event->exit_ticks : event->enter_ticks;
    if (until_ticks > thread->last_ticks + search->min_gap_ticks &&
        gap_ending_after(&search->rank->pauses, thread->last_ticks).from_ticks >= until_ticks) {
        sorter_put(&search->items,
                   &(struct item){thread->number, thread->last_ticks, false,
                                  until_ticks - thread->last_ticks,
                                  regions_innermost(&thread->regions), thread->last_call});
        thread->has_open_gaps = true;
    }
    thread->last_ticks = MAX(thread->last_ticks, event->exit_ticks);

    if (signature->kind == EVENT_BEGIN) {
        regions_begin(&thread->regions, signature->object, event->enter_ticks, false);
    } else if (signature->kind == EVENT_END) {
        regions_end(&thread->regions, signature->object, event->enter_ticks);
    } else if (is_mpi_call(signature) || signature->kind == EVENT_LIFE) {
        thread->last_call = (struct call_site){signature->call, signature->site};
        if (thread->has_open_gaps)
            sorter_put(&search->items, &(struct item){.thread = thread->number,
                                                      .ticks = event->enter_ticks - 1,
                                                      .after = thread->last_call,
                                                      .ends_at_call = true});
        thread->has_open_gaps = false;
    }
}

static void add_chunk(void *search, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, add_event, search);
}

static void add_sample(void *context, const struct sample *sample)
{
    struct search *search = context;
    if (sample->kind == SAMPLE_APPLICATION && table_find(&search->threads, &sample->thread))
        sorter_put(&search->items, &(struct item){.thread = sample->thread,
                                                  .ticks = sample->ticks,
                                                  .is_sample = true,
                                                  .length = sample->cpu_ns});
}

/* Moves the places whose next call was unknown to the table of those where it is known. */
static void close_places(struct search *search, struct table *open, struct call_site before)
{
    TABLE_EACH (struct place, place, open) {
        place->before = before;
        struct place *sum = table_get(&search->places, place);
        if (sum) {
            sum->gap_ns += place->gap_ns;
            sum->cpu_ns += place->cpu_ns;
        }
    }
    table_free(open);
}

static void fill_places(struct search *search)
{
    struct table open = TABLE_OF(struct place, PLACE_KEY_WORDS);
    struct place *place = NULL;
    uint64_t gap_end_ticks = 0;
    for (const struct item *item; (item = sorter_next(&search->items));) {
        if (place && (item->ends_at_call || item->thread != place->thread)) {
            close_places(search, &open, item->ends_at_call ? item->after : (struct call_site){0});
            place = NULL;
        }
        if (item->is_sample) {
            if (place && item->ticks < gap_end_ticks)
                place->cpu_ns += item->length;
        } else if (!item->ends_at_call) {
            place = table_get(&open, &(struct place){item->thread, item->region, item->after});
            gap_end_ticks = item->ticks + item->length;
            if (place)
                place->gap_ns += rank_ns(search->rank, item->length);
        }
    }
    close_places(search, &open, (struct call_site){0});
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

/* Each thread's off-CPU time is shared out by what samples leave uncovered. */
static void add_rows(struct search *search, struct symbols *symbols, struct profile_table *table)
{
    const struct rank *rank = search->rank;
    TABLE_EACH (const struct place, place, &search->places) {
        struct thread *thread = table_find(&search->threads, &place->thread);
        thread->uncovered_ns += uncovered_ns(place);
    }
    TABLE_EACH (const struct place, place, &search->places) {
        const struct thread *thread = table_find(&search->threads, &place->thread);
        if (!uncovered_ns(place))
            continue;
        double scale = MIN((double)thread->off_cpu_ns / (double)thread->uncovered_ns, 1);
        profile_table_add(table,
                          (struct profile_row){
                              .kind = ROW_OFF_CPU,
                              .name = place->region ? rank_region_name(rank, place->region) : "",
                              .after = describe(rank, symbols, place->after),
                              .before = describe(rank, symbols, place->before),
                              .total_ns = whole_up_to((double)uncovered_ns(place) * scale, MAX_NS),
                          });
    }
}

static void choose_threads(struct search *search)
{
    const struct rank *rank = search->rank;
    uint64_t run_ns = rank_ns(rank, rank->end_ticks - rank->process.start_ticks);
    uint64_t min_ns = MAX((uint64_t)LEAST_OFF_CPU_NS, run_ns / 100 * MIN_PERCENT_OF_RUN);
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        uint64_t off_cpu_ns = outside_time_of(rank, facts).off_cpu_ns;
        struct thread *thread = off_cpu_ns < min_ns ? NULL : table_get(&search->threads, facts);
        if (thread) {
            thread->off_cpu_ns = off_cpu_ns;
            thread->last_ticks = facts->sampled_from_ticks;
            regions_init(&thread->regions);
        }
    }
}

void profile_off_cpu(struct worker *worker, struct rank *rank, struct symbols *symbols,
                     struct profile_table *table)
{
    struct search search = {
        .worker = worker,
        .rank = rank,
        .min_gap_ticks = (uint64_t)((double)MIN_GAP_NS / rank->ns_per_tick),
        .threads = TABLE_OF(struct thread, 1),
        .places = TABLE_OF(struct place, PLACE_KEY_WORDS),
    };
    sorter_open(&search.items, worker, sizeof(struct item), 3);
    if (!rank->limited)
        choose_threads(&search);
    if (search.threads.entries.count &&
        rank_walk_events(
            worker->run, rank,
            &(struct walker){add_event, may_go_on, &search, .visit_chunk = add_chunk})) {
        rank_walk_samples(worker->run, rank->number, add_sample, &search);
        fill_places(&search);
        if (worker_may_go_on(worker))
            add_rows(&search, symbols, table);
    }
    TABLE_EACH (struct thread, thread, &search.threads)
        regions_free(&thread->regions);
    table_free(&search.threads);
    table_free(&search.places);
    sorter_close(&search.items);
}
