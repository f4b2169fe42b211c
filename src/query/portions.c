#include "query/portions.h"

#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/idle_pools.h"
#include "analysis/profile/poll_loops.h"
#include "analysis/symbols/fork_search.h"
#include "analysis/waits/wait_paths.h"
#include "query/common_callers.h"
#include "util/memory.h"
#include "util/text.h"

#define NAME_CUT "[stack too deep]"
#define MIN_SAMPLE_PERIODS 4 /* In less time, it says nothing that no sample was taken. */

struct walk {
    const struct selection *selection;
    struct scope scope;
    const struct portion_sink *sink;
    struct symbols *symbols;
    struct array latest; /* The frames of a portion. */
    double all_ns;
    bool lacks_samples;

    /* Of the present rank. */
    const struct rank *rank;
    struct frames frames;
    struct common_callers callers;
    struct call_times calls;
    struct chosen_rank sums;
};

static int64_t ns_of(const struct walk *walk, uint64_t ticks)
{
    return timeline_ns(&walk->selection->merged->timeline, walk->rank->number, ticks);
}

static bool is_start_up(const struct frame *frame)
{
    return text_starts_with_any(frame->function, WORDS("__libc_start_", "__libc_init")) ||
           text_is_any(frame->function, WORDS("start_thread", "clone", "clone3", "__clone",
                                              "__clone3", "thread_start", "_start"));
}

/* Every stack begins with the same few frames of the C library, which may have no names. */
static struct stack without_start_up(struct stack stack)
{
    if (stack.depth > 2 && is_start_up(&stack.frames[stack.depth - 2]))
        stack.depth--;
    while (stack.depth > 1 && (is_start_up(&stack.frames[stack.depth - 1]) ||
                               is_system_library(stack.frames[stack.depth - 1].library)))
        stack.depth--;
    return stack;
}

static void push_frames(struct walk *walk, struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++)
        array_push(&walk->latest, &stack.frames[i]);
}

static void push_stand_in(struct walk *walk, const char *name)
{
    const struct frame frame = stand_in_frame(name);
    array_push(&walk->latest, &frame);
}

/* Returns the frames that it has added. A stack that fills its record has lost its outer frames. */
static struct stack push_stack(struct walk *walk, const uint64_t *addresses, size_t count)
{
    const size_t first = walk->latest.count;
    const struct stack stack = frames_of_stack(&walk->frames, addresses, count);
    push_frames(walk, count < SAMPLE_MAX_FRAMES ? without_start_up(stack) : stack);
    if (count >= SAMPLE_MAX_FRAMES)
        push_stand_in(walk, NAME_CUT);
    if (walk->latest.count == first)
        return (struct stack){0};
    return (struct stack){array_at(&walk->latest, first), walk->latest.count - first};
}

/* Gives the frames that were pushed to the sink. */
static void give(struct walk *walk, struct portion portion)
{
    portion.stack = (struct stack){walk->latest.items, walk->latest.count};
    walk->all_ns += portion.ns;
    walk->sums.mpi_ns += portion.kind == PORTION_MPI_CALL ? portion.ns : 0;
    if (portion.stack.depth && (portion.ns > 0 || portion.wait_ns > 0))
        walk->sink->portion(walk->sink->context, &portion);
    walk->latest.count = 0;
}

static void give_stand_in(struct walk *walk, const char *name, double ns)
{
    push_stand_in(walk, name);
    give(walk, (struct portion){.kind = PORTION_STAND_IN, ns});
}

static const char *name_of_call(struct walk *walk, const struct site_time *site)
{
    struct pool *pool = &walk->symbols->pool;
    if (site->call == CALL_PATH_FINALIZE)
        return "MPI_Finalize";
    if (site->call == CALL_PATH_PICK_UP)
        return pool_format(pool, "the pick-up of %s", rank_region_name(walk->rank, site->site));
    const char *name = rank_call(walk->rank, site->call)->name;
    return site->is_unreturned ? pool_format(pool, "%s [has not returned]", name) : name;
}

static void give_call(struct walk *walk, const struct site_time *site, struct call_time time)
{
    give(walk, (struct portion){.kind = site->is_mpi ? PORTION_MPI_CALL : PORTION_THREAD_CALL,
                                time.ns,
                                time.wait_ns});
}

static struct stack frames_of_site(struct walk *walk, const struct site_time *site)
{
    if (!site->site || site->call == CALL_PATH_PICK_UP || site->call == CALL_PATH_FINALIZE)
        return (struct stack){0};
    return frames_at(&walk->frames, code_address_of_call(site->site, site->call));
}

