/* Groups ranks that spend their time alike, by k-means over their activities. */
#pragma once

#include "analysis/profile/run_facts.h"

#define MAX_CLUSTERS 6

/* Where a rank belongs. */
struct membership {
    uint64_t rank, cluster;
    bool represents; /* It is the nearest to its cluster's centre. */
    bool is_outlier; /* It is far from that centre, compared with the other members. */
};

/* A struct membership for each rank that can be read, in order. The facts must include causes.
 */
struct array cluster_ranks(const struct run_facts *facts);
