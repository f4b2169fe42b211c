#include "analysis/profile/clusters.h"

#include "util/common.h"

#define DIMENSIONS 24 /* The largest activities have one each, and all others share the last. */
#define MAX_STEPS 32

/* Distances are squared, in shares of the run. */
#define MIN_SPLIT_DISTANCE (0.15 * 0.15)
#define MIN_OUTLIER_DISTANCE (0.05 * 0.05)
#define OUTLIER_FACTOR 4

struct position {
    double along[DIMENSIONS];
};

struct point {
    uint64_t rank;
    struct position position;
    size_t cluster;
    double distance;
};

struct centre {
    struct position position;
    double members, distances;
    const struct point *nearest;
};

static void place_ranks(const struct run_facts *facts, struct table *points)
{
    size_t dimension = 0;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        if (row->readable)
            table_get(points, &row->rank);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_RANK_ACTIVITIES) {
        RANK_TIMES_EACH (time, &facts->causes, row) {
            struct point *point = table_find(points, &time->rank);
            if (point)
                point->position.along[dimension] +=
                    (double)time->ns / (double)MAX(facts->wall_ns, 1);
        }
        dimension = MIN(dimension + 1, DIMENSIONS - 1);
    }
}

static double distance_between(const struct position *a, const struct position *b)
{
    double sum = 0;
    for (size_t i = 0; i < DIMENSIONS; i++)
        sum += (a->along[i] - b->along[i]) * (a->along[i] - b->along[i]);
    return sum;
}

/* Gives each point to its nearest centre. Returns whether any changed sides. */
static bool assign(struct table *points, const struct centre *centres, size_t count)
{
    bool changed = false;
    TABLE_EACH (struct point, point, points) {
        size_t before = point->cluster;
        for (size_t i = 0; i < count; i++) {
            double distance = distance_between(&point->position, &centres[i].position);
            if (i == 0 || distance < point->distance) {
                point->cluster = i;
                point->distance = distance;
            }
        }
        changed |= point->cluster != before;
    }
    return changed;
}

static void recentre(const struct table *points, struct centre *centres, size_t count)
{
    for (size_t i = 0; i < count; i++)
        centres[i].members = 0;
    TABLE_EACH (const struct point, point, points) {
        struct centre *centre = &centres[point->cluster];
        double *mean = centre->position.along;
        centre->members++;
        for (size_t i = 0; i < DIMENSIONS; i++)
            mean[i] += (point->position.along[i] - mean[i]) / centre->members;
    }
}

/* The point farthest from its centre starts a new cluster, until none is far. */
static void find_centres(struct table *points, struct centre *centres)
{
    for (size_t count = 1;; count++) {
        bool moving = true;
        for (int step = 0; moving && step < MAX_STEPS; step++) {
            recentre(points, centres, count);
            moving = assign(points, centres, count);
        }
        const struct point *farthest = NULL;
        TABLE_EACH (const struct point, point, points)
            if (point->distance > (farthest ? farthest->distance : MIN_SPLIT_DISTANCE))
                farthest = point;
        if (!farthest || count == MAX_CLUSTERS)
            return;
        centres[count].position = farthest->position;
        assign(points, centres, count + 1);
    }
}

struct array cluster_ranks(const struct run_facts *facts)
{
    SCOPED(table) points = TABLE_OF(struct point, 1);
    struct centre centres[MAX_CLUSTERS] = {0};
    place_ranks(facts, &points);
    find_centres(&points, centres);
    TABLE_EACH (const struct point, point, &points) {
        struct centre *centre = &centres[point->cluster];
        centre->distances += point->distance;
        if (!centre->nearest || point->distance < centre->nearest->distance)
            centre->nearest = point;
    }
    struct array memberships = ARRAY_OF(struct membership);
    TABLE_EACH (const struct point, point, &points) {
        const struct centre *centre = &centres[point->cluster];
        bool is_outlier = point->distance > MIN_OUTLIER_DISTANCE &&
                          point->distance * centre->members > OUTLIER_FACTOR * centre->distances;
        array_push(&memberships, &(struct membership){point->rank, point->cluster,
                                                      point == centre->nearest, is_outlier});
    }
    return memberships;
}
