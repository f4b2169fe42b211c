/* Reading the system's clocks and sleeping, in nanoseconds. */
#pragma once

#include <time.h>

#include "util/common.h"

/* Zero if there is no such clock. Safe in a signal handler. */
static inline int64_t time_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline int64_t monotonic_ns(void)
{
    return time_ns(CLOCK_MONOTONIC);
}

/* The coarse clock advances once a tick, and timers of CPU time fire no more often. */
static inline int64_t kernel_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return MAX(tick.tv_nsec, 1);
}

static inline struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

static inline void sleep_ns(int64_t ns)
{
    struct timespec length = timespec_of(ns);
    nanosleep(&length, NULL);
}