/* The frame that the others at the site were inlined into. */
static struct frame function_of_site(struct walk *walk, const struct site_time *site)
{
    const struct stack stack = frames_of_site(walk, site);
    return stack.depth ? stack.frames[stack.depth - 1] : (struct frame){0};
}

/* A script's call has its site in the script, and its stack begins in the binding below that. */
static size_t frames_in_binding(const struct call_stack *call)
{
    if (code_address_module(call->site->site) != MODULE_SCRIPT)
        return 0;
    for (size_t i = 0; i < call->depth; i++)
        if (code_address_module(call->frames[i]) == MODULE_SCRIPT)
            return i;
    return 0;
}

static void add_stacked_call(void *context, const struct call_stack *call)
{
    struct walk *walk = context;
    uint64_t addresses[SAMPLE_MAX_FRAMES];
    const size_t skipped = frames_in_binding(call);
    const size_t depth = call->depth - skipped;
    memcpy(addresses, call->frames + skipped, depth * sizeof *addresses);
    addresses[0] = code_address_of_call(call->site->site, call->site->call);
    const struct frame function = function_of_site(walk, call->site);
    common_callers_want(&walk->callers, function.key);
    if (function.is_stripped) { /* In a stack it may have the name of its entry instead. */
        common_callers_add(&walk->callers, function.key,
                           push_stack(walk, addresses + 1, depth - 1));
        walk->latest.count = 0;
    }
    push_stand_in(walk, name_of_call(walk, call->site));
    common_callers_see(&walk->callers, push_stack(walk, addresses, depth));
    give_call(walk, call->site, call->time);
}

static void add_unstacked_calls(struct walk *walk)
{
    TABLE_EACH (const struct site_time, site, &walk->calls.sites) {
        const struct frame function = function_of_site(walk, site);
        bool is_whole = true;
        push_stand_in(walk, name_of_call(walk, site));
        push_frames(walk, frames_of_site(walk, site));
        const struct stack callers =
            function.key ? common_callers_of(&walk->callers, function.key, &is_whole)
                         : (struct stack){0};
        if (!is_whole && (callers.depth || strcmp(function.function, "main") != 0))
            push_stand_in(walk, NAME_NO_CALLERS);
        push_frames(walk, callers);
        give_call(walk, site, site->unstacked);
    }
}

/* One thread's samples. */
struct sampling {
    struct walk *walk;
    const struct thread_facts *thread;
    const struct chosen_time *chosen;
    double cpu_ns, blocked_ns;       /* Of those that are chosen. */
    double cpu_scale, blocked_scale; /* From that to the measured time. */
};

/* A sample that falls into the chosen time counts whole, which is fair however short a region is.
 * Only a window may well cut a sleep that is long. */
static double weight_of(const struct sampling *sampling, const struct sample *sample)
{
    const struct scope *scope = &sampling->walk->scope;
    if (!scope_cuts_time(scope))
        return (double)sample->cpu_ns;
    if (!sample->ticks)
        return 0;
    const int64_t ns = ns_of(sampling->walk, sample->ticks);
    const int64_t from_ns = ns - (int64_t)MIN(sample->cpu_ns, MAX_NS);
    if (is_thinned(&scope->thinning) && !scope->region) /* Its samples span the whole run. */
        return (double)(MAX(MIN(ns, scope->to_ns), MAX(from_ns, scope->from_ns)) -
                        MAX(from_ns, scope->from_ns));
    if (sample->kind == SAMPLE_BLOCKED && !scope->region)
        return (double)chosen_ns_between(sampling->chosen, from_ns, ns);
    return chosen_weight_at(sampling->chosen, ns - 1) * (double)sample->cpu_ns;
}

static void count_sample(void *context, const struct sample *sample)
{
    struct sampling *sampling = context;
    if (sample->thread != sampling->thread->thread)
        return;
    if (sample->kind == SAMPLE_APPLICATION || sample->kind == SAMPLE_PROFILER)
        sampling->cpu_ns += weight_of(sampling, sample);
    else if (sample->kind == SAMPLE_BLOCKED)
        sampling->blocked_ns += weight_of(sampling, sample);
}

/* Those that are not chosen still show who calls whom. */
static void add_sample(void *context, const struct sample *sample)
{
    const struct sampling *sampling = context;
    struct walk *walk = sampling->walk;
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    if (sample->thread != sampling->thread->thread ||
        (sample->kind != SAMPLE_APPLICATION && sample->kind != SAMPLE_PROFILER && !is_blocked) ||
        is_idle_pool(&walk->frames, sample))
        return;
    if (sample->kind != SAMPLE_APPLICATION)
        push_stand_in(walk, is_blocked ? NAME_OFF_CPU : NAME_PROFILER);
    if (sample->kind != SAMPLE_PROFILER)
        common_callers_see(&walk->callers, push_stack(walk, sample->frames, sample->depth));
    if (!walk->latest.count)
        push_stand_in(walk, NAME_UNSAMPLED);
    const double scale = is_blocked ? sampling->blocked_scale : sampling->cpu_scale;
    give(walk, (struct portion){.kind = sample->kind == SAMPLE_APPLICATION ? PORTION_FUNCTION
                                                                           : PORTION_STAND_IN,
                                scale * weight_of(sampling, sample),
                                .is_sample = !is_blocked});
}

