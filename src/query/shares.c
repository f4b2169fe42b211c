#include "query/shares.h"

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "util/common.h"

#define SHORTEST_LENGTH_BITS 17 /* Intervals under 131 us are alike. */
#define BETWEEN_POLLS UINT64_MAX
#define KEY_WORDS 4
#define IDLE_CPU_SHARE 0.25

struct interval_kind {
    uint64_t thread, after, before, length_bits;
    bool sampled;
    double intervals, measured_ns;
    double samples, cpu_ns, function_ns;
    double queueing; /* As thread_queueing. */
};

struct place {
    uint64_t code_address;
    bool in_function;
};

struct gathering {
    struct shares *shares;
    struct analysed *trace;
    const char *function;
    struct rank rank;
    struct table places;
    struct array threads; /* struct intervals, for each of the rank's. */
};

static struct interval_kind kind_of(const struct interval *interval)
{
    struct interval_kind kind = {interval->location->first, interval->after, 0, BETWEEN_POLLS};
    if (!interval->between_polls) {
        uint64_t length = (uint64_t)interval_gap_ns(interval) >> SHORTEST_LENGTH_BITS;
        kind.before = interval->subject;
        kind.length_bits = length ? 64 - (uint64_t)__builtin_clzll(length) : 0;
    }
    return kind;
}

/* NULL if there is none. */
HOT struct interval_kind *recent_kind(struct shares *shares, const struct interval_kind *key)
{
    struct interval_kind *kinds = shares->kinds.entries.items;
    uint32_t *guess = &shares->recent[(key->after + 5 * key->before + key->thread) % RECENT_KINDS];
    if (LIKELY(*guess < shares->kinds.entries.count) &&
        memcmp(&kinds[*guess], key, KEY_WORDS * sizeof(uint64_t)) == 0)
        return &kinds[*guess];
    struct interval_kind *kind = table_find(&shares->kinds, key);
    *guess = kind ? (uint32_t)(kind - kinds) : 0;
    return kind;
}

static struct interval_kind *entry_for(struct shares *shares, const struct interval *interval)
{
    const struct interval_kind key = kind_of(interval);
    struct interval_kind *kind = recent_kind(shares, &key);
    return kind ? kind : table_get(&shares->kinds, &key);
}

static bool advance(struct gathering *work, struct intervals *thread)
{
    if (!intervals_next(thread))
        return false;
    struct interval_kind *kind = entry_for(work->shares, &thread->current);
    if (kind) {
        kind->sampled = work->rank.process.sample_period_ns != 0;
        kind->intervals++;
        kind->measured_ns += (double)interval_gap_ns(&thread->current);
    }
    return true;
}

bool function_is_named(const char *function, const char *name)
{
    size_t length = strlen(name);
    return strncmp(function, name, length) == 0 && (!function[length] || function[length] == '(');
}

static bool is_in_function(struct gathering *work, uint64_t code_address)
{
    const struct place *known = table_find(&work->places, &code_address);
    if (known)
        return known->in_function;
    struct place place = {code_address};
    struct symbol symbol;
    for (uint64_t level = 0;
         symbols_find(work->trace->source.symbols, &work->rank, code_address, level, &symbol);
         level++)
        place.in_function |= function_is_named(symbol.function, work->function);
    table_put(&work->places, &place);
    return place.in_function;
}

static void add_to_thread(struct gathering *work, struct intervals *thread,
                          const struct sample *sample)
{
    int64_t ns = timeline_ns(work->trace->source.timeline, work->rank.number, sample->ticks);
    while (thread->current.enter_ns < ns)
        if (!advance(work, thread))
            return;
    struct interval_kind *kind =
        ns > thread->current.from_ns ? entry_for(work->shares, &thread->current) : NULL;
    if (!kind)
        return;
    bool found = false;
    for (uint64_t i = 0; work->function && !found && i < sample->depth; i++)
        found = is_in_function(work, sample->frames[i]);
    const struct thread_facts *facts = table_find(&work->rank.threads, &sample->thread);
    kind->queueing = facts ? thread_queueing(&work->rank, facts) : 0;
    kind->samples++;
    kind->cpu_ns += (double)sample->cpu_ns;
    kind->function_ns += found ? (double)sample->cpu_ns : 0;
    work->shares->samples += found;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct gathering *work = context;
    if (!sample->ticks || (sample->kind != SAMPLE_APPLICATION && sample->kind != SAMPLE_PROFILER))
        return;
    ARRAY_EACH (struct intervals, thread, &work->threads)
        if (thread->current.location->thread == sample->thread)
            add_to_thread(work, thread, sample);
}

