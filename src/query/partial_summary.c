#include "query/partial_summary.h"

#include "analysis/model/stand_ins.h"
#include "analysis/profile/annotations.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/libraries.h"
#include "analysis/profile/objects.h"
#include "analysis/profile/rank_summary.h"
#include "analysis/summary/build.h"
#include "analysis/waits/wait_paths.h"
#include "query/portions.h"
#include "query/scoped_blame.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/whole.h"

struct function_time {
    uint64_t key;
    struct profile_row row;
    double self_ns, total_ns;
    uint64_t last_portion; /* So that recursion counts once. */
};

struct gathering {
    const struct selection *selection;
    struct run_summary *summary;
    struct run_facts facts;
    struct table functions; /* Of the present rank. */
    struct libraries libraries;
    uint64_t portions;
    rank_totals_visitor *visit; /* Or NULL. */
    void *context;
};

static uint64_t whole(double value)
{
    return whole_up_to(value, MAX_NS);
}

static void add_portion(void *context, const struct portion *portion)
{
    struct gathering *work = context;
    if (portion->kind != PORTION_FUNCTION && portion->kind != PORTION_STAND_IN)
        return;
    work->portions++;
    if (portion->is_sample)
        libraries_add(&work->libraries, portion->stack, portion->ns);
    for (size_t i = 0; i < portion->stack.depth; i++) {
        const struct frame *frame = &portion->stack.frames[i];
        struct function_time *function = table_get(&work->functions, &frame->key);
        if (!function)
            return;
        if (!function->row.name) {
            function->row = frame_row(frame);
            function->row.library = frame_foreign_library(frame);
        }
        function->self_ns += i ? 0 : portion->ns;
        function->row.calls += !i && portion->is_sample;
        function->total_ns += function->last_portion == work->portions ? 0 : portion->ns;
        function->last_portion = work->portions;
    }
}

/* Returns the rank's time off the CPU. */
static double add_functions(struct gathering *work, struct profile_table *own)
{
    const struct function_time *off_cpu =
        table_find(&work->functions, &(uint64_t){stand_in_frame(NAME_OFF_CPU).key});
    const double off_cpu_ns = off_cpu ? off_cpu->self_ns : 0;
    TABLE_EACH (struct function_time, function, &work->functions) {
        function->row.kind = ROW_FUNCTIONS;
        function->row.self_ns = whole(function->self_ns);
        function->row.total_ns = whole(function->total_ns);
        profile_table_add(own, function->row);
    }
    table_free(&work->functions);
    libraries_close(&work->libraries, own);
    work->libraries = libraries_open();
    return off_cpu_ns;
}

static void add_site(struct gathering *work, const struct rank *rank, const struct site_time *site,
                     struct profile_table *own)
{
    struct profile_row rows[2] = {
        site_row(rank, &work->selection->merged->symbols, site->call, site->site)};
    rows[1] = (struct profile_row){.kind = ROW_CALLS, .name = rows[0].name};
    for (struct profile_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        row->total_ns = whole(site->wait_ns);
        profile_table_add(&work->facts.causes, *row);
        row->calls = whole(site->calls);
        row->bytes = whole_up_to(site->bytes, INT64_MAX);
        row->total_ns = whole(site->total_ns);
        row->min_ns = site->min_ns;
        row->max_ns = site->max_ns;
        profile_table_add(own, *row);
    }
}

