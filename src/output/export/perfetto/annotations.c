/* The user's moments, values, lanes and flows, and the use of memory. */

#include "output/export/perfetto/perfetto.h"

#define ORDER_OF_COUNTERS (MAX_THREADS * PLACES)

/* The ends of flows wait until it is known which belong together. */
void perfetto_note_moment(void *context, const struct export_slice *moment, int64_t ns)
{
    struct perfetto *perfetto = context;
    if (moment->kind == SLICE_VALUE) {
        const struct track_key key = {TRACK_VALUES, perfetto->rank->number,
                                      (uintptr_t)moment->name};
        packet_counter(&perfetto->packets,
                       packets_track(&perfetto->packets, key, perfetto->rank_track,
                                     ORDER_OF_COUNTERS + 1, "%s", moment->name),
                       ns, moment->value);
    } else if (moment->kind != SLICE_HAND_OFF && moment->kind != SLICE_PICK_UP) {
        packet_open(&perfetto->packets, perfetto->track, PACKET_INSTANT, ns);
        perfetto_describe(&perfetto->packets, moment);
        packet_close(&perfetto->packets);
    }
}

void perfetto_write_memory(struct perfetto *perfetto)
{
    const struct track_key key = {TRACK_MEMORY, perfetto->rank->number};
    SCOPED(array) uses = export_memory(perfetto->export, perfetto->rank);
    ARRAY_EACH (const struct memory_use, use, &uses)
        packet_counter(&perfetto->packets,
                       packets_track(&perfetto->packets, key, perfetto->rank_track,
                                     ORDER_OF_COUNTERS, "[resident memory]"),
                       use->ns, (double)use->bytes);
}

/* Perfetto shows sibling tracks of one name as one. */
void perfetto_begin_lane(void *context, const struct laid_span *span)
{
    struct perfetto *perfetto = context;
    const uint64_t rank = location_rank(span->location);
    const uint64_t thread = location_thread(span->location);
    const bool has_phases = span->group == LANES_OF_PHASES;
    perfetto->track =
        packets_track(&perfetto->packets, (struct track_key){TRACK_LANE, rank, span->event},
                      packets_find_track(&perfetto->packets, (struct track_key){TRACK_RANK, rank}),
                      track_order(thread, has_phases ? PLACE_PHASES : PLACE_PAIRS),
                      "thread %" PRIu64 " %s", thread, has_phases ? "phases" : "pairs");
}

void perfetto_write_flow(void *context, const struct user_span *flow, const char *name)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    const int64_t from_ns = MAX(flow->from_ns, 0);
    const bool has_both = !(flow->flags & (SPAN_NO_BEGIN | SPAN_NO_END));
    const int64_t times[] = {from_ns, MAX(flow->to_ns, from_ns + has_both)};
    uint64_t ends[] = {
        packets_find_track(packets,
                           (struct track_key){TRACK_THREAD, flow->rank, event_thread(flow->event)}),
        packets_find_track(packets, (struct track_key){TRACK_THREAD, flow->end_rank,
                                                       event_thread(flow->end_event)})};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (flow->flags & (i ? SPAN_NO_END : SPAN_NO_BEGIN) ||
            !export_holds(perfetto->export, times[i], times[i]))
            ends[i] = 0;
    const uint64_t id = perfetto->export->written_messages + ++perfetto->flows;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i])
            continue;
        packet_open(packets, ends[i], PACKET_INSTANT, times[i]);
        perfetto_describe(packets,
                          &(struct export_slice){i ? SLICE_PICK_UP : SLICE_HAND_OFF, flow->id, name,
                                                 .calls = 1, .span_flags = flow->flags});
        if (ends[!i])
            packet_flow(packets, id, i);
        packet_close(packets);
    }
}