static void gather_rank(struct gathering *work, uint32_t number)
{
    struct analysed *trace = work->trace;
    const struct analysed_rank *entry = analysed_rank(trace, number);
    for (uint64_t i = 0; i < entry->locations; i++) {
        const struct analysed_location *location =
            array_at(&trace->locations, entry->first_location + i);
        if (!location_is_replayed(location) || (!work->function && !location->has_polls))
            continue;
        const struct intervals thread = intervals_of(trace, location, 0);
        array_push(&work->threads, &thread);
    }
    if (!work->threads.count)
        return;
    if (rank_load_totals(&work->rank, trace->source.run, number, trace->error) == 0)
        rank_walk_samples(trace->source.run, number, add_sample, work);
    ARRAY_EACH (struct intervals, thread, &work->threads)
        while (advance(work, thread))
            continue;
    rank_free(&work->rank);
    table_free(&work->places);
    array_free(&work->threads);
}

void shares_gather(struct shares *shares, struct analysed *trace, const char *function)
{
    *shares = (struct shares){TABLE_OF(struct interval_kind, KEY_WORDS),
                              function && strcmp(function, NAME_OFF_CPU) == 0};
    struct gathering work = {shares, trace, function, .places = TABLE_OF(struct place, 1),
                             .threads = ARRAY_OF(struct intervals)};
    for (uint32_t rank = 0; rank < trace->source.run->ranks && !error_is_set(trace->error); rank++)
        gather_rank(&work, rank);
}

void shares_free(struct shares *shares)
{
    table_free(&shares->kinds);
}

/* What the samples leave uncovered was spent off the CPU, unless chance can explain it. Their
 * count is off by up to one in each interval, and by its square root where intervals are short. */
static double on_cpu_ns(const struct interval_kind *kind)
{
    double missing = (kind->measured_ns - kind->cpu_ns) * kind->samples / kind->cpu_ns;
    bool by_chance = missing < 0 || missing * missing <= 4 * MIN(kind->samples, kind->intervals);
    return by_chance ? kind->measured_ns : kind->cpu_ns;
}

/* The time that a thread waits for a core shrinks and grows with the time that it needs one. */
static double ready_ns(const struct interval_kind *kind)
{
    return MIN(on_cpu_ns(kind) * (1 + kind->queueing), kind->measured_ns);
}

double shares_of_function(struct shares *shares, const struct interval *interval)
{
    struct interval_kind key = kind_of(interval);
    const struct interval_kind *kind = recent_kind(shares, &key);
    if (!kind || !kind->sampled || kind->measured_ns <= 0)
        return 0;
    if (kind->cpu_ns <= 0)
        return shares->of_off_cpu;
    if (shares->of_off_cpu)
        return 1 - on_cpu_ns(kind) / kind->measured_ns;
    return ready_ns(kind) / kind->measured_ns * kind->function_ns / kind->cpu_ns;
}

double shares_off_cpu_beside_ns(const struct shares *shares)
{
    double ns = 0;
    TABLE_EACH (const struct interval_kind, kind, &shares->kinds)
        if (kind->function_ns > 0)
            ns += (kind->measured_ns - ready_ns(kind)) * kind->function_ns / kind->cpu_ns;
    return ns;
}

bool shares_is_waiting(struct shares *shares, const struct interval *interval)
{
    if (!interval->between_polls)
        return false;
    struct interval_kind key = kind_of(interval);
    const struct interval_kind *kind = recent_kind(shares, &key);
    return interval_gap_ns(interval) <= SHORT_GAP_NS || interval->location->role == ROLE_RELAY ||
           (kind && kind->sampled && kind->cpu_ns < IDLE_CPU_SHARE * kind->measured_ns);
}
