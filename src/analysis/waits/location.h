/* A location is one thread that can wait or be waited for, named so that it is unique in the job.
 *
 * Waits and their causes are found one location at a time, in nanoseconds of the merged timeline.
 */
#pragma once

#include "analysis/engine/shuffle.h"
#include "analysis/engine/spool.h"
#include "analysis/profile/run_facts.h"
#include "analysis/profile/sampled_contexts.h"

static inline uint64_t location_id(uint64_t rank, uint64_t thread)
{
    return rank << 32 | thread;
}

static inline uint32_t location_rank(uint64_t id)
{
    return (uint32_t)(id >> 32);
}

static inline uint32_t location_thread(uint64_t id)
{
    return (uint32_t)id;
}

/* What all workers know about the run. */
struct analysis {
    struct worker *worker;
    struct run_facts *facts; /* For its timeline and symbols, and to add to its `causes`. */
    uint64_t wall_ns;
    uint64_t last_rank;                  /* The one that ended last. */
    uint64_t recorded_ns, last_recorder; /* The same two for the end of recording. */
    bool finalized;                      /* Every rank reached MPI_Finalize. */

    /* If it is set, figures are scaled from the worker's thinning to the whole run. From the moment
     * below, no rank lacks an event. */
    bool estimates;
    uint64_t whole_from_ns;
    uint64_t slice_skew_ns; /* How far the nodes' times of day, and so their slices, lie apart. */
};

/* These find the four above: the first takes each rank on some worker, in rising order, and the
 * second is collective. Of ranks that end together, the lowest counts. */
void analysis_add_rank(struct analysis *analysis, uint64_t rank, uint64_t end_ticks,
                       uint64_t recorded_ticks);
void analysis_agree(struct analysis *analysis);

/* Remembers the piece of a fit that was last used, as far as it needs no rounding down and cannot
 * overflow. All zero is ready for use. */
struct clock_reader {
    uint64_t rank;
    uint32_t domain; /* Of that rank. */
    uint64_t length_ticks, wall_ns;
    struct knot base;
    double ns_per_tick;
};

uint64_t clock_read_slowly(const struct analysis *analysis, struct clock_reader *clock,
                           uint64_t rank, uint64_t ticks);

/* For a time that lies fewer than `length_ticks` after the base. */
HOT uint64_t clock_ns_after_base(const struct clock_reader *clock, uint64_t later_ticks)
{
    const int64_t later_ns = (int64_t)((double)(int64_t)later_ticks * clock->ns_per_tick + 0.5);
    return (uint64_t)clock->base.ns + (uint64_t)later_ns;
}

/* False if the piece that it remembers does not hold these ticks. */
HOT bool clock_read_quickly(const struct clock_reader *clock, uint64_t ticks, uint64_t *ns)
{
    const uint64_t later_ticks = ticks - clock->base.ticks;
    if (UNLIKELY(later_ticks >= clock->length_ticks))
        return false;
    *ns = clock_ns_after_base(clock, later_ticks);
    return *ns <= clock->wall_ns;
}

HOT bool clock_serves(const struct analysis *analysis, const struct clock_reader *clock,
                      uint64_t rank)
{
    return LIKELY(clock->rank == rank) ||
           clock->domain == timeline_domain(&analysis->facts->timeline, rank);
}

/* A rank's ticks on the merged timeline, held within the run. */
HOT uint64_t analysis_ns(const struct analysis *analysis, struct clock_reader *clock, uint64_t rank,
                         uint64_t ticks)
{
    uint64_t ns = 0;
    return LIKELY(clock_serves(analysis, clock, rank) && clock_read_quickly(clock, ticks, &ns))
               ? ns
               : clock_read_slowly(analysis, clock, rank, ticks);
}

struct location_sample {
    uint64_t ns;
    uint64_t cpu_ns;  /* Or the time for which it was blocked. */
    uint64_t context; /* For sampled_contexts_keep. */
};

struct location {
    const struct analysis *analysis;
    struct rank *rank;
    const struct thread_facts *facts;
    uint64_t id;
    bool is_relay;
    struct clock_reader *clock;
    const struct chosen_time *slices; /* Of its rank, if the analysis estimates. */
    bool with_nested; /* Walks visit the calls of callbacks too, before the call around them. */
    struct shuffle *shuffle; /* Polled while events are read, unless NULL. */
    /* If this is set, samples have contexts, and those of blocked time are taken too. */
    struct sampled_contexts *contexts;
    bool samples_open;
    uint64_t no_sample_before_ns;
    struct spool samples;
    struct spool_reader *reader;
    const struct location_sample *next_sample;
};

/* Visits the worker's locations in rising order. A rank's first thread always is one.
 * `rank_done` follows each rank's locations. */
void locations_each(const struct analysis *analysis,
                    void (*visit)(void *context, struct location *location),
                    void (*rank_done)(void *context, uint32_t rank), void *context);

/* With a reader that serves this location alone, and that a tight loop keeps at hand. */
HOT uint64_t location_ns_by(const struct location *location, struct clock_reader *clock,
                            uint64_t ticks)
{
    uint64_t ns = 0;
    return LIKELY(clock_read_quickly(clock, ticks, &ns))
               ? ns
               : clock_read_slowly(location->analysis, clock, location->rank->number, ticks);
}

HOT uint64_t location_ns(const struct location *location, uint64_t ticks)
{
    return location_ns_by(location, location->clock, ticks);
}

uint64_t location_start_ns(const struct location *location);

/* Visits the location's events. */
void location_walk(struct location *location,
                   void (*visit)(void *context, const struct event *event),
                   chunk_visitor *visit_chunk, void *context);

bool location_take_sample_slowly(struct location *location, uint64_t before_ns,
                                 struct location_sample *sample);

/* Takes the next sample of the application's code, if it lies before `before_ns`. */
HOT bool location_take_sample(struct location *location, uint64_t before_ns,
                              struct location_sample *sample)
{
    return UNLIKELY(before_ns > location->no_sample_before_ns) &&
           location_take_sample_slowly(location, before_ns, sample);
}
