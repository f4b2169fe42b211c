/* Folded stacks, in nanoseconds. The time in MPI calls is measured, though only a long call has its
 * callers recorded. A thread's time outside MPI is divided as the report divides it. */

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/idle_pools.h"
#include "output/export/folded/stacks.h"
#include "output/export/timeline/threads.h"
#include "util/whole.h"

#define NO_CALLERS "[callers not recorded]"

struct folded {
    struct export *export;
    struct stacks stacks;
    const struct rank *rank;
    struct table sites; /* What add_calls leaves to add_sites. */
};

/* What a thread's events say of the window. */
struct thread_time {
    uint64_t mpi_ns, sync_ns;
    uint64_t paused_ns, untraced_ns;
    struct window last_gap;
};

struct site_time {
    uint64_t call, site;
    uint64_t traced_ns; /* Of all its calls that have events. */
    uint64_t left_ns;   /* Of those that are in no stack yet. */
};

/* Whether the window is the whole run, which totals and all samples then stand for. */
static bool is_whole(const struct folded *folded)
{
    return window_is_whole(folded->export->reading.window);
}

struct open_call {
    int64_t enter_ns;
    uint64_t inner_ns; /* Of the calls that its callbacks made. */
};

struct polls {
    uint64_t call, site, ns;
};

struct calls {
    struct folded *folded;
    struct thread_time time;
    struct array open;
    int64_t entered_ns; /* Of the latest slice. A gap has none inside it. */
    int64_t callers;    /* The stack around the call that is about to be left, or zero. */
    struct array polls; /* The latest fold's. The call that ends a long one has its stack. */
};

static struct site_time *site_of(struct folded *folded, uint64_t call, uint64_t site)
{
    return table_get(&folded->sites, (uint64_t[]){call, site});
}

static void leave_to_site(struct folded *folded, uint64_t call, uint64_t code_address, uint64_t ns)
{
    struct site_time *site = site_of(folded, call, code_address);
    if (site)
        site->left_ns += ns;
}

/* Returns the time of the polls that were made from `site`, and leaves the others' to theirs. */
static uint64_t settle_polls(struct calls *calls, uint64_t site)
{
    uint64_t ns = 0;
    ARRAY_EACH (const struct polls, polls, &calls->polls) {
        if (site && polls->site == site)
            ns += polls->ns;
        else
            leave_to_site(calls->folded, polls->call, polls->site, polls->ns);
    }
    calls->polls.count = 0;
    return ns;
}

static void enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct calls *calls = context;
    if (slice_is_mpi_call(slice))
        array_push(&calls->open, &(struct open_call){ns});
    else if (slice->kind == SLICE_POLLING)
        settle_polls(calls, 0);
    calls->entered_ns = ns;
}

static void note_callers(void *context, const uint64_t *frames, size_t depth, uint16_t call)
{
    struct calls *calls = context;
    calls->callers = stack_tree_find(&calls->folded->stacks.tree, 0, frames, depth, &call);
}

static void place_call(struct calls *calls, const struct export_slice *slice, uint64_t ns)
{
    struct folded *folded = calls->folded;
    const struct signature *signature = &slice->signature;
    if (slice->is_folded) {
        if (calls->polls.count == MAX_SLICE_DEPTH)
            settle_polls(calls, 0);
        array_push(&calls->polls, &(struct polls){signature->call, signature->site, ns});
    } else if (!calls->callers) {
        settle_polls(calls, 0);
        leave_to_site(folded, signature->call, signature->site, ns);
    } else {
        stacks_add(&folded->stacks, calls->callers, slice->name,
                   (double)(ns + settle_polls(calls, signature->site)));
    }
    calls->callers = 0;
}

/* A plain wait that nobody ended is time off the CPU. */
static bool is_outside_functions(const struct export_slice *slice)
{
    const struct signature *signature = &slice->signature;
    return slice->kind == SLICE_CALL && kind_is_sync(signature->kind) &&
           (paradigm_of(signature) == PARADIGM_OPENMP || signature->flags & FLAG_VALUES);
}

static void leave(void *context, const struct export_slice *slice, int64_t ns)
{
    struct calls *calls = context;
    if (slice->kind == SLICE_PAUSED || slice->kind == SLICE_UNTRACED) {
        struct thread_time *time = &calls->time;
        time->last_gap = (struct window){calls->entered_ns, ns};
        *(slice->kind == SLICE_PAUSED ? &time->paused_ns : &time->untraced_ns) +=
            window_ns(time->last_gap);
    }
    if (is_outside_functions(slice))
        calls->time.sync_ns += (uint64_t)(ns - calls->entered_ns);
    const struct open_call *call = slice_is_mpi_call(slice) ? array_last(&calls->open) : NULL;
    if (!call)
        return;
    uint64_t total_ns = (uint64_t)(ns - call->enter_ns);
    uint64_t self_ns = total_ns - call->inner_ns;
    calls->open.count--;
    struct open_call *outer = array_last(&calls->open);
    struct site_time *site = site_of(calls->folded, slice->signature.call, slice->signature.site);
    if (outer)
        outer->inner_ns += total_ns;
    if (site && !slice->is_unfinished)
        site->traced_ns += total_ns;
    calls->time.mpi_ns += self_ns;
    place_call(calls, slice, self_ns);
}

