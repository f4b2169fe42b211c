/* A simulated cluster: one rank on each node, each node with a faulty clock, and the true time.
 *
 * True times are in seconds from the return of MPI_Init. Counters differ in offset and frequency.
 * The monotonic clock of a node runs at a wrong rate, which also wanders. */
#pragma once

#include "analysis/clocks/timeline.h"
#include "support/builder.h"

#define MAX_NODES 32
#define SYNC_LATENCY_S 15e-6

struct faults {
    uint64_t seed;
    double drift;         /* Of the rate: the two extreme nodes are this far apart. */
    double wander;        /* The most that one node's rate strays from its mean. */
    double time_of_day_s; /* The two extreme nodes are this far apart. */
};

struct node_clock {
    double boot_s, hertz, drift, time_of_day_s;
    struct wave {
        double amplitude, period_s, phase;
    } waves[3];
};

struct cluster {
    struct built_run *built;
    uint32_t nodes;
    uint64_t random;
    struct node_clock clocks[MAX_NODES];
};

struct cluster *cluster_create(uint32_t nodes, struct faults faults);
void cluster_destroy(struct cluster *cluster);

/* What the recorder does at both ends of a run, over the same tree. */
void cluster_synchronise(struct cluster *cluster, double at_s);

/* The same, if each answer is read `late_s` after it has come. */
void cluster_synchronise_slowly(struct cluster *cluster, double at_s, double late_s);

/* A message that takes 20 to 60 us, and whose receive returns `late_s` after that. */
void cluster_send(struct cluster *cluster, uint32_t from, uint32_t to, double at_s, double late_s);

/* Ranks enter in random order within `skew_s`, and leave 20 to 60 us after the last has. */
void cluster_allreduce(struct cluster *cluster, double at_s, double skew_s);

/* Writes the streams. */
void cluster_stop(struct cluster *cluster, double at_s, bool finalize);

/* The most that the merged times of any two nodes differ at one true moment up to `end_s`. */
int64_t cluster_error_ns(const struct cluster *cluster, const struct timeline *timeline,
                         double end_s);