/* Also fills in the rank's sums. */
static void add_sites(struct gathering *work, const struct chosen_rank *chosen,
                      struct profile_table *own, struct rank_summary *row)
{
    double calls = 0;
    row->mpi_s = row->wait_s = row->finalize_s = 0;
    TABLE_EACH (const struct site_time, site, &chosen->calls->sites) {
        row->wait_s += SECONDS(site->wait_ns);
        if (site->call == CALL_PATH_FINALIZE && site->is_mpi)
            row->finalize_s = SECONDS(site->total_ns);
        else if (site->is_mpi && !site->is_unreturned &&
                 site->calls + site->total_ns + site->wait_ns > 0)
            add_site(work, chosen->rank, site, own);
        calls += site->is_mpi ? site->calls : 0;
    }
    row->calls = (int64_t)whole(calls);
    row->mpi_s = MAX(SECONDS(chosen->mpi_ns) - row->finalize_s, 0);
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (chosen->calls->kind_ns[kind] > 0)
            profile_table_add(
                &work->facts.causes,
                (struct profile_row){.kind = ROW_WAIT_KINDS,
                                     .name = wait_kind_name(kind),
                                     .total_ns = whole(chosen->calls->kind_ns[kind])});
}

static void add_objects_and_regions(struct gathering *work, const struct chosen_rank *chosen,
                                    struct profile_table *own)
{
    const struct call_times *calls = chosen->calls;
    struct rank part = *chosen->rank;
    if (scope_cuts_time(calls->scope)) {
        part.sizes = calls->sizes;
        part.objects = calls->objects;
    } else {
        profile_regions(&part, false, own);
    }
    TABLE_EACH (const struct region_total, region, &calls->regions)
        if (region->calls || region->ticks)
            profile_table_add(
                own, (struct profile_row){.kind = ROW_REGIONS,
                                          .name = rank_region_name(&part, region->identity),
                                          .calls = region->calls,
                                          .total_ns = region->ticks,
                                          .self_ns = region->self_ticks});
    profile_sizes(&part, own);
    profile_objects(&part, &work->selection->merged->symbols, own);
}

/* Keeps the heaviest, in order. */
static void add_pairs(struct gathering *work, const struct chosen_rank *chosen)
{
    struct arena *arena = &work->selection->merged->arena;
    __typeof__(work->summary->pairs) *pairs = &work->summary->pairs;
    TABLE_EACH (const struct sent_total, sent, &chosen->calls->sent) {
        const struct pair_summary pair = {chosen->rank->number, (int64_t)sent->receiver,
                                          (int64_t)sent->messages, (int64_t)sent->bytes};
        if (pairs->count < MAX_PAIRS)
            LIST_ADD(arena, *pairs, pair);
        else if (pair.bytes > pairs->rows[MAX_PAIRS - 1].bytes)
            pairs->rows[MAX_PAIRS - 1] = pair;
        for (size_t i = pairs->count; i-- > 1 && pairs->rows[i].bytes > pairs->rows[i - 1].bytes;) {
            const struct pair_summary lighter = pairs->rows[i - 1];
            pairs->rows[i - 1] = pairs->rows[i];
            pairs->rows[i] = lighter;
        }
    }
}

/* With what does not depend on the time. */
static struct rank_summary rank_without_times(const struct run_summary *all, uint32_t number)
{
    struct rank_summary row = unknown_rank();
    row.rank = number;
    if (number >= all->ranks.count)
        return row;
    const struct rank_summary *known = &all->ranks.rows[number];
    row.program = known->program;
    row.host = known->host;
    row.cpus = known->cpus;
    row.cores = known->cores;
    row.packages = known->packages;
    row.numa_nodes = known->numa_nodes;
    row.bound = known->bound;
    row.threads = known->threads;
    row.workers = known->workers;
    row.busy_threads = known->busy_threads;
    row.before_init_s = known->before_init_s;
    row.init_s = known->init_s;
    return row;
}

static void take_lists(struct run_summary *summary, struct run_facts *facts, struct arena *arena)
{
    struct run_summary built = {0};
    profile_table_sort(&facts->totals);
    profile_table_sort(&facts->causes);
    build_totals(&built, facts, arena);
    build_waits(&built, facts, arena);
    LIST_EACH (call, built.calls)
        if (!call->calls)
            call->min_s = call->max_s = NO_NUMBER;
    summary->calls = built.calls;
    summary->sites = built.sites;
    summary->regions = built.regions;
    summary->functions = built.functions;
    summary->libraries = built.libraries;
    summary->message_sizes = built.message_sizes;
    summary->communicators = built.communicators;
    summary->windows = built.windows;
    summary->files = built.files;
    summary->waits = built.waits;
}

