/* The rank's workers, and the teams in which they have seats.
 *
 * Runtimes start and end threads as teams change, and libgomp does for each nested region. So a
 * worker's location belongs to no thread of the system. A thread borrows it for as long as it
 * works: as a rule the one that had the same seat last time, else any that is in no team. */
#pragma once

#include "wrappers/openmp/member.h"

#define MAX_TEAM_SIZE 2048
#define TEAM_REGION_BITS 5

/* One thread's place in a team. Only that thread writes to it. */
struct seat {
    struct hand_over barriers[2]; /* By turns, since another thread may be one barrier behind. */
    struct hand_over join;
    struct team *team;
    struct member *member;
    struct site *site; /* Of the region. */
    uint64_t barrier_count, share_ticks, phase_ticks;

    /* What the leader goes back to. */
    struct seat *outer;
    struct site *outer_site;
    uint64_t outer_long_ticks;
} ON_OWN_LINES;

/* What each thread of a team reads when it begins its share. */
struct region {
    void *first_word; /* A copy of the data's, if the runtime is going to look there. */
    void (*function)(void *data);
    void *data;
    const void *runtime;
    uint64_t return_address;
    struct team *team;
};

/* A member has one for each depth at which it has led a team. It is never freed. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps cache lines apart.
struct team {
    /* These are written only when they change, and so stay in every core's cache. */
    struct region regions[1U << TEAM_REGION_BITS];
    uint32_t asked_size, size; /* They are the same until the leader knows better. */
    uint64_t long_ticks;

    /* The leader writes these for each region. Workers read them only around long calls. */
    struct cause fork ON_OWN_LINES;
    bool is_active;
    uint64_t ended_from_ticks, ended_to_ticks; /* The latest region that has ended. */
    struct team *inner;
    int split_level; /* Of a region that the program is going to end by a call. Else zero. */

    struct seat seats[MAX_TEAM_SIZE];
};

/* Makes the calling thread the seat's worker. NULL if it cannot be. The worker is in the closing
 * barrier of its last region, unless it is new. */
struct member *worker_take(struct seat *seat);

/* The calling thread has entered the closing barrier. It may yet take the worker again, for a task.
 */
void worker_give_back(struct seat *seat);

/* Ends the closing barrier that a worker which was taken is in, if any. `near_ticks` is when the
 * region ended if that is known to be a short time ago, else zero. */
void worker_end_join(struct member *worker, uint64_t near_ticks);

/* Tells a team's workers when their long region has ended, and why no sooner. */
void workers_tell_join(const struct team *team, uint64_t ticks, struct cause cause);
