#include "output/page/source.h"

#include "analysis/model/stand_ins.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/functions.h"

struct sampling {
    struct track_walk *walk;
    int64_t previous_ns;
    bool counts_blocked;
};

/* All ranks have the same, so the first that can be read says which. */
static void find_time_slices(struct source *source, const struct selection *selection)
{
    struct reading *reading = &source->reading;
    const struct scope scope = selection_scope(selection);
    const struct rank *rank = reading_first_rank(reading, NULL, rank_load_totals);
    if (!rank || !is_thinned(&scope.thinning))
        return;
    SCOPED(chosen_time) slices =
        chosen_slices(&scope.thinning, &reading->merged->timeline, rank, scope.whole_from_ns);
    for (uint64_t ns = (uint64_t)source->from_ns; ns < (uint64_t)source->to_ns;) {
        const uint64_t next_ns = MIN(chosen_change_after(&slices, ns), (uint64_t)source->to_ns);
        if (chosen_time_holds(&slices, (int64_t)ns))
            array_push(&source->time_slices, &(struct window){(int64_t)ns, (int64_t)next_ns});
        ns = next_ns;
    }
    if (scope.whole_from_ns < source->to_ns - 1)
        array_push(&source->time_slices,
                   &(struct window){MAX(scope.whole_from_ns, source->from_ns), source->to_ns});
}

void source_open(struct source *source, const struct selection *selection, size_t max_stacks)
{
    struct reading *reading = &source->reading;
    *source = (struct source){.time_slices = ARRAY_OF(struct window)};
    reading_open(reading, selection);
    const struct window run = {0, seconds_to_ns(reading->merged->summary->run.wall_s)};
    const struct window time = window_overlap(window_overlap(reading->window, reading->kept), run);
    source->from_ns = time.from_ns;
    source->to_ns = MAX(time.to_ns, time.from_ns) + 1;
    names_open(&source->names, &reading->merged->symbols);
    source->stacks = stack_tree_of(reading, max_stacks, true);
    spool_open(&source->spans, &reading->worker, sizeof(struct laid_span));
    progress_start(&reading->progress, "finding waits and causes", 0);
    if (reading_open_trace(reading) && reading->merged->summary->estimate.thinned)
        find_time_slices(source, selection);
}

int source_close(struct source *source, struct error *error)
{
    spool_close(&source->spans);
    lanes_close(&source->lanes);
    array_free(&source->time_slices);
    stack_tree_free(&source->stacks);
    names_close(&source->names);
    return reading_close(&source->reading, error);
}

static void keep_span(void *spans, const void *span)
{
    spool_put(spans, (const struct laid_span *)span);
}

void source_lay_spans(struct source *source)
{
    lanes_open(&source->lanes, &source->reading,
               (struct lane_request){{source->from_ns, source->to_ns}, .with_regions = true},
               keep_span, &source->spans);
}

static int64_t walk_ns(const struct track_walk *walk, uint64_t ticks)
{
    return reading_ns(&walk->source->reading, walk->rank->number, ticks);
}

/* A region inside another of the same name adds nothing to its total, and so has its own label. */
static void add_span(struct track_walk *walk, const struct laid_span *span)
{
    static const enum track_kind tracks[] = {[LANES_OF_PHASES] = TRACK_PHASES,
                                             [LANES_OF_REGIONS] = TRACK_REGIONS,
                                             [LANES_OF_PAIRS] = TRACK_PAIRS};
    const char *kind = span->kind == SPAN_PHASE                     ? "phase"
                       : span->kind == SPAN_REGION && span->repeats ? "repeat"
                                                                    : "region";
    const int64_t from_ns = ns_of_order(span->order);
    struct event_text text;
    struct page_slice slice = {
        from_ns,
        from_ns + span->length_ns,
        names_label(&walk->source->names, kind, span->name),
        1,
        span->id,
        SLICE_EVENT | (span->flags & SPAN_NO_END ? SLICE_UNFINISHED : 0) |
            (span->flags & SPAN_NO_BEGIN ? SLICE_UNBEGUN : 0) |
            (span->flags & SPAN_AMBIGUOUS ? SLICE_AMBIGUOUS : 0) |
            (span->flags & SPAN_HALF_TRACED ? SLICE_HALF_TRACED : 0) |
            (span->kind == SPAN_PHASE || span->kind == SPAN_PAIR ? SLICE_NUMBERED : 0),
        (int64_t)event_index(span->event),
        .text = lanes_text(&walk->source->lanes, span, &text)};
    if (span->group == LANES_OF_PAIRS) {
        slice.peer = location_rank(span->end_location);
        slice.peer_thread = location_thread(span->end_location);
    }
    walk_emit(walk, tracks[span->group], span->lane, &slice);
}

static void add_memory(struct track_walk *walk)
{
    SCOPED(array) records = rank_read_memory(walk->source->reading.run, walk->rank->number);
    struct page_slice held = {0};
    ARRAY_EACH (const struct memory_record, record, &records)
        walk_change_value(
            walk, TRACK_MEMORY, 0, &held, walk_ns(walk, record->ticks),
            (struct page_slice){.label = names_label(&walk->source->names, "memory", "Memory"),
                                .count = 1,
                                .bits = bits_of((double)record->bytes)});
    walk_change_value(walk, TRACK_MEMORY, 0, &held, walk_ns(walk, walk->rank->end_ticks), held);
}

