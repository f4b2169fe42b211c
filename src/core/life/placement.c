#include "core/life/placement.h"

#include <sched.h>
#include <unistd.h>

#include "core/sample/thread_hook.h"
#include "core/stream/stream.h"
#include "util/helper.h"
#include "util/timing.h"

#define PATIENCE_NS (10 * NS_PER_S)

static int recorded_cpus;
static bool was_bound;

/* Those on which any of its threads may run. */
static int count_cpus(void)
{
    cpu_set_t all;
    cpu_set_t own;
    CPU_ZERO(&all);
    SCOPED(table) threads = threads_of_process();
    TABLE_EACH (const uint64_t, id, &threads)
        if (sched_getaffinity((pid_t)*id, sizeof own, &own) == 0)
            CPU_OR(&all, &all, &own);
    return CPU_COUNT(&all);
}

void placement_record(void)
{
    SCOPED(buffer) process = {0};
    SCOPED(buffer) answer = {0};
    struct section section;
    struct placement_record record;
    recorded_cpus = count_cpus();
    buffer_format(&process, "%d", getpid());
    helper_ask("mpiprof-placement", &process, monotonic_ns() + PATIENCE_NS, &answer,
               &(struct error){0});
    struct cursor in = cursor_over(&answer);
    if (!section_next(&in, &section) || !record_read(&section, &placement_layout, &record, NULL))
        return;
    was_bound |= !record.unbound;
    record.unbound = !was_bound;
    stream_put_record(&placement_layout, &record);
}

void placement_revise(void)
{
    if (was_bound && count_cpus() > recorded_cpus)
        placement_record();
}