/* How a thread's time outside calls divides. */
struct division {
    double on_cpu_ns, off_cpu_ns, unsampled_ns;
};

static bool counts_only_cpu(const struct rank *rank, const struct thread_facts *thread)
{
    return rank_is_relay(rank, thread->thread) || thread_is_helper(thread);
}

/* The time is measured. Samples say how much of it was on the CPU, and that is held to what the
 * thread's clock allows for its whole life. */
static struct division divide_part(const struct sampling *sampling, struct outside_time whole,
                                   double outside_ns)
{
    const struct rank *rank = sampling->walk->rank;
    const struct thread_facts *thread = sampling->thread;
    const double sampled_ns = thread->outside_cpu_ns ? sampling->cpu_ns * (double)whole.on_cpu_ns /
                                                           (double)thread->outside_cpu_ns
                                                     : 0;
    if (counts_only_cpu(rank, thread))
        return (struct division){sampled_ns};
    if (sampling->cpu_ns + sampling->blocked_ns <= 0 &&
        outside_ns < (double)(MIN_SAMPLE_PERIODS * rank->process.sample_period_ns))
        return (struct division){.unsampled_ns = outside_ns};
    const double unsampled_ns = MIN(
        (double)chosen_ns_between(sampling->chosen, ns_of(sampling->walk, thread->sampled_to_ticks),
                                  ns_of(sampling->walk, rank->end_ticks)),
        MIN((double)whole.unsampled_ns, outside_ns));
    outside_ns -= unsampled_ns;
    const double off_ns = MIN(MAX(outside_ns - sampled_ns, MIN(sampling->blocked_ns, outside_ns)),
                              (double)whole.off_cpu_ns);
    return (struct division){outside_ns - off_ns, off_ns, unsampled_ns};
}

static void add_outside(struct walk *walk, const struct thread_facts *thread,
                        const struct chosen_time *chosen, double outside_ns)
{
    const struct run *run = walk->selection->run;
    /* A copy of some of the time lacks the samples by which the thread's clock is known. */
    const bool lacks_clock = !window_is_whole(prune_kept_time(walk->selection->merged->summary));
    const struct outside_time whole = lacks_clock
                                          ? (struct outside_time){thread->outside_cpu_ns, MAX_NS}
                                          : outside_time_of(walk->rank, thread);
    struct sampling sampling = {walk, thread, chosen};
    struct division division = {(double)whole.on_cpu_ns, (double)whole.off_cpu_ns,
                                (double)whole.unsampled_ns};
    if (lacks_clock ? !walk->rank->process.sample_period_ns : !thread->sampled_from_ticks) {
        walk->lacks_samples |= !thread->thread;
        give_stand_in(walk, NAME_UNSAMPLED, counts_only_cpu(walk->rank, thread) ? 0 : outside_ns);
        return;
    }
    thread_walk_samples(run, walk->rank, thread, count_sample, &sampling);
    if (scope_cuts_time(&walk->scope))
        division = divide_part(&sampling, whole, outside_ns);
    const double blocked_ns = MIN(sampling.blocked_ns, division.off_cpu_ns);
    const bool is_divisible = sampling.cpu_ns > 0 && !thread_lacks_samples(thread);
    sampling.cpu_scale = is_divisible ? division.on_cpu_ns / sampling.cpu_ns : 0;
    sampling.blocked_scale = blocked_ns > 0 ? blocked_ns / sampling.blocked_ns : 0;
    thread_walk_samples(run, walk->rank, thread, add_sample, &sampling);
    give_stand_in(walk, NAME_OFF_CPU, division.off_cpu_ns - blocked_ns);
    give_stand_in(walk, NAME_UNSAMPLED,
                  division.unsampled_ns + (is_divisible ? 0 : division.on_cpu_ns));
}

