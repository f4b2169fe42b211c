/* The merged timeline: takes any rank's ticks to nanoseconds since the start of the run.
 *
 * Ranks that read the same counter form a domain, and each domain has a piecewise linear fit. */
#pragma once

#include "analysis/engine/worker.h"
#include "trace/block.h"
#include "util/common.h"

#define NO_DOMAIN UINT32_MAX
#define ERROR_UNKNOWN (-1)

struct knot {
    uint64_t ticks;
    int64_t ns;
};

struct domain {
    uint64_t identity;
    struct array knots; /* At least two, rising. The fit runs on straight beyond both ends. */
};

struct timeline {
    struct array domains;      /* Domain 0 defines the time. */
    struct array rank_domains; /* uint32_t for each rank. */
    int64_t max_error_ns;
};

void timeline_init(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* Replaces the contents of `copy`. */
void timeline_copy(struct timeline *copy, const struct timeline *timeline);

int64_t fit_ns(const struct array *knots, uint64_t ticks);
uint64_t fit_ticks(const struct array *knots, int64_t ns);

static inline uint32_t timeline_domain(const struct timeline *timeline, uint64_t rank)
{
    return rank < timeline->rank_domains.count
               ? ((const uint32_t *)timeline->rank_domains.items)[rank]
               : NO_DOMAIN;
}

static inline struct array *timeline_knots(const struct timeline *timeline, uint64_t domain)
{
    return &((struct domain *)array_at(&timeline->domains, domain))->knots;
}

/* One straight piece of a fit. All zero holds no ticks. */
struct fit_piece {
    uint64_t first_ticks, length_ticks; /* Those that it holds. */
    struct knot base;
    double ns_per_tick;
};

/* The piece of a rank's fit that holds these ticks. */
struct fit_piece timeline_piece(const struct timeline *timeline, uint64_t rank, uint64_t ticks);

static inline int64_t piece_ns(const struct fit_piece *piece, uint64_t ticks)
{
    double ns = (double)(int64_t)(ticks - piece->base.ticks) * piece->ns_per_tick;
    ns = MIN(MAX(ns, -(double)MAX_NS), (double)MAX_NS);
    return (int64_t)((uint64_t)piece->base.ns +
                     (uint64_t)(int64_t)(ns + __builtin_copysign(0.5, ns)));
}

/* Zero for a rank that left no stream. */
int64_t timeline_ns(const struct timeline *timeline, uint64_t rank, uint64_t ticks);

struct span {
    int64_t start_ns, length_ns;
};

/* From the first start to the last end of those struct rank_row that can be read. */
struct span span_of_ranks(const struct array *ranks, const struct timeline *timeline);

/* Collective. Gives every worker the timeline of worker 0. */
void timeline_share(struct timeline *timeline, struct worker *worker);

int timeline_save(const struct timeline *timeline, const struct run *run, struct error *error);

/* False if the run has no sound timeline stored. */
bool timeline_load(struct timeline *timeline, const struct run *run);
