#include "output/page/marked.h"

#include <string.h>

#include "analysis/match/spans.h"
#include "output/page/source.h"

struct kept_span {
    uint64_t location, track, order, event; /* The key. `order` is the time at which it begins. */
    int64_t length_ns, label;
    uint64_t flags, id, end_location;
    uint64_t text_offset, text_bytes;
};

struct gathering {
    struct marked *marked;
    struct source *source;
    struct sorter sorter;
    uint32_t rank; /* The latest. */
};

struct row_state {
    int64_t until_ns, label;
};

static void keep_span(void *context, const struct rank *rank, const struct user_span *span,
                      const char *text)
{
    struct gathering *gathering = context;
    struct marked *marked = gathering->marked;
    struct source *source = gathering->source;
    if (span->kind == SPAN_FLOW || span->to_ns < source->from_ns ||
        span->from_ns >= source->to_ns || !ranges_have(source->ranks, rank->number))
        return;
    const bool is_phase = span->kind == SPAN_PHASE;
    if (source->names.rank != rank || gathering->rank != rank->number)
        names_enter_rank(&source->names, rank);
    gathering->rank = rank->number;
    const struct kept_span kept = {
        location_id(span->rank, event_thread(span->event)),
        is_phase                    ? TRACK_PHASES
        : span->kind == SPAN_REGION ? TRACK_REGIONS
                                    : TRACK_PAIRS,
        order_of_ns(span->from_ns),
        event_index(span->event),
        span->to_ns - span->from_ns,
        is_phase ? names_label(&source->names, "phase", rank_region_name(rank, span->name))
                 : names_region(&source->names, span->name),
        SLICE_EVENT | (span->flags & SPAN_NO_END ? SLICE_UNFINISHED : 0U) |
            (span->flags & SPAN_NO_BEGIN ? SLICE_UNBEGUN : 0U) |
            (span->flags & SPAN_AMBIGUOUS ? SLICE_AMBIGUOUS : 0U) |
            (span->flags & SPAN_HALF_TRACED ? SLICE_HALF_TRACED : 0U) |
            (is_phase || span->kind == SPAN_PAIR ? SLICE_NUMBERED : 0U),
        span->id,
        location_id(span->end_rank, event_thread(span->end_event)),
        marked->text_bytes,
        strlen(text),
    };
    pages_write(&marked->texts, kept.text_offset, text, kept.text_bytes);
    marked->text_bytes += kept.text_bytes;
    sorter_put(&gathering->sorter, &kept);
}

void marked_open(struct marked *marked, struct source *source)
{
    struct worker *worker = source->worker;
    struct gathering gathering = {marked, source};
    spool_open(&marked->spans, worker, sizeof(struct kept_span));
    pages_open(&marked->texts, worker->run, &worker->error);
    sorter_open(&gathering.sorter, worker, sizeof(struct kept_span), 4);
    if (summary_has_events(source->merged->summary))
        spans_walk(worker, &source->merged->timeline,
                   &(struct span_visitor){keep_span, .context = &gathering});
    names_enter_rank(&source->names, NULL);
    for (const struct kept_span *span; (span = sorter_next(&gathering.sorter));)
        spool_put(&marked->spans, span);
    sorter_close(&gathering.sorter);
}

void marked_close(struct marked *marked)
{
    spool_close(&marked->spans);
    pages_close(&marked->texts);
}

/* MAX_ROWS if none is free. `repeats` tells whether one that is taken has the same label. */
static uint64_t take_row(struct row_state *rows, const struct slice *slice, bool *repeats)
{
    uint64_t taken = MAX_ROWS;
    *repeats = false;
    uint64_t row = 0;
    for (; row < MAX_ROWS && rows[row].label; row++) {
        if (rows[row].until_ns > slice->from_ns)
            *repeats |= rows[row].label == slice->label;
        else if (taken == MAX_ROWS)
            taken = row;
    }
    taken = MIN(taken, row);
    if (taken < MAX_ROWS)
        rows[taken] = (struct row_state){slice->to_ns, slice->label};
    return taken;
}

void marked_rewind(struct marked *marked)
{
    marked->reader = spool_read_all(&marked->spans);
    marked->next = spool_next(marked->reader);
}

void marked_emit(struct thread_walk *walk)
{
    struct source *source = walk->source;
    struct marked *marked = &source->marked;
    struct row_state rows[TRACK_KINDS][MAX_ROWS] = {0};
    char text[MAX_TEXT_BYTES + 1];
    for (const struct kept_span *span;
         (span = marked->next) && span->location <= walk_location(walk);
         marked->next = spool_next(marked->reader)) {
        if (span->location < walk_location(walk))
            continue;
        const int64_t from_ns = ns_of_order(span->order);
        struct slice slice = {from_ns,
                              from_ns + span->length_ns,
                              span->label,
                              1,
                              span->id,
                              .flags = (int64_t)span->flags,
                              .event = (int64_t)span->event,
                              .text = text};
        if (span->track == TRACK_PAIRS) {
            slice.peer = location_rank(span->end_location);
            slice.peer_thread = location_thread(span->end_location);
        }
        pages_read(&source->marked.texts, span->text_offset, text, span->text_bytes);
        text[span->text_bytes] = '\0';
        bool repeats;
        const uint64_t row = take_row(rows[span->track], &slice, &repeats);
        if (repeats && span->track == TRACK_REGIONS)
            slice.label = names_repeat(&source->names, slice.label);
        walk_emit(walk, (enum track_kind)span->track, row, &slice);
    }
}
