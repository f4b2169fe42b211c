/* All that one rank's stream says, apart from its single events and samples. */
#pragma once

#include "analysis/warnings.h"
#include "trace/sample.h"
#include "trace/schema.h"
#include "trace/walk.h"

struct thread_facts {
    uint64_t thread;
    struct thread_total total;
    bool has_total;
    struct stretch event_blocks, sample_blocks;
    uint64_t stuck_ticks; /* In a call that never returned. `total` includes them. */
    uint64_t sampled_from_ticks, sampled_to_ticks;
    uint64_t cpu_ns;           /* In all of that time. */
    uint64_t unsampled_cpu_ns; /* After its last sample. */
    uint64_t outside_cpu_ns;   /* Of the samples outside MPI. */
};

struct rank {
    uint32_t number;
    struct process_record process;
    struct placement_record placement;
    struct table calls, modules, regions, communicators, scripts; /* Their records, by id. */
    struct array syncs, notes;
    struct array anchors; /* The first, the last, and one a minute between. */
    double ns_per_tick;
    struct table currents;         /* Each unfinished thread's latest call. */
    struct current_record current; /* The latest of any thread; zero in a finished rank. */
    bool ended;                    /* It reached MPI_Finalize. */
    uint64_t end_ticks;            /* Then, or when it was last heard of. */
    bool limited;                  /* It stopped storing events at `limit_ticks`. */
    uint64_t limit_ticks;
    bool several_threads; /* More than one stored events. */
    const char *damage;   /* See reader_damage. */

    /* Only from rank_load_totals. Sums are over all threads. */
    struct table threads;                              /* struct thread_facts */
    struct table sites, region_totals, sizes, objects; /* Their records. */
    struct table locations;                            /* Every one that the rank mentions. */

    struct pool pool;
};

/* Fails if the rank left nothing that can be used. rank_free is due in either case. */
int rank_load(struct rank *rank, const struct run *run, uint32_t number, struct error *error);

/* The same, and the totals. */
int rank_load_totals(struct rank *rank, const struct run *run, uint32_t number,
                     struct error *error);

void rank_free(struct rank *rank);

static inline uint64_t rank_ns(const struct rank *rank, uint64_t ticks)
{
    return (uint64_t)((double)ticks * rank->ns_per_tick + 0.5);
}

/* Does nothing if the stream has shown no damage. */
void warn_of_damage(struct warnings *warnings, const struct rank *rank);

/* These give a stand-in for what a damaged stream does not define. */
const struct call_record *rank_call(const struct rank *rank, uint64_t id);
const char *rank_region_name(const struct rank *rank, uint64_t identity);

/* Visits the rank's events, and notes any damage. False if the walker stopped it. */
bool rank_walk_events(const struct run *run, struct rank *rank, const struct walker *walker);

/* Visits the rank's samples. Each thread's come in order. */
void rank_walk_samples(const struct run *run, uint32_t number,
                       void (*visit)(void *context, const struct sample *sample), void *context);

/* The two walks for one thread of a rank that was loaded with its totals. In a finished rank they
 * read only as far as that thread lived. The second may visit other threads' samples too. */
void thread_walk_events(const struct run *run, const struct rank *rank,
                        const struct thread_facts *thread, const struct walker *walker);
void thread_walk_samples(const struct run *run, const struct rank *rank,
                         const struct thread_facts *thread,
                         void (*visit)(void *context, const struct sample *sample), void *context);