static void add_untraced(struct track_walk *walk, int64_t from_ns, int64_t to_ns)
{
    struct page_slice slice = {MAX(from_ns, walk->untold.from_ns), MIN(to_ns, walk->untold.to_ns),
                               names_label(&walk->source->names, "pause", NAME_UNTRACED), 1};
    if (slice.from_ns < slice.to_ns && (walk->life.is_counted || !walk->life.thread))
        walk_emit(walk, TRACK_PAUSES, 0, &slice);
    walk->untold.from_ns = MAX(walk->untold.from_ns, slice.to_ns);
}

static void add_pauses(struct track_walk *walk, int64_t until_ns)
{
    const struct rank *rank = walk->rank;
    for (; walk->gap.from_ticks < rank->end_ticks;
         walk->gap = gap_ending_after(&rank->pauses, walk->gap.to_ticks)) {
        const int64_t from_ns = walk_ns(walk, MAX(walk->gap.from_ticks, rank->process.start_ticks));
        if (from_ns > until_ns)
            return;
        add_untraced(walk, from_ns, walk_ns(walk, MIN(walk->gap.to_ticks, rank->end_ticks)));
    }
}

void walk_add_skip(struct track_walk *walk, int64_t from_ns, int64_t to_ns)
{
    add_pauses(walk, from_ns);
    add_untraced(walk, from_ns, to_ns);
}

/* A sample is drawn over the time that it stands for, which lies before it. */
static void add_sample(void *context, const struct sample *sample)
{
    struct sampling *sampling = context;
    struct track_walk *walk = sampling->walk;
    struct source *source = walk->source;
    if (sample->thread != walk->life.thread || !sample->ticks)
        return;
    const int64_t ns = walk_ns(walk, sample->ticks);
    struct page_slice slice = {MAX(ns - (int64_t)sample->cpu_ns, sampling->previous_ns), ns,
                               .count = 1};
    sampling->previous_ns = MAX(sampling->previous_ns, ns);
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED && sampling->counts_blocked;
    if ((sample->kind != SAMPLE_APPLICATION && !is_blocked) || !sample->depth || slice.from_ns > ns)
        return;
    const struct stack stack =
        frames_of_stack(&source->reading.frames, sample->frames, sample->depth);
    if (!stack.depth)
        return;
    const struct frame leaf = is_blocked ? stand_in_frame(NAME_OFF_CPU) : *stack.frames;
    slice.label =
        names_function(&source->names, leaf.function, leaf.function_file, leaf.function_line);
    slice.site = names_site(&source->names, sample->frames[0]);
    slice.stack = stack_tree_sample(&source->stacks, sample);
    walk_emit(walk, TRACK_FUNCTIONS, 0, &slice);
}

static struct thread_life life_of(const struct track_walk *walk, const struct thread_facts *facts)
{
    const struct rank *rank = walk->rank;
    const uint64_t from_ticks = thread_start_ticks(rank, facts);
    uint64_t to_ticks = thread_traced_end_ticks(rank, facts);
    /* Or the time of the events that are lost would be shown as computing. */
    if (rank->damage && !facts->thread)
        to_ticks = MIN(to_ticks, facts->total.last_ticks);
    const bool takes_part = !facts->thread || thread_takes_part(facts) || facts->stuck_ticks;
    return (struct thread_life){rank->number,
                                facts->thread,
                                walk_ns(walk, from_ticks),
                                walk_ns(walk, MAX(from_ticks, to_ticks)),
                                takes_part && !rank_is_relay(rank, facts->thread),
                                facts->is_team_worker,
                                rank_is_relay(rank, facts->thread)};
}

void source_walk(struct source *source, const char *stage, const struct track_visitor *visitor)
{
    struct spool_reader *spans = spool_read_all(&source->spans);
    const struct laid_span *span = spool_next(spans);
    source->rowless = 0;
    READING_EACH_RANK (rank, &source->reading, stage, rank_load_totals) {
        reading_find_forks(&source->reading);
        names_enter_rank(&source->names, rank);
        TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
            const uint64_t location = location_id(rank->number, facts->thread);
            struct track_walk walk = {source, visitor, rank};
            walk.life = life_of(&walk, facts);
            walk.untold = (struct window){walk.life.from_ns, walk.life.to_ns};
            walk.gap = gap_ending_after(&rank->pauses, 0);
            if (!facts->thread)
                add_memory(&walk);
            walk_slices(&walk);
            add_pauses(&walk, INT64_MAX);
            for (; span && span->location <= location; span = spool_next(spans))
                if (span->location == location)
                    add_span(&walk, span);
            thread_walk_samples(
                source->reading.run, rank, facts, add_sample,
                &(struct sampling){&walk, INT64_MIN, outside_time_of(rank, facts).off_cpu_ns != 0});
            visitor->end_thread(visitor->context, &walk.life);
        }
        if (!visitor->go_on(visitor->context))
            return;
    }
}
