#include "analysis/match/spans.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/engine/shuffle.h"
#include "analysis/model/own_ranks.h"
#include "analysis/model/thread_life.h"
#include "trace/skips.h"

#define MAX_OPEN_REGIONS 16384

struct open_span {
    struct user_span span;
    char *text; /* NULL if it has none. */
};

struct iterations {
    uint64_t name, count;
};

struct walk {
    struct worker *worker;
    const struct timeline *timeline;
    const struct span_visitor *visitor;
    struct shuffle shuffle;
    struct sorter joined; /* struct user_span */
    const struct user_span *next;

    const struct rank *rank;
    struct array regions;
    struct open_span phase;
    struct table iterations;
};

const char *span_kind_name(enum span_kind kind)
{
    return (const char *[]){"region", "pair", "interval", "phase", "flow"}[kind];
}

static void send_joined(void *context, const struct handover *handover)
{
    struct walk *walk = context;
    if (walk->visitor->handover)
        walk->visitor->handover(walk->visitor->context, handover);
    const struct party *first = handover->giver ? handover->giver : handover->taker;
    const struct party *last = handover->taker ? handover->taker : first;
    if (!first || (first->kind != HANDOVER_FLOW && first->kind != HANDOVER_PAIR))
        return;
    struct user_span span = {
        first->rank,
        first->event,
        first->kind == HANDOVER_FLOW ? SPAN_FLOW : SPAN_PAIR,
        (handover->giver ? 0U : SPAN_NO_BEGIN) | (handover->taker ? 0U : SPAN_NO_END) |
            (handover->ambiguous ? SPAN_AMBIGUOUS : 0U) |
            ((first->flags | last->flags) & PARTY_UNTIMED ? SPAN_HALF_TRACED : 0U),
        first->subject,
        first->id,
        last->rank,
        last->event,
        timeline_ns(walk->timeline, first->rank, first->exit_ticks),
        timeline_ns(walk->timeline, last->rank, last->exit_ticks)};
    span.to_ns = MAX(span.to_ns, span.from_ns);
    shuffle_to_rank(&walk->shuffle, span.rank, &span);
}

static int64_t ns_of(const struct walk *walk, uint64_t ticks)
{
    return timeline_ns(walk->timeline, walk->rank->number, ticks);
}

static uint64_t ticks_of(const struct walk *walk, int64_t ns)
{
    return fit_ticks(
        timeline_knots(walk->timeline, timeline_domain(walk->timeline, walk->rank->number)), ns);
}

static void tell(const struct walk *walk, const struct user_span *span, const char *text)
{
    if (!(span->flags & SPAN_HALF_TRACED) ||
        !gap_around(&walk->rank->pauses, ticks_of(walk, span->from_ns),
                    ticks_of(walk, span->to_ns)))
        walk->visitor->visit(walk->visitor->context, walk->rank, span, text);
}

/* Tells the joined spans of this rank, up to the one that begins with `event` if that is given. */
static void tell_joined(struct walk *walk, const struct event *event)
{
    const uint64_t key[] = {walk->rank->number, event ? event->id : UINT64_MAX};
    for (; walk->next && compare_words(&walk->next->rank, key, 2) <= 0;
         walk->next = sorter_next(&walk->joined)) {
        struct user_span span = *walk->next;
        if (span.kind == SPAN_PAIR && span.flags & SPAN_NO_END)
            span.to_ns = MAX(ns_of(walk, walk->rank->end_ticks), span.from_ns);
        if (span.rank == walk->rank->number)
            tell(walk, &span, event && event->id == span.event ? event_text(event).text : "");
    }
}

static uint64_t flags_of_end(const struct event *event)
{
    return event->untimed || event->signature->flags & FLAG_MOVED ? SPAN_HALF_TRACED : 0;
}

static struct open_span open_at(const struct walk *walk, const struct event *event,
                                enum span_kind kind)
{
    const uint64_t rank = walk->rank->number;
    const int64_t ns = ns_of(walk, event->enter_ticks);
    const struct event_text text = event_text(event);
    return (struct open_span){{rank, event->id, kind, flags_of_end(event), event->signature->object,
                               0, rank, event->id, ns, ns},
                              .text = *text.text ? strdup(text.text) : NULL};
}

