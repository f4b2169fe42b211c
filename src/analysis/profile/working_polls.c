#include "analysis/profile/working_polls.h"

#include <string.h>

#define MIN_SERIES 16
#define INTERRUPTED_DIVISOR 4
/* A bare loop, with the recorder in it, takes a tenth of this. */
#define MIN_WORKING_GAP_NS 400
#define MIN_SAMPLE_PERIODS 10

struct idling {
    const struct rank *rank;
    struct symbols *symbols;
    uint64_t cpu_ns;
};

/* What a loop may do between polls without getting anywhere. */
static bool is_idling(const char *function)
{
    static const char *const parts[] = {
        "yield", "sleep", "clock_gettime", "gettimeofday", "pthread_mutex", "pthread_spin", "lll_"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(function, parts[i]))
            return true;
    return false;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct idling *idling = context;
    bool idles = sample->kind == SAMPLE_PROFILER;
    struct symbol symbol;
    for (uint64_t frame = 0; frame < MIN(sample->depth, 2) && !idles; frame++)
        idles = symbols_find(idling->symbols, idling->rank, sample->frames[frame], 0, &symbol) &&
                is_idling(symbol.function);
    idling->cpu_ns += idles ? sample->cpu_ns : 0;
}

/* A loop that waits goes on until a poll finds something, unless another thread gives it a job. */
static bool is_often_left(const struct rank *rank, const struct poll_total *polls)
{
    return rank->threads.entries.count == 1 && polls->series >= MIN_SERIES &&
           polls->interrupted * INTERRUPTED_DIVISOR >= polls->series;
}

/* An interpreter takes that long to do nothing. */
static bool has_long_gaps(const struct rank *rank, const struct poll_total *polls)
{
    const uint64_t gap_ns = rank_ns(rank, polls->gap_ticks);
    const uint64_t period_ns = rank->process.sample_period_ns;
    return code_address_module(polls->site) != MODULE_SCRIPT &&
           gap_ns >= polls->calls * MIN_WORKING_GAP_NS && period_ns &&
           gap_ns >= MIN_SAMPLE_PERIODS * period_ns;
}

void polling_judge(struct rank *rank, const struct run *run, struct symbols *symbols)
{
    if (rank->polls_judged || rank->relays.entries.count)
        return;
    rank->polls_judged = true;
    struct idling idling = {rank, symbols};
    bool sampled = false;
    TABLE_EACH (const struct poll_total, polls, &rank->polls) {
        const bool long_gaps = has_long_gaps(rank, polls);
        if (long_gaps && !sampled)
            rank_walk_samples(run, rank->number, add_sample, &idling);
        sampled |= long_gaps;
        if (is_often_left(rank, polls) ||
            (long_gaps && 4 * idling.cpu_ns < rank_ns(rank, polls->gap_ticks)))
            table_get(&rank->working_polls, &polls->site);
    }
}

uint64_t working_gap_ticks(const struct rank *rank)
{
    uint64_t ticks = 0;
    TABLE_EACH (const struct poll_total, polls, &rank->polls)
        ticks += table_find(&rank->working_polls, &polls->site) ? polls->gap_ticks : 0;
    return ticks;
}
