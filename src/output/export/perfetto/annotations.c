/* The user's moments, values, lanes and flows, and the use of memory. */

#include "output/export/perfetto/perfetto.h"
#include "output/export/timeline/lanes.h"

#define ORDER_OF_COUNTERS (MAX_THREADS * PLACES)

static void write_value(struct perfetto *perfetto, const struct export_slice *value, int64_t ns)
{
    struct value_track *known =
        table_get(&perfetto->value_tracks, &(uint64_t){(uintptr_t)value->name});
    if (known && !known->track)
        known->track = packets_add_track(&perfetto->packets, perfetto->rank_track,
                                         ORDER_OF_COUNTERS + 1, TRACK_NUMBERS, "%s", value->name);
    if (known)
        packet_counter(&perfetto->packets, known->track, ns, value->value);
}

/* The ends of flows wait until it is known which belong together. */
void perfetto_note_moment(void *context, const struct export_slice *moment, int64_t ns)
{
    struct perfetto *perfetto = context;
    if (moment->kind == SLICE_VALUE) {
        write_value(perfetto, moment, ns);
    } else if (moment->kind != SLICE_HAND_OFF && moment->kind != SLICE_PICK_UP) {
        packet_open(&perfetto->packets, perfetto->track, PACKET_INSTANT, ns);
        perfetto_describe(&perfetto->packets, moment);
        packet_close(&perfetto->packets);
    }
}

void perfetto_write_memory(struct perfetto *perfetto)
{
    struct array uses = export_memory(perfetto->export, perfetto->rank);
    const uint64_t track =
        uses.count ? packets_add_track(&perfetto->packets, perfetto->rank_track, ORDER_OF_COUNTERS,
                                       TRACK_BYTES, "[resident memory]")
                   : 0;
    ARRAY_EACH (const struct memory_use, use, &uses)
        packet_counter(&perfetto->packets, track, use->ns, (double)use->bytes);
    array_free(&uses);
}

static const struct thread_track *track_of(const struct perfetto *perfetto, uint64_t rank,
                                           uint64_t thread)
{
    return table_find(&perfetto->threads, (uint64_t[]){rank, thread});
}

/* Perfetto shows sibling tracks of one name as one. */
static void begin_lane(void *context, const struct laid_span *span)
{
    struct perfetto *perfetto = context;
    const struct thread_track *first = track_of(perfetto, location_rank(span->location), 0);
    const uint64_t thread = location_thread(span->location);
    const bool has_phases = span->group == LANES_OF_PHASES;
    perfetto->track = packets_add_track(
        &perfetto->packets, first ? first->rank_track : 0,
        track_order(thread, has_phases ? PLACE_PHASES : PLACE_PAIRS), TRACK_SLICES,
        "thread %" PRIu64 " %s", thread, has_phases ? "phases" : "pairs");
}

static void write_flow(void *context, const struct user_span *flow, const char *name)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    const int64_t from_ns = MAX(flow->from_ns, 0);
    const bool has_both = !(flow->flags & (SPAN_NO_BEGIN | SPAN_NO_END));
    const int64_t times[] = {from_ns, MAX(flow->to_ns, from_ns + has_both)};
    const struct thread_track *ends[] = {
        flow->flags & SPAN_NO_BEGIN ? NULL
                                    : track_of(perfetto, flow->rank, event_thread(flow->event)),
        flow->flags & SPAN_NO_END
            ? NULL
            : track_of(perfetto, flow->end_rank, event_thread(flow->end_event))};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (!export_holds(perfetto->export, times[i], times[i]))
            ends[i] = NULL;
    const uint64_t id = perfetto->export->written_messages + ++perfetto->flows;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i])
            continue;
        packet_open(packets, ends[i]->track, PACKET_INSTANT, times[i]);
        perfetto_describe(packets,
                          &(struct export_slice){i ? SLICE_PICK_UP : SLICE_HAND_OFF, flow->id, name,
                                                 .calls = 1, .span_flags = flow->flags});
        if (ends[!i])
            packet_flow(packets, id, i);
        packet_close(packets);
    }
}

void perfetto_write_lanes(struct perfetto *perfetto)
{
    packets_start_rank(&perfetto->packets, NULL);
    lanes_walk(perfetto->export, &(struct lane_visitor){{perfetto_enter, perfetto_leave, perfetto},
                                                        begin_lane,
                                                        .flow = write_flow});
}
