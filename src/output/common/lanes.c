#include "output/common/lanes.h"

#include "util/heap.h"

struct taken_lane {
    uint64_t until_order, lane;
};

struct name_in_use {
    const char *name;
    uint64_t until_order;
};

static void add_span(void *context, const struct rank *rank, const struct user_span *span,
                     const char *text)
{
    struct lanes *lanes = context;
    const struct lane_request *request = &lanes->request;
    const char *name = pool_keep(&lanes->names, rank_region_name(rank, span->name));
    if (span->kind == SPAN_FLOW && request->flow)
        request->flow(request->context, span, name);
    if (span->kind == SPAN_FLOW || (span->kind == SPAN_REGION && !request->with_regions) ||
        MAX(span->to_ns, 0) < request->window.from_ns || span->from_ns >= request->window.to_ns ||
        !ranges_have(lanes->reading->ranks, span->rank))
        return;
    const struct laid_span unlaid = {
        .location = location_id(span->rank, event_thread(span->event)),
        .group = span->kind == SPAN_PHASE    ? LANES_OF_PHASES
                 : span->kind == SPAN_REGION ? LANES_OF_REGIONS
                                             : LANES_OF_PAIRS,
        .order = order_of_ns(span->from_ns),
        .event = span->event,
        .length_ns = span->to_ns - span->from_ns,
        .kind = span->kind,
        .flags = span->flags,
        .id = span->id,
        .end_location = location_id(span->end_rank, event_thread(span->end_event)),
        .name = name,
        .text_offset = lanes->text_bytes,
        .text_bytes = strlen(text),
    };
    pages_write(&lanes->texts, unlaid.text_offset, text, unlaid.text_bytes);
    lanes->text_bytes += unlaid.text_bytes;
    sorter_put(&lanes->unlaid, &unlaid);
}

/* Takes the spans of one group of one thread, from `next` on. Returns the span after them. */
static const struct laid_span *lay_group(struct sorter *unlaid, const struct laid_span *next,
                                         void (*put)(void *sink, const void *span), void *sink)
{
    SCOPED(array) taken = ARRAY_OF(struct taken_lane); /* These two are heaps. */
    SCOPED(array) vacant = ARRAY_OF(uint64_t);
    SCOPED(table) names = TABLE_OF(struct name_in_use, 1);
    for (struct laid_span span = *next;
         next && next->location == span.location && next->group == span.group;
         next = sorter_next(unlaid)) {
        span = *next;
        for (; heap_least(&taken) <= span.order; heap_pop(&taken, sizeof(struct taken_lane)))
            heap_push(&vacant, &((struct taken_lane *)taken.items)->lane, sizeof span.lane);
        span.lane = MIN(heap_least(&vacant), taken.count);
        if (vacant.count)
            heap_pop(&vacant, sizeof span.lane);
        const struct taken_lane lane = {span.order + (uint64_t)span.length_ns, span.lane};
        heap_push(&taken, &lane, sizeof lane);
        struct name_in_use *use = table_get(&names, &span.name);
        if (use) {
            span.repeats = use->until_order > span.order;
            use->until_order = MAX(use->until_order, lane.until_order);
        }
        put(sink, &span);
    }
    return next;
}

void lanes_open(struct lanes *lanes, struct reading *reading, struct lane_request request,
                void (*put)(void *sink, const void *laid_span), void *sink)
{
    struct worker *worker = &reading->worker;
    *lanes = (struct lanes){reading, request};
    if (!summary_has_events(reading->merged->summary) ||
        !(reading->has_spans || (reading->has_regions && request.with_regions)))
        return;
    progress_start(&reading->progress, "laying out annotations", 0);
    pages_open(&lanes->texts, reading->run, 1, &worker->error);
    sorter_open(&lanes->unlaid, worker, sizeof(struct laid_span), LANE_KEY_WORDS);
    spans_walk(worker, &reading->merged->timeline,
               &(struct span_visitor){add_span, .context = lanes});
    for (const struct laid_span *next = sorter_next(&lanes->unlaid); next;)
        next = lay_group(&lanes->unlaid, next, put, sink);
    sorter_close(&lanes->unlaid);
}

void lanes_close(struct lanes *lanes)
{
    pages_close(&lanes->texts);
    pool_free(&lanes->names);
}

const char *lanes_text(struct lanes *lanes, const struct laid_span *span, struct event_text *text)
{
    pages_read(&lanes->texts, span->text_offset, text->text, span->text_bytes);
    text->text[span->text_bytes] = '\0';
    return text->text;
}
