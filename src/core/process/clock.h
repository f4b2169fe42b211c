/* The source of timestamps: the processor's counter where the kernel trusts it. */
#pragma once

#include "core/process/state.h"
#include "trace/block.h"
#include "util/timing.h"

/* A tick of 16 cycles is less than reading the counter takes. The bits below it are noise, and
 * would cost more to compress than all the rest of an event. */
#define TSC_DROPPED_BITS 4

extern bool clock_uses_counter OFFERED(clock_uses_counter);

void clock_choose(bool allow_counter);
const char *clock_name(void);

/* For code that has read clock_uses_counter already. Where the compiler knows it to be true, it
 * need save no registers for a call. */
HOT uint64_t clock_ticks_by(bool uses_counter)
{
#if defined(__x86_64__)
    if (LIKELY(uses_counter))
        return __builtin_ia32_rdtsc() >> TSC_DROPPED_BITS;
#elif defined(__aarch64__)
    if (LIKELY(uses_counter)) {
        uint64_t ticks;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
    }
#else
    (void)uses_counter;
#endif
    return (uint64_t)monotonic_ns();
}

/* Safe in a signal handler. */
HOT uint64_t clock_ticks(void)
{
    return clock_ticks_by(clock_uses_counter);
}

struct anchor clock_anchor(void);

/* The anchor that clock_choose took. */
struct anchor clock_origin(void);

/* Roughly how many ticks make `ns`, by the counter's rate since clock_choose. */
uint64_t clock_ticks_in(int64_t ns);

/* Equal for processes whose ticks can be compared as they are. */
uint64_t clock_domain(void) OFFERED(clock_domain);