/* Adds the calls whose callers were recorded. */
static struct thread_time add_calls(struct folded *folded, const struct thread_facts *thread)
{
    struct calls calls = {folded, .open = ARRAY_OF(struct open_call),
                          .polls = ARRAY_OF(struct polls)};
    thread_walk(folded->export, NULL, folded->rank, thread,
                &(struct thread_visitor){{enter, leave, &calls}, .stack = note_callers});
    settle_polls(&calls, 0);
    array_free(&calls.open);
    array_free(&calls.polls);
    return calls.time;
}

/* The calls that have no events are still in the totals. */
static void add_untraced(struct folded *folded)
{
    TABLE_EACH (const struct site_total, total, &folded->rank->sites) {
        struct site_time *site = site_of(folded, total->call, total->site);
        uint64_t total_ns = rank_ns(folded->rank, total->ticks);
        if (site && total_ns > site->traced_ns)
            site->left_ns += total_ns - site->traced_ns;
    }
}

/* Adds the rank's other calls, after all its threads. */
static void add_sites(struct folded *folded, bool has_untraced)
{
    if (has_untraced && is_whole(folded))
        add_untraced(folded);
    TABLE_EACH (const struct site_time, site, &folded->sites) {
        struct stack_tree *tree = &folded->stacks.tree;
        const uint16_t call = (uint16_t)site->call;
        stacks_add(
            &folded->stacks,
            stack_tree_find(tree, stack_tree_call(tree, 0, NO_CALLERS), &site->site, 1, &call),
            rank_call(folded->rank, call)->name, (double)site->left_ns);
    }
    table_free(&folded->sites);
}

/* One thread's samples within the window. */
struct sampling {
    struct folded *folded;
    struct window window;
    struct thread_facts facts;   /* As if the thread had lived for the window alone. */
    double scale, blocked_scale; /* From the samples' time to the measured time. */
};

/* The part of the sample's time that counts. */
static uint64_t weight_of(const struct sampling *sampling, const struct sample *sample)
{
    const struct folded *folded = sampling->folded;
    if (sample->thread != sampling->facts.thread)
        return 0;
    if (is_whole(folded))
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
    *(sample->kind == SAMPLE_BLOCKED ? &sampling->facts.blocked_ns : &sampling->facts.cpu_ns) += ns;
    if (sample->kind == SAMPLE_APPLICATION || sample->kind == SAMPLE_PROFILER)
        sampling->facts.outside_cpu_ns += ns;
    else if (sample->kind == SAMPLE_STOP)
        sampling->facts.unsampled_cpu_ns += ns;
}

static void add_sample(void *context, const struct sample *sample)
{
    const struct sampling *sampling = context;
    struct folded *folded = sampling->folded;
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    double ns = (double)weight_of(sampling, sample) *
                (is_blocked ? sampling->blocked_scale : sampling->scale);
    if (sample->kind == SAMPLE_PROFILER)
        stacks_add(&folded->stacks, 0, NAME_PROFILER, ns);
    else if ((sample->kind == SAMPLE_APPLICATION || is_blocked) && ns > 0 &&
             !is_idle_pool(&folded->export->reading.frames, sample))
        stacks_add(&folded->stacks, stack_tree_sample(&folded->stacks.tree, sample), NULL, ns);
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
        .in_team = whole.in_team,
        .openmp_ticks = ticks_in(&rank, time.sync_ns),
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
    if (is_whole(folded))
        time = (struct thread_time){
            .mpi_ns = rank_ns(rank, thread->total.mpi_ticks),
            .paused_ns = rank_paused_ns(rank, rank->process.start_ticks, rank->end_ticks)};
    struct outside_time outside =
        is_whole(folded) ? outside_time_of(rank, thread) : outside_in_window(&sampling, time);

    const struct thread_facts *facts = &sampling.facts;
    if (thread->thread == 0) {
        const uint64_t known_ns = time.mpi_ns + time.paused_ns + time.untraced_ns;
        stacks_add(&folded->stacks, 0, NAME_PAUSED, (double)time.paused_ns);
        stacks_add(&folded->stacks, 0, NAME_UNTRACED, (double)time.untraced_ns);
        if (!facts->sampled_from_ticks && window_ns(life) > known_ns)
            outside.on_cpu_ns = window_ns(life) - known_ns;
    }
    stacks_add(&folded->stacks, 0, NAME_OFF_CPU,
               (double)(outside.off_cpu_ns - MIN(facts->blocked_ns, outside.off_cpu_ns)));
    stacks_add(&folded->stacks, 0, NAME_UNSAMPLED, (double)outside.unsampled_ns);
    if (!facts->outside_cpu_ns || thread_lacks_samples(facts))
        stacks_add(&folded->stacks, 0, NAME_UNSAMPLED, (double)outside.on_cpu_ns);
    else
        sampling.scale = (double)outside.on_cpu_ns / (double)facts->outside_cpu_ns;
    sampling.blocked_scale = blocked_scale(facts, outside);
    thread_walk_samples(export->reading.run, rank, thread, add_sample, &sampling);
}

static void add_rank(struct folded *folded, const struct rank *rank)
{
    bool has_untraced = !rank_has_every_event(rank);
    folded->rank = rank;
    reading_find_forks(&folded->export->reading);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        struct thread_time time = {0};
        if (thread_has_slices(thread))
            time = add_calls(folded, thread);
        has_untraced |= time.untraced_ns != 0;
        add_outside(folded, thread, time);
    }
    add_sites(folded, has_untraced);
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
