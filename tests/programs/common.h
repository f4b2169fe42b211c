/* What the test programs share. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline int rank_in(MPI_Comm communicator)
{
    int rank;
    MPI_Comm_rank(communicator, &rank);
    return rank;
}

static inline int size_of(MPI_Comm communicator)
{
    int size;
    MPI_Comm_size(communicator, &size);
    return size;
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline void rest(double seconds)
{
    struct timespec length = {(time_t)seconds, (long)(seconds * 1e9) % 1000000000};
    REQUIRE(nanosleep(&length, NULL) == 0);
}

/* Uses this much of the thread's CPU time in the function where it is written. */
#define BURN(seconds)                                                                              \
    for (double end_ = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds);                            \
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end_;)                                              \
        for (volatile int step_ = 0; step_ < 300000; step_ = step_ + 1) {                          \
        }

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs the scenario of that name, from a list that ends with zeros. */
static inline void play(const struct scenario *scenarios, const char *name)
{
    while (scenarios->name && name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    REQUIRE(scenarios->name && name);
    scenarios->run();
}
