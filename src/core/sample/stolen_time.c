#include "core/sample/stolen_time.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/stream/stream.h"
#include "util/files.h"

/* The columns of a CPU's line in /proc/stat. */
enum {
    COLUMN_IDLE = 3,
    COLUMN_IO_WAIT,
    COLUMN_STEAL = 7
};

#define MAX_LINE_BYTES 96

static cpu_set_t cpus;
static struct stolen_record at_start;

static struct stolen_record read_since_boot(void)
{
    static char text[CPU_SETSIZE * MAX_LINE_BYTES];
    const uint64_t tick_ns = NS_PER_S / (uint64_t)MAX(sysconf(_SC_CLK_TCK), 1);
    struct stolen_record sums = {0};
    file_read_start("/proc/stat", text, sizeof text);
    for (char *next = text; (next = strstr(next, "\ncpu"));) {
        const uint64_t cpu = strtoull(next + strlen("\ncpu"), &next, 10);
        for (int column = 0; column <= COLUMN_STEAL && CPU_ISSET(cpu, &cpus); column++) {
            const uint64_t ns = tick_ns * strtoull(next, &next, 10);
            if (column == COLUMN_STEAL)
                sums.stolen_ns += ns;
            else if (column != COLUMN_IDLE && column != COLUMN_IO_WAIT)
                sums.busy_ns += ns;
        }
    }
    return sums;
}

void stolen_time_start(void)
{
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        at_start = read_since_boot();
}

/* Where nothing was stolen since the boot, there is no hypervisor that says so. */
void stolen_time_stop(void)
{
    const struct stolen_record now = at_start.stolen_ns ? read_since_boot() : at_start;
    if (now.stolen_ns > at_start.stolen_ns && now.busy_ns > at_start.busy_ns)
        stream_put_record(&stolen_layout,
                          &(struct stolen_record){now.stolen_ns - at_start.stolen_ns,
                                                  now.busy_ns - at_start.busy_ns});
    at_start = (struct stolen_record){0};
}
