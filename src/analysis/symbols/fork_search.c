/* The thread that forks a region works in it too, so its own samples show what leads to each root,
 * and when. A root in which it was never seen is an *orphan*. That goes on into the site of its
 * region, and from there into the callers with which the site's function was seen. */

#include "analysis/symbols/fork_search.h"

#include "analysis/symbols/construct_names.h"
#include "analysis/symbols/frames.h"
#include "util/whole.h"

#define MAX_WITNESSES 16

/* When one worker was in a root. */
struct sighting {
    uint64_t function;
    uint64_t thread, count, ticks[MAX_WITNESSES];
    uint64_t site, site_function; /* Of an orphan. */
    uint64_t last_sample;         /* So that recursion counts once. */
};

struct site_function {
    uint64_t function;
};

struct search {
    struct rank *rank;
    const struct run *run;
    struct frames frames;
    struct table addresses; /* struct root_address */
    struct table orphans;   /* struct sighting. At first it has every root. */
    struct table site_functions;
    uint64_t samples;

    /* Of the walk through a worker's events. */
    uint64_t thread, region, since_ticks;
};

/* The frames of the runtime between a root and its caller. */
struct crossing {
    size_t root, caller;
    uint64_t runtime;
};

/* What all others at the code address were inlined into. */
static struct frame function_at(struct search *search, uint64_t code_address)
{
    const struct stack stack = frames_at(&search->frames, code_address);
    return stack.depth ? stack.frames[stack.depth - 1] : stand_in_frame("");
}

/* Finds the outermost among the first `depth` frames. */
static bool find_crossing(struct search *search, const struct sample *sample, size_t depth,
                          struct crossing *crossing)
{
    *crossing = (struct crossing){0};
    while (depth--) {
        const struct frame frame = function_at(search, sample->frames[depth]);
        if (frame_is_openmp(&frame)) {
            crossing->caller = crossing->runtime ? crossing->caller : depth + 1;
            crossing->runtime = sample->frames[depth];
        } else if (crossing->runtime && !frame.is_runtime) {
            crossing->root = depth;
            return true;
        }
    }
    return false;
}

/* Whether the stack ends where the runtime has started its thread. */
static bool ends_in_runtime(struct search *search, const struct sample *sample)
{
    for (size_t depth = sample->depth; depth--;) {
        const struct frame frame = function_at(search, sample->frames[depth]);
        if (frame_is_openmp(&frame) || (!frame.is_runtime && !is_system_library(frame.library)))
            return frame_is_openmp(&frame);
    }
    return false;
}

static void see_worker(struct search *search, const struct sample *sample)
{
    struct crossing crossing;
    if (!ends_in_runtime(search, sample) ||
        !find_crossing(search, sample, sample->depth, &crossing))
        return;
    const uint64_t code_address = sample->frames[crossing.root];
    const uint64_t function = function_at(search, code_address).key;
    table_put(&search->addresses, &(struct root_address){code_address, function, crossing.runtime});
    struct sighting *sighting = table_get(&search->orphans, &function);
    if (!sighting || !sample->ticks || sighting->count == MAX_WITNESSES ||
        (sighting->count && sighting->thread != sample->thread))
        return;
    sighting->thread = sample->thread;
    sighting->ticks[sighting->count++] = sample->ticks;
}

/* The region began at some time since the sample before, or before the thread was blocked. */
static uint64_t begin_ticks(const struct rank *rank, const struct sample *sample)
{
    const uint64_t ns = sample->kind == SAMPLE_BLOCKED
                            ? sample->blocked_ns
                            : MIN(sample->cpu_ns, rank->process.sample_period_ns) / 2;
    return sample->ticks
               ? sample->ticks - whole_up_to((double)ns / rank->ns_per_tick, sample->ticks - 1)
               : 0;
}

/* Further in, the runtime is also crossed to run a task, which says nothing about a region. */
static void see_forker(struct search *search, const struct sample *sample)
{
    struct forks *forks = &search->rank->forks;
    uint64_t outer_function = 0;
    struct crossing crossing = {.root = sample->depth};
    while (find_crossing(search, sample, crossing.root, &crossing) &&
           crossing.caller < sample->depth) {
        const uint64_t *callers = sample->frames + crossing.caller;
        const uint64_t function = function_at(search, sample->frames[crossing.root]).key;
        const uint64_t fork[] = {sample->thread, CALL_OMP_FORK, *callers};
        if (outer_function &&
            (function == outer_function || !table_find(&search->rank->sync_totals, fork)))
            continue;
        outer_function = function;
        struct fork_root *root = forks_root(forks, function);
        const uint64_t stack = forks_stack(forks, callers, sample->depth - crossing.caller, 0);
        if (root)
            forks_add(forks, root, sample->thread, (struct forker){stack, sample->cpu_ns},
                      begin_ticks(search->rank, sample));
    }
}

static void see_sample(void *context, const struct sample *sample)
{
    struct search *search = context;
    const struct thread_facts *thread = table_find(&search->rank->threads, &sample->thread);
    if (thread && thread->is_team_worker)
        see_worker(search, sample);
    else if (thread && thread->in_team)
        see_forker(search, sample);
}

