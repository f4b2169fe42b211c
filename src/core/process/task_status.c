#include "core/process/task_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/files.h"
#include "util/text.h"
#include "util/timing.h"

struct task_status task_status_read(void)
{
    SCOPED(buffer) contents = {0};
    file_read("/proc/self/status", &contents);
    const char *text = buffer_text(&contents);
    return (struct task_status){
        .resident_bytes = text_number_after(text, "\nVmRSS:") << 10,
        .peak_bytes = text_number_after(text, "\nVmHWM:") << 10,
        .threads = text_number_after(text, "\nThreads:"),
    };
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

uint64_t task_queued_ns(pid_t thread_id)
{
    char path[64];
    char numbers[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", thread_id);
    const char *second = strchr(file_read_start(path, numbers, sizeof numbers), ' ');
    return second ? strtoull(second, NULL, 10) : 0;
}

int64_t process_age_ns(void)
{
    const int64_t started_ns =
        process_field(getpid(), FIELD_START) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    return started_ns ? MAX(time_ns(CLOCK_BOOTTIME) - started_ns, 0) : 0;
}
