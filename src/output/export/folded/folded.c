/* Folded stacks, in nanoseconds. A thread's time outside MPI is divided as the report divides it.
 */

#include "output/export/folded/folded.h"

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "output/export/timeline/threads.h"
#include "util/whole.h"

/* One thread's samples within the window. */
struct sampling {
    struct folded *folded;
    struct window window;
    struct thread_facts facts; /* As if the thread had lived for the window alone. */
    double scale;              /* From the samples' CPU time to the measured time. */
};

/* The part of the sample's CPU time that counts. */
static uint64_t weight_of(const struct sampling *sampling, const struct sample *sample)
{
    const struct folded *folded = sampling->folded;
    if (sample->thread != sampling->facts.thread)
        return 0;
    if (folded_is_whole(folded))
        return sample->cpu_ns;
    if (!sample->ticks)
        return 0;
    int64_t ns = export_ns(folded->export, folded->rank->number, sample->ticks);
    return window_ns(
        window_overlap(sampling->window, (struct window){ns - (int64_t)sample->cpu_ns, ns}));
}

static void count_sample(void *context, const struct sample *sample)
{
    struct sampling *sampling = context;
    uint64_t ns = weight_of(sampling, sample);
    sampling->facts.cpu_ns += ns;
    if (sample->kind == SAMPLE_APPLICATION || sample->kind == SAMPLE_PROFILER)
        sampling->facts.outside_cpu_ns += ns;
    else if (sample->kind == SAMPLE_STOP)
        sampling->facts.unsampled_cpu_ns += ns;
}

static void add_sample(void *context, const struct sample *sample)
{
    const struct sampling *sampling = context;
    struct folded *folded = sampling->folded;
    double ns = (double)weight_of(sampling, sample) * sampling->scale;
    if (sample->kind == SAMPLE_PROFILER)
        stacks_add(&folded->stacks, 0, NAME_PROFILER, ns);
    else if (sample->kind == SAMPLE_APPLICATION && ns > 0)
        stacks_add(&folded->stacks,
                   stack_tree_find(&folded->stacks.tree, 0, sample->frames, sample->depth, NULL),
                   NULL, ns);
}

static uint64_t ticks_in(const struct rank *rank, uint64_t ns)
{
    return whole_up_to((double)ns / rank->ns_per_tick, UINT64_MAX);
}

/* A killed rank's events may go on after its last samples. */
static uint64_t time_past_samples(const struct sampling *sampling,
                                  const struct thread_facts *thread)
{
    const struct rank *rank = sampling->folded->rank;
    if (rank->ended)
        return 0;
    const int64_t last_ns =
        export_ns(sampling->folded->export, rank->number, thread->sampled_to_ticks);
    return window_ns(window_overlap(sampling->window, (struct window){last_ns, INT64_MAX}));
}

/* The report's rule is applied to a thread that lived for the traced part of the window alone. */
static struct outside_time outside_in_window(struct sampling *sampling, struct thread_time time)
{
    struct folded *folded = sampling->folded;
    const struct thread_facts whole = sampling->facts;
    const uint64_t gaps_ns = time.paused_ns + time.untraced_ns;
    const uint64_t traced_ns =
        window_ns(sampling->window) - MIN(gaps_ns, window_ns(sampling->window));
    if (window_ns(time.last_gap) && time.last_gap.to_ns >= sampling->window.to_ns)
        sampling->window.to_ns = time.last_gap.from_ns;
    struct rank rank = *folded->rank;
    rank.pauses = (struct pauses){0};
    const uint64_t start_ticks = rank.process.start_ticks;
    const uint64_t end_ticks = start_ticks + ticks_in(&rank, traced_ns);
    const uint64_t sampled_ns = traced_ns - MIN(time_past_samples(sampling, &whole), traced_ns);
    sampling->facts = (struct thread_facts){
        .thread = whole.thread,
        .total = {.last_ticks = end_ticks, .calls = whole.total.calls, .flows = whole.total.flows},
        .stuck_ticks = whole.stuck_ticks,
        .sampled_from_ticks = rank.process.sample_period_ns ? start_ticks : 0,
        .sampled_to_ticks = start_ticks + ticks_in(&rank, sampled_ns),
    };
    thread_walk_samples(folded->export->reading.run, &rank, &whole, count_sample, sampling);
    sampling->facts.total.mpi_ticks = ticks_in(&rank, time.mpi_ns);
    return outside_time_of(&rank, &sampling->facts);
}

static void add_outside(struct folded *folded, const struct thread_facts *thread,
                        struct thread_time time)
{
    struct export *export = folded->export;
    const struct rank *rank = folded->rank;
    const struct window life =
        window_overlap(export->reading.window, thread_life(export, rank, thread));
    struct sampling sampling = {folded, life, *thread};
    if (folded_is_whole(folded))
        time = (struct thread_time){
            .mpi_ns = rank_ns(rank, thread->total.mpi_ticks),
            .paused_ns = rank_paused_ns(rank, rank->process.start_ticks, rank->end_ticks)};
    struct outside_time outside = folded_is_whole(folded) ? outside_time_of(rank, thread)
                                                          : outside_in_window(&sampling, time);

    const struct thread_facts *facts = &sampling.facts;
    if (thread->thread == 0) {
        const uint64_t known_ns = time.mpi_ns + time.paused_ns + time.untraced_ns;
        stacks_add(&folded->stacks, 0, NAME_PAUSED, (double)time.paused_ns);
        stacks_add(&folded->stacks, 0, NAME_UNTRACED, (double)time.untraced_ns);
        if (!facts->sampled_from_ticks && window_ns(life) > known_ns)
            outside.on_cpu_ns = window_ns(life) - known_ns;
    }
    stacks_add(&folded->stacks, 0, NAME_OFF_CPU, (double)outside.off_cpu_ns);
    stacks_add(&folded->stacks, 0, NAME_UNSAMPLED, (double)outside.unsampled_ns);
    if (!facts->outside_cpu_ns || thread_lacks_samples(facts)) {
        stacks_add(&folded->stacks, 0, NAME_UNSAMPLED, (double)outside.on_cpu_ns);
        return;
    }
    sampling.scale = (double)outside.on_cpu_ns / (double)facts->outside_cpu_ns;
    thread_walk_samples(export->reading.run, rank, thread, add_sample, &sampling);
}

static void add_rank(struct folded *folded, const struct rank *rank)
{
    bool has_untraced = !rank_has_every_event(rank);
    folded->rank = rank;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        struct thread_time time = {0};
        if (thread_has_slices(thread))
            time = folded_add_calls(folded, thread);
        has_untraced |= time.untraced_ns != 0;
        add_outside(folded, thread, time);
    }
    folded_add_sites(folded, has_untraced);
}

static void write_folded(struct export *export)
{
    struct folded folded = {export, stacks_of(export), .sites = TABLE_OF(struct site_time, 2)};
    export->reading.window = window_overlap(export->reading.window, export->reading.kept);
    EXPORT_EACH_RANK (rank, export)
        add_rank(&folded, rank);
    stacks_close(&folded.stacks);
}

const struct format folded_format = {
    "folded",
    "Stacks with their time in nanoseconds, for flame graphs",
    write_folded,
};
