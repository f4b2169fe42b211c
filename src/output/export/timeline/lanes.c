/* lanes_walk: phases, pairs and intervals. */

#include "output/export/timeline/threads.h"

static void show(struct lanes *lanes, const struct laid_span *span,
                 const struct slice_visitor *visitor)
{
    static const enum slice_kind kinds[] = {
        [SPAN_PAIR] = SLICE_PAIR, [SPAN_INTERVAL] = SLICE_INTERVAL, [SPAN_PHASE] = SLICE_PHASE};
    const int64_t from_ns = ns_of_order(span->order);
    const struct window whole = {MAX(from_ns, 0), MAX(from_ns + span->length_ns, 0)};
    const struct window shown = window_overlap(whole, lanes->request.window);
    struct event_text text;
    struct export_slice slice = {
        .kind = kinds[span->kind],
        .key = span->id,
        .name = span->name,
        .calls = shown.from_ns == whole.from_ns && !(span->flags & SPAN_NO_BEGIN),
        .text = span->text_bytes ? lanes_text(lanes, span, &text) : NULL,
        .is_unfinished = span->flags & SPAN_NO_END,
        .span_flags = span->flags,
        .end_rank = location_rank(span->end_location),
    };
    visitor->enter(visitor->context, &slice, shown.from_ns);
    slice.text = NULL;
    visitor->leave(visitor->context, &slice, shown.to_ns);
}

static void keep(void *by_lane, const void *span)
{
    sorter_put(by_lane, (const struct laid_span *)span);
}

void lanes_walk(struct export *export, const struct thread_visitor *visitor)
{
    struct reading *reading = &export->reading;
    void *context = visitor->slices.context;
    const struct lane_request request = {window_overlap(reading->window, reading->kept), false,
                                         visitor->flow, context};
    struct lanes lanes;
    struct sorter by_lane;
    sorter_open(&by_lane, &reading->worker, sizeof(struct laid_span), LANE_KEY_WORDS);
    lanes_open(&lanes, reading, request, keep, &by_lane);
    for (const struct laid_span *next = sorter_next(&by_lane);
         next && worker_may_go_on(&reading->worker);) {
        const struct laid_span first = *next;
        visitor->begin_lane(context, &first);
        for (; next && memcmp(next, &first, offsetof(struct laid_span, order)) == 0;
             next = sorter_next(&by_lane))
            show(&lanes, next, &visitor->slices);
        if (visitor->end_lane)
            visitor->end_lane(context, &first);
    }
    sorter_close(&by_lane);
    lanes_close(&lanes);
}
