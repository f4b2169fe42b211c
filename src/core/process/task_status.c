#include "core/process/task_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/files.h"
#include "util/timing.h"

static uint64_t number_after(const char *text, const char *label)
{
    const char *place = strstr(text, label);
    return place ? strtoull(place + strlen(label), NULL, 10) : 0;
}

struct task_status task_status_read(void)
{
    struct buffer contents = {0};
    file_read("/proc/self/status", &contents);
    const char *text = buffer_text(&contents);
    const struct task_status status = {
        .resident_bytes = number_after(text, "\nVmRSS:") << 10,
        .peak_bytes = number_after(text, "\nVmHWM:") << 10,
        .threads = number_after(text, "\nThreads:"),
    };
    buffer_free(&contents);
    return status;
}

/* The second field is the name, which may hold spaces and brackets. */
int64_t process_field(pid_t process, enum process_field field)
{
    char path[32];
    char status[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const char *place = strrchr(file_read_start(path, status, sizeof status), ')');
    for (unsigned number = 2; place && number < field; number++)
        place = strchr(place + 1, ' ');
    return place ? strtoll(place, NULL, 10) : 0;
}

int64_t process_age_ns(void)
{
    const int64_t started_ns =
        process_field(getpid(), FIELD_START) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    return started_ns ? MAX(time_ns(CLOCK_BOOTTIME) - started_ns, 0) : 0;
}