bool partial_summary_has(const char *list)
{
    return text_is_any(list, WORDS("ranks", "calls", "sites", "regions", "functions", "libraries",
                                   "message_sizes", "communicators", "windows", "files", "waits",
                                   "pairs", "blame", "blame_paths"));
}

static void start_facts(struct gathering *work)
{
    facts_init(&work->facts);
    work->facts.has_waits = selection_has_waits(work->selection);
}

static void hand_over_rank(struct gathering *work, uint32_t rank)
{
    SCOPED(arena) arena = {0};
    struct run_summary totals = {0};
    take_lists(&totals, &work->facts, &arena);
    work->visit(work->context, rank, &totals);
    facts_free(&work->facts);
    start_facts(work);
}

static void add_rank(void *context, const struct chosen_rank *chosen)
{
    struct gathering *work = context;
    struct merged *merged = work->selection->merged;
    const struct rank *rank = chosen->rank;
    struct rank_summary row = rank_without_times(merged->summary, rank->number);
    SCOPED(profile_table) own;
    profile_table_init(&own);
    const double off_cpu_ns = add_functions(work, &own);
    row.off_cpu_s = number_if(rank->process.sample_period_ns, SECONDS(off_cpu_ns));
    add_sites(work, chosen, &own, &row);
    add_objects_and_regions(work, chosen, &own);
    add_pairs(work, chosen);
    row.wall_s = SECONDS(chosen->ns);
    row.calling_s = SECONDS(chosen->calling_ns);
    row.traced_s = SECONDS(chosen->traced_ns);
    row.wait_s = number_if(work->facts.has_waits, row.wait_s);
    LIST_ADD(&merged->arena, work->summary->ranks, row);
    profile_table_add_rank(&work->facts.totals, &own, rank->number);
    array_push(&work->facts.ranks, &(struct rank_row){.rank = rank->number, .readable = true});
    if (work->visit)
        hand_over_rank(work, rank->number);
}

struct run_summary *partial_totals_by_rank(const struct selection *selection,
                                           struct analysed *trace, rank_totals_visitor *visit,
                                           void *context, struct error *error)
{
    const struct run_summary *all = selection->merged->summary;
    struct arena *arena = &selection->merged->arena;
    struct run_summary *summary = arena_allocate(arena, sizeof *summary);
    struct gathering work = {selection, summary, .functions = TABLE_OF(struct function_time, 1),
                             .visit = visit, .context = context};
    work.libraries = libraries_open();
    start_facts(&work);
    if (summary) {
        *summary = (struct run_summary){
            .schema = all->schema, .run = all->run, .clock = all->clock, .warnings = all->warnings};
        if (trace)
            LIST_OPEN(summary->pairs);
        if (portions_walk(selection, trace, &(struct portion_sink){&work, add_portion, add_rank},
                          &summary->selection, error) == 0)
            take_lists(summary, &work.facts, arena);
    }
    facts_free(&work.facts);
    table_free(&work.functions);
    if (memory_ran_out())
        error_set(error, "out of memory");
    return error_is_set(error) ? NULL : summary;
}

struct run_summary *partial_totals(const struct selection *selection, struct analysed *trace,
                                   struct error *error)
{
    return partial_totals_by_rank(selection, trace, NULL, NULL, error);
}

struct run_summary *partial_summary(const struct selection *selection, struct analysed *trace,
                                    struct error *error)
{
    struct run_summary *summary = partial_totals(selection, trace, error);
    struct scoped_blame blame = {0};
    if (!summary || scoped_blame(selection, BLAME_FOR_SELECTION, &blame, error) < 0)
        return NULL;
    summary->blame = blame.functions;
    summary->blame_paths = blame.paths;
    if (memory_ran_out())
        error_set(error, "out of memory");
    return error_is_set(error) ? NULL : summary;
}
