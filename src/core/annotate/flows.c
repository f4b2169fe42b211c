/* Hand-offs and pick-ups, and the relays that they pass through. */

#include "core/annotate/markers.h"
#include "core/process/clock.h"
#include "core/record/threads.h"
#include "mpiprof.h"

#define SHORTEST_SLEEP_NS (10 * NS_PER_US)

static THREAD_LOCAL bool awaiting;
static THREAD_LOCAL uint64_t awaiting_ticks;

/* When the thread would have gone to sleep, if all its sleep since the last reading ended now. */
static uint64_t asleep_since(struct recorder *recorder, uint64_t last_event_ticks)
{
    const uint64_t now = clock_ticks();
    if (now - last_event_ticks < recorder_ticks_in(recorder, SHORTEST_SLEEP_NS))
        return now;
    SHIELD;
    const int64_t cpu_ns = time_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t since =
        recorder->cpu_read_ticks + recorder_ticks_in(recorder, cpu_ns - recorder->cpu_read_ns);
    recorder->cpu_read_ticks = now;
    recorder->cpu_read_ns = cpu_ns;
    return since;
}

static void note_flows(void)
{
    if (!SHOWN(flows_are_marked))
        SHOW(flows_are_marked, true);
}

EXPORT void mpiprof_await(void)
{
    note_flows();
    awaiting = is_recording();
    awaiting_ticks = clock_ticks();
}

EXPORT void mpiprof_pick_up(const char *name, uint64_t id)
{
    note_flows();
    struct recorder *recorder = markers_recorder();
    if (!recorder)
        return;
    const uint64_t last_ticks = recorder_last_ticks(recorder);
    uint64_t since = awaiting ? awaiting_ticks : 0;
    if (!awaiting && !threads_is_relay())
        since = asleep_since(recorder, last_ticks);
    awaiting = false;
    markers_add(recorder, &(struct annotation){EVENT_PICK_UP,
                                               name_identity(name_of(name)),
                                               {id},
                                               .since_ticks = MAX(since, last_ticks)});
}

EXPORT void mpiprof_hand_off(const char *name, uint64_t id)
{
    note_flows();
    markers_add_named(name, (struct annotation){EVENT_HAND_OFF, .values = {id}});
}

EXPORT void mpiprof_relay_thread(void)
{
    threads_mark_relay(false);
}

EXPORT void mpiprof_relay_rank(void)
{
    threads_mark_relay(true);
}
