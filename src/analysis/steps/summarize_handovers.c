/* The step of the analysis for hand-overs, and for the annotations that totals cannot tell of. */

#include "analysis/engine/tags.h"
#include "analysis/match/spans.h"
#include "analysis/profile/annotations.h"
#include "analysis/steps/steps.h"
#include "analysis/waits/edges.h"

static const struct layout note_row_layout = LAYOUT(RECORD_NOTE, struct note, name);

struct step_state {
    struct run_facts *facts;
    struct worker *worker;
    struct edges *edges;
    const struct rank *rank;
    struct profile_table rows, of_rank;
};

static void add_handover(void *context, const struct handover *handover)
{
    edges_add_handover(((struct step_state *)context)->edges, handover);
}

static void warn_of_span(struct warnings *warnings, const struct rank *rank,
                         const struct user_span *span, const char *name)
{
    const bool flow = span->kind == SPAN_FLOW;
    if (span->flags & SPAN_AMBIGUOUS)
        warn(warnings, rank->number,
             flow ? "several hand-offs of \"%s\" were open under one id, and cannot be told apart. "
                    "Each pick-up takes the oldest."
                  : "several pairs of \"%s\" were open under one id, and cannot be told apart. "
                    "Their total is right; each end takes the latest begin.",
             name);
    if (span->flags & SPAN_NO_BEGIN && !(span->flags & SPAN_HALF_TRACED))
        warn(warnings, rank->number,
             flow ? "\"%s\" was picked up under an id that nothing had handed off."
                  : "\"%s\" was ended where no thread had begun it. That end is ignored.",
             name);
    if (span->flags & SPAN_NO_END && !flow && rank->ended)
        warn(warnings, rank->number,
             "\"%s\" was begun and not ended. It counts up to MPI_Finalize.", name);
}

static void add_span(void *context, const struct rank *rank, const struct user_span *span,
                     const char *text)
{
    (void)text;
    struct step_state *state = context;
    const struct timeline *timeline = &state->facts->timeline;
    const struct array *knots = timeline_knots(timeline, timeline_domain(timeline, rank->number));
    const char *name = rank_region_name(rank, span->name);
    const uint64_t ns = (uint64_t)(span->to_ns - span->from_ns);
    if (span->kind == SPAN_FLOW &&
        !(span->flags & (SPAN_NO_BEGIN | SPAN_NO_END | SPAN_HALF_TRACED)))
        profile_table_add(
            &state->of_rank,
            (struct profile_row){
                .kind = ROW_FLOW_DELAYS, .name = name, .calls = 1, .total_ns = ns, .max_ns = ns});
    if (!rank_has_every_event(rank))
        return;
    warn_of_span(&state->facts->warnings, rank, span, name);
    if (span->kind != SPAN_PAIR || span->flags & SPAN_NO_BEGIN)
        return;
    const uint64_t paused_ns =
        rank_paused_ns(rank, fit_ticks(knots, span->from_ns), fit_ticks(knots, span->to_ns));
    profile_table_add(&state->of_rank, pair_row(name, 1, ns - MIN(paused_ns, ns)));
}

static int earliest_first(const void *left, const void *right)
{
    const struct note *a = left;
    const struct note *b = right;
    return compare_words((uint64_t[]){order_of_ns(a->ns), a->rank, a->event},
                         (uint64_t[]){order_of_ns(b->ns), b->rank, b->event}, 3);
}

static void keep_note(struct run_facts *facts, struct note note)
{
    struct array *notes = &facts->notes;
    if (notes->count == MAX_NOTES && earliest_first(&note, array_last(notes)) > 0)
        return;
    note.name = pool_keep(&facts->pool, note.name);
    note.text = pool_keep(&facts->pool, note.text);
    array_push(notes, &note);
    array_sort(notes, earliest_first);
    notes->count = MIN(notes->count, MAX_NOTES);
}

static void add_note(void *context, const struct event *event)
{
    struct step_state *state = context;
    const struct rank *rank = state->rank;
    const unsigned kind = event->signature->kind;
    if (kind_is_annotation(kind) && event->value_count > values_before_text(kind) &&
        !event->untimed)
        keep_note(
            state->facts,
            (struct note){timeline_ns(&state->facts->timeline, rank->number, event->exit_ticks),
                          rank->number, event->id, rank_region_name(rank, event->signature->object),
                          event_text(event).text});
}

static bool go_on(void *context)
{
    return worker_may_go_on(((struct step_state *)context)->worker);
}

static void end_rank(void *context, struct rank *rank)
{
    struct step_state *state = context;
    profile_regions(rank, rank_has_every_event(rank), &state->of_rank);
    profile_table_add_rank(&state->rows, &state->of_rank, rank->number);
    table_free(&state->of_rank.rows);

    bool has_texts = false;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        has_texts |= thread->total.texts != 0;
    state->rank = rank;
    if (has_texts)
        rank_walk_events(state->worker->run, rank, &(struct walker){add_note, go_on, state});
}

static void absorb(void *context, struct cursor in)
{
    struct step_state *state = context;
    struct note note;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &note_row_layout, &note, NULL))
            keep_note(state->facts, note);
        profile_table_absorb(&state->rows, &section);
        warnings_absorb(&state->facts->warnings, &section);
    }
}

static void pack(void *context, struct buffer *out)
{
    const struct step_state *state = context;
    record_write_all(out, &note_row_layout, &state->facts->notes);
    profile_table_pack(&state->rows, out);
    warnings_pack(&state->facts->warnings, out);
}

enum outcome summarize_handovers(struct run_facts *facts, struct worker *worker,
                                 struct edges *edges)
{
    timeline_share(&facts->timeline, worker);
    bool any = false;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        any |= row->has_handovers != 0;
    if (!exchange_max(worker->exchange, any)) {
        facts->has_handovers = true;
        return OUTCOME_DONE;
    }

    struct step_state state = {facts, worker, edges};
    profile_table_init(&state.rows);
    profile_table_init(&state.of_rank);
    spans_walk(
        worker, &facts->timeline,
        &(struct span_visitor){add_span, end_rank, add_handover, &state, .joined_only = true});
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, &state);
    const enum outcome outcome = worker_agree(worker);
    facts->has_handovers = outcome == OUTCOME_DONE;
    /* The regions' rows are made anew, since a rank's share of one may now include pairs. */
    if (facts->has_handovers && worker_is_root(worker))
        profile_table_replace_kind(&facts->totals, ROW_REGIONS, &state.rows);
    profile_table_free(&state.rows);
    profile_table_free(&state.of_rank);
    return outcome;
}
