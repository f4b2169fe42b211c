#include "core/process/clock.h"

#include <unistd.h>

#include "util/files.h"
#include "util/hash.h"

#if defined(__x86_64__)
#define COUNTER_NAME "tsc"
#elif defined(__aarch64__)
#define COUNTER_NAME "arch_sys_counter"
#else
#define COUNTER_NAME "no counter"
#endif

bool clock_uses_counter;
static struct anchor origin;

/* The kernel keeps the counter as its own clock only while it is steady and equal on all cores. */
static bool kernel_trusts_counter(void)
{
    char source[64];
    file_read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    return strcmp(source, COUNTER_NAME "\n") == 0;
}

void clock_choose(bool allow_counter)
{
    clock_uses_counter = allow_counter && kernel_trusts_counter();
    origin = clock_anchor();
}

const char *clock_name(void)
{
    return clock_uses_counter ? COUNTER_NAME : "monotonic";
}

struct anchor clock_anchor(void)
{
    /* The quickest of a few tries is one that nothing interrupted. */
    enum {
        TRIES = 3
    };
    struct anchor best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t real = time_ns(CLOCK_REALTIME);
        uint64_t before = clock_ticks();
        int64_t monotonic = monotonic_ns();
        uint64_t width = clock_ticks() - before;
        if (width < best_width) {
            best_width = width;
            best = (struct anchor){before + width / 2, monotonic, real};
        }
    }
    if (!clock_uses_counter)
        best.ticks = (uint64_t)best.monotonic_ns;
    return best;
}

struct anchor clock_origin(void)
{
    return origin;
}

/* In integers, since the program may trap or test its floating-point exceptions. */
uint64_t clock_ticks_in(int64_t ns)
{
    struct anchor now = clock_anchor();
    return (uint64_t)((__uint128_t)ns * (now.ticks - origin.ticks) /
                      (uint64_t)MAX(now.monotonic_ns - origin.monotonic_ns, 1));
}

uint64_t clock_domain(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    char time_namespace[64] = "";
    char boot[64];
    gethostname(host, sizeof host - 1);
    file_read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    if (readlink("/proc/self/ns/time", time_namespace, sizeof time_namespace - 1) < 0)
        time_namespace[0] = '\0';
    uint64_t domain = hash_text(hash_text(0, clock_name()), host);
    return hash_text(hash_text(domain, boot), time_namespace);
}
