#include "query/whatif.h"

#include <math.h>

#include "analysis/engine/pages.h"
#include "util/hash.h"
#include "util/memory.h"

struct prediction {
    struct analysed *trace;
    const struct whatif_question *question;
    struct shares shares;
    uint64_t region;
    double named_ns;
    double carried_ns; /* What rounding has left over. */
    uint64_t phase_ends;
    uint64_t sharing_ranks; /* Those among which work is balanced. */
    struct pages phases;    /* Between collectives that hold up all ranks. */
};

static double named_ns(struct prediction *work, const struct interval *interval)
{
    double share = work->region ? interval->in_region : shares_of_function(&work->shares, interval);
    return share * (double)interval_gap_ns(interval);
}

static int64_t rounded(struct prediction *work, double ns)
{
    int64_t whole_ns = llround(ns + work->carried_ns);
    work->carried_ns += ns - (double)whole_ns;
    return whole_ns;
}

static int64_t speed_up(void *context, const struct interval *interval)
{
    struct prediction *work = context;
    double ns = named_ns(work, interval);
    work->named_ns += ns;
    return rounded(work, ns / work->question->factor - ns);
}

/* What is stored for each phase: once for all ranks, and then for each. */
enum {
    PHASE_NAMED_NS,
    PHASE_PLACES, /* Intervals that may take a share of the work. */
    PHASE_NUMBERS
};

/* Row 0 is that of all ranks. */
static uint64_t phase_place(const struct prediction *work, uint64_t row, uint64_t phase)
{
    return (row * (work->phase_ends + 1) + phase) * PHASE_NUMBERS;
}

static bool shares_work(const struct analysed_location *location)
{
    return location_is_main(location) && location->role != ROLE_RELAY;
}

static void add_up_phases(struct prediction *work, const struct analysed_location *location)
{
    struct intervals intervals = intervals_of(work->trace, location, work->region);
    const struct interval *interval = &intervals.current;
    int64_t places = 0;
    work->sharing_ranks++;
    for (double ns = 0; intervals_next(&intervals);) {
        if (!shares_is_waiting(&work->shares, interval)) {
            ns += named_ns(work, interval);
            places += interval->communicates;
        }
        if (!interval->last && !interval->ends_phase)
            continue;
        uint64_t all = phase_place(work, 0, interval->phase) + PHASE_NAMED_NS;
        uint64_t own = phase_place(work, location->rank + 1, interval->phase);
        pages_set_number(&work->phases, all, pages_number(&work->phases, all) + llround(ns));
        pages_set_number(&work->phases, own + PHASE_NAMED_NS, llround(ns));
        pages_set_number(&work->phases, own + PHASE_PLACES, places);
        work->named_ns += ns;
        ns = 0;
        places = 0;
    }
}

/* A rank that had none of the work in a phase gets its share in equal parts, one before each call
 * that communicates. */
static int64_t balance(void *context, const struct interval *interval)
{
    struct prediction *work = context;
    if (!shares_work(interval->location))
        return 0;
    uint64_t all = phase_place(work, 0, interval->phase) + PHASE_NAMED_NS;
    uint64_t own = phase_place(work, interval->location->rank + 1, interval->phase);
    double mean_ns = (double)pages_number(&work->phases, all) / (double)work->sharing_ranks;
    double own_ns = (double)pages_number(&work->phases, own + PHASE_NAMED_NS);
    if (own_ns > 0)
        return rounded(work, named_ns(work, interval) * (mean_ns / own_ns - 1));
    int64_t places = pages_number(&work->phases, own + PHASE_PLACES);
    if (!places)
        return interval->last ? rounded(work, mean_ns) : 0;
    return interval->communicates ? rounded(work, mean_ns / (double)places) : 0;
}

static bool is_listed(const struct run_summary *summary, bool region, const char *name)
{
    LIST_EACH (row, summary->regions)
        if (region && strcmp(row->name, name) == 0)
            return true;
    LIST_EACH (row, summary->functions)
        if (!region && function_is_named(row->code.function, name))
            return true;
    return false;
}

static int check_run(const struct analysed *trace)
{
    if (trace->source.pruning)
        return error_set(trace->error, "%s is a pruned copy, and a replay needs the whole run",
                         trace->source.run->folder.text);
    for (uint32_t rank = 0; rank < trace->source.run->ranks; rank++) {
        uint64_t state = analysed_rank(trace, rank)->state;
        if (analysed_rank(trace, rank)->has_gaps)
            return error_set(trace->error,
                             "%s cannot be replayed: rank %u was paused or had a trace window, and "
                             "a replay needs all of the run",
                             trace->source.run->folder.text, rank);
        if (state != STREAM_WHOLE)
            return error_set(trace->error, "%s cannot be replayed: the trace of rank %u %s",
                             trace->source.run->folder.text, rank,
                             state == STREAM_LIMITED ? "reached MPIPROF_MAX_SIZE; raise it"
                                                     : "is missing, damaged or unfinished");
    }
    return 0;
}

int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer)
{
    const char *name = question->name;
    *answer = (struct whatif_answer){.is_region = name && is_listed(summary, true, name)};
    if (check_run(trace) < 0)
        return -1;
    if (name && !answer->is_region && !is_listed(summary, false, name))
        return error_set(trace->error,
                         "%s has no region or sampled function named '%s'; `mpiprof dump RUN "
                         "regions` and `mpiprof dump RUN functions` list them",
                         trace->source.run->folder.text, name);

    struct prediction work = {trace, question,
                              .region = name && answer->is_region ? hash_text(0, name) : 0};
    struct replay_changes changes = {work.region, question->change == WHATIF_IDEAL_NETWORK,
                                     question->change == WHATIF_SPEEDUP ? speed_up : NULL, &work};
    shares_gather(&work.shares, trace, answer->is_region ? NULL : name);
    if (question->change == WHATIF_BALANCE) {
        changes.change_ns = balance;
        work.phase_ends = analysed_location_of(trace, 0, 0)->phase_ends;
        pages_open(&work.phases, trace->source.run, trace->error);
        ARRAY_EACH (const struct analysed_location, location, &trace->locations)
            if (shares_work(location))
                add_up_phases(&work, location);
    }
    answer->times = replay_run(trace, &work.shares, &changes);
    answer->named_ns = llround(work.named_ns);
    answer->off_cpu_ns = llround(shares_off_cpu_beside_ns(&work.shares));
    answer->samples = work.shares.samples;
    pages_close(&work.phases);
    shares_free(&work.shares);
    if (memory_ran_out())
        error_set(trace->error, "out of memory");
    return error_is_set(trace->error) ? -1 : 0;
}