static void add_thread(struct walk *walk, const struct thread_facts *thread)
{
    const struct rank *rank = walk->rank;
    const uint64_t from_ticks = thread_start_ticks(rank, thread);
    const uint64_t to_ticks = MAX(thread_end_ticks(rank, thread), from_ticks);
    SCOPED(chosen_time) chosen = chosen_time_of(&walk->scope, walk->selection->run,
                                                &walk->selection->merged->timeline, rank, thread);
    double in_calls_ns = call_times_add_thread(&walk->calls, thread, &chosen);
    uint64_t life_ns = chosen_ns_between(&chosen, ns_of(walk, from_ticks), ns_of(walk, to_ticks));
    walk->sums.traced_ns = MAX(walk->sums.traced_ns, life_ns);
    if (!scope_cuts_time(&walk->scope)) {
        life_ns = thread_life_ns(rank, thread);
        in_calls_ns = MAX(in_calls_ns, (double)rank_ns(rank, thread->total.mpi_ticks +
                                                                 thread_sync_ticks(thread)));
    }
    add_outside(walk, thread, &chosen, MAX((double)life_ns - in_calls_ns, 0));
    walk->sums.ns = MAX(walk->sums.ns, life_ns);
    walk->sums.calling_ns += thread->total.calls || thread->stuck_ticks ? life_ns : 0;
}

/* Without events it is not known as a wait. */
static void add_untraced_finalize(struct walk *walk)
{
    const struct run_summary *summary = walk->selection->merged->summary;
    const uint64_t key[SITE_TIME_KEY_WORDS] = {CALL_PATH_FINALIZE};
    if (scope_cuts_time(&walk->scope) || walk->rank->number >= summary->ranks.count ||
        table_find(&walk->calls.sites, key))
        return;
    const double ns = (double)seconds_to_ns(summary->ranks.rows[walk->rank->number].finalize_s);
    table_put(&walk->calls.sites, &(struct site_time){CALL_PATH_FINALIZE, .total_ns = ns,
                                                      .unstacked = {ns}, .is_mpi = true});
}

static void want_callers(struct walk *walk, struct site_time site)
{
    common_callers_want(&walk->callers, function_of_site(walk, &site).key);
}

static void add_rank(struct walk *walk, struct rank *rank, struct analysed *trace)
{
    walk->sums = (struct chosen_rank){rank, &walk->calls};
    forks_search(rank, walk->selection->run, walk->symbols);
    polling_judge(rank, walk->selection->run, walk->symbols);
    walk->rank = rank;
    walk->calls = (struct call_times){&walk->scope, rank, trace, add_stacked_call, walk};
    call_times_open(&walk->calls);
    frames_open(&walk->frames, rank, walk->symbols);
    walk->callers = common_callers_empty();
    TABLE_EACH (const struct site_total, total, &rank->sites)
        want_callers(walk, (struct site_time){total->call, total->site});
    TABLE_EACH (const struct sync_total, total, &rank->sync_totals)
        want_callers(walk, (struct site_time){total->call, total->site});
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        add_thread(walk, thread);
    call_times_finish(&walk->calls);
    add_untraced_finalize(walk);
    add_unstacked_calls(walk);
    if (walk->sink->rank)
        walk->sink->rank(walk->sink->context, &walk->sums);
    common_callers_free(&walk->callers);
    frames_close(&walk->frames);
    call_times_close(&walk->calls);
}

int portions_walk(const struct selection *selection, struct analysed *trace,
                  const struct portion_sink *sink, struct selection_summary *covered,
                  struct error *error)
{
    const struct run *run = selection->run;
    struct walk walk = {selection, selection_scope(selection), sink, &selection->merged->symbols,
                        ARRAY_OF(struct frame)};
    if (!trace && scope_cuts_time(&walk.scope))
        return error_set(error,
                         "%s was recorded with MPIPROF_MODE=profile, so it has no events by which "
                         "to choose a time or a region",
                         run->folder.text);
    if (trace)
        analysed_limit_cache(trace, 0, 1);
    SCOPED(array) read = RANGES_EMPTY;
    for (uint32_t number = 0; number < run->ranks && !error_is_set(error); number++) {
        if (!ranges_have(&selection->ranks, number))
            continue;
        SCOPED(rank) rank;
        if (rank_load_totals(&rank, run, number, &(struct error){0}) == 0) {
            add_rank(&walk, &rank, trace);
            ranges_add(&read, number, number);
        }
    }
    array_free(&walk.latest);
    *covered = selection_describe(selection, &read, SECONDS(walk.all_ns), walk.lacks_samples);
    if (memory_ran_out())
        error_set(error, "out of memory");
    if (walk.all_ns <= 0)
        error_set(error, "%s has no recorded time in that selection%s", run->folder.text,
                  is_thinned(&walk.scope.thinning)
                      ? "; the trace was thinned, and none of its slices lies there"
                  : selection->region ? "; a region counts only if it begins and ends on one thread"
                                      : "");
    return error_is_set(error) ? -1 : 0;
}
