#include "analysis/profile/functions.h"

#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/idle_pools.h"
#include "analysis/profile/libraries.h"
#include "trace/sample.h"
#include "util/common.h"
#include "util/whole.h"

#define LONGEST_SAMPLE_GAP_NS (50 * NS_PER_MS)

struct function {
    uint64_t key;
    struct profile_row row;
    double self_ns, total_ns;
    uint64_t samples;
    uint64_t last_sample; /* So that recursion counts once. */
};

struct division {
    const struct rank *rank;
    struct frames frames;
    struct frame profiler; /* Its own samples have no stack. */
    struct table functions;
    struct libraries libraries;
    uint64_t samples;
};

static uint64_t difference(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

bool thread_lacks_samples(const struct thread_facts *thread)
{
    return thread->unsampled_cpu_ns > LONGEST_SAMPLE_GAP_NS + thread->cpu_ns / 2;
}

static bool is_divisible(const struct thread_facts *thread)
{
    return thread->outside_cpu_ns && !thread_lacks_samples(thread);
}

double thread_queueing(const struct rank *rank, const struct thread_facts *thread)
{
    const struct queueing_record *queued = table_find(&rank->queueing, &thread->thread);
    return queued && thread->cpu_ns ? (double)queued->ns / (double)thread->cpu_ns : 0;
}

/* The same, for the time that a hypervisor took. */
static double rank_stealing(const struct rank *rank)
{
    return rank->stolen.busy_ns ? (double)rank->stolen.stolen_ns / (double)rank->stolen.busy_ns : 0;
}

struct outside_time outside_time_of(const struct rank *rank, const struct thread_facts *thread)
{
    if (!thread->sampled_from_ticks)
        return (struct outside_time){0};
    if (thread_is_helper(thread)) {
        const uint64_t cpu_ns = difference(thread->cpu_ns, thread->paused_cpu_ns);
        const uint64_t blocked_ns = rank_ns(rank, thread->total.blocked_ticks);
        return (struct outside_time){
            cpu_ns, .idle_ns = difference(thread_life_ns(rank, thread), cpu_ns + blocked_ns)};
    }

    uint64_t from_ticks = MAX(thread->sampled_from_ticks, rank->process.start_ticks);
    uint64_t to_ticks = MIN(thread->sampled_to_ticks, rank->end_ticks);
    uint64_t sampled_ns = rank_ns(rank, difference(to_ticks, from_ticks));
    uint64_t life_ns =
        rank_ns(rank, difference(MAX(to_ticks, thread->total.last_ticks), from_ticks));
    uint64_t mpi_ns = rank_ns(rank, thread->total.mpi_ticks);
    uint64_t paused_ns = rank_paused_ns(rank, from_ticks, MAX(to_ticks, thread->total.last_ticks));
    uint64_t in_calls_ns = mpi_ns + rank_ns(rank, thread_sync_ticks(thread));
    uint64_t outside_ns = thread->is_team_worker
                              ? difference(thread_life_ns(rank, thread), in_calls_ns)
                              : difference(life_ns, in_calls_ns + paused_ns);

    /* The thread's clock says exactly how long it was off the CPU, but not whether inside MPI.
     * Samples say that, with noise, so their answer is held to what the clock allows. */
    uint64_t all_off_ns = difference(sampled_ns, thread->cpu_ns);
    uint64_t off_ns =
        thread_lacks_samples(thread) ? 0 : difference(outside_ns, thread->outside_cpu_ns);
    off_ns = MAX(MIN(off_ns, all_off_ns), difference(all_off_ns, difference(life_ns, outside_ns)));
    uint64_t on_ns = difference(outside_ns, off_ns);

    /* Brief waits are not recorded, and so lie outside calls. Their CPU time is no function's. */
    const uint64_t unnamed_ns =
        difference(thread->wait_cpu_ns, rank_ns(rank, thread->total.blocked_ticks)) +
        (rank->ended ? 0 : difference(life_ns, sampled_ns));
    const uint64_t unsampled_ns = MIN(unnamed_ns, difference(on_ns, thread->outside_cpu_ns));
    on_ns -= unsampled_ns;
    if (rank_is_relay(rank, thread->thread))
        return (struct outside_time){.on_cpu_ns = on_ns};

    /* A core is lost in bursts. They fall in proportion to CPU time, unless that would leave more
     * sleep outside MPI than the thread had in all. What a hypervisor took is known only for the
     * whole rank, and may all have fallen where one thread neither ran nor was seen blocked. */
    const double queueing = thread_queueing(rank, thread) + rank_stealing(rank);
    const uint64_t all_queued_ns = whole_up_to((double)thread->cpu_ns * queueing, all_off_ns);
    const uint64_t awake_ns = whole_up_to((double)rank->cpu_ns * rank_stealing(rank),
                                          difference(off_ns, thread->blocked_ns));
    const uint64_t queued_ns = MAX(MAX(whole_up_to((double)on_ns * queueing, off_ns), awake_ns),
                                   difference(off_ns, all_off_ns - all_queued_ns));
    const uint64_t in_mpi_ns = MIN(difference(all_off_ns, off_ns), mpi_ns);
    return (struct outside_time){
        on_ns,
        off_ns,
        queued_ns,
        unsampled_ns,
        MIN(difference(all_queued_ns, queued_ns), in_mpi_ns),
        whole_up_to((double)queued_ns * rank_stealing(rank) / queueing, queued_ns)};
}

struct profile_row frame_row(const struct frame *frame)
{
    return (struct profile_row){.name = frame->function,
                                .module = frame->module,
                                .file = frame->function_file,
                                .line = frame->function_line};
}

double sample_ns(const struct rank *rank, const struct thread_facts *thread,
                 const struct sample *sample)
{
    const struct outside_time outside = outside_time_of(rank, thread);
    if (sample->kind == SAMPLE_BLOCKED)
        return (double)sample->blocked_ns * blocked_scale(thread, outside);
    return is_divisible(thread)
               ? (double)sample->cpu_ns / (double)thread->outside_cpu_ns * (double)outside.on_cpu_ns
               : 0;
}

struct profile_row function_row(struct symbols *symbols, const struct rank *rank,
                                uint64_t code_address)
{
    const char *module = module_name(rank, code_address);
    struct symbol symbol;
    symbols_find(symbols, rank, code_address, 0, &symbol);
    if (runtime_name(module) && !is_openmp_query(symbol.function))
        return (struct profile_row){.name = runtime_name(module)};
    return (struct profile_row){.name = symbol.function,
                                .module = module,
                                .file = symbol.function_file,
                                .line = symbol.function_line};
}

/* Time that was blocked is no function's own, but that of the stand-in for time off the CPU. */
static void add_stack(struct division *work, struct stack stack, double ns, bool is_blocked)
{
    work->samples++;
    if (!is_blocked)
        libraries_add(&work->libraries, stack, ns);
    for (size_t i = 0; i < stack.depth; i++) {
        struct function *function = table_get(&work->functions, &stack.frames[i].key);
        if (!function)
            return;
        if (!function->row.name) {
            function->row = frame_row(&stack.frames[i]);
            function->row.library = frame_foreign_library(&stack.frames[i]);
        }
        if (i == 0 && !is_blocked) {
            function->self_ns += ns;
            function->samples++;
        }
        if (function->last_sample != work->samples)
            function->total_ns += ns;
        function->last_sample = work->samples;
    }
}

static void add_sample(void *context, const struct sample *sample)
{
    struct division *work = context;
    const struct thread_facts *thread = table_find(&work->rank->threads, &sample->thread);
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    const double ns = thread ? sample_ns(work->rank, thread, sample) : 0;
    if (!thread || (is_blocked ? ns == 0 : !is_divisible(thread)) ||
        is_idle_pool(&work->frames, sample))
        return;
    if (sample->kind == SAMPLE_APPLICATION || is_blocked)
        add_stack(work, frames_of_stack(&work->frames, sample->frames, sample->depth), ns,
                  is_blocked);
    else if (sample->kind == SAMPLE_PROFILER)
        add_stack(work, (struct stack){&work->profiler, 1}, ns, false);
}

static void add_stand_in(struct profile_table *table, const char *name, uint64_t ns)
{
    if (ns)
        profile_table_add(table,
                          (struct profile_row){
                              .kind = ROW_FUNCTIONS, .name = name, .self_ns = ns, .total_ns = ns});
}

void profile_functions(const struct run *run, const struct rank *rank, struct symbols *symbols,
                       struct profile_table *table)
{
    struct division work = {rank, .profiler = stand_in_frame(NAME_PROFILER),
                            .functions = TABLE_OF(struct function, 1)};
    work.libraries = libraries_open();
    frames_open(&work.frames, rank, symbols);
    rank_walk_samples(run, rank, add_sample, &work);
    TABLE_EACH (struct function, function, &work.functions) {
        function->row.kind = ROW_FUNCTIONS;
        function->row.calls = function->samples;
        function->row.self_ns = whole_up_to(function->self_ns, MAX_NS);
        function->row.total_ns = whole_up_to(function->total_ns, MAX_NS);
        profile_table_add(table, function->row);
    }
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        struct outside_time outside = outside_time_of(rank, thread);
        add_stand_in(table, NAME_OFF_CPU, outside.off_cpu_ns);
        add_stand_in(table, NAME_UNSAMPLED,
                     outside.unsampled_ns + (is_divisible(thread) ? 0 : outside.on_cpu_ns));
    }
    table_free(&work.functions);
    libraries_close(&work.libraries, table);
    frames_close(&work.frames);
}