/* `event` is NULL at the end of the thread. */
static void close_at(const struct walk *walk, struct open_span open, const struct event *event,
                     uint64_t ticks)
{
    open.span.to_ns = MAX(ns_of(walk, ticks), open.span.from_ns);
    if (event) {
        open.span.end_event = event->id;
        open.span.flags |= flags_of_end(event);
    } else if (open.span.kind == SPAN_REGION) {
        open.span.flags |= SPAN_NO_END;
    }
    const bool lends_text = !open.text && event && open.span.kind == SPAN_REGION;
    tell(walk, &open.span, lends_text ? event_text(event).text : open.text ? open.text : "");
    free(open.text);
}

static void end_region(struct walk *walk, const struct event *event)
{
    struct open_span *open = walk->regions.items;
    for (size_t i = walk->regions.count; i--;) {
        if (open[i].span.name == event->signature->object) {
            close_at(walk, open[i], event, event->enter_ticks);
            memmove(&open[i], &open[i + 1], (--walk->regions.count - i) * sizeof *open);
            return;
        }
    }
}

static void change_phase(struct walk *walk, const struct event *event)
{
    if (walk->phase.span.name)
        close_at(walk, walk->phase, event, event->enter_ticks);
    walk->phase = open_at(walk, event, SPAN_PHASE);
    struct iterations *iterations = table_get(&walk->iterations, &walk->phase.span.name);
    walk->phase.span.id = event->signature->bytes + (iterations ? iterations->count++ : 0);
}

static void add_event(void *context, const struct event *event)
{
    struct walk *walk = context;
    const unsigned kind = event->signature->kind;
    if (kind == EVENT_BEGIN && walk->regions.count < MAX_OPEN_REGIONS) {
        struct open_span *open = array_push(&walk->regions, NULL);
        if (open)
            *open = open_at(walk, event, SPAN_REGION);
    } else if (kind == EVENT_END) {
        end_region(walk, event);
    } else if (kind == EVENT_PHASE) {
        change_phase(walk, event);
    } else if (kind == EVENT_SKIP) {
        TALLY_EACH (tally, event)
            if (tally.kind == EVENT_PHASE)
                table_add_sums(&walk->iterations, &(struct iterations){tally.object, tally.count});
    } else if (kind == EVENT_INTERVAL) {
        struct open_span open = open_at(walk, event, SPAN_INTERVAL);
        open.span.from_ns -= (int64_t)event_value(event, 0);
        open.span.to_ns = open.span.from_ns + (int64_t)event_value(event, 1);
        tell(walk, &open.span, open.text ? open.text : "");
        free(open.text);
    } else if (kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP) {
        tell_joined(walk, event);
    }
}

static void walk_thread(struct walk *walk, const struct thread_facts *thread)
{
    thread_walk_events(walk->worker->run, walk->rank, thread,
                       &(struct walker){add_event, NULL, walk});
    const uint64_t end_ticks = thread_traced_end_ticks(walk->rank, thread);
    while (walk->regions.count)
        close_at(walk, *(struct open_span *)array_at(&walk->regions, --walk->regions.count), NULL,
                 end_ticks);
    if (walk->phase.span.name)
        close_at(walk, walk->phase, NULL, end_ticks);
    walk->phase = (struct open_span){0};
    table_free(&walk->iterations);
}

static void walk_rank(void *context, struct rank *rank)
{
    struct walk *walk = context;
    walk->rank = rank;
    if (timeline_domain(walk->timeline, rank->number) == NO_DOMAIN)
        return;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (!walk->visitor->joined_only)
            walk_thread(walk, thread);
    tell_joined(walk, NULL);
    if (walk->visitor->rank_done)
        walk->visitor->rank_done(walk->visitor->context, rank);
}

void spans_walk(struct worker *worker, const struct timeline *timeline,
                const struct span_visitor *visitor)
{
    struct walk walk = {worker, timeline, visitor, .regions = ARRAY_OF(struct open_span),
                        .iterations = TABLE_OF(struct iterations, 1)};
    struct sorter parties;
    handovers_gather(worker, timeline, &parties);
    sorter_open(&walk.joined, worker, sizeof(struct user_span), 2);
    shuffle_open(&walk.shuffle, worker, sizeof(struct user_span), sorter_put_rows, &walk.joined);
    handovers_join(timeline, &parties, &(struct handover_visitor){send_joined, &walk});
    shuffle_close(&walk.shuffle);

    walk.next = sorter_next(&walk.joined);
    own_ranks_each(worker, rank_load_totals, walk_rank, &walk);
    sorter_close(&walk.joined);
    array_free(&walk.regions);
}
