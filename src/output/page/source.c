#include "output/page/source.h"

#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/functions.h"
#include "output/common/chosen_ranks.h"

struct walking {
    struct source *source;
    const struct slice_visitor *visitor;
};

struct sampling {
    struct thread_walk *walk;
    int64_t previous_ns;
};

struct gauging {
    struct thread_walk *walk;
    struct slice held;
};

struct visiting {
    struct source *source;
    bool (*visit)(void *context, struct rank *rank);
    void *context;
};

static bool visit_rank(void *context, struct rank *rank)
{
    const struct visiting *visiting = context;
    struct source *source = visiting->source;
    names_enter_rank(&source->names, rank);
    stack_tree_enter_rank(&source->stacks);
    const bool go_on = visiting->visit(visiting->context, rank);
    names_enter_rank(&source->names, NULL);
    return go_on;
}

void source_each_rank(struct source *source, const char *stage,
                      bool (*visit)(void *context, struct rank *rank), void *context)
{
    const struct chosen_ranks chosen = {source->worker, source->ranks, &source->progress, stage};
    chosen_ranks_each(&chosen, rank_load_totals, visit_rank,
                      &(struct visiting){source, visit, context});
}

bool walk_emit(struct thread_walk *walk, enum track_kind kind, uint64_t row,
               const struct slice *slice)
{
    struct source *source = walk->source;
    if (!(slice->flags & SLICE_PART) &&
        (slice->to_ns < source->from_ns || slice->from_ns >= source->to_ns))
        return false;
    if (row >= MAX_ROWS)
        source->rowless++;
    else
        walk->visitor->visit(walk->visitor->context,
                             &(struct track_key){walk->life.rank, walk->life.thread, kind, row},
                             slice);
    return true;
}

void walk_change_value(struct thread_walk *walk, enum track_kind kind, uint64_t row,
                       struct slice *held, int64_t ns, const struct slice *next)
{
    if (held->label) {
        ns = held->to_ns = MAX(ns, held->from_ns);
        walk_emit(walk, kind, row, held);
    }
    if (next) {
        *held = *next;
        held->from_ns = ns;
    }
}

static void add_reading(void *context, const struct memory_record *record)
{
    struct gauging *gauging = context;
    struct thread_walk *walk = gauging->walk;
    walk_change_value(
        walk, TRACK_MEMORY, 0, &gauging->held, walk_ns(walk, record->ticks),
        &(struct slice){.label = names_label(&walk->source->names, "memory", "Memory"),
                        .count = 1,
                        .bits = bits_of((double)record->bytes)});
}

static void add_memory(struct thread_walk *walk)
{
    struct gauging gauging = {walk};
    rank_walk_memory(walk->source->worker->run, walk->rank->number, add_reading, &gauging);
    walk_change_value(walk, TRACK_MEMORY, 0, &gauging.held, walk_ns(walk, walk->rank->end_ticks),
                      NULL);
}

static void add_pauses(struct thread_walk *walk)
{
    const struct rank *rank = walk->rank;
    int64_t told_ns = walk->life.from_ns;
    for (struct gap gap = gap_ending_after(&rank->pauses, 0);
         (walk->life.is_counted || !walk->life.thread) && gap.from_ticks < rank->end_ticks;
         gap = gap_ending_after(&rank->pauses, gap.to_ticks)) {
        const int64_t from_ns = walk_ns(walk, MAX(gap.from_ticks, rank->process.start_ticks));
        const int64_t to_ns = walk_ns(walk, MIN(gap.to_ticks, rank->end_ticks));
        struct slice slice = {MAX(from_ns, told_ns), MIN(to_ns, walk->life.to_ns),
                              names_label(&walk->source->names, "pause", NAME_UNTRACED), 1};
        if (slice.from_ns < slice.to_ns)
            walk_emit(walk, TRACK_PAUSES, 0, &slice);
        told_ns = MAX(told_ns, slice.to_ns);
    }
}

/* A sample is drawn over the CPU time that it stands for, which lies before it. */
static void add_sample(void *context, const struct sample *sample)
{
    struct sampling *sampling = context;
    struct thread_walk *walk = sampling->walk;
    struct source *source = walk->source;
    if (sample->thread != walk->life.thread || !sample->ticks)
        return;
    const int64_t ns = walk_ns(walk, sample->ticks);
    struct slice slice = {MAX(ns - (int64_t)sample->cpu_ns, sampling->previous_ns), ns, .count = 1};
    sampling->previous_ns = MAX(sampling->previous_ns, ns);
    if (sample->kind != SAMPLE_APPLICATION || !sample->depth || slice.from_ns > ns)
        return;
    const struct profile_row row =
        function_row(source->names.symbols, walk->rank, sample->frames[0]);
    slice.label = names_function(&source->names, row.name, row.file, row.line);
    slice.site = names_site(&source->names, sample->frames[0]);
    slice.stack = stack_tree_find(&source->stacks, sample->frames, sample->depth);
    walk_emit(walk, TRACK_FUNCTIONS, 0, &slice);
}

static struct thread_life life_of(const struct thread_walk *walk)
{
    const struct rank *rank = walk->rank;
    const struct thread_facts *facts = walk->facts;
    const uint64_t from_ticks = thread_start_ticks(rank, facts);
    uint64_t to_ticks = thread_traced_end_ticks(rank, facts);
    /* Or the time of the events that are lost would be shown as computing. */
    if (rank->damage && !facts->thread)
        to_ticks = MIN(to_ticks, facts->total.last_ticks);
    const bool takes_part = !facts->thread || thread_takes_part(facts) || facts->stuck_ticks;
    return (struct thread_life){rank->number, facts->thread, walk_ns(walk, from_ticks),
                                walk_ns(walk, MAX(from_ticks, to_ticks)),
                                takes_part && !rank_is_relay(rank, facts->thread)};
}

static bool walk_rank(void *context, struct rank *rank)
{
    struct walking *walking = context;
    const struct slice_visitor *visitor = walking->visitor;
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        struct thread_walk walk = {walking->source, visitor, rank, facts};
        walk.life = life_of(&walk);
        add_pauses(&walk);
        if (!facts->thread)
            add_memory(&walk);
        walk_nodes(&walk);
        marked_emit(&walk);
        thread_walk_samples(walking->source->worker->run, rank, facts, add_sample,
                            &(struct sampling){&walk, INT64_MIN});
        visitor->end_thread(visitor->context, &walk.life);
    }
    return visitor->go_on(visitor->context);
}

void source_walk(struct source *source, const char *stage, const struct slice_visitor *visitor)
{
    struct walking walking = {source, visitor};
    marked_rewind(&source->marked);
    source->rowless = 0;
    source_each_rank(source, stage, walk_rank, &walking);
}
