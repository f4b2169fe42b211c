/* The annotations that are recorded as they come: events, values, pairs with an id, and MPE ids.
 * And pauses. */

#include "core/annotate/markers.h"
#include "core/record/counters.h"
#include "core/record/pausing.h"
#include "core/stream/stream.h"
#include "mpiprof.h"

EXPORT void mpiprof_event(const char *name, const char *text)
{
    markers_add_named(name, (struct annotation){EVENT_MARK, .text = text});
}

EXPORT void mpiprof_note(const char *text)
{
    markers_add_named("note", (struct annotation){EVENT_MARK, .text = text});
}

EXPORT void mpiprof_value(const char *name, double value)
{
    markers_add_named(name, (struct annotation){EVENT_VALUE, .values = {bits_of(value)}});
}

EXPORT void mpiprof_begin_id(const char *name, uint64_t id, const char *text)
{
    markers_add_named(name, (struct annotation){EVENT_PAIR_BEGIN, .values = {id}, .text = text});
}

EXPORT void mpiprof_end_id(const char *name, uint64_t id, const char *text)
{
    markers_add_named(name, (struct annotation){EVENT_PAIR_END, .values = {id}, .text = text});
}

EXPORT double mpiprof_now(void)
{
    return (double)monotonic_ns() / (double)NS_PER_S;
}

/* A time of another clock, such as MPI_Wtime, nearly always lies outside the process's life. */
EXPORT void mpiprof_interval(const char *name, double begin_s, double end_s, const char *text)
{
    if (!is_recording())
        return;
    const double now_s = mpiprof_now();
    if (begin_s >= (double)process_start_ns / (double)NS_PER_S && begin_s <= end_s &&
        end_s <= now_s)
        markers_add_named(name,
                          (struct annotation){
                              EVENT_INTERVAL, .text = text,
                              .values = {(uint64_t)((now_s - begin_s) * (double)NS_PER_S),
                                         (uint64_t)((end_s - begin_s) * (double)NS_PER_S + 0.5)}});
    else if (FIRST_TIME())
        stream_put_note("some intervals are left out, because their times are not two readings of "
                        "mpiprof_now() in rising order.");
}

static void describe(int number, enum event_kind kind, const char *name)
{
    if (is_recording())
        stream_put_recurring(&numbering_layout, &(struct numbering_record){(uint32_t)number, kind,
                                                                           name_of(name)->text});
}

EXPORT void mpiprof_describe_pair(int begin_number, int end_number, const char *name)
{
    describe(begin_number, EVENT_BEGIN, name);
    describe(end_number, EVENT_END, name);
}

EXPORT void mpiprof_describe_event(int number, const char *name)
{
    describe(number, EVENT_MARK, name);
}

EXPORT void mpiprof_numbered(int number, const char *text)
{
    static bool announced;
    struct recorder *recorder = markers_recorder();
    if (!recorder)
        return;
    if (UNLIKELY(!PUBLISHED(announced))) {
        stream_put_record(&numbering_layout, &(struct numbering_record){.kind = EVENT_NUMBERED});
        PUBLISH(announced, true);
    }
    counters_before_marker(recorder);
    markers_add(recorder, &(struct annotation){EVENT_NUMBERED, (uint32_t)number, .text = text});
}

EXPORT void mpiprof_pause(void)
{
    counters_catch_up();
    pausing_set(true);
}

EXPORT void mpiprof_resume(void)
{
    counters_catch_up();
    pausing_set(false);
    counters_catch_up();
}
