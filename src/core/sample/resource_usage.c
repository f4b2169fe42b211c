#include "core/sample/resource_usage.h"

#include <sys/resource.h>
#include <unistd.h>

#include "util/files.h"
#include "util/text.h"
#include "util/timing.h"

static struct usage_record at_start;

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)(time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US);
}

static uint64_t difference(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static struct usage_record read_since_birth(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    const struct file_traffic own = file_traffic();
    char text[256];
    file_read_start("/proc/self/io", text, sizeof text);
    return (struct usage_record){
        .user_ns = ns_of(usage.ru_utime),
        .system_ns = ns_of(usage.ru_stime),
        .minor_faults = (uint64_t)usage.ru_minflt,
        .major_faults = (uint64_t)usage.ru_majflt,
        .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
        .has_bytes = *text != '\0',
        .read_bytes = difference(text_number_after(text, "rchar:"), own.read_bytes),
        .written_bytes = difference(text_number_after(text, "wchar:"), own.written_bytes),
    };
}

void resource_usage_start(void)
{
    at_start = read_since_birth();
}

struct usage_record resource_usage_read(void)
{
    const struct usage_record now = read_since_birth();
    return (struct usage_record){
        difference(now.user_ns, at_start.user_ns),
        difference(now.system_ns, at_start.system_ns),
        difference(now.minor_faults, at_start.minor_faults),
        difference(now.major_faults, at_start.major_faults),
        now.page_bytes,
        now.has_bytes && at_start.has_bytes,
        difference(now.read_bytes, at_start.read_bytes),
        difference(now.written_bytes, at_start.written_bytes),
    };
}
