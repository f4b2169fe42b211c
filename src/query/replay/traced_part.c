#include "query/replay/traced_part.h"

#include "analysis/analysed/cursor.h"
#include "analysis/engine/sorter.h"

/* Such a call has no times, so what it waited for, or held up, is not known. */
static bool communicates_in_pause(struct analysed *trace, const struct analysed_rank *rank)
{
    for (uint64_t i = 0; i < rank->locations; i++) {
        struct node_cursor cursor =
            cursor_of(trace, array_at(&trace->locations, rank->first_location + i));
        for (struct node node; cursor_next(&cursor, &node);)
            if (node.marks & MARK_UNTIMED && kind_is_call(node.kind) && node.kind != EVENT_CALL &&
                node.kind != EVENT_POLL && !kind_is_sync(node.kind) &&
                node.enter_ns > rank->traced_from_ns && node.exit_ns < rank->traced_to_ns)
                return true;
    }
    return false;
}

static void check_rank(struct analysed *trace, uint32_t rank)
{
    const struct analysed_rank *entry = analysed_rank(trace, rank);
    const char *folder = trace->source.run->folder.text;
    if (entry->state == STREAM_MISSING || entry->is_damaged)
        error_set(trace->error, "%s cannot be replayed: the trace of rank %u is missing or damaged",
                  folder, rank);
    else if (entry->has_gaps && communicates_in_pause(trace, entry))
        error_set(trace->error, "%s cannot be replayed: rank %u was paused while it communicated",
                  folder, rank);
}

static int64_t latest_ns(struct exchange *exchange, int64_t ns)
{
    return ns_of_order(exchange_max(exchange, order_of_ns(ns)));
}

struct traced_part traced_part_find(struct analysed *trace, struct worker *worker)
{
    struct traced_part part = {INT64_MIN, INT64_MAX, .whole_from_ns = INT64_MIN};
    for (uint32_t rank = worker->first_rank; rank < worker->end_rank && worker_may_go_on(worker);
         rank++) {
        const struct analysed_rank *entry = analysed_rank(trace, rank);
        check_rank(trace, rank);
        part.from_ns = MAX(part.from_ns, entry->traced_from_ns);
        part.to_ns = MIN(part.to_ns, entry->traced_to_ns);
        thinning_intersect(&worker->thinning, &entry->thinning);
        if (entry->thinning.whole_from_ticks)
            part.whole_from_ns =
                MAX(part.whole_from_ns,
                    timeline_ns(trace->source.timeline, rank, entry->thinning.whole_from_ticks));
    }
    worker_agree_on_thinning(worker);
    part.thinning = worker->thinning;
    part.whole_from_ns = latest_ns(worker->exchange, part.whole_from_ns);
    part.from_ns = latest_ns(worker->exchange, part.from_ns);
    part.to_ns = ~latest_ns(worker->exchange, ~part.to_ns);
    if (part.to_ns <= MAX(part.from_ns, 0))
        error_set(trace->error, "%s cannot be replayed: at no time were all its ranks traced",
                  trace->source.run->folder.text);
    return part;
}