/* Lets the stacks go on from the roots whose forkers are known, and leaves the orphans. */
static void publish_roots(struct search *search)
{
    struct forks *forks = &search->rank->forks;
    TABLE_EACH (const struct root_address, address, &search->addresses) {
        const struct fork_root *root = forks_root(forks, address->function);
        if (!root || !root->forkers.count)
            continue;
        table_put(&forks->addresses, address);
        struct sighting *sighting = table_find(&search->orphans, &address->function);
        if (sighting)
            table_remove(&search->orphans, sighting);
    }
}

static void see_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    if (!kind_is_sync(signature->kind))
        return;
    const uint64_t region = signature->call == CALL_OMP_JOIN ? signature->site : search->region;
    TABLE_EACH (struct sighting, orphan, &search->orphans)
        for (size_t i = 0; orphan->thread == search->thread && i < orphan->count && !orphan->site;
             i++)
            if (orphan->ticks[i] > search->since_ticks && orphan->ticks[i] <= event->enter_ticks)
                orphan->site = region;
    search->region = region_after(signature, search->region);
    search->since_ticks = event->exit_ticks;
}

/* An outlined function has the name of the function that holds its construct. */
static uint64_t site_by_name(struct search *search, uint64_t function)
{
    uint64_t only = 0;
    bool has_several = false;
    TABLE_EACH (const struct sync_total, total, &search->rank->sync_totals) {
        if (total->call != CALL_OMP_FORK)
            continue;
        const struct stack stack = frames_at(&search->frames, total->site);
        if (stack.depth && stack.frames->key == function)
            return total->site;
        has_several |= only && only != total->site;
        only = total->site;
    }
    return has_several ? 0 : only;
}

static void find_sites(struct search *search)
{
    TABLE_EACH (const struct thread_facts, thread, &search->rank->threads) {
        bool is_witness = false;
        TABLE_EACH (const struct sighting, orphan, &search->orphans)
            is_witness |= orphan->count && orphan->thread == thread->thread;
        search->thread = thread->thread;
        search->region = search->since_ticks = 0;
        if (is_witness)
            thread_walk_events(search->run, search->rank, thread,
                               &(struct walker){see_event, NULL, search});
    }
    TABLE_EACH (struct sighting, orphan, &search->orphans) {
        orphan->site = orphan->site ? orphan->site : site_by_name(search, orphan->function);
        orphan->site_function = orphan->site ? function_at(search, orphan->site).key : 0;
        table_get(&search->site_functions, &orphan->site_function);
    }
}

/* The time of such a sample says nothing, since it may come before or after the region. */
static void adopt(struct search *search, const struct sighting *orphan, uint64_t callers,
                  uint64_t ns)
{
    struct forks *forks = &search->rank->forks;
    struct fork_root *root = table_find(&forks->roots, &orphan->function);
    if (root && orphan->site)
        forks_add(forks, root, 0,
                  (struct forker){forks_stack(forks, &orphan->site, 1, callers), ns}, 0);
}

static void see_site_functions(void *context, const struct sample *sample)
{
    struct search *search = context;
    if (ends_in_runtime(search, sample))
        return;
    search->samples++;
    for (size_t depth = sample->depth; depth; depth--) {
        const uint64_t function = function_at(search, sample->frames[depth - 1]).key;
        if (!table_find(&search->site_functions, &function))
            continue;
        const uint64_t callers =
            forks_stack(&search->rank->forks, sample->frames + depth, sample->depth - depth, 0);
        TABLE_EACH (struct sighting, orphan, &search->orphans) {
            if (!callers || orphan->site_function != function ||
                orphan->last_sample == search->samples)
                continue;
            orphan->last_sample = search->samples;
            adopt(search, orphan, callers, sample->cpu_ns);
        }
    }
}

static void adopt_orphans(struct search *search)
{
    find_sites(search);
    rank_walk_samples(search->run, search->rank, see_site_functions, search);
    TABLE_EACH (const struct sighting, orphan, &search->orphans)
        if (!orphan->last_sample)
            adopt(search, orphan, 0, 1);
    publish_roots(search);
}

void forks_search(struct rank *rank, const struct run *run, struct symbols *symbols)
{
    if (rank->forks.is_searched || !rank->team_workers.entries.count)
        return;
    rank->forks.is_searched = true;
    struct search search = {rank, run, .addresses = TABLE_OF(struct root_address, 1),
                            TABLE_OF(struct sighting, 1), TABLE_OF(struct site_function, 1)};
    frames_open(&search.frames, rank, symbols);
    rank_walk_samples(run, rank, see_sample, &search);
    publish_roots(&search);
    if (search.orphans.entries.count)
        adopt_orphans(&search);
    name_constructs(rank, run, &search.frames);
    table_free(&search.addresses);
    table_free(&search.orphans);
    table_free(&search.site_functions);
    frames_close(&search.frames);
}
